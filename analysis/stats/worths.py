"""Plackett-Luce worths by maximum likelihood, with model-based and clustered standard errors.

The standard errors need the score and the information matrix, and with those Newton's method is a
few lines. It works on distinct rankings and their counts, so its cost does not grow with repeats.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from analysis.stats.clustering import Floats, Ints, critical_t, cross, two_way_variance
from analysis.stats.trials import EMPTY, Trials
from cogsite.common.wording import name_some

WORTH_COLUMNS = ["item", "log_worth", "se", "se_independent", "ci_low", "ci_high", "df"]
MAX_ITEMS = 2_000
_MAX_STEPS = 200
_TOLERANCE = 1e-9


class NotEstimableError(Exception):
    """These rankings have no finite worths. The message says why, in the researcher's words."""


@dataclass(frozen=True)
class Worths:
    table: pd.DataFrame
    log_likelihood: float


@dataclass(frozen=True)
class _Likelihood:
    value: float
    scores: sparse.csr_array  # (distinct rankings, items), for one trial of each
    information: Floats


def fit_worths(trials: Trials) -> Worths:
    """Log-worths centred on 0. Raises NotEstimableError where the likelihood has no maximum."""
    n_items = len(trials.items)
    pattern: Ints = np.zeros(len(trials), dtype=np.int64)
    for column in trials.ranked.T:
        pattern = cross(pattern, column - EMPTY)[0]
    _, example, counts = np.unique(pattern, return_index=True, return_counts=True)
    distinct = Trials(trials.items, trials.ranked[example])
    _check_estimable(distinct)
    log_worth, fit = _maximise(distinct, counts)
    covariance = np.linalg.inv(_made_invertible(fit.information)) - 1 / n_items

    def spread(codes: Ints) -> tuple[Floats, Ints]:
        scores = sparse.csr_array((np.ones(len(codes)), (codes, pattern))) @ fit.scores
        squares = (((scores.T @ scores) @ covariance) * covariance).sum(axis=0)
        return squares, np.array(scores.shape[0])

    independent = np.diag(covariance)
    variance, units = two_way_variance(
        spread, trials.clusters, independent=independent, trials=np.array(len(trials))
    )
    se = np.sqrt(variance)
    margin = critical_t(units) * se
    columns = (
        trials.items,
        log_worth,
        se,
        np.sqrt(independent),
        log_worth - margin,
        log_worth + margin,
        int(units) - 1,
    )
    table = pd.DataFrame(dict(zip(WORTH_COLUMNS, columns, strict=True)))
    return Worths(table, fit.value)


def _check_estimable(trials: Trials) -> None:
    """A maximum exists exactly when a chain of "ranked ahead of" leads from every item to every other."""
    n_items = len(trials.items)
    # Neighbouring ranks are enough, since they chain to every other pair in a trial.
    followed = trials.ranked[:, 1:] != EMPTY
    ahead, behind = trials.ranked[:, :-1][followed], trials.ranked[:, 1:][followed]
    graph = sparse.csr_array((np.ones(len(ahead)), (ahead, behind)), shape=(n_items, n_items))
    groups, group = connected_components(graph, connection="weak")
    if groups > 1:
        apart = trials.items[np.flatnonzero(group != group[0])[0]]
        raise NotEstimableError(
            f"The items fall into {groups:,} groups that were never shown together, so nothing puts "
            f"{name_some([trials.items[0], apart])} on one scale. To compare across sets, use the same "
            "condition names in every set, or let sets share images."
        )
    groups, group = connected_components(graph, connection="strong")
    if groups > 1:
        between = group[ahead] != group[behind]
        unbeaten = np.setdiff1d(group, group[behind[between]])[0]
        winless = np.setdiff1d(group, group[ahead[between]])[0]
        top, bottom = (np.flatnonzero(group == g) for g in (unbeaten, winless))
        members, side = (top, "ahead of") if len(top) <= len(bottom) else (bottom, "behind")
        raise NotEstimableError(
            f"{name_some([trials.items[i] for i in members])} always came {side} the other items, so "
            "the size of the gap has no finite estimate. More trials usually settle this."
        )
    if n_items > MAX_ITEMS:
        raise NotEstimableError(f"There are {n_items:,} items, and the limit for worths is {MAX_ITEMS:,}.")


def _maximise(distinct: Trials, counts: Ints) -> tuple[Floats, _Likelihood]:
    log_worth: Floats = np.zeros(len(distinct.items))
    fit = _likelihood(log_worth, distinct, counts)
    damping = 1.0
    for _ in range(_MAX_STEPS):
        step = np.linalg.solve(_made_invertible(fit.information), counts @ fit.scores)
        if np.abs(step).max() < _TOLERANCE:
            return log_worth - log_worth.mean(), fit
        candidate = log_worth + damping * step
        with np.errstate(all="ignore"):  # A step that overflows gives NaN and is refused below.
            candidate_fit = _likelihood(candidate, distinct, counts)
        # Close to the maximum, the gain is smaller than the rounding error of the sum.
        if candidate_fit.value >= fit.value - 1e-10 * abs(fit.value):
            log_worth, fit, damping = candidate, candidate_fit, 1.0
        else:
            damping /= 2
    raise NotEstimableError("The fit did not settle, because some items are compared too one-sidedly.")


def _made_invertible(information: Floats) -> Floats:
    """Shifting all log-worths changes nothing; giving that direction weight 1 keeps them centred."""
    return information + 1 / len(information)


def _likelihood(log_worth: Floats, distinct: Trials, counts: Ints) -> _Likelihood:
    """A ranking is a series of choices, each among the items not yet placed."""
    n_items = len(log_worth)
    present = distinct.ranked != EMPTY
    item = np.where(present, distinct.ranked, 0)
    worth = np.exp(log_worth)[item] * present
    remaining = np.where(present, worth[:, ::-1].cumsum(axis=1)[:, ::-1], 1.0)
    value = counts @ ((log_worth[item] - np.log(remaining)) * present).sum(axis=1)
    score = present - worth * (1 / remaining).cumsum(axis=1)

    # Two items compete in every choice up to the one that places the earlier of them.
    shared = worth * (remaining**-2.0).cumsum(axis=1) * counts[:, None]
    rivalry = np.zeros(n_items**2)
    for rank in range(item.shape[1] - 1):
        cells = item[:, [rank]].astype(np.int64) * n_items + item[:, rank + 1 :]
        rivalry += np.bincount(cells.ravel(), (shared[:, [rank]] * worth[:, rank + 1 :]).ravel(), n_items**2)
    one_way = rivalry.reshape(n_items, n_items)
    both_ways = one_way + one_way.T
    trial, _, placed = distinct.placings
    return _Likelihood(
        value=float(value),
        scores=sparse.csr_array((score[present], (trial, placed)), shape=(len(distinct), n_items)),
        information=np.diag(both_ways.sum(axis=1)) - both_ways,
    )
