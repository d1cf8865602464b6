import csv
import io

from django.core.management import call_command

from analysis.models import Analysis
from studies import design
from tests.support.builders import Visitor, admin_url, make_sets, run_jobs


def download(admin, analysis, name):
    return admin.get(admin_url(analysis, "file", name)).getvalue()


def test_the_admins_report_equals_export_then_analyse(study, admin, tmp_path):
    for _ in range(6):
        Visitor(study).complete()
    Visitor(study).enrol().answer(2, {"order": [0, 1, 2]})
    admin.post(admin_url(study, "make_report"))
    run_jobs()
    quiet = {"stdout": io.StringIO(), "stderr": io.StringIO()}
    call_command("export", study.slug, "--out", tmp_path, **quiet)
    call_command("analyse", "rankings", tmp_path / "responses.csv", "--out", tmp_path / "out", **quiet)
    analysis = Analysis.objects.get()
    assert analysis.summary["participants"] == 6
    for name in ("ratios.csv", "worths.csv", "pairwise.csv", "sets.csv"):
        assert download(admin, analysis, name) == (tmp_path / "out" / name).read_bytes()
    assert "data:image/jpeg" in admin.get(admin_url(analysis, "report")).text


def test_a_rehearsal_finds_the_planted_effect_and_says_it_is_simulated(draft, admin):
    admin.post(admin_url(draft, "simulate"), {"participants": 30, "effect": "large", "seed": 1})
    run_jobs()
    admin.post(admin_url(draft, "make_report"), {"simulated": ""})
    run_jobs()
    analysis = Analysis.objects.get()
    worths = list(csv.DictReader(io.StringIO(download(admin, analysis, "worths.csv").decode())))
    worths.sort(key=lambda row: -float(row["log_worth"]))
    assert [row["item"] for row in worths] == ["cog_plus", "original", "cog_minus"]
    for name in [name for name in analysis.files if name.endswith((".csv", ".html"))]:
        assert b"simulated" in download(admin, analysis, name).lower(), name


def test_a_report_needs_someone_to_have_finished(study, admin):
    assert "No real participant has finished" in admin.post(admin_url(study, "make_report"), follow=True).text


def test_blocks_that_ask_different_questions_get_their_own_reports(study, project, admin):
    pairs = make_sets(project, 2, conditions=["a", "b"])
    design.add_block(study, "ranking", {"collection": pairs, "title": "Which is prettier?"}, by="")
    Visitor(study).complete()
    admin.post(admin_url(study, "make_report"))
    run_jobs()
    assert sorted(analysis.summary["trials"] for analysis in Analysis.objects.all()) == [2, 4]


def test_a_report_runs_again_to_the_same_numbers_whatever_has_arrived_since(study, admin):
    for _ in range(3):
        Visitor(study).complete()
    admin.post(admin_url(study, "make_report"))
    run_jobs()
    first = Analysis.objects.get()
    Visitor(study).complete()
    admin.post(admin_url(first, "run_again"))
    run_jobs()
    second = Analysis.objects.exclude(pk=first.pk).get()
    assert download(admin, second, "ratios.csv") == download(admin, first, "ratios.csv")
