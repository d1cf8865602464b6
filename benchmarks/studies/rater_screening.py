"""How many planted bad raters the default consensus rules catch on OASIS, and how many real ones they flag.

    python -m benchmarks.studies.rater_screening

Exits non-zero unless at least 95% of each planted kind is excluded and at most 5% of real raters are
flagged, in the whole study, and at most 5% of real raters are excluded at any earlier stage.
"""

import sys
import time
from collections import Counter

import numpy as np
import pandas as pd

from benchmarks.data import DATA
from studies.quality.consensus import screen_raters, verdicts

SEEDS = 20
PLANTED_SHARE = 0.15
KINDS = ("random", "constant", "reversed")
Raters = dict[tuple[str, int], tuple[np.ndarray, np.ndarray]]


def plant(real: Raters, rng: np.random.Generator) -> Raters:
    """Bad raters, 15% of the mixture, each given the images of a real one."""
    planted = {}
    models = list(real.values())
    for number in range(round(len(real) * PLANTED_SHARE / (1 - PLANTED_SHARE))):
        images, honest = models[rng.integers(len(models))]
        kind = KINDS[number % len(KINDS)]
        answers = {
            "random": rng.integers(1, 8, len(images)),
            "constant": np.full(len(images), rng.integers(1, 8)),
            "reversed": 8 - honest,
        }
        planted[kind, number] = images, answers[kind]
    return planted


def sample(real: Raters, rng: np.random.Generator, *, raters: int, ratings: int | None) -> Raters:
    """The first arrivals of a study, each stopping after `ratings` images."""
    names = list(real)
    chosen = [names[i] for i in rng.choice(len(names), raters, replace=False)]
    return {name: (real[name][0][:ratings], real[name][1][:ratings]) for name in chosen}


def tally(raters: Raters, counts: Counter) -> float:
    rows = [
        (name, image, "beauty", rating)
        for name, (images, ratings) in raters.items()
        for image, rating in zip(images.tolist(), ratings.tolist(), strict=True)
    ]
    start = time.perf_counter()
    screens = screen_raters(rows)
    seconds = time.perf_counter() - start
    for (kind, _), screen in screens.items():
        fired = verdicts(screen)
        counts[kind] += 1
        counts[kind, "flagged"] += bool(fired)
        counts[kind, "excluded"] += any(verdict.excludes for verdict in fired)
    return seconds


def main() -> int:
    table = pd.read_csv(DATA / "ratings" / "oasis_beauty_trials.csv").sort_values("trial")
    real: Raters = {
        ("real", number): (rows["image_id"].to_numpy(), rows["beauty"].to_numpy())
        for number, (_, rows) in enumerate(table.groupby("rater"))
    }
    counts: Counter = Counter()
    seconds = [tally(real | plant(real, np.random.default_rng(seed)), counts) for seed in range(SEEDS)]
    for kind in (*KINDS, "real"):
        flagged, excluded = (counts[kind, outcome] / counts[kind] for outcome in ("flagged", "excluded"))
        print(f"{kind:9} {counts[kind]:6} raters  flagged {flagged:6.1%}  excluded {excluded:6.1%}")
    print(f"Median time for one screening: {np.median(seconds):.2f} s")
    failed = counts["real", "flagged"] > 0.05 * counts["real"]
    failed |= any(counts[kind, "excluded"] < 0.95 * counts[kind] for kind in KINDS)

    print("\nreal raters  ratings each  real excluded  planted excluded")
    for ratings in (None, 50):
        for raters in (5, 10, 20, 40, 100):
            counts = Counter()
            for seed in range(2000 // raters):
                rng = np.random.default_rng(seed)
                early = sample(real, rng, raters=raters, ratings=ratings)
                tally(early | plant(early, rng), counts)
            wrongly = counts["real", "excluded"] / counts["real"]
            caught = sum(counts[kind, "excluded"] for kind in KINDS) / sum(counts[kind] for kind in KINDS)
            print(f"{raters:11}  {ratings or 'all':>12}  {wrongly:13.1%}  {caught:16.1%}")
            failed |= wrongly > 0.05
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
