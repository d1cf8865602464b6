"""Whether studies of the planned size have the planned power, when analysed as the reports analyse them.

    python -m benchmarks.studies.planned_power [--replications N] [--seed S]

Also measures how often the 95% interval of a difference between conditions covers the truth. Exits
non-zero if a power is more than 5 points from its plan or a coverage is outside 93 to 98%.
"""

import argparse
import sys

import numpy as np
import pandas as pd

from analysis.rankings.stats.rank_tables import rank_ratios
from analysis.ratings.stats.conditions import compare_conditions
from analysis.ratings.stats.designs import Attribute, Design
from analysis.ratings.stats.leniency import fit_additive
from benchmarks.studies.ranking_coverage import ACCEPTED, TRIALS_EACH, intercept_for, simulate
from studies.planning import plan_ranking, plan_rating_difference

TOLERANCE = 0.05
# Ratio, sets, and the participant and set SDs in logits.
RANKINGS = [(0.40, 120, (0.5, 0.5)), (0.38, 120, (1.0, 0.3)), (0.45, 20, (0.5, 0.5)), (0.62, 8, (0.5, 0.8))]
# Difference, sets, sets per participant, and the participant and set SDs of the difference.
RATINGS = [(0.2, 120, 20, 0.3, 0.3), (0.3, 20, 20, 0.5, 0.3), (0.6, 8, 8, 0.3, 0.4), (0.15, 60, 10, 0.0, 0.2)]
LENIENCY_SD, LEVEL_SD, NOISE_SD = 0.8, 1.0, 1.0


def rated_difference(rng: np.random.Generator, participants: int, study: tuple, layout: str) -> dict:
    """One study's comparison. The layout says which image or images of a set a participant rates."""
    difference, sets, each, participant_sd, set_sd = study
    rater = np.repeat(np.arange(participants), each)
    set_code = rng.permutation(sets)[np.arange(len(rater)) % sets]
    if layout == "both":
        rater, set_code, side = np.tile(rater, 2), np.tile(set_code, 2), np.repeat([0, 1], len(rater))
    elif layout == "either":
        side = rng.integers(0, 2, len(rater))
    else:
        side = rng.permutation(participants)[rater] % 2
    effect = (
        difference
        + rng.normal(0, participant_sd, participants)[rater]
        + rng.normal(0, set_sd, sets)[set_code]
    )
    value = rng.normal(0, LENIENCY_SD, participants)[rater] + rng.normal(0, LEVEL_SD, sets)[set_code]
    value += (0.5 - side) * effect + rng.normal(0, NOISE_SD, len(rater))
    rated, image = np.unique(set_code * 2 + side, return_inverse=True)
    images = {
        "image": rated.astype(str),
        "set": (rated // 2).astype(str),
        "condition": np.where(rated % 2, "b", "a"),
    }
    attribute = Attribute("rating", Design(image, rater, value), pd.DataFrame(images), None)
    return compare_conditions(attribute, residual_variance=fit_additive(attribute.design).residual_variance)[
        0
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--replications", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng, replications = np.random.default_rng(options.seed), range(options.replications)
    passed = []

    def report_power(study: tuple, plan, p_values: list[float]) -> None:
        found = np.mean(np.array(p_values) < 0.05)
        passed.append(abs(found - plan.power) <= TOLERANCE)
        print(
            f"{study}: {plan.participants} participants, planned {plan.power:.1%}, found {found:.1%}",
            flush=True,
        )

    for ratio, sets, sds in RANKINGS:
        each = min(TRIALS_EACH, sets)
        plan = plan_ranking(
            ratio=ratio,
            set_size=3,
            sets=sets,
            sets_per_participant=each,
            participant_sd=sds[0],
            set_sd=sds[1],
        )
        design = {
            "participants": plan.participants,
            "sets": sets,
            "intercept": intercept_for(ratio, sds),
            "sds": sds,
        }
        report_power(
            (ratio, sets, sds), plan, [rank_ratios(simulate(rng, **design))["p"][0] for _ in replications]
        )

    for study in RATINGS:
        names = ("difference", "sets", "sets_per_participant", "participant_sd", "set_sd")
        plan = plan_rating_difference(**dict(zip(names, study, strict=True)), rating_sd=NOISE_SD)
        for layout in ("both", "either", "between"):
            rows = [rated_difference(rng, plan.participants, study, layout) for _ in replications]
            if layout == "both":
                report_power(study, plan, [row["p"] for row in rows])
            covered = np.mean([row["ci_low"] <= study[0] <= row["ci_high"] for row in rows])
            passed.append(ACCEPTED[0] <= covered <= ACCEPTED[1])
            print(f"    coverage, {layout}: {covered:.1%}", flush=True)
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
