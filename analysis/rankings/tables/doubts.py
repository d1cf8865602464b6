"""Columns that would change the results of rankings if they were ignored."""

import math
from collections import Counter
from itertools import filterfalse

import numpy as np
import pandas as pd

from analysis.inputs.responses import RANK_COLUMNS
from analysis.rankings.tables.counts import numbers_rows
from analysis.rankings.tables.layouts import PAIRS, PLACES, TRIAL_ROLES
from cogsite.errors import InputError
from studies.tables import IGNORE, header_key, how, is_missing
from studies.tables.doubts import refuse_ignoring_counts
from studies.tables.hints import names_background
from studies.tables.numbers import holds_numbers, plain_number
from studies.tables.programs import ROW_NAMES
from studies.tables.table import Table
from studies.tables.text import header_words
from studies.tables.verdicts import refuse_ignoring_marks

_WINNERS = {"winner", "winners", "win", "wins", "won", "loser", "chosen", "choice", "chose", "selected"}
_WINNERS |= {"selection", "preferred", "preference", "picked", "best", "better", "worst", "outcome", "result"}
_RANKS = {"rank", "ranks", "ranked", "ranking"}
_TIES = {"tie", "ties", "tied", "draw", "draws"}
_TIMES = {"ms", "rt", "time", "seconds", "duration"}
_SIDES = {"0", "1", "2", "a", "b", "l", "r", "left", "right", "first", "second"}
# Where chance would have this many pairs of a participant's trials agree and none does, they were counted.
_EXPECTED_REPEATS = 3

Columns = dict[str, np.ndarray]


def refuse_ignored_columns(table: Table, rows: pd.DataFrame) -> None:
    """`rows` are the rankings as they were read, by line."""
    if rows.empty:
        return
    ranked = rows[[place for place in RANK_COLUMNS if place in rows]]
    columns = dict(zip(table.written, table.cells.loc[rows.index].to_numpy().T, strict=True))
    unused = {header: columns[header] for header in table.unexplained()}
    if table.layout in (PLACES, PAIRS):
        _refuse_other_results(table, ranked, unused)
    if not table.column("count"):
        refuse_ignoring_counts(table, role="count")
    items = set(ranked.to_numpy().ravel()) - {""}
    doubtful = {
        header: cells
        for header, cells in unused.items()
        if not (names_background(header) or ROW_NAMES.fullmatch(table.written[header]))
        and len(set(cells)) > 1
        and (holds_numbers(cells) or not items.issuperset(filter(None, cells)))
    }
    people = pd.factorize(rows["participant"])[0] if "participant" in rows else None
    amounts = {header: cells for header, cells in doubtful.items() if _holds_amounts(cells)}
    if amounts and not table.column("count"):
        others = [cells for header, cells in columns.items() if table.roles.get(header, IGNORE) == IGNORE]
        if _never_repeat(rows, ranked, others):
            _refuse_counts(table, amounts, people)
    if table.layout == PLACES and ranked.shape[1] == 2 and not table.column("shown_1"):
        _refuse_sides(table, doubtful, people)
    refuse_ignoring_marks(table, table.by_role().get("participant", table.cells.index.to_series()))
    _refuse_clusters(table, doubtful, people)


def _refuse_other_results(table: Table, ranked: pd.DataFrame, unused: Columns) -> None:
    """In any language, a column that names one of each row's items may name its winner."""
    grid, naming, pairs = ranked.to_numpy(), [], ranked.shape[1] == 2
    for header, cells in unused.items():
        words, varies = set(header_words(header)), len(set(cells)) > 1
        if not (words & (_RANKS | _TIES | _WINNERS) or cells[0] in ("", *grid[0])):
            continue
        same = (grid == cells[:, None])[cells != ""]
        if not len(same) or same.all(axis=0).any() or words & _TIMES:
            continue
        if words & _RANKS and varies:
            raise _refusal(table, header, "ranks")
        if words & _TIES and varies:
            raise InputError(
                f"{table.name}: the column “{header}” seems to mark ties, which cannot be analysed. "
                f"Leave out the tied rows{how('drop_rows', f'{header}=VALUE')}, or the column"
                f"{how('ignore', header)}."
            )
        if table.layout == PLACES and words & _WINNERS:
            raise _refusal(table, header, "winners", "winner" if pairs else None)
        if same.any(axis=1).all() and (not holds_numbers(cells) or (pairs and varies)):
            naming.append(header)
    # As many as there are places list the items that were shown.
    if (
        table.layout == PLACES
        and not table.column("shown_1")
        and 0 < len(naming) < (grid != "").any(axis=0).sum()
    ):
        raise _refusal(table, naming[0], "winners", "winner" if pairs else None)


