import numpy as np
import pytest
from scipy import stats

from analysis.concepts import distributions
from analysis.concepts.distributions import compare_distributions
from analysis.concepts.strengths import measure_strengths
from revision.engine.concepts.dividends import shapley_values


def marginals(rng, levels):
    """Images differ from each other far more than the noise in their means, as real ones do."""
    return levels[:, None, None] * rng.gamma(4, size=(len(levels), 2, 64))


def groups(rng, paired, factor=1.0):
    levels = rng.lognormal(0, 0.3, 15)
    others = levels if paired else rng.lognormal(0, 0.3, 22)
    return marginals(rng, factor * levels), marginals(rng, others)


def compare(first, second, paired, seed=0):
    return compare_distributions(first, second, [78, 392], paired=paired, rng=np.random.default_rng(seed))


@pytest.mark.parametrize("paired", [True, False])
def test_groups_that_do_not_differ_leave_the_band_about_one_time_in_twenty(paired, monkeypatch):
    monkeypatch.setattr(distributions, "SHUFFLES", 399)
    rng = np.random.default_rng(1)
    results = [compare(*groups(rng, paired), paired, seed) for seed in range(200)]
    outside = [(result.bins["difference"].abs() > result.bins["chance_limit"]).any() for result in results]
    # The central 99% of a binomial count from 200 tries at 5%.
    assert 3 <= sum(outside) <= 19
    assert outside == [result.p <= 0.05 for result in results]


@pytest.mark.parametrize("paired", [True, False])
def test_larger_marginals_are_found_and_the_interval_is_scipys(paired):
    first, second = groups(np.random.default_rng(2), paired, factor=1.7)
    result = compare(first, second, paired)
    assert result.p < 0.01
    assert result.overall("large_share")["ci_low"] > 0 > result.overall("small_share")["ci_high"]
    assert result.bins.groupby("context_size")[["first", "second"]].sum().to_numpy() == pytest.approx(1)
    means = first.mean((1, 2)), second.mean((1, 2))
    test = stats.ttest_rel(*means) if paired else stats.ttest_ind(*means, equal_var=False)
    assert result.overall("mean")[["ci_low", "ci_high"]].tolist() == pytest.approx(test.confidence_interval())


def test_identical_groups_give_no_difference_and_no_gaps():
    same, _ = groups(np.random.default_rng(3), paired=True)
    result = compare(same, same, paired=True)
    assert result.p == 1 and (result.measures["p"] == 1).all()
    assert (result.bins[["difference", "ci_low", "ci_high"]] == 0).all(axis=None)


def test_a_sparse_game_is_described_as_sparse():
    dividends = np.zeros((16, 2))
    dividends[0], dividends[0b0011], dividends[0b0100] = (9, 9), (4, 0), (0, 3)
    strengths = measure_strengths(dividends, shapley_values(dividends), (2, 2))
    assert strengths.concepts["regions"].head(2).tolist() == ["1 2", "3"]
    assert (strengths.effect, strengths.negligible, strengths.needed_to_rebuild) == (5, 13, 2)
    assert strengths.held_by_top == 1
    assert strengths.regions["contribution"].tolist() == pytest.approx([0.32, 0.32, 0.36, 0])
