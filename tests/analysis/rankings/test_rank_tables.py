from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit

from analysis.rankings.stats import rank_tables
from analysis.stats import shares
from analysis.stats.clustering import Clusters
from analysis.stats.shares import holm
from analysis.stats.trials import EMPTY, Trials
from benchmarks.studies.ranking_coverage import coverage, intercept_for, simulate


def trials_of(rankings, participant=None, sets=None):
    items = sorted(set("".join(rankings)))
    width = max(map(len, rankings))
    ranked = [[items.index(i) for i in r] + [EMPTY] * (width - len(r)) for r in rankings]
    clusters = Clusters(*(None if codes is None else np.array(codes) for codes in (participant, sets)))
    names = [] if sets is None else [str(code) for code in range(max(sets) + 1)]
    return Trials(items, np.array(ranked), clusters, names)


def random_trials(seed):
    """Sets of 2 to 5 of 7 items, which participants may see more than once."""
    rng = np.random.default_rng(seed)
    sets = [rng.choice(list("ABCDEFG"), rng.integers(2, 6), replace=False) for _ in range(6)]
    set_codes = np.arange(150) % 6
    rankings = ["".join(sets[s] if rng.random() < 0.4 else rng.permutation(sets[s])) for s in set_codes]
    return rankings, rng.integers(0, 9, 150), set_codes


@pytest.mark.parametrize("seed", range(4))
def test_interval_and_test_follow_the_formula_trial_by_trial(seed):
    rankings, participant, sets = random_trials(seed)
    data = pd.DataFrame({"ranking": rankings, "participant": participant, "set": sets})
    ratios = rank_tables.rank_ratios(trials_of(rankings, participant, sets))
    for row in ratios[ratios["method"] == "logit_t"].itertuples():
        shown = data[data["ranking"].str.contains(row.item)]
        hit = shown["ranking"].str.find(row.item) + 1 == row.rank
        p, n = hit.mean(), len(hit)
        sums = [
            (hit - p).groupby([shown[k] for k in keys]).sum()
            for keys in (["participant"], ["set"], ["participant", "set"])
        ]
        parts = [(s**2).sum() / n**2 * len(s) / max(len(s) - 1, 1) for s in sums]
        one_set = len(sums[1]) == 1
        variance = max(parts[0] if one_set else parts[0] + parts[1] - parts[2], p * (1 - p) / n)
        t = stats.t((len(sums[0]) if one_set else min(len(sums[0]), len(sums[1]))) - 1)
        se = np.sqrt(variance) / (p * (1 - p))
        assert row.ratio == pytest.approx(p)
        assert [row.ci_low, row.ci_high] == pytest.approx(expit(logit(p) + se * t.ppf([0.025, 0.975])))
        assert row.p == pytest.approx(2 * t.sf(abs(logit(p) - logit(row.chance)) / se))


@pytest.mark.parametrize("seed", range(8))
def test_ratios_and_chances_sum_to_one_and_ignore_row_order(seed):
    rankings, participant, sets = random_trials(seed)
    ratios = rank_tables.rank_ratios(trials_of(rankings, participant, sets))
    assert np.allclose(ratios.groupby("item")[["ratio", "chance"]].sum(), 1)
    assert ratios.eval("0 <= ci_low <= ratio <= ci_high <= 1 and ci_low < ci_high and 0 <= p <= 1").all()
    backwards = rank_tables.rank_ratios(trials_of(rankings[::-1], participant[::-1], sets[::-1]))
    pd.testing.assert_frame_equal(ratios, backwards)


def test_batches_do_not_change_the_results(monkeypatch):
    trials = trials_of(*random_trials(0))
    whole = rank_tables.rank_ratios(trials), rank_tables.pairwise_shares(trials)
    monkeypatch.setattr(shares, "BATCH_OBSERVATIONS", 160)
    pd.testing.assert_frame_equal(rank_tables.rank_ratios(trials), whole[0])
    pd.testing.assert_frame_equal(rank_tables.pairwise_shares(trials), whole[1])


def test_every_order_once_is_exactly_chance_for_sets_of_mixed_sizes():
    trials = trials_of(["".join(order) for items in ("AB", "ABCD", "EFG") for order in permutations(items)])
    tests = rank_tables.chance_tests(trials, rank_tables.rank_ratios(trials))
    assert np.allclose(tests["ratio"], tests["chance"])
    assert tests.groupby("item")["rank"].apply(list)[["A", "C", "E"]].tolist() == [
        [1, 2, 3, 4, "last"],
        [1, 2, 3, 4],
        [1, 2, 3],
    ]
    assert tests.set_index(["item", "rank"]).loc[("A", "last"), "chance"] == pytest.approx(7 / 26)


@pytest.mark.parametrize(
    ("participants", "sets", "units"), [(30, 8, 8), (5, 8, 5), (1, 8, 8), (30, 1, 30), (1, 1, 1)]
)
def test_unanimous_answers_get_the_exact_interval_for_the_scarcer_unit(participants, sets, units):
    rows = np.arange(participants * sets)
    ratios = rank_tables.rank_ratios(trials_of(["ABC"] * len(rows), rows // sets, rows % sets))
    for row, successes in ((ratios.iloc[0], units), (ratios.iloc[1], 0)):
        assert (row["ci_low"], row["ci_high"]) == pytest.approx(
            stats.binomtest(successes, units).proportion_ci()
        )
    assert ratios["p"][0] == pytest.approx(2 / 3**units)


def test_pairwise_shares_count_only_trials_that_showed_both():
    table = rank_tables.pairwise_shares(trials_of(["CAB", "BA", "ABC", "DA"]))
    assert table[["item", "other", "count", "trials"]].to_numpy().tolist() == [
        ["A", "B", 2, 3],
        ["A", "C", 1, 2],
        ["A", "D", 0, 1],
        ["B", "C", 1, 2],
    ]


def test_set_summaries():
    table = rank_tables.set_summaries(trials_of(["ABC", "BA", "ACB"], sets=[0, 1, 0]))
    assert table.to_numpy().tolist() == [
        ["0", "A", 2, 1, 0, 1],
        ["0", "B", 2, 0, 0.5, 2.5],
        ["0", "C", 2, 0, 0.5, 2.5],
        ["1", "A", 1, 0, 1, 2],
        ["1", "B", 1, 1, 0, 1],
    ]


def test_holm():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005, 0.6, 0.7])) == pytest.approx(
        [0.05, 0.12, 0.12, 0.03, 1, 1]
    )


def test_the_simulation_has_the_ratio_it_claims():
    sds = (0.5, 0.8)
    trials = simulate(
        np.random.default_rng(0),
        participants=20_000,
        sets=20_000,
        intercept=intercept_for(0.62, sds),
        sds=sds,
    )
    assert (trials.ranked[:, 0] == 0).mean() == pytest.approx(0.62, abs=0.005)


def test_intervals_cover_where_binomial_ones_fail():
    clustered, independent = coverage(
        np.random.default_rng(0), participants=48, sets=8, ratio=0.62, sds=(0.5, 0.8), replications=300
    )
    # Three standard errors of 300 replications either side of 95%; the benchmark holds the tight bounds.
    assert 0.912 < clustered < 0.988
    assert independent < 0.7
