import numpy as np
import pandas as pd
import pytest

from analysis.fusion.stats.missing.imputation import impute
from analysis.fusion.stats.sem.fitting import attempt_model
from analysis.fusion.stats.sem.measurement import factor_scores, reliabilities, shortest_survey
from analysis.fusion.stats.sem.solution import Sample
from analysis.fusion.stats.simulation import Population
from analysis.fusion.stats.syntax.model import Model
from analysis.fusion.stats.syntax.model_text import parse_model

LOADINGS = {
    "A": {"a1": 0.6, "a2": 0.9, "a3": 0.7},
    "B": {"b1": 0.8, "b2": 0.7, "b3": -0.6},
    "Y": {"y1": 0.8, "y2": 0.8},
}
POPULATION = Population(LOADINGS, np.array([[1, 0.4], [0.4, 1]]), np.array([0.5, -0.3]))
MODEL = "A =~ a1 + a2 + a3\nB =~ b1 + b2 + b3\nY =~ y1 + y2\nY ~ A + B"
ALL = [name for factor in LOADINGS.values() for name in factor]


def exactly(correlations, names):
    """Rows whose sample correlations are exactly these."""
    noise = np.random.default_rng(0).standard_normal((300, len(names)))
    white = np.linalg.qr(noise - noise.mean(axis=0))[0]
    return pd.DataFrame(white @ np.linalg.cholesky(correlations).T, columns=list(names))


def fused(*lacking, text=MODEL):
    rng = np.random.default_rng(0)
    parts = [POPULATION.sample(2000, [name for name in ALL if name not in gaps], rng) for gaps in lacking]
    table = pd.concat(parts, ignore_index=True)
    return attempt_model(text, table, impute(table.to_numpy(), count=10, rng=rng).tables)


@pytest.fixture(scope="module")
def whole():
    table = POPULATION.sample(20_000, ALL, np.random.default_rng(0))
    return table, attempt_model(MODEL, table).fitted.solution


def test_fusion_recovers_the_paths_and_counts_only_pairs_that_were_seen():
    attempt = fused(["a2", "a3"], ["b2", "b3"])
    for solution in (attempt.fitted.solution, attempt.fitted.direct):
        assert solution.parameters["std_all"][["Y ~ A", "Y ~ B"]].tolist() == pytest.approx(
            [0.5, -0.3], abs=0.06
        )
    assert (attempt.fitted.indices.df, attempt.fitted.indices.baseline_df) == (17 - 4, 28 - 4)
    assert not attempt.unlinked


def test_unlinked_factors_are_named_and_fiml_claims_no_precision_for_them():
    attempt = fused(list(LOADINGS["A"]), list(LOADINGS["B"]))
    (pair,) = attempt.unlinked
    assert (pair.factors, pair.bridging_attributes) == (["A", "B"], ["a2", "a3", "b1", "b2"])
    assert attempt.fitted.held == ["A ~~ B"]
    assert attempt.fitted.direct.parameters["se"][["A ~~ B", "Y ~ A", "Y ~ B"]].isna().all()


def test_a_bridge_links_them():
    attempt = fused(list(LOADINGS["A"]), list(LOADINGS["B"]), ["a1", "b3", "y1", "y2"])
    assert not attempt.unlinked
    assert attempt.fitted.solution.parameters["std_all"]["A ~~ B"] == pytest.approx(0.4, abs=0.06)


def test_imputed_values_do_not_make_an_unmeasured_path_look_measured():
    attempt = fused(list(LOADINGS["A"]), list(LOADINGS["Y"]))
    assert (attempt.fitted, attempt.error.status) == (None, "unidentified")
    assert [pair.factors for pair in attempt.unlinked] == [["A", "Y"]]


def test_a_negative_variance_is_refused_until_a_refit_is_asked_for():
    table = exactly([[1, 0.8, 0.8], [0.8, 1, 0.5], [0.8, 0.5, 1]], "abc")
    refused = attempt_model("F =~ b + a + c", table)
    assert (refused.fitted, refused.error.status, refused.error.negative_variances) == (
        None,
        "inadmissible",
        ["a"],
    )
    refit = attempt_model("F =~ b + a + c", table, fix_negative_variances=True)
    assert (refit.zeroed, refit.fitted.indices.df) == (["a"], 1)
    assert refit.fitted.solution.parameters["std_all"][:3].tolist() == pytest.approx([0.8, 1, 0.8], abs=1e-6)


