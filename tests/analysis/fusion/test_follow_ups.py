"""From a model to its survey and back, and what else can happen to a model's data on the way."""

import io
import re
from importlib import import_module

import pandas as pd
import pytest
from django.apps import apps

from analysis.datasets.attribute_table import AttributeTable
from analysis.datasets.storage import save_dataset
from analysis.fusion.jobs import SEM, plan_of, start_model
from analysis.fusion.matching import Match
from analysis.fusion.plan import Plan
from analysis.fusion.stacking import stack_data_sets
from analysis.models import FollowUp
from studies.models import Study
from studies.storage import files
from tests.analysis.fusion.test_admin import ALL, MODEL, Matching, add, newest, paths
from tests.support.builders import admin_url, make_sets

SMALL = "calm =~ peaceful + quiet + still\n"


def small_model(project, dataset, mapping=(), model=SMALL):
    table = AttributeTable.from_bytes(files.read(dataset.file))
    start_model(SEM, Plan([table], list(mapping), model), project=project, title="Small", step="")
    return newest()


def survey_of(admin, model, attribute, **typed):
    """The study, and a data set of its results in which every image was rated about 2."""
    model.summary["survey"]["questions"][0]["attribute"] = attribute
    model.save()
    form = admin.get(admin_url(model, "survey")).context["form"]
    images = make_sets(model.project, 1)
    shown = {"name": "S", "collection": images.pk, "question_0": form["question_0"].value()}
    admin.post(admin_url(model, "survey"), shown | typed)
    study = Study.objects.get()
    (asked,) = study.blocks.get(kind="rating").settings["attributes"]
    means = {asked["key"]: {f"new{number}.jpg": 2 + number / 1000 for number in range(12)}}
    results = save_dataset(model.project, AttributeTable.from_means("S", means).with_scale(1, 7), study=study)
    return asked, results


def fused_value(admin, model, results, attribute):
    page = Matching(admin, admin_url(model, "add_data"), [results])
    tables = [table["data_set"] for table in page.reply.context["tables"]]
    return stack_data_sets(tables, [form.match for form in page.columns.values()]).table[attribute][
        "new0.jpg"
    ]


@pytest.mark.parametrize(
    ("match", "typed", "word", "value"),
    [
        (Match("A", "quiet", "quiet", 1, 7, True), {}, "quiet", 6),
        (Match("A", "quiet", "quiet", 1, 7, True), {"question_0_direction": "keep"}, "quiet", 2),
        (Match("A", "quiet", "loud", 1, 7, True), {}, "quiet", 6),
        (Match("A", "quiet", "silent", 1, 7), {}, "silent", 2),
    ],
)
def test_a_survey_comes_back_in_the_models_direction(admin, project, match, typed, word, value):
    model = small_model(project, add(project, "A"), [match], SMALL.replace("quiet", match.attribute))
    asked, results = survey_of(admin, model, match.attribute, **typed)
    assert f"“{word}”" in asked["question"]
    assert fused_value(admin, model, results, match.attribute) == value


def test_a_survey_follows_its_column_into_a_later_model_once_its_own_is_deleted(admin, project):
    dataset = add(project, "A")
    first = small_model(project, dataset, [Match("A", "quiet", "quiet", 1, 7)])
    _, results = survey_of(admin, first, "quiet")
    later = small_model(
        project, dataset, [Match("A", "quiet", "loud", 1, 7, True)], SMALL.replace("quiet", "loud")
    )
    assert "which stays and can be fused" in admin.get(admin_url(first, "delete")).text
    admin.post(admin_url(first, "delete"), {"post": "yes"})
    admin.post(admin_url(results.study, "simulate"), {"participants": 2, "effect": "none", "seed": 0})
    newest()
    page = admin.get(results.study.get_absolute_url()).text
    assert "has been deleted" in page
    assert f'<option value="{later.pk}">Small' in page
    reply = admin.post(admin_url(results.study, "fuse_back"), {"simulated": "", "model": later.pk})
    assert reply.url.startswith(admin_url(later, "add_data"))
    assert fused_value(admin, later, results, "loud") == 6


@pytest.mark.parametrize(("name", "value"), [("quiet", 6), ("loud", 2)])
def test_a_survey_from_an_earlier_release_was_asked_by_the_models_name(admin, project, name, value):
    match = Match("A", "quiet", name, 1, 7, True)
    model = small_model(project, add(project, "A"), [match], SMALL.replace("quiet", name))
    _, results = survey_of(admin, model, name)
    FollowUp.objects.update(origins={})
    import_module("analysis.migrations.0004_follow_up_origins").find_origins(apps, None)
    assert fused_value(admin, model, results, name) == value


def test_an_earlier_model_that_mixed_both_directions_says_so(admin, project):
    model = small_model(project, add(project, "A"), [Match("A", "quiet", "quiet", 1, 7, True)])
    _, results = survey_of(admin, model, "quiet")
    del model.parameters["settings"]["exact_names"]
    model.sources = [
        {"study": results.study_id, "block": None, "simulated": False, "included": [], "data_set": "S"}
        | {"taken_at": "2026-01-01T00:00:00Z"}
    ]
    model.parameters["mapping"].append(vars(Match("S", "quiet", "quiet")))
    for turned in (False, True):
        model.parameters["mapping"][-1]["reversed"] = turned
        model.save()
        assert ("mixes both directions" in admin.get(model.get_absolute_url()).text) != turned


