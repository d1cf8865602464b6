"""Find values that lie far outside the rest of their attribute, as codes for no answer and slips do."""

import numpy as np

_CODES = {sign * code for sign in (1, -1) for code in (99, 999, 9999, 99999, 998, 997, 888, 777)}
_CODES |= {-9, -98, -97, -88, -77, -66, -55}
_MAX_FAR_VALUES = 4
_MANY = 20


def far_values(ratings: np.ndarray) -> np.ndarray:
    """The distinct values at one end of these that a wide gap parts from the rest. Often there are none."""
    values, counts = np.unique(ratings[~np.isnan(ratings)], return_counts=True)
    # With the other end's candidates set aside too, -99 and 99 cannot hide each other.
    sizes = range(min(_MAX_FAR_VALUES, len(values) - 1) + 1)
    for below, above in sorted(((b, a) for b in sizes for a in sizes if 0 < b + a < len(values)), key=sum):
        end = len(values) - above
        rest = _Rest(values[below:end], counts[below:end])
        lows, highs = values[:below], values[end:]
        few = counts.sum() - rest.count <= max(1, counts.sum() / 5)
        if all(rest.is_far(value, few=few) for value in (*lows[::-1], *highs)):
            return np.concatenate([lows, highs])
    return values[:0]


class _Rest:
    def __init__(self, values: np.ndarray, counts: np.ndarray) -> None:
        self.values, self.counts, self.count = values, counts, int(counts.sum())
        self.low, self.high = float(values[0]), float(values[-1])

    def is_far(self, value: float, *, few: bool) -> bool:
        """`few` says that the values set apart are a small share, which a code need not be."""
        low, high = self.low, self.high
        gap, span = max(low - value, value - high), high - low
        if value in _CODES and span and (gap > span or (value < 0 <= low and gap > span / 2)):
            return True
        if value in _CODES and not span:
            return 0 <= low <= 10 and (value != 99 or self.count >= _MANY)
        if not few or self.count < 4:
            return False
        many = self.count >= _MANY
        if value < 0 <= low and 75 <= high <= 100 and value % 1 == 0:
            return many  # A slider from 0 to 100.
        if value in (-1, 9) and gap >= 2:
            # A scale's last point is in use, and the one between it and the code never is.
            return many and span >= 3 and self.counts[0 if value < low else -1] >= 5 and self._is_whole()
        if -5 <= value <= 10 and (max(-low, high) > 1 or self._is_whole()):
            return False
        if many and low >= -5 and high <= 10 and gap > max(span, 4):
            return True
        if 0 <= value <= 100 and low >= 0 and high > 10:
            return False  # A slider that most raters keep at one end.
        return span > 0 and gap > span * (3 if self.count >= 8 else 10)

    def _is_whole(self) -> bool:
        return bool((self.values % 1 == 0).all())
