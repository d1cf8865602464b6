import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.scoring.comparison import condition_means, paired_differences


@pytest.fixture
def scores():
    rng = np.random.default_rng(0)
    values = rng.normal(5, 2, (30, 1)) + rng.normal([0, 0.3, -0.1], 0.3, (30, 3))
    return pd.DataFrame(values, columns=["original", "cog_plus", "cog_minus"])


def test_differences_equal_scipys_paired_test_on_the_complete_pairs(scores):
    scores.loc[:4, "cog_minus"] = np.nan
    table = paired_differences(scores)
    assert list(table["condition"] + "-" + table["other"]) == [
        "cog_plus-original",
        "cog_minus-original",
        "cog_plus-cog_minus",
    ]
    assert list(table["sets"]) == [30, 25, 25]
    for row in table.itertuples():
        first, second = scores[[row.condition, row.other]].dropna().to_numpy().T
        test = stats.ttest_rel(first, second)
        assert (row.p, row.ci_low, row.ci_high) == pytest.approx((test.pvalue, *test.confidence_interval()))
        assert row.share_improved == np.mean(first > second)
    assert table["p_holm"].min() == pytest.approx(3 * table["p"].min())


def test_means_have_t_intervals(scores):
    row = condition_means(scores, 5).iloc[1]
    expected = stats.ttest_1samp(scores["cog_plus"], 0).confidence_interval()
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(tuple(expected))


def test_shares_have_wilson_intervals_and_the_threshold_itself_is_not_positive():
    row = condition_means(pd.DataFrame({"original": [6.0] * 8 + [5.0] * 2}), 5).iloc[0]
    ends = row["positive_ci_low"], row["positive_ci_high"]
    assert (row["share_positive"], *ends) == pytest.approx((0.8, 0.4902, 0.9433), abs=1e-4)


def test_gives_no_test_for_constant_single_or_absent_differences(scores):
    original = scores["original"]
    table = paired_differences(
        pd.DataFrame(
            {"original": original, "same": original, "plus": original + 0.1, "one": original[:1]}
        ).assign(none=np.nan)
    )
    assert table[["ci_low", "p", "p_holm"]].isna().all(axis=None)
    assert list(table["ties"][:3]) == [30, 0, 1]
    assert list(table["share_improved"][:3]) == [0, 1, 0]
