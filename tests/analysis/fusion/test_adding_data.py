"""A few more images never cost a model its estimates. The simulated tables copy a real pattern."""

import json

import numpy as np
import pandas as pd
import pytest

from analysis.datasets.attribute_table import AttributeTable
from analysis.fusion.analyse import fuse
from analysis.fusion.comparison import compare
from analysis.fusion.stats.missing.imputation import impute
from analysis.fusion.stats.missing.normal import Patterns, expectation_maximisation, standardise
from analysis.fusion.stats.results import Settings
from analysis.fusion.stats.sem.fitting import attempt_model
from analysis.fusion.stats.sem.saturated import saturated_moments
from analysis.fusion.stats.simulation import Population
from analysis.fusion.stats.syntax.model_text import write_model

LOADINGS = {
    "A": {"a1": 0.9, "a2": 0.95, "a3": 0.9, "a4": 0.9, "a5": 0.85},
    "B": {"b1": 0.9, "b2": 0.95} | {f"b{number}": 0.85 for number in range(3, 10)},
    "Y": {"y1": 0.9, "y2": 0.85, "y3": 0.8, "y4": 0.8},
}
POPULATION = Population(LOADINGS, np.array([[1, 0.6], [0.6, 1]]), np.array([0.5, 0.3]))
MODEL = write_model({factor: list(names) for factor, names in LOADINGS.items()}, "Y")
ALL = [name for names in LOADINGS.values() for name in names]
TRUTH = POPULATION.sample(600, ALL, np.random.default_rng(0)).add_prefix("image", axis="index")
FIRST, SECOND = TRUTH[:400].drop(columns=["a2", "a3"]), TRUTH[400:][["a1", "a2", "a3", "y1"]]
UNLINKED = FIRST.filter(regex="b|y"), TRUTH[400:].filter(regex="a|y")
ASKED = ["a2", "b2"]
"""No image of the two tables was rated on both."""


def survey(kind, images, rng):
    if kind == "known images":
        return TRUTH.iloc[rng.choice(400, images, replace=False)][ASKED]
    rated = POPULATION.sample(images, ASKED, rng)
    if kind == "random answers":
        rated = rated.apply(lambda column: rng.permutation(column.to_numpy()))
    return rated.add_prefix("new", axis="index")


def fitted_to(*tables, text=MODEL):
    table = pd.concat(tables).groupby(level=0, sort=False).mean()
    copies = impute(table.to_numpy(), count=5, rng=np.random.default_rng(0), thinning=10).tables
    return attempt_model(text, table, copies)


def paths(solution):
    return solution.parameters["std_all"][["Y ~ A", "Y ~ B"]].tolist()


@pytest.fixture(scope="module")
def earlier():
    return paths(fitted_to(FIRST, SECOND).fitted.direct)


@pytest.mark.parametrize("kind", ["new images", "random answers", "known images"])
@pytest.mark.parametrize("images", [12, 20, 35, 60])
def test_a_small_survey_keeps_the_estimates(earlier, kind, images):
    for seed in range(2):
        attempt = fitted_to(FIRST, SECOND, survey(kind, images, np.random.default_rng([images, seed])))
        assert attempt.error is None
        assert paths(attempt.fitted.direct) == pytest.approx(earlier, abs=0.03)
        assert paths(attempt.fitted.solution) == pytest.approx(earlier, abs=0.15)
        # Up to 17 rows of 17 attributes lie on a plane, onto which the saturated model can collapse.
        assert attempt.fitted.indices.judged or (kind == "known images" and images <= 17)


def test_a_variance_that_is_negative_in_fiml_alone_is_fixed_there_alone():
    fitted = fitted_to(*UNLINKED, survey("random answers", 12, np.random.default_rng(0))).fitted
    assert (fitted.direct_zeroed, fitted.direct.parameters["est"]["Y ~~ Y"]) == (["Y"], 0)
    assert fitted.solution.parameters["std_all"]["Y ~~ Y"] > 0.1
    assert fitted.indices.judged


def test_a_bridge_that_spoils_fiml_leaves_the_pooled_estimates():
    bridge = survey("new images", 12, np.random.default_rng(0)).eval("b2 = a2 + 0.2 * b2")
    data_sets = [
        AttributeTable.from_means(str(number), table) for number, table in enumerate([*UNLINKED, bridge])
    ]
    files = fuse(data_sets, model=MODEL, title="", settings=Settings(imputations=5))
    summary = json.loads(files["summary.json"])
    assert (summary["status"], len(summary["paths"]), summary["fit"]["verdict"]) == ("ok", 2, "unavailable")
    assert "fiml_parameters.csv" not in files
    assert "had no result, so there are no fit indices" in files["report.html"].decode()


def test_a_maximum_that_em_never_reaches_is_found():
    table = pd.concat([FIRST, SECOND, survey("random answers", 30, np.random.default_rng(0))])
    patterns = Patterns.of(standardise(table.to_numpy())[0])
    found = saturated_moments(patterns)
    assert np.linalg.eigvalsh(found.covariance)[0] < 1e-6
    # As a ridge fades, EM's deviance falls towards the same limit.
    gaps = [
        expectation_maximisation(patterns, ridge=ridge, tolerance=1e-6).deviance - found.deviance
        for ridge in (1, 0.1)
    ]
    assert 0 < gaps[1] < gaps[0] / 3


def test_missing_indices_are_said_to_be_missing_everywhere():
    tables = {
        "first": FIRST,
        "second": SECOND,
        "survey": survey("known images", 12, np.random.default_rng(2)),
    }
    data_sets = [AttributeTable.from_means(name, table) for name, table in tables.items()]
    before, files = (
        fuse(some, model=MODEL, title="", settings=Settings(imputations=3))
        for some in (data_sets[:2], data_sets)
    )
    fit, summary = json.loads(files["fit.json"]), json.loads(files["summary.json"])
    assert [fit[key] for key in ("chisq", "p", "cfi", "tli", "rmsea", "srmr")] == [None] * 6
    assert (summary["status"], fit["verdict"], fit["aic"] > 0) == ("ok", "unavailable", True)
    assert "There is no χ², CFI" in files["report.html"].decode()
    assert "no fit indices" in files["path_diagram.svg"].decode()
    changes = compare(json.loads(before["summary.json"]), summary)
    assert [abs(path["change"]) < 0.2 for path in changes["paths"]] == [True, True]


@pytest.mark.parametrize("share_missing", [0, 0.15])
def test_a_sum_of_other_attributes_is_still_refused_and_named(share_missing):
    table = TRUTH.assign(b5=TRUTH["b1"] + TRUTH["b2"])
    error = attempt_model(
        MODEL, table.mask(np.random.default_rng(0).random(table.shape) < share_missing)
    ).error
    assert error.status == "unidentified"
    assert "“b1”, “b2” and “b5” is a copy or a sum" in str(error)


def test_too_few_images_in_all_are_still_refused():
    assert "18 attributes need more than 18 images" in str(attempt_model(MODEL, TRUTH[:12]).error)


def test_a_survey_does_not_excuse_a_relation_that_no_image_measures():
    rated = survey("known images", 12, np.random.default_rng(0))
    error = fitted_to(FIRST, SECOND, rated, text=f"{MODEL}a3 ~~ b3").error
    assert error.status == "unidentified"
    assert "cannot determine “a3 ~~ b3”:" in str(error)
