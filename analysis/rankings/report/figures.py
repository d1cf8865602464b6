"""Which charts a ranking report gets, and what they show when there are too many items for all."""

from dataclasses import dataclass

import pandas as pd

from analysis.rankings.stats.estimates import RankingResults
from analysis.reports.figures import Chart, bar_chart, interval_chart
from analysis.reports.lettering import shorten

MAX_BAR_GROUPS = 5
MAX_ROWS = 30


@dataclass(frozen=True)
class RankWords:
    """What the researcher calls the two ends of a ranking, such as "easiest" and "hardest"."""

    first: str = "first"
    last: str = "last"

    def headings(self, ranks: pd.DataFrame) -> list[str]:
        """A name for each rank in a table of shares. The last is named only if all sets end there."""
        count = int(ranks["rank"].max())
        headings = [self.first, "2nd", "3rd", *(f"{rank}th" for rank in range(4, count + 1))][:count]
        if ranks["chance"].max() - ranks["chance"].min() < 1e-9:
            headings[-1] = self.last
        return [heading[:1].upper() + heading[1:] for heading in headings]


def ranking_charts(results: RankingResults, words: RankWords, *, simulated: bool) -> dict[str, Chart]:
    charts = {
        "ratios": _rank_chart(results.ratios.assign(label=results.ratios["item"]), "item", words, simulated),
        "pairwise": _pairwise_chart(results.pairwise, simulated),
    }
    if results.worths is not None:
        rows, note = worths_to_show(results.worths.table)
        charts["worths"] = interval_chart(
            rows.assign(label=rows["item"], value=rows["log_worth"], reference=0.0),
            axis_label="Log-worth",
            reference_label="Average item",
            percent=False,
            caption=f"Plackett-Luce log-worths with 95% intervals. {note}",
            simulated=simulated,
        )
    if results.positions is not None:
        labelled = results.positions.assign(label="Position " + results.positions["position"])
        charts["position_bias"] = _rank_chart(labelled, "screen position", words, simulated)
    return charts


def lead_over_chance(shares: pd.DataFrame) -> pd.Series:
    """Ratio less chance. Two imagined trials at chance keep an item shown once from leading by luck."""
    return ((shares["count"] - shares["trials"] * shares["chance"]) / (shares["trials"] + 2)).round(9)


def first_places_to_show(shares: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The rows for rank 1, in their given order if they all fit, and a note if they do not."""
    first = shares[shares["rank"] == 1]
    if len(first) <= MAX_ROWS:
        return first, ""
    return _both_ends(first, lead_over_chance(first), "furthest above chance and furthest below")


def worths_to_show(worths: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    return _both_ends(worths, worths["log_worth"], "highest and lowest")


def pairs_to_show(pairwise: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    if len(pairwise) <= MAX_ROWS:
        return pairwise, ""
    note = f"Of {len(pairwise):,} pairs, the {MAX_ROWS} with the clearest differences are shown."
    return pairwise.nsmallest(MAX_ROWS, "p"), note


def _both_ends(table: pd.DataFrame, score: pd.Series, which: str) -> tuple[pd.DataFrame, str]:
    table = table.loc[score.sort_values(ascending=False, kind="stable").index]
    if len(table) <= MAX_ROWS:
        return table, ""
    ends = pd.concat([table.head(MAX_ROWS // 2), table.tail(MAX_ROWS // 2)])
    return ends, f"Of {len(table):,} items, the {MAX_ROWS} {which} are shown."


def _rank_chart(shares: pd.DataFrame, noun: str, words: RankWords, simulated: bool) -> Chart:
    if shares["label"].nunique() <= MAX_BAR_GROUPS:
        return bar_chart(
            shares,
            series=words.headings(shares),
            axis_label="Share of trials",
            caption=f"How often each {noun} took each rank, with 95% intervals.",
            simulated=simulated,
        )
    rows, note = first_places_to_show(shares)
    caption = f"How often each {noun} was ranked {words.first}. {note}"
    return _share_chart(rows, f"Share of trials ranked {words.first}", caption, simulated)


def _pairwise_chart(pairwise: pd.DataFrame, simulated: bool) -> Chart:
    rows, note = pairs_to_show(pairwise)
    labels = [
        f"{shorten(a, 14)} > {shorten(b, 14)}" for a, b in zip(rows["item"], rows["other"], strict=True)
    ]
    caption = f"How often the first item of each pair was ranked ahead of the second. {note}"
    return _share_chart(rows.assign(label=labels), "Share of trials", caption, simulated)


def _share_chart(rows: pd.DataFrame, axis_label: str, caption: str, simulated: bool) -> Chart:
    return interval_chart(
        rows.assign(value=rows["ratio"], reference=rows["chance"]),
        axis_label=axis_label,
        reference_label="Chance",
        percent=True,
        caption=caption,
        simulated=simulated,
    )
