"""Find values that lie far outside the rest of their attribute, as codes for no answer and slips do."""

from functools import cached_property
from itertools import product

import numpy as np

_CODES = {sign * code for sign in (1, -1) for code in (99, 999, 9999, 99999, 998, 997, 888, 777)}
_CODES |= {-9, -98, -97, -88, -77, -66, -55}
_SCALE_ENDS = {10, 50, 100, -10, -50, -100}
_MAX_CODES = 4
_MANY = 20


def far_values(ratings: np.ndarray) -> np.ndarray:
    """The distinct values at the ends of these that a gap parts from the rest. Often there are none."""
    values, counts = np.unique(ratings[~np.isnan(ratings)], return_counts=True)
    if len(values) < 2:
        return values[:0]
    gaps = np.diff(values)
    wide = (gaps >= min(2, np.ptp(values) / 3)) | ((values[:-1] < 0) & (values[1:] >= 0))
    # However many slips there are, they lie beyond the widest gap or beyond the end of a usual scale.
    cuts = {int(gaps.argmax()) + 1, *np.searchsorted(values, [0, 10.001, 100.001]).tolist()}
    cuts |= {cut for size in range(1, _MAX_CODES + 1) for cut in (size, len(values) - size)}
    cuts = {cut for cut in cuts if 0 < cut < len(values) and wide[cut - 1]}
    # The narrowest rest is tried first, so that far values cannot hide each other.
    for start, end in sorted(product([0, *cuts], [*cuts, len(values)]), key=lambda ends: ends[1] - ends[0]):
        if not 0 < end - start < len(values):
            continue
        rest = _Rest(values[start:end], counts[start:end], int(counts.sum()))
        sides = (values[:start][::-1], counts[:start][::-1]), (values[end:], counts[end:])
        if all(rest.is_far_from(*side) for side in sides if len(side[0])):
            return np.r_[values[:start], values[end:]]
    return values[:0]


class _Rest:
    def __init__(self, values: np.ndarray, counts: np.ndarray, total: int) -> None:
        self.values, self.counts, self.count = values, counts, int(counts.sum())
        self.low, self.high = float(values[0]), float(values[-1])
        self.span = self.high - self.low
        self.is_most = total - self.count <= max(1, total / 5)
        self.is_short_scale = self.low >= -5 and self.high <= 10

    def is_far_from(self, values: np.ndarray, counts: np.ndarray) -> bool:
        """`values` lie on one side, the nearest first."""
        times = int(counts.max())
        if len(values) <= _MAX_CODES and all(self._is_code(value, times) for value in values):
            return True
        # Beyond 100 there is no usual scale, and a second cluster of measurements is no slip.
        if not self.is_most or self.count < 4 or (len(values) > _MAX_CODES and self.high > 100):
            return False
        if len(values) > 1 and self._is_at_floor() and any(10 < v < 97 and v % 11 for v in values):
            return False  # The tail of a slider.
        # 11 beside 1 to 7 is a slip if 34 is.
        bridged = self.is_short_scale and self._ends_abruptly() and self._gap(values[0]) >= 4
        return self._is_slip(values[-1 if bridged else 0])

    def _gap(self, value: float) -> float:
        return max(self.low - value, value - self.high)

    def _is_code(self, value: float, times: int) -> bool:
        """A code is a whole number, and may be in any share of the cells."""
        gap, many = self._gap(value), self.count >= _MANY
        if value % 1 or 0 <= value <= 1:
            return False
        if not self.span:
            return value in _CODES and 0 <= self.low <= 10 and (value != 99 or many)
        if value in _CODES and (gap > self.span or (value < 0 and self.low >= -1 and gap > self.span / 2)):
            return True
        recurs = times > 3 and self.count >= 8
        if value < 0 <= self.low and (many or recurs) and self._has_no_negative_half(value, times):
            return True
        # On a scale of nine points, those who often give 9 give 8 as well, and seldom keep to 5 or less.
        if (
            value == 9
            and recurs
            and self.low >= 0
            and self.high <= 7
            and self._is_whole
            and self._is_mostly(5)
        ):
            return True
        # Answers that are far from all others do not coincide, except at a scale's end.
        if (
            times > 2
            and gap > max(self.span, self.high / 2)
            and not (-5 <= value <= 7 or value in _SCALE_ENDS)
        ):
            return (many and self.high <= 100) or (self.is_short_scale and abs(value) > 10)
        return many and self._skips_points(value, times)

    def _has_no_negative_half(self, value: float, times: int) -> bool:
        if self.high > 10:
            usual = value in (-1, -9) and 75 <= self.high <= 100
            return usual or (times > 2 and value not in _SCALE_ENDS)
        return self._is_whole and ((self.low >= 1 and self.high >= 5) or (self.high > 5 and times > 5))

    def _skips_points(self, value: float, times: int) -> bool:
        """Whether the points between the rest and the value are unused, and chance would not explain it."""
        if not (self.is_short_scale and self._is_whole and self.span >= 3 and value > self.high):
            return False
        # As many as there would be if the counts ran smoothly from the last point to the value.
        expected = np.geomspace(self.counts[-1], times, min(int(self._gap(value)), 4) + 1)[1:-1].sum()
        return len(self.values) > 3 and expected > (2.4 if value == 9 and self.high in (5, 7) else 7)

    def _is_slip(self, value: float) -> bool:
        gap, many = self._gap(value), self.count >= _MANY
        if 0 <= value <= 1 or (-5 <= value <= 10 and (max(-self.low, self.high) > 1 or self._is_whole)):
            return False
        if many and self.is_short_scale and gap > max(self.span, 4):
            return True
        if 0 <= value <= 100 and self.low >= 0 and self.high > 10:
            return False  # A slider that most raters keep at one end.
        if self.high > 1 and 10 < value < 97 and value % 11 and self._is_at_floor():
            return False  # The same, with too few rows to tell.
        if 10 < self.high <= 100 < value and gap > max(self.span, self.high / 2) and self._ends_abruptly():
            return True
        return self.span > 0 and gap > self.span * (3 if self.count >= 8 else 10)

    def _is_mostly(self, at_most: float) -> bool:
        return bool(self.counts[self.values <= at_most].sum() >= self.count * 2 / 3)

    def _is_at_floor(self) -> bool:
        return self.low < 1 and self._in_upper_half < min(16, self.count / 3)

    def _ends_abruptly(self) -> bool:
        return self._in_upper_half >= max(12, self.count / 4)

    @cached_property
    def _in_upper_half(self) -> int:
        return int(self.counts[self.values > self.low + self.span / 2].sum())

    @cached_property
    def _is_whole(self) -> bool:
        return bool((self.values % 1 == 0).all())
