"""From a table of ranking responses to its result files. The admin and the command both call this."""

from collections.abc import Mapping, Sequence

import pandas as pd

from analysis.rankings.report.figures import RankWords, ranking_charts
from analysis.rankings.report.page import ranking_page
from analysis.rankings.stats.estimates import RankingResults, estimate_rankings
from analysis.rankings.tables.reading import RankingTable, read_rankings
from analysis.reports.exclusions import Exclusions, side_by_side, with_exclusions
from analysis.reports.figures import font_warnings
from analysis.reports.result_files import result_files
from analysis.stats.worths import WORTH_COLUMNS
from studies.tables import Declarations, clean_cell

RATIO_COLUMNS = ["item", "rank", "ratio", "ci_low", "ci_high", "count", "trials", "chance"]


def analyse_rankings(
    data: bytes,
    *,
    name: str,
    title: str,
    rank_labels: tuple[str, str] | None = None,
    thumbnails: Mapping[str, Mapping[str, bytes]] | None = None,
    item_order: Sequence[str] | None = None,
    block: int | None = None,
    declared: Declarations | None = None,
) -> dict[str, bytes]:
    """Return the tables, figures, `summary.json` and `report.html` by file name.

    `name` is what error messages call the table, `rank_labels` are the words for the first and last
    rank, and `thumbnails` maps set and then item to a JPEG. `block` keeps that block's rows only.
    Raises InputError for a table that cannot be read safely or has no usable trials.
    """
    order = [clean_cell(item) for item in item_order or ()]
    table = read_rankings(data, name=name, declared=declared, block=block, item_order=order)
    responses = table.responses
    results = estimate_rankings(responses.trials)
    exclusions = _exclusions(table, results)
    words = RankWords(*rank_labels or ())
    charts = ranking_charts(results, words, simulated=table.simulated)
    warnings = responses.warnings + results.warnings
    warnings += font_warnings([*responses.trials.items, words.first, words.last])
    # Names are looked up in the form that the table reader gives them.
    pictures = {
        clean_cell(set_name): {clean_cell(item): jpeg for item, jpeg in images.items()}
        for set_name, images in (thumbnails or {}).items()
    }
    page = ranking_page(
        table,
        results,
        charts,
        title=title,
        words=words,
        thumbnails=pictures,
        warnings=warnings,
        exclusions=exclusions,
    )
    tables = _tables(results, responses.trials.items)
    tables, summary = with_exclusions(tables, _summary(table, results, warnings), exclusions)
    return result_files(page, tables, charts, summary, simulated=table.simulated)


def _exclusions(table: RankingTable, results: RankingResults) -> Exclusions | None:
    used, everyone = table.responses.trials, table.with_excluded
    if everyone is None:
        return None
    compared = side_by_side(_main_results(results), _main_results(estimate_rankings(everyone)))
    return Exclusions((everyone.participant_count or 0) - (used.participant_count or 0), compared)


def _main_results(results: RankingResults) -> pd.DataFrame:
    parts = {"ratio_first": results.first_places, "ratio_last": results.last_places}
    if results.worths:
        parts["log_worth"] = results.worths.table
    values = pd.concat(
        part.rename(columns={"ratio": "value", "log_worth": "value"}).assign(result=result)
        for result, part in parts.items()
    )
    return values[["result", "item", "value", "ci_low", "ci_high"]]


def _tables(results: RankingResults, items: list[str]) -> dict[str, pd.DataFrame]:
    if results.worths is None:
        worths = (
            pd.DataFrame({"item": items}).reindex(columns=WORTH_COLUMNS).assign(note=results.why_no_worths)
        )
    else:
        worths = results.worths.table.assign(note="")
    tables = {
        "ratios": results.ratios[RATIO_COLUMNS],
        "chance_tests": results.tests,
        "pairwise": results.pairwise,
        "worths": worths,
        "position_bias": results.positions,
        "sets": results.sets,
    }
    return {stem: table for stem, table in tables.items() if table is not None}


def _summary(table: RankingTable, results: RankingResults, warnings: list[str]) -> dict[str, object]:
    trials = table.responses.trials
    no_worths = [f"Worths could not be estimated. {results.why_no_worths}"] if results.worths is None else []
    return {
        "participants": trials.participant_count,
        "sets": trials.set_count,
        "items": len(trials.items),
        "trials": len(trials),
        "left_out": table.left_out,
        "tables": [table.account.kept()],
        "log_likelihood": results.worths.log_likelihood if results.worths else None,
        "warnings": warnings + no_worths,
    }
