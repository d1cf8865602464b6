"""Columns that would change the results of rankings if they were ignored."""

import math

import numpy as np
import pandas as pd

from analysis.ranking_tables.counts import numbers_rows
from analysis.ranking_tables.layouts import PAIRS, PLACES, TRIAL_ROLES
from analysis.stats.responses import RANK_COLUMNS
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


def refuse_ignored_columns(table: Table, rows: pd.DataFrame) -> None:
    """`rows` are the rankings as they were read, by line."""
    if rows.empty:
        return
    ranked = rows[[place for place in RANK_COLUMNS if place in rows]]
    unused = table.cells.loc[rows.index, table.unexplained()]
    if table.layout in (PLACES, PAIRS):
        _refuse_other_results(table, ranked, unused)
    if not table.column("count"):
        refuse_ignoring_counts(table, role="count")
    items = set(ranked.to_numpy().ravel()) - {""}
    doubtful = unused[
        [
            header
            for header, cells in unused.items()
            if not (names_background(str(header)) or ROW_NAMES.fullmatch(table.written[str(header)]))
            and cells.nunique() > 1
            and (holds_numbers(cells) or not items.issuperset(cells[cells != ""]))
        ]
    ]
    people = pd.factorize(rows["participant"])[0] if "participant" in rows else None
    if not table.column("count"):
        _refuse_counts(table, rows, ranked, doubtful, people)
    if table.layout == PLACES and ranked.shape[1] == 2 and not table.column("shown_1"):
        _refuse_sides(table, doubtful, people)
    refuse_ignoring_marks(table, table.by_role().get("participant", table.cells.index.to_series()))
    _refuse_clusters(table, doubtful, people)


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


def _refuse_counts(
    table: Table, rows: pd.DataFrame, ranked: pd.DataFrame, unused: pd.DataFrame, people: np.ndarray | None
) -> None:
    """In a table of counts, no ranking occurs twice in one set, condition or participant."""
    numeric = [header for header, cells in unused.items() if _holds_amounts(cells)]
    if not numeric or "trial" in rows:
        return
    others = table.cells.loc[rows.index, [h for h in table.written if table.roles.get(h) in (None, IGNORE)]]
    labels = [
        cells for _, cells in others.items() if not _holds_amounts(cells) and cells.nunique() <= len(rows) / 2
    ]
    keys = [*(rows[role] for role in TRIAL_ROLES if role in rows), *labels]
    group = rows.groupby(keys).ngroup() if keys else pd.Series(0, rows.index)
    if group.is_unique or ranked.assign(group=group).duplicated().any():
        return
    if people is not None:
        sizes = ranked.groupby([group, *np.sort(ranked.to_numpy(), axis=1).T]).size()
        orders = math.factorial(int((ranked != "").sum(axis="columns").median()))
        if (sizes * (sizes - 1) / 2).sum() / orders < _EXPECTED_REPEATS:
            return
    for header in numeric if len(rows) > 2 else ():
        cells = unused[header]
        if numbers_rows(cells) or (people is not None and not _changes_within(cells, people)):
            continue
        if cells.str.isdecimal().all():
            raise _refusal(table, str(header), "counts, as no ranking occurs twice", "count")
        raise InputError(
            f"{table.name}: the column “{header}” would be ignored, and seems to hold shares, as no ranking "
            f"occurs twice. Tests need whole counts of trials, so put those in its place"
            f"{how('column', f'{header}=count')}, or leave the column out{how('ignore', str(header))}."
        )


def _holds_amounts(cells: pd.Series) -> bool:
    return holds_numbers(cell.removesuffix("%").strip() for cell in cells)


def _changes_within(cells: pd.Series, people: np.ndarray) -> int:
    """How often a row's cell differs from that in the same participant's row before."""
    order = np.argsort(people, kind="stable")
    own, who = cells.to_numpy()[order], people[order]
    return int(((own[1:] != own[:-1]) & (who[1:] == who[:-1])).sum())


def _refuse_sides(table: Table, unused: pd.DataFrame, people: np.ndarray | None) -> None:
    """The two places may be the order on the screen, and a column of two values the side that was chosen."""
    if header_key(table.columns("first")[0]) == "winner":
        return
    if people is None or people.max() + 1 == len(people):
        people = np.zeros(len(unused), int)
    for header, cells in unused.items():
        shares = cells[~cells.map(is_missing)].value_counts(normalize=True)
        # A third value, if it is rare, may be a tie.
        if not (len(shares) == 2 or (len(shares) == 3 and shares.iloc[2] < 0.2)):
            continue
        sides = _SIDES.issuperset(cell.lower().removesuffix(".0") for cell in shares.index[:2])
        # Two parts of a session change once for each participant, and a trait of theirs never.
        changes, once_each = _changes_within(cells, people), people.max() + 1
        if (
            (sides and changes and changes != once_each > 1)
            or changes > once_each
            or (sides and once_each == 1)
        ):
            raise _refusal(table, str(header), "winners, as one of two sides", "winner")


def _refuse_clusters(table: Table, unused: pd.DataFrame, people: np.ndarray | None) -> None:
    """Trials of one participant or one set are not independent, and labels that repeat may tell them."""
    for header, cells in unused.items():
        filled = cells[~cells.map(is_missing)]
        labels, named = filled.nunique(), header_words(str(header))[-1:] in (["id"], ["pid"])
        numeric = holds_numbers(filled)
        if len(filled) < 0.8 * len(cells) or (numeric and any((plain_number(c) or 0) % 1 for c in filled)):
            continue
        if people is None and 1 < labels <= (len(filled) - 1 if named else len(filled) / 1.25):
            raise _refusal(table, str(header), "ids that repeat, perhaps of participants", "participant")
        if people is None or numeric or table.column("set") or not 2 < labels <= len(filled) / 2:
            continue
        if people.max() + 1 < len(people) and not cells.to_frame().assign(_=people).duplicated().any():
            raise _refusal(
                table, str(header), "names that recur for each participant, perhaps of sets", "set"
            )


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
