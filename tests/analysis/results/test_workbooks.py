"""Tables for Excel: a study's exports, a report's results and a data set."""

import csv
import io

import openpyxl
import pytest
from django.urls import reverse

from analysis.datasets.storage import table_of
from analysis.models import Analysis, Dataset
from analysis.rankings.tables.reading import read_rankings
from studies.exports import workbook
from studies.tables import Role, Wanted
from studies.tables.reading import read
from tests.api.conftest import Api
from tests.support.builders import Visitor, admin_url, make_sets, open_study, run_jobs, upload

CONDITIONS = ["=1+1", "007", "schön"]


def sheets(data):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(io.BytesIO(data))}


def written(*cells):
    return b"".join(workbook.workbook_download("t.xlsx", {"t.csv": [["text"], *zip(cells)]}))


@pytest.fixture
def answered(project):
    study = open_study(make_sets(project, 2, conditions=CONDITIONS))
    for _ in range(3):
        Visitor(study).complete()
    return study


def test_an_export_has_numbers_and_text_and_reads_like_its_csv(answered, admin, researcher):
    reply = admin.get(admin_url(answered, "export", "responses.xlsx"))
    assert f"{answered.slug}-responses.xlsx" in reply["Content-Disposition"]
    data, text = reply.getvalue(), admin.get(admin_url(answered, "export", "responses.csv")).getvalue()
    header, *rows = sheets(data)["responses"]
    first = dict(zip(header, rows[0], strict=True))
    assert sorted(first[place] for place in ("first", "second", "third")) == sorted(CONDITIONS)
    assert (type(first["trial"]), first["participant_kind"]) == (int, "real")
    ours, theirs = (read_rankings(each, name="r").responses.trials for each in (data, text))
    assert (ours.items, ours.ranked.tolist()) == (theirs.items, theirs.ranked.tolist())

    everything = sheets(Api(researcher).ok("get", f"studies/{answered.pk}/exports/all.xlsx"))
    assert list(everything) == ["responses", "ratings", "questionnaire", "participants", "codebook"]
    assert everything["responses"] == [header, *rows]
    assert admin.get(admin_url(answered, "export", "absent.xlsx")).status_code == 404


def test_a_reports_tables_keep_their_names_numbers_and_notices(answered, admin, researcher):
    admin.post(admin_url(answered, "make_report"))
    run_jobs()
    report = Analysis.objects.get()
    assert admin_url(report, "file", "ratios.xlsx") in admin.get(report.get_absolute_url()).text
    header, *rows = sheets(admin.get(admin_url(report, "file", "ratios.xlsx")).getvalue())["ratios"]
    expected = list(
        csv.reader(io.StringIO(admin.get(admin_url(report, "file", "ratios.csv")).getvalue().decode()))
    )
    assert list(header) == expected[0]
    assert {row[0] for row in rows} == set(CONDITIONS)
    assert [row[1:] for row in rows] == [(*map(float, row[1:-1]), "false") for row in expected[1:]]

    Visitor(answered).complete()
    everything = sheets(Api(researcher).ok("get", f"analyses/{report.pk}/files/all.xlsx"))
    assert everything["ratios"] == [header, *rows]
    assert len(everything["NOTICE"]) > 1
    assert admin.get(admin_url(report, "file", "report.xlsx")).status_code == 404


def test_a_data_set_comes_back_from_its_workbook_with_its_simulated_mark(admin, project):
    def add(name, content, **more):
        admin.post(
            reverse("admin:analysis_dataset_add"),
            {"project": project.pk, "file": upload(name, content), **more},
        )
        return Dataset.objects.latest("pk")

    first = add("a.csv", "image,calm\n01,1.25\nété,4\n1.50,2\n".encode(), simulated="on")
    data = admin.get(admin_url(first, "download_workbook")).getvalue()
    assert sheets(data)["a"][1] == ("01", 1.25, "true")
    second = add("b.xlsx", data)
    assert second != first
    assert second.simulated
    assert table_of(second).frame().equals(table_of(first).frame())


def test_any_text_stays_text():
    texts = ["=cmd|' /C calc'!A0", "#N/A", "+1", "12", "a\nb", "img_x0041_.png", "猫"]
    data = written(*texts, "a\x07b\ud800", "\N{CAT}" * 20_000)
    assert {cell.data_type for cell in openpyxl.load_workbook(io.BytesIO(data)).active["A"]} == {"s"}
    *same, cleaned, cut = read(data, name="t", wanted=Wanted([Role("text")])).cells["text"]
    assert (same, cleaned) == (texts, "a\ufffdb\ufffd")
    assert (len(cut.encode("utf-16-le")), cut[-1]) == (2 * 32_767, "…")


def test_a_table_too_long_for_excel_is_refused_and_never_cut(answered, admin, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_ROWS", 3)
    assert len(sheets(written(1, 2.5))["t"]) == 3
    page = admin.get(admin_url(answered, "export", "responses.xlsx"), follow=True).text
    assert "Download it as CSV" in page
