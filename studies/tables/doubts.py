"""Columns that would change a result if they were taken for what they are not."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from cogsite.errors import InputError
from cogsite.wording import name_some
from studies.tables.declarations import how
from studies.tables.numbers import holds_numbers, looks_numeric
from studies.tables.programs import ROW_NAMES
from studies.tables.table import Table
from studies.tables.text import header_key, header_words, is_missing

COUNTS = {"count", "counts", "n", "freq", "frequency", "times", "votes", "voters", "weight", "weights"}
ROW_NUMBERS = "row numbers"

_VERDICT_HEADER = re.compile(
    r"status|reject\w*|exclu\w*|includ\w*|approv\w*|accepted|(in)?valid|pass(ed)?|fail(ed)?|attention|attn|catch"
    r"|drop(ped)?|discard\w*|removed?|omit|keep|usable|outlier|flag(ged)?|finished|(in)?completed?|practice|bot"
)
_VERDICT = re.compile(
    r"rejected|excluded?|returned|timedout|failed|fail|invalid|withdrawn|incomplete|practice|preview"
    r"|attentioncheck|catch(trial)?"
)
_KNOWN_STATUSES = {"approved", "awaitingreview", "submitted", "complete", "completed", "finished", "ok"}
_KNOWN_STATUSES |= {"excluded", "surplus", "inprogress", "droppedout", "screenedout"}
_ID_WORDS = {"id", "no", "nr", "num", "number", "index", "idx", "code", "row"}
_MAX_VERDICTS = 8
# Numbers that never coincide, where chance would have this many pairs do so, are labels.
_EXPECTED_COINCIDENCES = 8


def refuse_ignoring(table: Table, words: Collection[str], what: str, *, role: str | None = None) -> None:
    """Refuse a column with no role whose header has one of `words`. `role` is the one it might play."""
    for header in table.undecided():
        named = header_words(header)
        if named and named[-1] in words and table.cells[header].nunique() > 1:
            use = f"Give it its role{how('column', f'{header}={role}')}" if role else "Give each answer a row"
            raise InputError(
                f"{table.name}: the column “{header}” seems to hold {what}, which would be ignored. "
                f"{use}, or leave the column out{how('ignore', header)}."
            )


def refuse_ignoring_verdicts(table: Table) -> None:
    """Refuse a column that seems to say which rows count, unless the researcher has declared it."""
    status = None if table.column("included") else table.column("status")
    columns = table.arrays()
    for header in [*table.undecided(), *filter(None, [status])]:
        # In cogsite's own exports, "passed" is about the checks, which are no main trials.
        if header in table.declared_columns or (header == "passed" and table.column("trial_kind")):
            continue
        values = list(dict.fromkeys(columns[header]))
        if not 1 < len(values) <= _MAX_VERDICTS:
            continue
        filled = [value for value in values if not is_missing(value)]
        if holds_numbers(values):
            # A rated attribute may well be called "status" or "attention".
            doubtful = len(filled) <= 2 and {*map(header_key, filled)} <= {"0", "1", "00", "10"}
            doubtful = doubtful and _names_verdict(header)
        elif header == status:
            doubtful = not set(map(header_key, values)) <= _KNOWN_STATUSES
        else:
            doubtful = _names_verdict(header) or any(
                _VERDICT.fullmatch(header_key(value)) for value in values
            )
        if doubtful and filled:
            raise InputError(
                f"{table.name}: the column “{header}” seems to say which rows count, with "
                f"{name_some(filled)}. Name the rows to use{how('keep_rows', f'{header}=VALUE')} or to leave "
                f"out{how('drop_rows', f'{header}=VALUE')}. If all count, ignore it{how('ignore', header)}."
            )


def _names_verdict(header: str) -> bool:
    return any(map(_VERDICT_HEADER.fullmatch, header_words(header)))


def numeric_columns(
    table: Table,
    *,
    role: str,
    naming: str | None = None,
    within: Iterable[str] = (),
    numeric: Collection[str] | None = None,
) -> list[str]:
    """Give `role` to the undecided columns of numbers, and return all the columns that have it.

    Row numbers and text are left out, and what looks like ids is refused. `naming` is the role that ids would
    play, and `within` are the headers of columns inside whose groups an id would not repeat. `numeric` are
    the columns that hold numbers, if the reader knows better than `holds_numbers`.
    """
    groups = [pd.factorize(table.cells[header])[0] for header in within]
    named = bool(naming and table.column(naming))
    for header, cells in table.arrays().items():
        if header in table.roles:
            continue
        written = table.written[header]
        if not (holds_numbers(cells) if numeric is None else header in numeric):
            table.ignore([header], "holds no numbers")
            continue
        # pandas writes whole numbers as 1.0 once their column has had a gap.
        if len(cells) and cells[0].endswith(".0"):
            cells = np.array([cell.removesuffix(".0") for cell in cells], object)
        whole = _whole_numbers(cells)
        numbers = cells[whole].astype(np.int64)
        over_rows = bool(ROW_NAMES.fullmatch(written))
        if whole.any() and ((over_rows and named) or _counts_rows(numbers, sure=over_rows)):
            table.ignore([header], ROW_NUMBERS)
        elif whole.any() and (over_rows or _looks_like_ids(header, numbers, [g[whole] for g in groups])):
            other = naming if naming and not named else "ROLE"
            raise InputError(
                f"{table.name}: the column “{header}” looks like row numbers or ids. Say what it names"
                f"{how('column', f'{header}={other}')}, leave it out{how('ignore', header)}, or say that it "
                f"was measured{how('column', f'{header}={role}')}."
            )
        elif written:
            table.assign(header, role)
        elif np.count_nonzero(cells != "") < len(cells) / 2:
            table.ignore([header], "has no header")
        else:
            raise InputError(
                f"{table.name}: {header} is full of numbers and has no header. Name it in the file, "
                f"or leave it out{how('ignore', header)}."
            )
    return table.columns(role)


def _whole_numbers(cells: np.ndarray) -> np.ndarray:
    """Which cells are whole numbers, if all are but for a few such as "Total". Otherwise none."""
    whole = np.array([cell.isascii() and cell.isdecimal() and len(cell) < 19 for cell in cells], bool)
    return whole & (whole.mean() >= 0.8 and not any(map(looks_numeric, cells[~whole])))


def _counts_rows(numbers: np.ndarray, *, sure: bool) -> bool:
    return (sure or len(numbers) > 9) and numbers[0] <= 1 and bool((np.diff(numbers) == 1).all())


def _looks_like_ids(header: str, numbers: np.ndarray, groups: list[np.ndarray]) -> bool:
    words = header_words(header)
    if words and words[-1] in _ID_WORDS:
        return True
    codes, distinct = pd.factorize(numbers)
    count, span = len(numbers), int(np.ptp(numbers)) + 1
    if len(distinct) == count:
        in_a_run = count > 4 and span == count and numbers.max() > 10
        rising = count > 12 and bool((np.diff(numbers) > 0).all())
        if in_a_run or rising or (count > 7 and numbers.min() > 100):
            return True
    elif not groups and len(distinct) > 7 and np.ptp(np.bincount(codes)) == 0:
        return True  # Every image as often as every other.
    for group in (np.zeros(count, int), *groups):
        sizes = np.bincount(group)
        expected = (sizes * (sizes - 1) / 2).sum() / (span if len(sizes) == 1 else max(len(distinct), 2))
        if expected >= _EXPECTED_COINCIDENCES and len(pd.unique(group * len(distinct) + codes)) == count:
            return True
    return False
