"""Through the admin: a model, its shortest survey, and the survey's ratings fused back."""

import numpy as np
import pandas as pd
import pytest

from analysis.datasets.attribute_table import AttributeTable
from analysis.datasets.storage import save_dataset
from studies.models import Study
from tests.analysis.fusion.real_ratings import ratings
from tests.analysis.fusion.test_adding_data import FIRST, MODEL, SECOND, survey
from tests.analysis.fusion.test_admin import Matching, newest
from tests.analysis.fusion.test_fitting import exactly
from tests.support.builders import admin_url, make_sets, run_jobs
from tests.support.shared_data import needs_data


def saved(project, name, table):
    return save_dataset(project, AttributeTable.from_means(name, table))


def with_added(admin, analysis, dataset):
    return Matching(admin, admin_url(analysis, "add_data"), [dataset]).fit()


def assert_paths_stand_side_by_side(admin, earlier, later):
    assert later.summary["status"] == "ok", later.summary["explanation"]
    page = admin.get(admin_url(later, "overview")).text
    for path in earlier.summary["paths"] + later.summary["paths"]:
        assert f"{path['rhs']} → {path['lhs']}" in page
        assert f"{abs(path['std_all']):.2f}" in page
    return page


@needs_data
def test_the_faces_keep_their_fit_when_their_survey_comes_back(admin, project):
    faces = [save_dataset(project, ratings(name)) for name in ("omi", "psa001")]
    page = Matching(admin, admin_url(project, "new_model"), faces)
    page.post(accept="all")
    first = page.fit()
    form = admin.get(admin_url(first, "survey")).context["form"]
    images = make_sets(project, 12, conditions=["only"])
    admin.post(
        admin_url(first, "survey"),
        {each.name: each.value() or "" for each in form} | {"collection": images.pk},
    )
    study = Study.objects.get()
    admin.post(admin_url(study, "simulate"), {"participants": 3, "effect": "none", "seed": 0})
    run_jobs()
    second = Matching(admin, admin.post(admin_url(study, "fuse_back"), {"simulated": ""}).url).fit()
    assert second.summary["images"] == first.summary["images"] + 12
    assert_paths_stand_side_by_side(admin, first, second)


def test_paths_and_definitions_are_compared_though_there_are_no_fit_indices(admin, project):
    text = "model <- '\n" + MODEL.replace("Y ~ A + B", "Y ~ p*A + q*B\ngap := p - q") + "'"
    tables = [saved(project, "first", FIRST), saved(project, "second", SECOND)]
    first = Matching(admin, admin_url(project, "new_model"), tables).fit(method="written", model=text)
    rated = saved(project, "survey", survey("known images", 12, np.random.default_rng(2)))
    second = with_added(admin, first, rated)
    page = assert_paths_stand_side_by_side(admin, first, second)
    assert "to unavailable" in page
    assert "gap := p-q" in page
    compared = admin.get(admin_url(first, "compare_models"), {"with": second.pk})
    assert ["Verdict", first.summary["fit"]["verdict"], "unavailable"] in compared.context["fit_rows"]
    assert admin.get(admin_url(second, "survey")).status_code == 200

    admin.post(admin_url(second, "rename"), {"factor_0": "p", "factor_1": "calm", "factor_2": "liking"})
    renamed = newest().summary
    assert "liking ~ p*p + q*calm" in renamed["model"]
    assert renamed["defined"][0]["est"] == pytest.approx(second.summary["defined"][0]["est"])


def test_a_variance_tipped_below_zero_gives_a_labelled_refit(admin, project):
    table = exactly([[1, 0.8, 0.7], [0.8, 1, 0.565], [0.7, 0.565, 1]], "abc") * 300**0.5
    page = Matching(admin, admin_url(project, "new_model"), [saved(project, "first", table)])
    first = page.fit(method="written", model="f =~ a + b + c")
    assert (first.summary["status"], first.summary["fixed_at_zero"]) == ("ok", [])
    scores = np.linspace(-1.5, 1.5, 12)
    opposed = pd.DataFrame(
        {"b": scores, "c": 0.2 * np.sin(9 * scores) - scores, "a": 0.6 * np.cos(7 * scores)}
    )
    second = with_added(admin, first, saved(project, "more", opposed.add_prefix("new", axis="index")))
    assert (second.summary["status"], second.summary["fixed_at_zero"]) == ("ok", ["a"])
    assert any("This is a refit" in warning for warning in second.summary["warnings"])