def test_a_table_without_a_range_is_surveyed_on_the_scale_that_it_seems_to_have(admin, project):
    table = AttributeTable.from_bytes(files.read(add(project, "A").file)).frame() * 14 + 0.5
    model = small_model(project, save_dataset(project, AttributeTable.from_means("Wide", table)))
    asked, _ = survey_of(admin, model, "quiet")
    assert (asked["minimum"], asked["maximum"], asked["format"]) == (0, 100, "slider")


@pytest.mark.parametrize("delete_first", [True, False])
def test_a_corrected_table_takes_the_old_ones_place_and_matching(admin, project, delete_first):
    old = add(project, "A")
    model = small_model(
        project, old, [Match("A", "quiet", "loud", 1, 7, True)], SMALL.replace("quiet", "loud")
    )
    assert not admin.get(admin_url(model, "add_data")).context["datasets"]
    if delete_first:
        old.delete()
    corrected = add(project, "A", without=["rare"], change=lambda table: table[:250])
    assert admin.get(admin_url(model, "add_data")).context["datasets"] == [(corrected, "A")]
    again = Matching(admin, admin_url(model, "add_data"), [corrected]).fit()
    assert [(each["name"], each["images"]) for each in again.summary["data_sets"]] == [(corrected.name, 250)]
    assert Match(corrected.name, "quiet", "loud", 1, 7, True) in plan_of(again).mapping


def test_image_names_are_matched_shown_and_changed(admin, project):
    table = AttributeTable.from_bytes(files.read(add(project, "A").file)).frame()[:100]
    first = table[ALL[:6]].set_axis([f"x/face{number}.jpg" for number in range(100)])
    names = [f"Face{number}" if number < 90 else f"y/face{number}.jpg" for number in range(100)]
    pair = [
        save_dataset(project, AttributeTable.from_means(name, part))
        for name, part in (("One", first), ("Two", table[ALL[4:]].set_axis(names)))
    ]
    page = Matching(admin, admin_url(project, "new_model"), pair)
    assert "In doubt: 10 · spelled differently: 90" in page.reply.text
    assert "Joined by hand: 10" in page.post(names="all").text
    assert "kept apart by hand: 1 " in page.post(names="Two: Face7 =").text
    assert "kept apart" not in page.post(unpart="Two: Face7").text
    assert "kept apart by hand: 1 " in page.post(names="Two: Face4 =").text
    typed = page.reply.context["form"]["image_names"].value()
    assert "which is not there" in page.post(image_names="Face5 = nothing").text
    model = page.fit(image_names=typed, method="written", model=MODEL)
    assert model.summary["images"] == 101
    assert "Image names" in admin.get(admin_url(model, "report")).text
    rows = pd.read_csv(io.BytesIO(files.read(model.results["image_matches.csv"])), index_col="image")
    assert rows["same_as"][["Face3", "y/face95.jpg"]].tolist() == ["x/face3.jpg", "x/face95.jpg"]

    for added in ("exact_names", "image_names"):
        del model.parameters["settings"][added]
    model.save()
    admin.post(admin_url(model, "run_again"))
    assert newest().summary["images"] == 200


def test_the_download_says_what_changed_even_once_the_earlier_model_is_gone(admin, project):
    first = small_model(project, add(project, "A"), model=MODEL)
    second = Matching(admin, admin_url(first, "edit_model")).fit(model=MODEL.replace("calm + odd", "calm"))
    admin.post(admin_url(first, "delete"), {"post": "yes"})
    admin.post(admin_url(second, "run_again"))
    again = newest()
    report = b"".join(admin.get(admin_url(again, "file", "report.html")).streaming_content).decode()
    for page in (report, admin.get(again.get_absolute_url()).text):
        assert "What changed" in page
        assert "Taken out: <code>liking ~ calm + odd" in page
    rows = pd.read_csv(io.BytesIO(files.read(again.results["changes.csv"]))).query("kind == 'path'")
    assert rows["earlier"].tolist() == pytest.approx(paths(first))
    assert rows["later"].dropna().tolist() == pytest.approx(paths(second))


def test_renamed_factors_and_attributes_keep_their_paths_in_a_comparison(admin, project):
    dataset = add(project, "A")
    first = small_model(project, dataset, model=MODEL)
    swapped = {"calm": "odd", "odd": "calm", "liking": "appeal", "quiet": "silent"}
    text = re.sub(r"\w+", lambda word: swapped.get(word[0], word[0]), MODEL)
    second = small_model(project, dataset, [Match("A", "quiet", "silent")], text)
    reply = admin.get(admin_url(first, "compare_models"), {"with": second.pk})
    changes = reply.context["changes"]
    assert changes["renamed"] == swapped
    assert [row["change"] for row in changes["paths"] + changes["loadings"]] == pytest.approx(
        [0] * 11, abs=1e-5
    )
    assert "Taken out" not in reply.text
