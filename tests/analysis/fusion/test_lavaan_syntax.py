"""Labels, equalities, intercepts and definitions give what lavaan gave. lavaan/make.R made the files."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from analysis.datasets.attribute_table import AttributeTable
from analysis.fusion.analyse import analyse_sem, fuse
from analysis.fusion.comparison import compare
from analysis.fusion.model_editing import check_model
from analysis.fusion.stats.missing.imputation import impute
from analysis.fusion.stats.missing.pooling import pool
from analysis.fusion.stats.results import Settings
from analysis.fusion.stats.sem.fitting import attempt_model

FOLDER = Path(__file__).with_name("lavaan")
TABLES = {name: pd.read_csv(FOLDER / f"{name}.csv") for name in ("complete", "gaps")}
# Rounding leaves lavaan with no error at all, and not zero, for one definition that an equality fixes.
ESTIMATES = pd.read_csv(FOLDER / "estimates.csv").fillna({"rhs": "", "se": 0}).groupby(["data", "case"])
FITS = pd.read_csv(FOLDER / "fits.csv", index_col=["data", "case"])
MODELS = FITS["model"]["complete"]


@pytest.mark.parametrize(("data", "case"), FITS.index)
def test_models_equal_lavaan(data, case):
    expected, attempt = FITS.loc[data, case], attempt_model(MODELS[case], TABLES[data])
    assert attempt.error is None
    assert check_model(MODELS[case], list(TABLES[data]))["status"] == "ok"
    fit, ours = attempt.fitted.indices, attempt.fitted.solution.parameters
    # lavaan also lists the zero intercepts of factors.
    rows = ESTIMATES.get_group((data, case)).query("not (op == '~1' and lhs in ('F', 'G') and est == 0)")
    rows.index = (rows["lhs"] + " " + rows["op"] + " " + rows["rhs"]).str.strip()
    assert sorted(ours.index) == sorted(rows.index)
    tolerance = 1e-4 if data == "complete" else 1e-3
    for column in ("est", "se", "std_all", "std_se"):
        assert dict(ours[column]) == pytest.approx(dict(rows[column]), abs=tolerance, rel=tolerance), column
    assert (fit.df, fit.baseline_df) == (expected["df"], expected["baseline.df"])
    assert [fit.chisq, fit.baseline_chisq, fit.log_likelihood, fit.aic, fit.bic] == pytest.approx(
        list(expected[["chisq", "baseline.chisq", "logl", "aic", "bic"]]), abs=1e-2
    )
    assert [fit.cfi, fit.tli, fit.rmsea, fit.srmr] == pytest.approx(
        list(expected[["cfi", "tli", "rmsea", "srmr"]]), abs=1e-5
    )


def test_an_indirect_effect_is_pooled_by_rubins_rules():
    table, text = TABLES["gaps"], MODELS["latent_mediation"]
    copies = impute(table.to_numpy(), count=8, rng=np.random.default_rng(0)).tables
    each = pd.DataFrame(
        attempt_model(text, pd.DataFrame(copy, columns=table.columns)).fitted.solution.parameters.iloc[-1]
        for copy in copies
    )
    pooled = attempt_model(text, table, copies).fitted.solution.parameters.loc["ab := a*b"]
    for estimate, prefix in (("est", ""), ("std_all", "std_")):
        expected = pool(
            each[[estimate]].to_numpy(), each[[f"{prefix}se"]].to_numpy() ** 2, complete_df=len(table) - 16
        )
        assert list(pooled[[estimate, f"{prefix}ci_low", f"{prefix}ci_high"]]) == pytest.approx(
            list(expected.loc[0, ["est", "ci_low", "ci_high"]]), abs=1e-6
        )


@pytest.mark.parametrize("case", ["factor_means", "effects_coding"])
def test_equalities_hold_in_the_pool_and_in_every_file(case):
    table = TABLES["gaps"].add_prefix("image", axis="index")
    parts = [
        AttributeTable.from_means("one", table[:80].drop(columns="a3")),
        AttributeTable.from_means("two", table[80:]),
    ]
    files = fuse(parts, model=MODELS[case], title="", settings=Settings(imputations=3))
    for name in ("parameters.csv", "fiml_parameters.csv"):
        estimates = pd.read_csv(io.BytesIO(files[name])).groupby("label")["est"]
        assert list(estimates.min()) == pytest.approx(list(estimates.max()))
        assert case != "effects_coding" or estimates.first().sum() == pytest.approx(4)
    assert b"Some parameters are constrained" in files["path_diagram.svg"]


def test_definitions_reach_the_files_and_the_report_even_if_one_has_no_value():
    text = f"model <- '{MODELS['mediation']}; size := abs(-ab); none := sqrt(-ab); fixed := 2'"
    files = analyse_sem(AttributeTable.from_means("table", TABLES["complete"]), model=text, title="")
    rows = pd.read_csv(io.BytesIO(files["parameters.csv"]), index_col="lhs").query("op == ':='")
    assert list(rows.index) == ["ab", "total", "share", "size", "none", "fixed"]
    numbers = rows[["est", "se", "ci_low", "ci_high", "std_all", "std_se"]]
    assert list(numbers.loc["size"]) == pytest.approx(list(numbers.loc["ab"]))
    assert numbers.loc["none"].isna().all()
    assert list(numbers.loc["fixed"][:2]) == [2, 0]
    page = files["report.html"].decode()
    assert f"{rows['ci_low']['ab']:#.3g} to {rows['ci_high']['ab']:#.3g}" in page
    assert "“none” has no value" in page
    summary = json.loads(files["summary.json"])
    assert [row["change"] for row in compare(summary, summary)["defined"]] == [0] * 5
