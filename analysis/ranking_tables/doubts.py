"""Columns that would change the results of rankings if they were ignored."""

import pandas as pd

from analysis.ranking_tables.counts import numbers_rows
from analysis.ranking_tables.layouts import PAIRS, PLACES
from analysis.stats.responses import RANK_COLUMNS
from cogsite.errors import InputError
from studies.tables import how
from studies.tables.doubts import COUNTS, refuse_ignoring
from studies.tables.numbers import holds_numbers
from studies.tables.programs import ROW_NAMES
from studies.tables.table import Table
from studies.tables.text import header_words

_WINNERS = {"winner", "winners", "win", "wins", "won", "loser", "chosen", "choice", "chose", "selected"}
_WINNERS |= {"selection", "preferred", "preference", "picked", "best", "better", "worst", "outcome", "result"}
_RANKS = {"rank", "ranks", "ranked", "ranking"}
_TIES = {"tie", "ties", "tied", "draw", "draws"}
_TIMES = {"ms", "rt", "time", "seconds", "duration"}


def refuse_ignored_columns(table: Table, rows: pd.DataFrame) -> None:
    """`rows` are the rankings as they were read, by line."""
    ranked = rows[[place for place in RANK_COLUMNS if place in rows]]
    unused = table.cells.loc[rows.index, table.undecided()]
    if len(rows) and table.layout in (PLACES, PAIRS):
        _refuse_other_results(table, ranked, unused)
    if not table.column("count"):
        refuse_ignoring(table, COUNTS, "counts", role="count")
        if len(rows) > 2 and rows.columns.equals(ranked.columns) and not rows.duplicated().any():
            _refuse_whole_numbers(table, unused)
    if not table.column("participant"):
        for header in unused.columns:
            if header_words(header)[-1:] in (["id"], ["pid"]) and 1 < unused[header].nunique() < len(unused):
                raise _refusal(table, header, "ids that repeat, perhaps of participants", "participant")


def _refuse_other_results(table: Table, ranked: pd.DataFrame, unused: pd.DataFrame) -> None:
    """In any language, a column that names one of each row's items may name its winner."""
    grid, naming, pairs = ranked.to_numpy(), [], ranked.shape[1] == 2
    for header in unused.columns:
        cells, words = unused[header], set(header_words(header))
        if not (words & (_RANKS | _TIES | _WINNERS) or cells.iloc[0] in ("", *grid[0])):
            continue
        same = (grid == cells.to_numpy()[:, None])[cells != ""]
        if not len(same) or same.all(axis=0).any() or words & _TIMES:
            continue
        if words & _RANKS and cells.nunique() > 1:
            raise _refusal(table, header, "ranks")
        if words & _TIES and cells.nunique() > 1:
            raise InputError(
                f"{table.name}: the column “{header}” seems to mark ties, which cannot be analysed. "
                f"Leave out the tied rows{how('drop_rows', f'{header}=VALUE')}, or the column"
                f"{how('ignore', header)}."
            )
        if table.layout == PLACES and words & _WINNERS:
            raise _refusal(table, header, "winners", "winner" if pairs else None)
        if same.any(axis=1).all() and (not holds_numbers(cells) or (pairs and cells.nunique() > 1)):
            naming.append(header)
    # As many as there are places list the items that were shown.
    if (
        table.layout == PLACES
        and not table.column("shown_1")
        and 0 < len(naming) < (grid != "").any(axis=0).sum()
    ):
        raise _refusal(table, naming[0], "winners", "winner" if pairs else None)


def _refuse_whole_numbers(table: Table, unused: pd.DataFrame) -> None:
    """Nothing names a trial, and no ranking occurs twice, as in a table of counts."""
    for header in unused.columns:
        cells = unused[header]
        labels = ROW_NAMES.fullmatch(table.written[header]) or _TIMES.intersection(header_words(header))
        if cells.str.isdecimal().all() and cells.nunique() > 1 and not (labels or numbers_rows(cells)):
            raise _refusal(table, header, "counts, as no ranking occurs twice", "count")


def _refusal(table: Table, header: str, what: str, role: str | None = None) -> InputError:
    use = (
        f"Give it its role{how('column', f'{header}={role}')}"
        if role
        else "Put each trial’s items in their order under first, second and so on"
    )
    return InputError(
        f"{table.name}: the column “{header}” would be ignored, and seems to hold {what}. "
        f"{use}, or leave the column out{how('ignore', header)}."
    )
