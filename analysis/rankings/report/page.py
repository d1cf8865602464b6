"""What the ranking report says: its headline, tables and methods, as text for the template."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from analysis.inputs.responses import REVISION_CONDITIONS, describe_left_out
from analysis.rankings.report.figures import (
    MAX_ROWS,
    RankWords,
    first_places_to_show,
    lead_over_chance,
    pairs_to_show,
    worths_to_show,
)
from analysis.rankings.stats.estimates import RankingResults
from analysis.rankings.tables.reading import RankingTable
from analysis.reports.exclusions import Exclusions, exclusion_table
from analysis.reports.figures import Chart
from analysis.reports.pages import embedded, p_value, percent, render_page, software_in_words, thumbnail_url
from analysis.reports.tables import Cell, Table, estimate_cell
from analysis.stats.clustering import ALPHA
from analysis.stats.trials import Trials
from cogsite.common.wording import counted, listed

MAX_SET_IMAGES = 600
MAX_IMAGES_IN_A_SET = 16
SETS_IN_VIEW = 12

Thumbnails = Mapping[str, Mapping[str, bytes]]
Row = Mapping[Any, Any]


def ranking_page(
    table: RankingTable,
    results: RankingResults,
    charts: Mapping[str, Chart],
    *,
    title: str,
    words: RankWords,
    thumbnails: Thumbnails,
    warnings: list[str],
    exclusions: Exclusions | None,
) -> bytes:
    trials = table.responses.trials
    headline, findings = _headline(results, words)
    context = {
        "title": title,
        "simulated": table.simulated,
        "words": words,
        "headline": headline,
        "findings": findings,
        "sample": _sample(trials),
        "sample_in_words": listed(_sample(trials)),
        "rank_tests": counted(len(results.tests), "test"),
        "warnings": warnings,
        "charts": {name: embedded(chart) for name, chart in charts.items()},
        "exclusions": exclusions and _exclusions(exclusions, findings, words),
        "ratios": _rank_table(results.tests, "item", words),
        "pairwise": _pairwise_table(results.pairwise),
        "worths": results.worths and _worths_table(results.worths.table),
        "why_no_worths": results.why_no_worths,
        "positions": None if results.positions is None else _positions(results.positions, words),
        "sets": None if results.sets is None else _sets(results.sets, thumbnails),
        "left_out": table.left_out and describe_left_out(table.left_out),
        "accounts": [table.account.kept()],
        "clustered_by": _clustered_by(trials),
        "families": _families(results),
        "software": software_in_words(),
    }
    return render_page("reports/rankings.html", context)


def _headline(results: RankingResults, words: RankWords) -> tuple[str, list[dict[str, str]]]:
    first, last = results.first_places, results.last_places
    plus, _, minus = REVISION_CONDITIONS
    if {plus, minus} <= set(first["item"]):
        easy = first[first["item"] == plus].to_dict("records")[0]
        hard = last[last["item"] == minus].to_dict("records")[0]
        headline = (
            f"{plus} was ranked {words.first} in {percent(easy['ratio'])} of trials, "
            f"and {minus} was ranked {words.last} in {percent(hard['ratio'])}."
        )
        if not (_direction(easy) or _direction(hard)):
            headline += " Either could be chance."
        return headline, [_finding(easy, words.first), _finding(hard, words.last)]
    (top, tied), (bottom, _) = _leader(first), _leader(last)
    lead = f"shares the lead with {counted(tied, 'other item')}" if tied else "leads"
    headline = (
        f"“{top['item']}” {lead}: it was ranked {words.first} in {percent(top['ratio'])} "
        f"of the {counted(top['trials'], 'trial')} that showed it"
    )
    headline += "." if _direction(top) else ", which could be chance."
    return headline, [_finding(top, words.first), _finding(bottom, words.last)]


def _exclusions(
    exclusions: Exclusions, findings: list[dict[str, str]], words: RankWords
) -> dict[str, object]:
    table = exclusions.table
    ends = {"ratio_first": words.first, "ratio_last": words.last}
    headline = pd.concat(
        table[(table["result"] == result) & (table["item"] == finding["item"])].assign(
            label=f"{finding['item']} ranked {word}"
        )
        for finding, (result, word) in zip(findings, ends.items(), strict=True)
    )
    worths = table[table["result"] == "log_worth"].head(MAX_ROWS)
    tables = [exclusion_table(headline, "Ratio", percent)]
    if len(worths):
        tables.append(exclusion_table(worths.assign(label=worths["item"]), "Log-worth"))
    return {"who": exclusions.who, "tables": tables}


def _leader(places: pd.DataFrame) -> tuple[Row, int]:
    """The item furthest above chance, and how many others tie with it."""
    excess = lead_over_chance(places)
    leaders = places[excess == excess.max()].to_dict("records")
    return leaders[0], len(leaders) - 1


def _finding(share: Row, rank_word: str) -> dict[str, str]:
    direction = _direction(share)
    return {
        "item": share["item"],
        "rank": rank_word,
        "ratio": percent(share["ratio"]),
        "interval": f"{percent(share['ci_low'])} to {percent(share['ci_high'])}",
        "counts": f"{share['count']:,} of {counted(share['trials'], 'trial')}",
        "chance": percent(share["chance"]),
        "direction": direction,
        "verdict": f"{direction.capitalize()} chance" if direction else "Not clearly different from chance",
        "p": p_value(share["p_holm"]),
    }


def _direction(share: Row) -> str:
    if share["p_holm"] >= ALPHA:
        return ""
    return "above" if share["ratio"] > share["chance"] else "below"


def _share_cell(share: Row) -> Cell:
    low, high = (percent(share[bound]).removesuffix("%") for bound in ("ci_low", "ci_high"))
    # A dash before “>99.9” would read as an arrow.
    between = " to " if high.startswith(">") else "\N{EN DASH}"
    return Cell(percent(share["ratio"]), f"{low}{between}{high}", _direction(share))


def _sample(trials: Trials) -> list[str]:
    counts = {
        "participant": trials.participant_count,
        "set": trials.set_count,
        "item": len(trials.items),
        "trial": len(trials),
    }
    return [counted(count, noun) for noun, count in counts.items() if count is not None]


def _rank_table(tests: pd.DataFrame, key: str, words: RankWords) -> Table:
    shares = tests[pd.to_numeric(tests["rank"], errors="coerce").notna()]
    headings = words.headings(shares)
    first, note = first_places_to_show(shares)
    rows = []
    for name, trials in zip(first[key], first["trials"], strict=True):
        cells = [_share_cell(share) for share in shares[shares[key] == name].to_dict("records")]
        rows.append((name, [*cells, *[Cell("")] * (len(headings) - len(cells)), Cell(f"{trials:,}")]))
    return Table([key.capitalize(), *headings, "Trials"], rows, note)


def _pairwise_table(pairwise: pd.DataFrame) -> Table:
    pairwise, note = pairs_to_show(pairwise)
    rows = [
        (
            f"{pair['item']} > {pair['other']}",
            [
                _share_cell(pair),
                Cell(p_value(pair["p_holm"]).removeprefix("= ")),
                Cell(f"{pair['trials']:,}"),
            ],
        )
        for pair in pairwise.to_dict("records")
    ]
    return Table(["Pair", "Share", "Holm\N{NO-BREAK SPACE}p", "Trials"], rows, note)


def _worths_table(worths: pd.DataFrame) -> Table:
    worths, note = worths_to_show(worths)
    rows = [
        (
            worth["item"],
            [
                estimate_cell(worth["log_worth"], worth["ci_low"], worth["ci_high"]),
                Cell(f"{worth['se']:.3f}"),
                Cell(f"{worth['se_independent']:.3f}"),
            ],
        )
        for worth in worths.to_dict("records")
    ]
    return Table(["Item", "Log-worth", "SE", "SE if independent"], rows, note)


def _positions(positions: pd.DataFrame, words: RankWords) -> dict[str, object]:
    biased = [share for share in positions.to_dict("records") if _direction(share)]
    verdict = "No screen position took any rank clearly more or less often than chance."
    if biased:
        share = max(biased, key=lambda share: abs(share["ratio"] - share["chance"]))
        rank = words.first if share["rank"] == 1 else words.headings(positions)[share["rank"] - 1].lower()
        verdict = (
            f"Ranks depended on screen position. Most markedly, the image in position {share['position']} "
            f"was ranked {rank} in {percent(share['ratio'])} of trials, "
            f"where chance is {percent(share['chance'])}."
        )
    return {"verdict": verdict, "biased": bool(biased), "table": _rank_table(positions, "position", words)}


def _sets(sets: pd.DataFrame, thumbnails: Thumbnails) -> dict[str, object]:
    cards = []
    shown = 0
    for name, images in sets.groupby("set", sort=False):
        pictures = thumbnails.get(str(name), {})
        rows = images.head(MAX_IMAGES_IN_A_SET).to_dict("records")
        if shown + len(rows) > MAX_SET_IMAGES:
            break
        fewest, most = images["trials"].min(), images["trials"].max()
        cards.append(
            {
                "name": name,
                "trials": counted(most, "trial")
                if fewest == most
                else f"{fewest:,} to {most:,} trials an item",
                "images": [_set_image(row, pictures.get(row["item"])) for row in rows],
            }
        )
        shown += len(rows)
    hidden = cards[SETS_IN_VIEW:]
    return {
        "in_view": cards[:SETS_IN_VIEW],
        "folded": hidden,
        "more": counted(len(hidden), "more set"),
        "note": f"{shown:,} of {len(sets):,} images are shown; sets.csv has them all."
        if shown < len(sets)
        else "",
    }


def _set_image(row: Row, jpeg: bytes | None) -> dict[str, str]:
    return {
        "item": row["item"],
        "url": thumbnail_url(jpeg) if jpeg else "",
        "first": percent(row["ratio_first"], 0),
        "last": percent(row["ratio_last"], 0),
        "mean_rank": f"{row['mean_rank']:.2f}",
    }


def _clustered_by(trials: Trials) -> list[str]:
    counts = {"participant": trials.participant_count, "set": trials.set_count}
    return [noun for noun, count in counts.items() if count and count > 1]


def _families(results: RankingResults) -> str:
    families = {"rank": results.tests, "pair": results.pairwise, "position": results.positions}
    return listed(
        [counted(len(tests), f"{noun} test") for noun, tests in families.items() if tests is not None]
    )
