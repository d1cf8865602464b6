"""Columns that would change a result if they were taken for what they are not."""

from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from cogsite.errors import InputError
from studies.tables.declarations import how
from studies.tables.hints import names_counts
from studies.tables.numbers import holds_numbers, looks_numeric
from studies.tables.programs import ROW_NAMES
from studies.tables.table import Table
from studies.tables.text import header_words

ROW_NUMBERS = "row numbers"

_ID_WORDS = {"id", "no", "nr", "num", "number", "index", "idx", "code", "row"}
# Numbers that never coincide, where chance would have this many pairs do so, are labels.
_EXPECTED_COINCIDENCES = 8


def refuse_ignoring_counts(table: Table, *, role: str | None = None, weights: bool = True) -> None:
    """Refuse an unused column that is named as counts, or as weights. `role` is the one it might play."""
    for header in table.unexplained():
        last = header_words(header)[-1:]
        named = (
            names_counts(header) or last == ["n"] or last == ["weights"] or (weights and last == ["weight"])
        )
        # Equal counts change no mean, but they do change a number of trials.
        if named and (table.cells[header].nunique() > 1 or (role and table.cells[header].ne("1").any())):
            use = f"Give it its role{how('column', f'{header}={role}')}" if role else "Give each answer a row"
            raise InputError(
                f"{table.name}: the column “{header}” seems to hold counts, which would be ignored. "
                f"{use}, or leave the column out{how('ignore', header)}."
            )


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
            table.pass_over([header], "holds no numbers")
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