def _never_repeat(rows: pd.DataFrame, ranked: pd.DataFrame, others: list[np.ndarray]) -> bool:
    """In a table of counts, no ranking occurs twice in one set, condition or participant."""
    if "trial" in rows:
        return False
    labels = [cells for cells in others if not _holds_amounts(cells) and len(set(cells)) <= len(rows) / 2]
    keys = [np.zeros(len(rows)), *(rows[role] for role in TRIAL_ROLES if role in rows), *labels]
    group = pd.factorize(pd.Series(zip(*keys, strict=True)))[0]
    if ranked.assign(group=group).duplicated().any():
        return False
    if "participant" not in rows:
        return True
    sizes = ranked.groupby([group, *np.sort(ranked.to_numpy(), axis=1).T]).size()
    orders = math.factorial(int((ranked != "").sum(axis="columns").median()))
    return bool((sizes * (sizes - 1) / 2).sum() / orders >= _EXPECTED_REPEATS)


def _refuse_counts(table: Table, amounts: Columns, people: np.ndarray | None) -> None:
    for header, cells in amounts.items():
        if (people is not None and not _changes_within(cells, people)) or numbers_rows(pd.Series(cells)):
            continue
        if all(cell.removesuffix(".0").isdecimal() for cell in cells):
            raise _refusal(table, header, "counts, as no ranking occurs twice", "count")
        raise InputError(
            f"{table.name}: the column “{header}” would be ignored, and seems to hold shares, as no ranking "
            f"occurs twice. Tests need whole counts of trials, so put those in its place"
            f"{how('column', f'{header}=count')}, or leave the column out{how('ignore', header)}."
        )


def _holds_amounts(cells: np.ndarray) -> bool:
    return holds_numbers(cell.removesuffix("%").strip() for cell in cells)


def _changes_within(cells: np.ndarray, people: np.ndarray) -> int:
    """How often a row's cell differs from that in the same participant's row before."""
    order = np.argsort(people, kind="stable")
    own, who = cells[order], people[order]
    return int(((own[1:] != own[:-1]) & (who[1:] == who[:-1])).sum())


def _refuse_sides(table: Table, unused: Columns, people: np.ndarray | None) -> None:
    """The two places may be the order on the screen, and a column of two values the side that was chosen."""
    if header_key(table.columns("first")[0]) == "winner":
        return
    for header, cells in unused.items():
        counts = Counter(filterfalse(is_missing, cells)).most_common(4)
        # A third value, if it is rare, may be a tie.
        if not (len(counts) == 2 or (len(counts) == 3 and counts[2][1] < len(cells) / 5)):
            continue
        who = people if people is not None and people.max() + 1 < len(cells) else np.zeros(len(cells), int)
        sides = _SIDES.issuperset(cell.lower().removesuffix(".0") for cell, _ in counts[:2])
        # A participant's trait never changes, and the part of a session changes once for each.
        if _changes_within(cells, who) > (0 if sides else who.max() + 1):
            raise _refusal(table, header, "winners, as one of two sides", "winner")


def _refuse_clusters(table: Table, unused: Columns, people: np.ndarray | None) -> None:
    """Trials of one participant or one set are not independent, and labels that repeat may tell them."""
    for header, cells in unused.items():
        filled = list(filterfalse(is_missing, cells))
        labels, numeric = set(filled), holds_numbers(filled)
        if len(filled) < 0.8 * len(cells) or (numeric and any((plain_number(c) or 0) % 1 for c in labels)):
            continue
        if people is None:
            named = header_words(header)[-1:] in (["id"], ["pid"])
            if 1 < len(labels) <= (len(filled) - 1 if named else len(filled) / 1.25):
                raise _refusal(table, header, "ids that repeat, perhaps of participants", "participant")
        elif not (numeric or table.column("set")) and 2 < len(labels) <= len(filled) / 2:
            once_each = len(set(zip(cells, people, strict=True))) == len(cells) > people.max() + 1
            if once_each:
                raise _refusal(table, header, "names that recur for each participant, perhaps of sets", "set")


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
