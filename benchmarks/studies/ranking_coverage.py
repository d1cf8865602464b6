"""How often the 95% interval of a rank ratio covers the truth when participants and sets both vary.

    python -m benchmarks.studies.ranking_coverage [--replications N] [--seed S]
    python -m benchmarks.studies.ranking_coverage --write-table FILE --participants N

The first form exits non-zero if any coverage is outside 93 to 98%. The second writes one simulated
study in the export's format, for timing `cogsite analyse rankings`.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

from analysis.inputs.responses import RANK_COLUMNS, REVISION_CONDITIONS
from analysis.rankings.stats.rank_tables import rank_ratios
from analysis.stats.clustering import Clusters
from analysis.stats.trials import Trials

TRIALS_EACH = 20
SET_COUNTS = (8, 120)
LOGIT_SDS = ((0.3, 0.3), (0.5, 0.8), (1.0, 0.2))
ACCEPTED = (0.93, 0.98)


def intercept_for(ratio: float, sds: tuple[float, float]) -> float:
    """The logit at which the average over all participants and sets is `ratio`."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(80)
    return brentq(lambda b: np.average(expit(b + np.hypot(*sds) * nodes), weights=weights) - ratio, -20, 20)


def simulate(
    rng: np.random.Generator, *, participants: int, sets: int, intercept: float, sds: tuple[float, float]
) -> Trials:
    """A study with new participants and new sets, in which item 0 comes first with a logistic chance."""
    each = min(TRIALS_EACH, sets)
    participant = np.repeat(np.arange(participants), each)
    # Dealing from shuffled decks covers the sets evenly, and nobody sees one twice.
    decks = np.tile(np.arange(sets), (-(-len(participant) // sets), 1))
    set_code = rng.permuted(decks, axis=1).ravel()[: len(participant)]
    effects = rng.normal(0, sds[0], participants)[participant] + rng.normal(0, sds[1], sets)[set_code]
    first = rng.random(len(participant)) < expit(intercept + effects)
    orders = np.array([[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]])
    order = np.where(first, rng.integers(0, 2, len(first)), rng.integers(2, 6, len(first)))
    names = [f"set {number + 1}" for number in range(sets)]
    return Trials(list(REVISION_CONDITIONS), orders[order], Clusters(participant, set_code), names)


def coverage(
    rng: np.random.Generator,
    *,
    participants: int,
    sets: int,
    ratio: float,
    sds: tuple[float, float],
    replications: int,
) -> tuple[float, float]:
    """The coverage of the reported interval, and of one that takes trials as independent."""
    intercept = intercept_for(ratio, sds)
    clustered = independent = 0
    for _ in range(replications):
        trials = simulate(rng, participants=participants, sets=sets, intercept=intercept, sds=sds)
        row = rank_ratios(trials).iloc[0]
        clustered += row["ci_low"] <= ratio <= row["ci_high"]
        independent += abs(row["ratio"] - ratio) <= 1.96 * np.sqrt(
            row["ratio"] * (1 - row["ratio"]) / len(trials)
        )
    return clustered / replications, independent / replications


def write_table(path: Path, rng: np.random.Generator, *, participants: int, ratio: float) -> None:
    sds = LOGIT_SDS[1]
    trials = simulate(rng, participants=participants, sets=120, intercept=intercept_for(ratio, sds), sds=sds)
    ranked = np.array(trials.items)[trials.ranked]
    shown = rng.permuted(ranked, axis=1)
    table = {
        "participant": [f"participant-{row // TRIALS_EACH:06}" for row in range(len(trials))],
        "participant_kind": "simulated",
        "included": "true",
        "trial": np.arange(len(trials)) % TRIALS_EACH + 1,
        "trial_kind": "main",
        "block": "ranking",
        "set": np.array(trials.set_names)[trials.clusters.set],
        **dict(zip(RANK_COLUMNS, ranked.T, strict=False)),
        **{f"shown_{position + 1}": items for position, items in enumerate(shown.T)},
        "response_ms": rng.integers(1_500, 12_000, len(trials)),
    }
    pd.DataFrame(table).to_csv(path, index=False)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--replications", type=int, default=4000)
    parser.add_argument("--participants", type=int, default=384)
    parser.add_argument("--ratio", type=float, default=0.62)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--write-table", type=Path, metavar="FILE")
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    study = {"participants": options.participants, "ratio": options.ratio}
    if options.write_table:
        write_table(options.write_table, rng, **study)
        return 0

    print("sets  participant SD  set SD  coverage (SE)  if independent")
    failed = False
    for sets in SET_COUNTS:
        for sds in LOGIT_SDS:
            covered, naive = coverage(rng, sets=sets, sds=sds, replications=options.replications, **study)
            error = np.sqrt(covered * (1 - covered) / options.replications)
            outside = not ACCEPTED[0] <= covered <= ACCEPTED[1]
            failed |= outside
            line = f"{sets:4}  {sds[0]:14}  {sds[1]:6}  {covered:6.1%} ({error:.1%})  {naive:14.1%}"
            print(line + ("  OUTSIDE 93 to 98%" if outside else ""), flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
