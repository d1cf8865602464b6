"""Thresholds as a researcher types them."""

import math
from collections.abc import Iterable

from cogsite.common.wording import flag
from cogsite.errors import InputError


def read_thresholds(texts: Iterable[str]) -> dict[str, float]:
    """By the name of the score or target, which is empty for a bare number."""
    thresholds = {}
    for text in filter(str.strip, texts):
        name, _, number = text.rpartition("=")
        try:
            value = float(number)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError(
                f"Write a threshold as 4.5 or as beauty=4.5, and not as “{text.strip()}”"
                f"{flag('--threshold')}."
            )
        thresholds[name.strip()] = value
    return thresholds
