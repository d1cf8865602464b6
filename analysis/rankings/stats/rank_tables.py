"""The tables of shares that describe rankings: by item, by pair, by screen position and by set."""

import numpy as np
import pandas as pd

from analysis.stats.clustering import cross
from analysis.stats.shares import estimate_shares, holm
from analysis.stats.trials import EMPTY, Trials

LAST = "last"


def rank_ratios(trials: Trials) -> pd.DataFrame:
    """Each item's share of each rank, out of the trials that showed it."""
    trial, rank, item = trials.placings
    width = trials.ranked.shape[1]
    # A set of k images gives 1 / k to each of its first k ranks and nothing to the later ones.
    size = trials.sizes[trial]
    expected = np.column_stack([np.bincount(item, (size > r) / size) for r in range(width)])
    table = estimate_shares(item, rank, trial, trials.clusters, expected / np.bincount(item)[:, None])
    return _labelled(table, item=_names(trials.items, table["group"]), rank=table["outcome"] + 1)


def chance_tests(trials: Trials, ratios: pd.DataFrame) -> pd.DataFrame:
    """The ratios as one Holm family, with a rank LAST for items shown in sets of several sizes.

    Each item's final row is therefore its share of last places.
    """
    trial, rank, item = trials.placings
    size = trials.sizes[trial]
    varies = np.bincount(cross(item, size)[1]) > 1
    family = ratios
    if varies.any():
        chance = np.zeros((len(trials.items), 2))
        chance[:, 1] = varies * np.bincount(item, 1 / size) / np.bincount(item)
        last = estimate_shares(item, (rank == size - 1).astype(int), trial, trials.clusters, chance)
        family = pd.concat([ratios, _labelled(last, item=_names(trials.items, last["group"]), rank=LAST)])
        order = pd.Index(trials.items).get_indexer(pd.Index(family["item"]))
        family = family.iloc[np.argsort(order, kind="stable")].reset_index(drop=True)
    return _with_holm(family)


def pairwise_shares(trials: Trials) -> pd.DataFrame:
    """For each pair shown together, the share of those trials with `item` ranked ahead of `other`."""
    trial, ahead, behind = trials.pairs()
    pair, item, other = cross(np.minimum(ahead, behind), np.maximum(ahead, behind))
    chance = np.tile([0.0, 0.5], (len(item), 1))
    table = estimate_shares(pair, (ahead < behind).astype(np.int8), trial, trials.clusters, chance)
    table = _labelled(table, item=_names(trials.items, item), other=_names(trials.items, other))
    return _with_holm(table.iloc[np.lexsort((other, item))].reset_index(drop=True))


def position_bias(trials: Trials) -> pd.DataFrame | None:
    """Each screen position's share of each rank, or None where no trial records positions."""
    if trials.positions is None:
        return None
    known = np.flatnonzero(trials.positions[:, 0] != EMPTY)
    labels = [str(position + 1) for position in range(trials.positions.max() + 1)]
    by_position = Trials(labels, trials.positions[known], trials.clusters.take(known))
    return _with_holm(rank_ratios(by_position).rename(columns={"item": "position"}))


def set_summaries(trials: Trials) -> pd.DataFrame | None:
    """A description of each item within each set, or None where sets are unknown."""
    if trials.clusters.set is None:
        return None
    trial, rank, item = trials.placings
    cell, set_of_cell, item_of_cell = cross(trials.clusters.set[trial], item)
    shown = np.bincount(cell)
    table = pd.DataFrame(
        {
            "set": _names(trials.set_names, set_of_cell),
            "item": _names(trials.items, item_of_cell),
            "trials": shown,
            "ratio_first": np.bincount(cell, rank == 0) / shown,
            "ratio_last": np.bincount(cell, rank == trials.sizes[trial] - 1) / shown,
            "mean_rank": np.bincount(cell, rank + 1) / shown,
        }
    )
    return table.iloc[np.lexsort((item_of_cell, set_of_cell))].reset_index(drop=True)


def _names(names: list[str], codes: np.ndarray | pd.Series) -> np.ndarray:
    return np.array(names, dtype=object)[codes]


def _labelled(shares: pd.DataFrame, **labels: object) -> pd.DataFrame:
    return pd.DataFrame(labels, index=shares.index).join(shares.drop(columns=["group", "outcome"]))


def _with_holm(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(p_holm=holm(table["p"].to_numpy()))
