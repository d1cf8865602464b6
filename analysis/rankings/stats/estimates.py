"""Everything that is estimated from a set of ranking trials."""

from dataclasses import dataclass

import pandas as pd

from analysis.rankings.stats import rank_tables
from analysis.stats.trials import Trials
from analysis.stats.worths import NotEstimableError, Worths, fit_worths

FEW_CLUSTERS = 8


@dataclass(frozen=True)
class RankingResults:
    ratios: pd.DataFrame
    tests: pd.DataFrame
    pairwise: pd.DataFrame
    positions: pd.DataFrame | None
    sets: pd.DataFrame | None
    worths: Worths | None
    why_no_worths: str | None
    warnings: list[str]

    @property
    def first_places(self) -> pd.DataFrame:
        """One row of `tests` for each item."""
        return self.tests.drop_duplicates("item", keep="first")

    @property
    def last_places(self) -> pd.DataFrame:
        return self.tests.drop_duplicates("item", keep="last")


def estimate_rankings(trials: Trials) -> RankingResults:
    ratios = rank_tables.rank_ratios(trials)
    sets = rank_tables.set_summaries(trials)
    warnings = [
        *_design_warning(trials.participant_count, "participant"),
        *_design_warning(trials.set_count, "set"),
    ]
    if sets is not None and trials.set_count != 1 and (sets["item"].value_counts() == 1).any():
        warnings.append(
            "Some items appear in one set only. Their intervals describe those images, "
            "and do not allow for variation between sets."
        )
    if (ratios["method"] == "exact").any():
        warnings.append(
            "Some ratios are exactly 0% or 100%, which hides how much answers vary. Their intervals and "
            "tests count each participant or each set, whichever are fewer, only once, and so are cautious."
        )
    try:
        worths, why_no_worths = fit_worths(trials), None
    except NotEstimableError as error:
        worths, why_no_worths = None, str(error)
    return RankingResults(
        ratios=ratios,
        tests=rank_tables.chance_tests(trials, ratios),
        pairwise=rank_tables.pairwise_shares(trials),
        positions=rank_tables.position_bias(trials),
        sets=sets,
        worths=worths,
        why_no_worths=why_no_worths,
        warnings=warnings,
    )


def _design_warning(count: int | None, noun: str) -> list[str]:
    if count is None:
        return [f"The table names no {noun}s. If trials share a {noun}, the intervals may be too narrow."]
    if count == 1:
        return [f"All trials come from one {noun}, so the results say nothing about other {noun}s."]
    if count < FEW_CLUSTERS:
        return [
            f"With only {count} {noun}s, the variation between them is poorly known and intervals are rough."
        ]
    return []
