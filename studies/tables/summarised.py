"""The statistics of a table's rows, and whether some other row holds one of them."""

import warnings
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

MAX_DECIMALS = 6

_AVERAGES, _DEVIATIONS = "averages", "standard deviations"
# How far a statistic may have moved since it was computed, in standard deviations.
_MAX_DRIFT = 0.25


def decimals_of(values: np.ndarray) -> int:
    values = values[~np.isnan(values)]
    return next((d for d in range(MAX_DECIMALS) if (values.round(d) == values).all()), MAX_DECIMALS)


class Summarised:
    """A match counts if an honest row would be less likely than `chance` to make it."""

    def __init__(self, values: np.ndarray) -> None:
        self.values, self.ordered = values, np.sort(values, axis=0)
        self.count = count = (~np.isnan(values)).sum(axis=0)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            variance = np.nanvar(values, axis=0, ddof=1)
            self.computed = {
                _AVERAGES: np.nanmean(values, axis=0),
                "sums": np.nansum(values, axis=0),
                _DEVIATIONS: np.sqrt(variance),
                "spreads": np.sqrt(variance * (count - 1) / count),
                "variances": variance,
                "standard errors": np.sqrt(variance / count),
                "counts": count,
            }
        self.low, lower, median, upper, self.high = (self._at((count - 1) * part / 4) for part in range(5))
        self.picked = {
            "medians": median,
            "lowest values": self.low,
            "highest values": self.high,
            "ranges": self.high - self.low,
            "lower quartiles": lower,
            "upper quartiles": upper,
            "interquartile ranges": upper - lower,
            # As SPSS and Excel's QUARTILE.EXC have them.
            "first quartiles": self._at((count + 1) / 4 - 1),
            "third quartiles": self._at((count + 1) * 3 / 4 - 1),
        }

    def match(self, row: np.ndarray, chance: float, *, hinted: bool) -> str | None:
        """The statistic that this row holds. `hinted` says that more than its numbers speaks against it."""
        if np.isnan(row).all():
            return None
        return self._exact_match(row, chance, hinted) or self._stale_match(row, chance)

    def has_means(self, rows: np.ndarray, groupings: Sequence[np.ndarray], chance: float) -> bool:
        """Whether these rows are the means of groups. Each of `groupings` numbers the values' groups."""
        if np.isnan(rows).any():
            return False
        step = 10.0 ** -decimals_of(rows)
        each = self._chance_to_match(step)
        for groups in groupings:
            means = pd.DataFrame(self.values).groupby(groups).mean().to_numpy()
            matched = (np.abs(rows[:, None] - means) <= step * 0.51).all(axis=2).any(axis=1)
            if matched.all() and (each * len(means)) ** len(rows) < chance:
                return True
        # Whatever the groups are, if they are of one size their means average to the mean of all.
        balanced = (np.abs(rows.mean(axis=0) - self.computed[_AVERAGES]) <= step * 0.51).all()
        return bool(balanced and each * (2 * len(rows)) ** (min(rows.shape[1], 4) / 2) < chance)

    def run_before(self, row: np.ndarray, chance: float) -> int:
        """How many of the last rows this one holds the means of, as a subtotal does. Often none."""
        if np.isnan(row).any() or (row % 1 > 0).mean() <= 0.5:
            return 0
        step, backwards = 10.0 ** -decimals_of(row), self.values[::-1]
        means = np.nancumsum(backwards, axis=0) / (~np.isnan(backwards)).cumsum(axis=0).clip(1)
        sizes = np.flatnonzero((np.abs(means - row) <= step * 0.51).all(axis=1)) + 1
        sure = self._chance_to_match(step) * len(means) < chance
        return int(sizes[-1]) if sure and len(sizes) and sizes[-1] > 2 else 0

    def _chance_to_match(self, step: float) -> float:
        return np.prod((2 * np.fmax(step, self._grain) / (self.high - self.low).clip(step)).clip(max=1))

    def _at(self, place: np.ndarray) -> np.ndarray:
        place, columns = place.clip(0, (self.count - 1).clip(0)), np.arange(len(place))
        below, above = (self.ordered[end(place).astype(int), columns] for end in (np.floor, np.ceil))
        return below + (above - below) * (place % 1)

    @cached_property
    def _grain(self) -> np.ndarray:
        """Means of three ratings lie a third apart, however many decimals they are written with."""
        gaps = np.diff(self.ordered, axis=0)
        return np.fmin.reduce(np.where(gaps > 1e-9, gaps, np.nan), axis=0)

    def _exact_match(self, row: np.ndarray, chance: float, hinted: bool) -> str | None:
        filled = ~np.isnan(row)
        cells, low, high = row[filled], self.low[filled], self.high[filled]
        step = 10.0 ** -decimals_of(cells)
        for what, values in (self.computed | self.picked).items():
            if not (np.abs(values[filled] - cells) <= step * 0.51).all():
                continue
            shares = (self.values[:, filled] == cells).sum(axis=0) / self.count[filled].clip(1)
            spread = np.maximum(high - low, np.abs(cells - (low + high) / 2)).clip(step)
            grain = np.fmax(step, self._grain[filled]) if what in self.picked else step
            chances = np.maximum(shares, 2 * grain / spread).clip(max=1)
            # Someone who always gives the middle answer matches the averages in every column.
            common = (shares > 0.05) & (len(self.values) > 20)
            if not hinted or len(cells) == 1:
                chances[common | (cells % 1 == 0) & (abs(cells) <= high + 10)] = 1
            if chances.prod() < chance:
                return what
        return None

    def _stale_match(self, row: np.ndarray, chance: float) -> str | None:
        """A summary from before some rows changed is still far nearer its statistic than any row is."""
        if len(self.values) < 8 or np.isnan(row).any() or (row % 1 > 0).mean() <= 0.5:
            return None
        rounding = 10.0 ** -decimals_of(row) / 2
        for what in (_AVERAGES, _DEVIATIONS):
            distance = self._length(np.abs(row - self.computed[what]).clip(rounding))
            if not distance < _MAX_DRIFT:
                continue
            nearest = np.fmin.reduce(self._length(self.values - self.computed[what]))
            if (
                distance < nearest / 2
                and (distance / nearest) ** min(len(row), 4) / len(self.values) < chance
            ):
                return f"approximate {what}"
        return None

    def _length(self, differences: np.ndarray) -> np.ndarray:
        """In standard deviations."""
        spread = self.computed[_DEVIATIONS]
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            return np.sqrt(np.nanmean((differences / np.where(spread > 0, spread, np.nan)) ** 2, axis=-1))
