"""Find those who keep choosing one place on the screen."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from studies.models import Trial
from studies.quality.settings import Finding, Rule, percent

# An honest participant should meet the same-position rule less often than this.
SAME_POSITION_CHANCE = 0.001

SAME_POSITION = Rule(
    "same_position",
    "Same position",
    "In rankings, and only where chance would do it under once in 1,000.",
    percent("same_position_percent", 80, "Share of first choices at one position, in per cent"),
)


def same_position(trials: list[Trial], limits: dict[str, Any]) -> Iterator[Finding]:
    by_size: dict[int, Counter[int]] = defaultdict(Counter)
    for trial in trials:
        if trial.kind == Trial.Kind.MAIN:
            order = trial.response.answer["order"]
            by_size[len(order)][order[0]] += 1
    for size, counts in by_size.items():
        ((position, times),), total = counts.most_common(1), counts.total()
        ways = sum(math.comb(total, hits) * (size - 1) ** (total - hits) for hits in range(times, total + 1))
        by_chance = size * ways / size**total
        if 100 * times >= limits["same_position_percent"] * total and by_chance < SAME_POSITION_CHANCE:
            yield Finding(
                SAME_POSITION.key, f"Chose position {position + 1} first in {times} of {total} trials."
            )
