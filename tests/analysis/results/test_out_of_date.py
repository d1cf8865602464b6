"""A result says when its study has changed, and what stays of someone erased, wherever it is read."""

import io
import json
import zipfile

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.test import Client

from analysis.datasets.reading import read_data_set
from analysis.datasets.storage import datasets_from_study, table_of
from analysis.fusion.jobs import EFA, plan_of, start_model
from analysis.fusion.plan import Plan
from analysis.models import Analysis, Dataset
from analysis.prediction import jobs
from analysis.prediction.settings import PREDICTOR_FILE, Settings
from analysis.results.sources import standing_of
from cogsite.api.tokens import issue_token
from studies import design
from studies.blocks.rating import RATING
from studies.exports.answers import Selection
from studies.participation import erasure, marked_visits
from studies.quality import review
from tests.studies.participation.test_erasure import stored_anywhere
from tests.support.builders import Visitor, admin_url, finished, make_images, opened, rating_study, run_jobs

STAYS = "computed with those answers, and stay"


@pytest.fixture
def api(researcher):
    return Client(headers={"authorization": f"Bearer {issue_token(researcher, 'Test')}"})


@pytest.fixture
def people(study):
    return [Visitor(study).complete().row for _ in range(3)]


@pytest.fixture
def report(study, people, admin):
    return finished(admin.post(admin_url(study, "make_report")))


@pytest.fixture
def survey(project):
    study = opened(rating_study(make_images(project, 12), ("exciting", "sharp", "funny")))
    for _ in range(3):
        Visitor(study).complete()
    run_jobs()
    return study


def exclude(participant):
    review.override(participant, use="exclude", reason="Asked us to", by="")


def mark(participant, reason="Our own try"):
    marked_visits.mark(participant, reason=reason, by="")


def everywhere(report, admin, api):
    """What each place says about the report."""
    archive = zipfile.ZipFile(io.BytesIO(admin.get(admin_url(report, "all_files")).getvalue()))
    return {
        "page": admin.get(report.get_absolute_url()).text,
        "view": admin.get(admin_url(report, "report")).text,
        "download": admin.get(admin_url(report, "file", "report.html")).getvalue().decode(),
        "zipped page": archive.read("report.html").decode(),
        "zipped summary": archive.read("summary.json").decode(),
        "zipped notice": archive.read("NOTICE.txt").decode() if "NOTICE.txt" in archive.namelist() else "",
        "api": api.get(f"/api/v1/analyses/{report.pk}").text,
        "api list": api.get(f"/api/v1/projects/{report.project_id}/analyses").text,
        "api file": api.get(f"/api/v1/analyses/{report.pk}/files/report.html").getvalue().decode(),
    }


def silent(places, words):
    return [place for place, text in places.items() if words not in text]


CHANGES = {
    "finisher": (lambda study, people: Visitor(study).complete(), "counts 4 now (1 added)"),
    "override": (lambda study, people: exclude(people[0]), "counts 2 now (1 no longer counted)"),
    "swap": (
        lambda study, people: (exclude(people[0]), Visitor(study).complete()),
        "counts 3 now (1 added and 1 no longer counted)",
    ),
    "excluded finisher": (
        lambda study, people: exclude(Visitor(study).complete().row),
        "the exclusions differ",
    ),
    "test": (lambda study, people: mark(people[0]), "counts 2 now (1 no longer counted)"),
    "unfinished test": (lambda study, people: mark(Visitor(study).enrol().row), "the exclusions differ"),
    "erasure": (lambda study, people: erasure.erase(people[0], by=""), STAYS),
}


@pytest.mark.parametrize(("change", "words"), CHANGES.values(), ids=CHANGES)
def test_a_report_says_everywhere_that_its_study_has_changed(
    change, words, study, people, report, admin, api
):
    lists = [study.get_absolute_url(), "/admin/analysis/analysis/"]
    assert not any("has changed" in text for text in everywhere(report, admin, api).values())
    assert not any("out of date" in admin.get(url).text.lower() for url in lists)
    change(study, people)
    assert silent(everywhere(report, admin, api), words) == []
    assert all("out of date" in admin.get(url).text.lower() for url in lists)
    assert api.get(f"/api/v1/analyses/{report.pk}").json()["out_of_date"] is True
    assert (
        "out-of-date-ratios.csv" in admin.get(admin_url(report, "file", "ratios.csv"))["Content-Disposition"]
    )


def test_a_newcomer_or_an_undone_override_changes_nothing(study, people, report):
    Visitor(study).enrol().answer(2, {"order": [0, 1, 2]})
    exclude(people[0])
    review.override(people[0], use="", reason="A slip", by="")
    assert standing_of(report).notices == []


