"""Agreement with lavaan, psych, norm and mice, within the tolerances that come with their results."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment

from analysis.fusion.stats.factors import factor_analysis, parallel_analysis
from analysis.fusion.stats.missing.augmentation import Chain
from analysis.fusion.stats.missing.normal import Patterns, expectation_maximisation, standardise
from analysis.fusion.stats.missing.pooling import pool
from analysis.fusion.stats.sem.solution import fit_model, fit_pooled
from analysis.fusion.stats.syntax.model import Model
from analysis.fusion.stats.syntax.model_text import parse_model
from tests.support.r_reference import published, r_results, table_file

GAPS = pytest.mark.parametrize("name", ["with_gaps", published("airquality")])
SCALES = pytest.mark.parametrize("scales", [(1,), (1000,), (0.01,), (1000, 0.01, 1)], ids=str)


def load(name, scales=(1,)):
    table = pd.read_csv(table_file(name))
    factors = pd.Series(np.resize(scales, table.shape[1]), table.columns, dtype=float)
    return table * factors, factors, r_results(name)


@SCALES
@pytest.mark.parametrize(
    ("name", "case"),
    [
        ("three_factors", "cfa"),
        ("three_factors", "sem"),
        ("with_gaps", "fiml_regression"),
        ("with_gaps", "fiml_factor"),
        published("holzinger_swineford_1939", "cfa"),
        published("holzinger_swineford_1939", "path"),
        published("political_democracy", "sem"),
        published("bfi25", "cfa_listwise"),
        published("bfi25", "cfa_fiml"),
        published("airquality", "fiml_regression"),
    ],
)
def test_models_equal_lavaan(name, case, scales):
    table, unit, reference = load(name, scales)
    expected = reference[case]
    table = table if "fiml" in case else table.dropna()
    model = Model(parse_model(expected["model"], list(table)))
    solution, fit = fit_model(model, table)

    shift = table.count() @ np.log(unit)
    unit = {**unit, **{factor: unit[names[0]] for factor, names in model.indicators.items()}, "": 1}
    tolerance = 1e-3 if "fiml" in case else 1e-4
    rows = [p for p in expected["parameters"] if not (p["op"] == "~1" and p["lhs"] in model.indicators)]
    assert len(solution.parameters) == len(rows)
    for row in rows:
        ours = solution.parameters.loc[f"{row['lhs']} {row['op']} {row['rhs']}".strip()]
        left, right = unit[row["lhs"]], unit[row["rhs"]]
        factor = {"=~": right / left, "~": left / right}.get(row["op"], left * right)
        assert [ours["est"] / factor, ours["se"] / factor, ours["std_all"], ours["std_se"]] == pytest.approx(
            [row["est"], row["se"], row["std_all"], row["std_all_se"]], abs=tolerance, rel=tolerance
        ), row
    r = expected["fit"]
    assert (fit.n, fit.df, fit.baseline_df) == (expected["n"], r["df"], r["baseline.df"])
    assert [fit.chisq, fit.baseline_chisq, fit.log_likelihood + shift] == pytest.approx(
        [r["chisq"], r["baseline.chisq"], r["logl"]], abs=1e-2
    )
    assert [fit.aic - 2 * shift, fit.bic - 2 * shift] == pytest.approx([r["aic"], r["bic"]], abs=1e-2)
    assert [fit.cfi, fit.tli, fit.rmsea, fit.rmsea_ci_low, fit.rmsea_ci_high, fit.srmr] == pytest.approx(
        [r[key] for key in ("cfi", "tli", "rmsea", "rmsea.ci.lower", "rmsea.ci.upper", "srmr")], abs=1e-5
    )


@SCALES
@pytest.mark.parametrize("name", ["three_factors", published("holzinger_swineford_1939"), published("bfi25")])
@pytest.mark.parametrize(
    ("rotation", "key", "tolerance"),
    [
        ("oblimin", "oblimin", 1e-4),
        ("oblimin_kaiser", "oblimin_kaiser", 1e-4),
        ("promax", "promax_stats", 2e-3),
        ("none", "none", 1e-4),
    ],
)
def test_factor_analysis_equals_r(name, rotation, key, tolerance, scales):
    table, _, reference = load(name, scales)
    expected = reference["efa"]
    expected["none"] = {"loadings": expected["unrotated"], "phi": np.eye(expected["factors"])}
    correlation = table.dropna().corr()
    result = factor_analysis(correlation, factors=expected["factors"], n=expected["n"], rotation=rotation)

    loadings = np.array(expected[key]["loadings"])
    order = linear_sum_assignment(-np.abs(loadings.T @ result.loadings.to_numpy()))[1]
    assert result.loadings.to_numpy()[:, order] == pytest.approx(loadings, abs=tolerance)
    phi = result.correlations.to_numpy()[np.ix_(order, order)]
    assert phi == pytest.approx(np.array(expected[key]["phi"]), abs=tolerance)
    assert result.uniqueness.to_numpy() == pytest.approx(expected["uniquenesses"], abs=1e-4)
    assert (result.chisq, result.df) == pytest.approx((expected["chisq_bartlett"], expected["df"]), abs=1e-2)
    scree = parallel_analysis(correlation, n=expected["n"], rng=np.random.default_rng(0))
    assert scree["eigenvalue"].to_numpy() == pytest.approx(expected["eigenvalues"])
    assert scree["kept"].sum() == expected["factors"]


@SCALES
@pytest.mark.parametrize("name", ["with_gaps", published("bfi25"), published("airquality")])
def test_em_equals_norm(name, scales):
    table, unit, reference = load(name, scales)
    values, centre, spread = standardise(table.to_numpy())
    moments = expectation_maximisation(Patterns.of(values))
    assert (centre + spread * moments.mean) / unit.to_numpy() == pytest.approx(
        reference["em"]["mean"], rel=1e-6
    )
    covariance = moments.covariance * np.outer(spread / unit, spread / unit)
    assert covariance == pytest.approx(np.array(reference["em"]["cov_ml"]), rel=1e-6)


@GAPS
@pytest.mark.parametrize("scales", [(1,), (1000, 0.01)], ids=str)
def test_posterior_equals_norm(name, scales):
    table, unit, reference = load(name, scales)
    values, centre, spread = standardise(table.to_numpy())
    centre, spread = centre / unit.to_numpy(), spread / unit.to_numpy()
    chain = Chain(values, ridge=0, rng=np.random.default_rng(1))
    draws = {"mean": [], "cov": []}
    for _ in range(10_000):
        chain.advance(1)
        draws["mean"].append(centre + spread * chain.mean)
        draws["cov"].append(chain.covariance * np.outer(spread, spread))
    for moment, drawn in draws.items():
        mean, sd = (np.array(reference["posterior"][f"{moment}_{part}"]) for part in ("mean", "sd"))
        assert np.abs((np.mean(drawn, axis=0) - mean) / sd).max() < 0.1
        assert np.std(drawn, axis=0) == pytest.approx(sd, rel=0.05)


@GAPS
@pytest.mark.parametrize("scale", [1, 1000, 0.01])
def test_pooling_equals_mice(name, scale):
    expected = r_results(name)["rubin"]
    estimates, variances = np.array(expected["estimates"]) * scale, np.array(expected["variances"]) * scale**2
    pooled = pool(estimates, variances, complete_df=expected["pooled"][0]["dfcom"])
    pooled[["est", "se", "ci_low", "ci_high"]] /= scale
    theirs = pd.DataFrame(expected["pooled"]).rename(columns={"estimate": "est", "p_value": "p"})
    assert pooled.to_numpy() == pytest.approx(theirs[pooled.columns].to_numpy(), abs=1e-8)


def test_a_pooled_model_equals_lavaan_pooled_by_mice():
    table, _, reference = load("with_gaps")
    copies = pd.read_csv(table_file("with_gaps_imputed")).to_numpy().reshape(-1, *table.shape)
    expected = reference["pooled_model"]
    solution, _ = fit_pooled(Model(parse_model(expected["model"], list(table))), table, copies)
    columns = ["est", "se", "df", "fmi", "std_all", "std_se"]
    assert len(expected["parameters"]) == 9
    for row in expected["parameters"]:
        ours = solution.parameters.loc[f"{row['lhs']} {row['op']} {row['rhs']}", columns]
        assert list(ours) == pytest.approx([row[column] for column in columns], abs=1e-4, rel=1e-4), row