def test_a_factor_correlation_above_one_is_inadmissible_with_no_refit():
    table = exactly([[1, 0.4, 0.5, 0.5], [0.4, 1, 0.5, 0.5], [0.5, 0.5, 1, 0.4], [0.5, 0.5, 0.4, 1]], "abcd")
    error = attempt_model("F =~ a + b\nG =~ c + d", table, fix_negative_variances=True).error
    assert (error.status, error.negative_variances) == ("inadmissible", [])
    assert "“F” and “G”" in str(error)


def test_a_first_attribute_that_measures_nothing_gives_no_result():
    correlations = np.eye(4)
    correlations[1:, 1:] = 0.5 + 0.5 * np.eye(3)
    attempt = attempt_model("F =~ a + b + c + d", exactly(correlations, "abcd"))
    assert (attempt.fitted, attempt.error.status) == (None, "unconverged")


@pytest.mark.parametrize(
    "text",
    [
        MODEL.replace("a1 +", "NA*a1 +") + "\nA ~~ 4*A",
        MODEL.replace("b1 +", "2.5*b1 +"),
        MODEL.replace("Y ~ A + B", ""),
    ],
)
def test_equivalent_models_have_the_same_fit_and_loadings(whole, text):
    table, solution = whole
    other = attempt_model(text, table).fitted.solution
    assert other.correlation.to_numpy() == pytest.approx(solution.correlation.to_numpy(), abs=1e-5)


@pytest.mark.parametrize("constraints", ["", "A ~ 1; a1 ~ 0.3*1; a2 + b1 ~ i*1; y2 ~ i*a3"])
def test_derivatives_match_finite_differences(whole, constraints):
    table = whole[0][:200].mask(np.random.default_rng(0).random((200, 8)) < 0.1)
    text = MODEL + "\nB ~ A\na1 ~~ b1\ny1 ~ a2\n" + constraints
    sample = Sample(Model(parse_model(text, ALL)), table)
    structure, patterns = sample.structure, sample.patterns
    theta = structure.start(table.corr().to_numpy()) + 0.05

    def at(point):
        likelihood = structure.likelihood(point, patterns)
        return likelihood.deviance, *structure.derivatives(point, patterns, likelihood, observed=True)

    pairs = [(at(theta + step), at(theta - step)) for step in 1e-5 * np.eye(len(theta))]
    for order in (0, 1):
        numeric = np.array([(up[order] - down[order]) / 2e-5 for up, down in pairs])
        assert at(theta)[order + 1] == pytest.approx(numeric, abs=1e-3)


def test_reliability_turns_reversed_attributes_round(whole):
    found = reliabilities(whole[1])["composite_reliability"]
    assert found[1] == pytest.approx(2.1**2 / (2.1**2 + 0.36 + 0.51 + 0.64), abs=0.01)


def test_scores_use_only_the_ratings_an_image_has(whole):
    table, solution = whole
    rows = pd.DataFrame([{"a2": 2.0}, {}], columns=ALL)
    scores = factor_scores(solution, pd.concat([rows, table], ignore_index=True))
    assert scores.loc[0, ["A", "A_se", "B"]].tolist() == pytest.approx([1.8, 0.19**0.5, 0.72], abs=0.04)
    assert scores.loc[1].isna().all()
    assert scores["A"][2:].var() + scores["A_se"][2] ** 2 == pytest.approx(1, abs=0.01)


def test_the_survey_asks_the_clearest_attribute_of_each_predictor(whole):
    table, solution = whole
    survey = shortest_survey(solution)
    assert [(question.factor, question.attribute) for question in survey.questions] == [
        ("A", "a2"),
        ("B", "b1"),
    ]
    # The outcome's first attribute carries 64% of the outcome, so regressing it checks the promise.
    unexplained = np.linalg.lstsq(table[["a2", "b1"]], table["y1"], rcond=None)[1][0] / len(table)
    promised = survey.outcomes[0]
    assert promised["survey_precision"] == pytest.approx((table["y1"].var() - unexplained) / 0.64, abs=0.015)
    assert 0 < promised["loss"] < promised["full_precision"]
