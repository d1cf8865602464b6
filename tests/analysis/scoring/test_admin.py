import io
import sys
import zipfile

import pytest
from django.contrib.auth.models import User
from PIL import Image

from analysis.models import Analysis
from analysis.prediction.jobs import TRAINING
from analysis.prediction.settings import PREDICTOR_FILE
from analysis.results.jobs import run_again
from studies.models import HeldTable
from studies.projects.access import create_project
from studies.storage import files
from tests.support.builders import admin_url, finished, make_images, run_jobs, upload


def downloaded(admin, collection):
    response = admin.get(admin_url(collection, "download"), {"dropped": "true"})
    return zipfile.ZipFile(io.BytesIO(b"".join(response.streaming_content)))


def post(admin, collection, **fields):
    return admin.post(admin_url(collection, "score"), {"reference": "original", **fields})


def trained(project, content, **fields):
    with files.storing(project.pk) as store:
        results = {PREDICTOR_FILE: store(content, ".safetensors")}
        return project.analyses.create(
            kind=TRAINING.name, title="Light", parameters={"targets": ["light"]}, results=results, **fields
        )


def test_scores_a_table_made_from_the_download_and_repeats_it(admin, triples):
    for row, name in zip(triples.sets.all(), ["../up", "A/b", "a:b", "kept out"], strict=True):
        triples.sets.filter(pk=row.pk).update(name=name, dropped=name == "kept out")
    archive = downloaded(admin, triples)
    assert len({name.casefold() for name in archive.namelist()}) == 12
    names = [name.removeprefix("dropped/") for name in archive.namelist()]
    assert all(name.count("/") == 1 and not name.startswith(".") for name in names)
    rows = [f"{name},{Image.open(archive.open(name)).getpixel((0, 0))[0]}" for name in archive.namelist()]
    table = upload("red.csv", "\n".join(["file,red", *rows]).encode())

    assert admin_url(triples, "score") in admin.get(triples.get_absolute_url()).text
    assert admin_url(triples, "download") in admin.get(admin_url(triples, "score")).text
    analysis = finished(post(admin, triples, table=table))
    (red,) = analysis.summary["measures"]
    assert [(row["images"], row["mean"]) for row in red["means"]] == [(3, 30), (3, 220), (3, 30)]
    assert (red["threshold"], red["threshold_origin"]) == (30, "the median of “original”")
    assert "dropped or held back: 3 images" in analysis.summary["warnings"][0]
    assert analysis.get_absolute_url() in admin.get(triples.get_absolute_url()).text

    triples.sets.update(dropped=True)
    again = run_again(analysis)
    run_jobs()
    again.refresh_from_db()
    assert again.summary == analysis.summary


def test_scores_with_a_scorer_and_a_predictor(admin, project, triples, plugins, predictor_file, rated):
    photograph = make_images(project, 1).stimuli
    photograph.update(content_hash=rated[0][0].digest)
    triples.sets.first().stimuli.update(parent=photograph.get())
    triples.sets.update(dropped=True)
    predictor = trained(project, predictor_file)
    chosen = {"scorers": ["lightness"], "predictors": [predictor.pk], "thresholds": "lightness=60"}
    assert "Every set here is dropped" in post(admin, triples, **chosen).text

    summary = finished(post(admin, triples, with_dropped=True, **chosen)).summary
    assert [measure["name"] for measure in summary["measures"]] == ["lightness", "light"]
    assert [row["share_positive"] for row in summary["measures"][0]["means"]] == [1, 1, 0]
    assert any("trained on the photographs of 1 set." in warning for warning in summary["warnings"])


@pytest.mark.parametrize(
    ("table", "message"), [(None, "Choose a scorer"), (b"file,nima\ncat.jpg,4", "scene 0/cog_plus.png")]
)
def test_shows_a_fault_on_the_form(admin, triples, table, message):
    response = post(admin, triples, **({"table": upload("nima.csv", table)} if table else {}))
    assert message in response.context["form"].non_field_errors()[0]
    assert not Analysis.objects.exists()


@pytest.mark.parametrize(
    ("thresholds", "message"),
    [("nmia=5", "but the scores are “lightness” and “nima”"), ("5", "which score"), ("nima=4,5", "Write a")],
)
def test_a_mistyped_threshold_is_shown_on_the_form_which_keeps_the_table(
    admin, triples, plugins, thresholds, message
):
    table = upload("nima.csv", b"file,nima\nscene 0/original,4")
    response = post(admin, triples, table=table, scorers=["lightness"], thresholds=thresholds)
    assert message in response.context["form"].non_field_errors()[0]
    assert HeldTable.objects.get().key in response.text
    assert not Analysis.objects.exists()


def test_a_table_is_previewed_declared_and_accounted_for(admin, triples):
    assert "Choose a file first" in post(admin, triples, **{"table-preview": ""}).text
    table = upload("s.csv", b"Bild,nima\nscene 0/original,4.25\nbetter,5.5")
    assert "no column named “file”" in post(admin, triples, table=table).text
    said = {"table-held": HeldTable.objects.get().key, "table-role": "Bild=file"}
    page = post(admin, triples, **said, **{"table-preview": ""}).text
    assert "<td>4.25</td>" in page
    assert "no match: 1" in page.lower()
    assert not Analysis.objects.exists()

    analysis = finished(post(admin, triples, image_names="better = scene 0/cog_plus.png", **said))
    assert analysis.summary["measures"][0]["differences"][0]["difference"] == 1.25
    report = admin.get(admin_url(analysis, "report")).text
    assert "file: “Bild”" in report
    assert "joined by hand" in report
    assert not HeldTable.objects.exists()


def test_nothing_crosses_projects(admin, client, triples):
    stranger = User.objects.create_user("stranger")
    foreign = trained(create_project(name="Other", owner=stranger), b"predictor")
    assert "predictors" in post(admin, triples, predictors=[foreign.pk]).context["form"].errors
    client.force_login(stranger)
    for page in ("score", "download"):
        assert client.get(admin_url(triples, page)).status_code == 404


def test_offering_scorers_imports_none_of_them(admin, triples, plugins, monkeypatch):
    monkeypatch.delitem(sys.modules, "tests.analysis.scoring.lightness", raising=False)
    assert 'value="lightness"' in admin.get(admin_url(triples, "score")).text
    assert post(admin, triples, scorers=["lightness"]).status_code == 302
    assert "tests.analysis.scoring.lightness" not in sys.modules