def test_the_main_button_uses_the_current_data_and_a_repeat_keeps_the_old_date(people, report, admin, api):
    exclude(people[0])
    page, button = admin.get(report.get_absolute_url()).text, admin_url(report, "use_current_data")
    assert page.index(button) < page.index("btn primary") < page.index(admin_url(report, "all_files"))
    current = finished(admin.post(button))
    assert (current.summary["participants"], standing_of(current).notices) == (2, [])

    repeat = finished(admin.post(admin_url(report, "run_again")))
    assert repeat.summary["participants"] == 3
    assert standing_of(repeat) == standing_of(report)
    assert standing_of(report).dated in everywhere(repeat, admin, api)["download"]


def test_erasing_someone_who_did_not_count_removes_only_tables_that_name_them(study, people, admin):
    unanswered, halfway = Visitor(study).enrol(), Visitor(study).enrol()
    halfway.answer(2, {"order": [0, 1, 2]})
    report = finished(admin.post(admin_url(study, "make_report")))
    unanswered.withdraw()
    assert Analysis.objects.get().inputs == report.inputs
    halfway.withdraw()
    report.refresh_from_db()
    (notice,) = standing_of(report).notices
    assert "cannot be run again" in notice
    assert (report.inputs, standing_of(report).changed) == ({}, [])


@pytest.mark.parametrize("kind", ["study", "survey"])
def test_a_report_lists_the_visits_marked_as_tests_until_they_are_erased(kind, request, admin, api):
    study = request.getfixturevalue(kind)
    first, second, _, _ = (Visitor(study).complete().row for _ in range(4))
    mark(first, "=<b>Ours</b>")
    mark(second)
    report = finished(admin.post(admin_url(study, "make_report")))
    assert standing_of(report).notices == []
    marked_visits.unmark(second, by="")
    report = finished(admin.post(admin_url(report, "run_again")))

    def listings():
        table = api.get(f"/api/v1/analyses/{report.pk}/files/test_visits.csv").getvalue().decode()
        return everywhere(report, admin, api)["download"], table

    page, table = listings()
    assert f"{first.code}</th><td>=&lt;b&gt;Ours&lt;/b&gt;</td>" in page
    assert f"{first.code},'=<b>Ours</b>,20" in table
    erasure.erase(first, by="")
    assert [(first.code in text, second.code in text) for text in listings()] == [(False, True)] * 2
    assert stored_anywhere(first.code) == []


def test_an_erasure_reads_no_stored_file(people, report, monkeypatch):
    monkeypatch.delattr("studies.storage.files.read")
    erasure.erase(people[0], by="")
    assert not Analysis.objects.get().repeatable


def test_a_new_rehearsal_outdates_its_report_and_is_no_erasure(draft, admin):
    def rehearse():
        admin.post(admin_url(draft, "simulate"), {"participants": 3, "effect": "large", "seed": 1})
        run_jobs()

    rehearse()
    report = finished(admin.post(admin_url(draft, "make_report"), {"simulated": ""}))
    rehearse()
    (notice,) = standing_of(report).notices
    assert "3 added and 3 no longer counted" in notice


def test_a_data_set_and_all_that_is_built_on_it_say_what_stays(survey, admin, api):
    (dataset,) = datasets_from_study(study=survey, simulated=False)
    columns = admin.get(admin_url(dataset, "download")).text.splitlines()[0]
    collection = survey.blocks.get(kind="rating").collection
    built = [
        jobs.start_training(dataset=dataset, collection=collection, targets=["sharp"], settings=Settings()),
        jobs.start_attribute_comparison(
            dataset=dataset, others=[], target="sharp", leave_out=[], settings=Settings()
        ),
    ]
    # Training takes too long, and starting a prediction does not open the file.
    built[0].results = {PREDICTOR_FILE: built[0].inputs["ratings.json"]}
    built[0].save()
    built.append(jobs.start_prediction(predictor=built[0], collection=collection))
    erasure.erase(survey.participants.first(), by="")
    for url in (dataset.get_absolute_url(), *(each.get_absolute_url() for each in built)):
        assert STAYS in admin.get(url).text
    download = admin.get(admin_url(dataset, "download"))
    assert STAYS in download.text
    assert download.text.splitlines()[0] == columns.replace("simulated", "cogsite_notice,simulated")
    assert read_data_set(download.content, name="Again").frame().shape == table_of(dataset).frame().shape

    for _ in range(2):
        admin.post(admin_url(dataset, "use_current_data"))
    assert [bool(standing_of(each).notices) for each in Dataset.objects.all()] == [False, True]
    survey.delete()
    assert "has been deleted" in admin.get(dataset.get_absolute_url()).text


