import choix
import numpy as np
import pandas as pd
import pytest

from analysis.stats import worths
from analysis.stats.clustering import Clusters
from analysis.stats.trials import EMPTY, Trials
from analysis.stats.worths import NotEstimableError, fit_worths

ITEMS = list("ABCDEF")


def trials_of(rankings, **clusters):
    ranked = np.full((len(rankings), max(map(len, rankings))), EMPTY)
    for row, ranking in zip(ranked, rankings, strict=True):
        row[: len(ranking)] = ranking
    return Trials(ITEMS[: ranked.max() + 1], ranked, Clusters(**clusters))


def draw(rng, log_worth):
    shown = rng.choice(len(log_worth), rng.integers(2, len(log_worth) + 1), replace=False)
    return shown[np.argsort(-log_worth[shown] - rng.gumbel(size=len(shown)))].tolist()


@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_choix_on_sets_of_mixed_sizes(seed):
    rng = np.random.default_rng(seed)
    truth = rng.normal(0, 1.5, 6)
    rankings = [draw(rng, truth) for _ in range(150)]
    fit = fit_worths(trials_of(rankings))
    expected = choix.ilsr_rankings(6, rankings, max_iter=1000, tol=1e-11)
    assert fit.table["log_worth"].to_numpy() == pytest.approx(expected, abs=1e-8)
    assert fit.log_likelihood == pytest.approx(choix.log_likelihood_rankings(rankings, expected))


def test_clustered_errors_equal_a_sandwich_of_numerical_derivatives():
    rng = np.random.default_rng(0)
    participant, sets = np.divmod(np.arange(72), 6)
    tastes, looks = rng.normal(size=(12, 4)), rng.normal(size=(6, 4))
    rankings = [draw(rng, tastes[p] + looks[s]) for p, s in zip(participant, sets, strict=True)]
    table = fit_worths(trials_of(rankings, participant=participant, set=sets)).table

    def derivative(f, x):
        return np.array([(f(x + step) - f(x - step)) / 2e-3 for step in np.eye(4) * 1e-3]).T

    def scores(x):
        return derivative(lambda y: np.array([choix.log_likelihood_rankings([r], y) for r in rankings]), x)

    fitted = table["log_worth"].to_numpy()
    bread = np.linalg.pinv(-derivative(lambda x: scores(x).sum(axis=0), fitted), rcond=1e-5)
    influence = pd.DataFrame(scores(fitted) @ bread)
    sums = [influence.groupby(codes).sum() for codes in (participant, sets, np.arange(72))]
    by_participant, by_set, by_trial = ((s**2).sum() * len(s) / (len(s) - 1) for s in sums)
    expected = np.sqrt(np.maximum(by_participant + by_set - by_trial, np.diag(bread)))
    assert table["se_independent"].to_numpy() == pytest.approx(np.sqrt(np.diag(bread)), rel=1e-4)
    assert table["se"].tolist() == pytest.approx(expected.tolist(), rel=1e-4)
    assert (table["se"] > 1.2 * table["se_independent"]).any()


def test_fits_very_one_sided_chains():
    rankings = [pair for i in range(5) for pair in [[i, i + 1]] * 2000 + [[i + 1, i]]]
    assert np.diff(fit_worths(trials_of(rankings)).table["log_worth"]) == pytest.approx([-np.log(2000)] * 5)


@pytest.mark.parametrize(
    ("rankings", "message"),
    [
        ([[0, 1], [1, 0], [2, 3], [3, 2]], "2 groups that were never shown together.*“A” and “C”"),
        ([[1, 0, 2], [1, 2, 0]], "“B” always came ahead of"),
        ([[0, 1, 2], [1, 0, 2]], "“C” always came behind"),
        ([[0, 1, 2, 3], [1, 0, 3, 2]], "“A” and “B” always came ahead of"),
    ],
)
def test_says_why_there_are_no_worths(rankings, message):
    with pytest.raises(NotEstimableError, match=message):
        fit_worths(trials_of(rankings))


def test_refuses_more_items_than_the_limit(monkeypatch):
    monkeypatch.setattr(worths, "MAX_ITEMS", 2)
    with pytest.raises(NotEstimableError, match="limit for worths"):
        fit_worths(trials_of([[0, 1, 2], [2, 1, 0]]))
