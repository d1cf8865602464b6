"""On complete data, models agree with semopy, which shares no code with our estimator or with lavaan."""

import pandas as pd
import pytest
import semopy
from semopy.examples import holzinger39, political_democracy

from analysis.fusion.stats.sem.solution import fit_model
from analysis.fusion.stats.syntax.model import Model
from analysis.fusion.stats.syntax.model_text import parse_model
from tests.support.r_reference import table_file

SIMULATED = pd.read_csv(table_file("three_factors"))
FACTORS = "F =~ f1 + f2 + f3\nG =~ g1 + g2 + g3\nH =~ h1 + h2 + h3\n"
CASES = {
    "factors": (FACTORS, SIMULATED),
    "paths": (FACTORS + "G ~ F\nH ~ F + G\nf3 ~~ g1", SIMULATED),
    "observed outcome": ("F =~ f1 + f2 + f3\nG =~ g1 + g2 + g3\nh1 ~ F + G", SIMULATED),
    "fixed loading": ("F =~ 1*f1 + 1.2*f2 + f3 + g1", SIMULATED),
    "equal loadings": ("F =~ f1 + l*f2 + f3\nG =~ g1 + g2 + l*g3", SIMULATED),
    "Holzinger and Swineford": (holzinger39.get_model(), holzinger39.get_data()),
    "Bollen": (political_democracy.get_model(), political_democracy.get_data()),
}


@pytest.mark.parametrize("case", CASES)
def test_models_equal_semopy(case):
    text, table = CASES[case]
    model = Model(parse_model(text, list(table)))
    solution, fit = fit_model(model, table)
    theirs = semopy.Model(text)
    # Its default tolerance stops too early for a comparison.
    assert theirs.fit(table[model.attributes], options={"ftol": 1e-14}).success

    expected = {}
    for lhs, op, rhs, estimate, se, *_ in theirs.inspect().itertuples(index=False):
        # It writes a loading as a regression, and gives a fixed parameter no error.
        expected[op, *(sorted([lhs, rhs]) if op == "~~" else [lhs, rhs])] = [estimate, 0 if se == "-" else se]
    assert len(expected) == len(solution.parameters)
    for row in solution.parameters.itertuples():
        sides = {"=~": [row.rhs, row.lhs], "~": [row.lhs, row.rhs], "~~": sorted([row.lhs, row.rhs])}[row.op]
        key = (row.op.removeprefix("="), *sides)
        assert [row.est, row.se] == pytest.approx(expected[key], abs=1e-4, rel=1e-4), row
    indices = semopy.calc_stats(theirs).loc["Value"]
    assert (fit.df, fit.baseline_df) == (indices["DoF"], indices["DoF Baseline"])
    assert [fit.chisq, fit.baseline_chisq] == pytest.approx(
        list(indices[["chi2", "chi2 Baseline"]]), abs=1e-2
    )
    assert [fit.cfi, fit.tli] == pytest.approx(list(indices[["CFI", "TLI"]]), abs=1e-4)