def test_a_prediction_whose_predictor_is_deleted_while_it_waits_says_so(project):
    predictor = project.analyses.create(
        kind="predictor", results={PREDICTOR_FILE: ""}, parameters={"targets": ["sharp"]}
    )
    prediction = jobs.start_prediction(predictor=predictor, collection=make_images(project, 1))
    predictor.delete()
    run_jobs()
    assert "was deleted before this report could read it" in prediction.jobs.get().error


def test_a_model_is_fitted_again_to_its_studys_current_means(survey, project, admin, api):
    (dataset,) = datasets_from_study(study=survey, simulated=False)
    url = f"{admin_url(project, 'new_model')}?data={dataset.pk}"
    page = admin.get(url).context
    forms = [page["form"], *page["tables"][0]["rest"]]
    values = {field.html_name: field.value() for form in forms for field in form if field.value() is not None}
    values |= {"method": "explore", "factors": 1, "c0-attribute": "thrill", "fit": ""}
    model = finished(admin.post(url, values))
    dataset.delete()
    erasure.erase(survey.participants.first(), by="")
    assert silent(everywhere(model, admin, api), STAYS) == []

    refitted = finished(admin.post(admin_url(model, "use_current_data")))
    assert standing_of(refitted).notices == []
    assert "thrill" in refitted.summary["attributes"]
    assert plan_of(refitted).data_sets[0].to_bytes() == table_of(Dataset.objects.get()).to_bytes()
    assert plan_of(refitted).data_sets[0].to_bytes() != plan_of(model).data_sets[0].to_bytes()


@pytest.mark.parametrize("layout", [{}, {"arrangement": "separate", "screens": 14}])
def test_a_studys_data_set_equals_its_export_uploaded(project, layout):
    project.attributes.filter(key="exciting").update(cant_tell=True)
    images = make_images(project, 6)
    for stimulus, name in zip(images.stimuli.all(), ["=1+1", " cafe\u0301.png", "007"], strict=False):
        images.stimuli.filter(pk=stimulus.pk).update(name=name)
    study = rating_study(images, ("exciting", "sharp", "funny"), **layout)
    block = study.blocks.get(kind="rating")
    example = {"stimulus": images.stimuli.last(), "attribute": "sharp", "lowest": 1, "highest": 5}
    design.add_example(block, kind="practice", by="", **example)
    opened(study)

    def unsure(trial):
        if trial.kind == "main" and "exciting" in trial.plan.get("attributes", ()) and trial.number < 7:
            return {"ratings": dict.fromkeys(trial.plan["attributes"], 2) | {"exciting": None}}
        return None

    people = [Visitor(study).complete(instead).row for instead in (unsure, lambda trial: None) * 2]
    exclude(people[1])
    (dataset,) = datasets_from_study(study=study, simulated=False)
    export = b"".join(RATING.table(Selection(study)).csv())
    assert b",,true," in export
    uploaded = json.loads(read_data_set(export, name="Survey").to_bytes())
    assert json.loads(table_of(dataset).to_bytes()) == uploaded | {"account": None}


def upgrade_from_before_sources():
    MigrationExecutor(connection).migrate([("analysis", "0001_initial")])
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())


def test_an_earlier_releases_reports_learn_whom_they_counted(study, people, report, admin):
    exclude(people[0])
    repeat = finished(admin.post(admin_url(report, "run_again")))
    current = finished(admin.post(admin_url(study, "make_report")))
    upgrade_from_before_sources()
    report, repeat, current = (standing_of(each) for each in Analysis.objects.order_by("pk"))
    assert "counts 2 now (1 no longer counted)" in report.notices[0]
    assert (repeat, current.notices) == (report, [])
    erasure.erase(people[0], by="")
    assert [each.inputs for each in Analysis.objects.all()] == [{}, {}, {}]
    upgrade_from_before_sources()
    assert all(standing_of(each).changed for each in Analysis.objects.all())


def test_an_earlier_releases_data_sets_and_models_follow_the_studys_history(survey, project):
    def make():
        (dataset,) = datasets_from_study(study=survey, simulated=False)
        return dataset, start_model(EFA, Plan([table_of(dataset)]), project=project, title="Mine", step="")

    before = make()
    erasure.erase(survey.participants.first(), by="")
    after = make()
    upgrade_from_before_sources()
    for each in (*before, *after):
        each.refresh_from_db()
    assert all("erased participant’s answers stays" in standing_of(each).notices[0] for each in before)
    assert [standing_of(each).notices for each in after] == [[], []]
    erasure.erase(survey.participants.first(), by="")
    assert all(STAYS in standing_of(each).notices[1] for each in after)
