"""Find values that lie far outside the rest of their attribute, as codes for no answer and slips do."""

from itertools import product

import numpy as np

_CODES = {sign * code for sign in (1, -1) for code in (99, 999, 9999, 99999, 998, 997, 888, 777)}
_CODES |= {-9, -98, -97, -88, -77, -66, -55}
_MAX_FAR_VALUES = 4
_MANY = 20


def far_values(ratings: np.ndarray) -> np.ndarray:
    """The distinct values at one end of these that a wide gap parts from the rest. Often there are none."""
    values, counts = np.unique(ratings[~np.isnan(ratings)], return_counts=True)
    if len(values) < 2:
        return values[:0]
    gaps = np.diff(values)
    wide = (gaps >= min(2, np.ptp(values) / 3)) | ((values[:-1] < 0) & (values[1:] >= 0))
    sizes = range(1, min(_MAX_FAR_VALUES, len(gaps)) + 1)
    low_ends, high_ends = [n for n in sizes if wide[n - 1]], [n for n in sizes if wide[-n]]
    # With the other end's candidates set aside too, -99 and 99 cannot hide each other.
    for below, above in sorted(product([0, *low_ends], [0, *high_ends]), key=sum, reverse=True):
        if not 0 < below + above < len(values):
            continue
        end = len(values) - above
        rest = _Rest(values[below:end], counts[below:end])
        few = counts.sum() - rest.count <= max(1, counts.sum() / 5)
        apart = [*range(below), *range(end, len(values))]
        # Several unremarkable answers are the tail of a slider that most raters keep at one end.
        tail = len(apart) > 1 and any(10 < value < 97 and value % 11 for value in values[apart])
        if not tail and all(rest.is_far(values[at], times=counts[at], few=few) for at in apart):
            return values[apart]
    return values[:0]


class _Rest:
    def __init__(self, values: np.ndarray, counts: np.ndarray) -> None:
        self.values, self.counts, self.count = values, counts, int(counts.sum())
        self.low, self.high = float(values[0]), float(values[-1])

    def is_far(self, value: float, *, times: int, few: bool) -> bool:
        """`few` says that the values set apart are a small share, which a code need not be."""
        low, high = self.low, self.high
        gap, span = max(low - value, value - high), high - low
        if value in _CODES and span and (gap > span or (value < 0 <= low and gap > span / 2)):
            return True
        if value in _CODES and not span:
            return 0 <= low <= 10 and (value != 99 or self.count >= _MANY)
        if not few or self.count < 4 or 0 <= value <= 1:
            return False
        many = self.count >= _MANY
        if value in (-1, -9) and 0 <= low <= 10 and 75 <= high <= 100:
            return many  # A slider from 0 to 100.
        if value in (-1, 9) and gap >= 2:
            # The points between the scale's last and the code are never used, which chance would not explain.
            last = self.counts[0 if value < low else -1]
            skipped = value < 0 or last >= (4 if gap > 2 else 6) or (gap > 2 and times > 1)
            return many and span >= 3 and skipped and self._is_whole()
        if -5 <= value <= 10 and (max(-low, high) > 1 or self._is_whole()):
            return False
        if many and low >= -5 and high <= 10 and gap > max(span, 4):
            return True
        if 0 <= value <= 100 and low >= 0 and high > 10:
            return False  # A slider that most raters keep at one end.
        return span > 0 and gap > span * (3 if self.count >= 8 else 10)

    def _is_whole(self) -> bool:
        return bool((self.values % 1 == 0).all())
