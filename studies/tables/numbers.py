"""Turn cells into numbers, refusing any that could be read in two ways."""

import re
from collections.abc import Iterable
from itertools import filterfalse, islice

import numpy as np
import pandas as pd

from cogsite.common.wording import flag
from cogsite.errors import InputError
from studies.tables.declarations import how
from studies.tables.text import is_missing

_MARK_NAMES = {".": "point", ",": "comma"}
_PLAIN = str.maketrans({"\N{MINUS SIGN}": "-", "\N{NARROW NO-BREAK SPACE}": " ", "\N{THIN SPACE}": " "})
_PLAIN |= {0xFF10 + digit: str(digit) for digit in range(10)}  # Full-width digits.
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}


def looks_numeric(cell: str) -> bool:
    return (cell.isascii() and cell.replace(".", "", 1).isdecimal()) or bool(_marks(cell))


def plain_number(cell: str) -> float | None:
    """For ranks and codes, where a comma cannot mark thousands."""
    try:
        return float(cell.translate(_PLAIN).replace(",", ".")) if looks_numeric(cell) else None
    except ValueError:
        return None


def holds_numbers(cells: Iterable[str]) -> bool:
    """Whether at least half of the filled cells, judged by the first few hundred, are numbers."""
    filled = list(islice(filterfalse(is_missing, cells), 300))
    return bool(filled) and sum(map(looks_numeric, filled)) >= len(filled) / 2


def to_numbers(cells: pd.DataFrame, *, name: str, decimal: str | None) -> pd.DataFrame:
    """`decimal` is "point" or "comma"; None takes it from the cells that only one of them fits."""
    codes, spellings = pd.factorize(cells.to_numpy().ravel())
    marks = {cell: _marks(cell) for cell in spellings if not is_missing(cell)}

    def refusal(cell: str, problem: str) -> InputError:
        row, column = np.argwhere(cells.to_numpy() == cell)[0]
        return InputError(f"{name}, line {cells.index[row]}: {cells.columns[column]} is “{cell}”, {problem}")

    decisive = pd.Series([fits for fits in marks.values() if len(fits) == 1])
    if decimal:
        mark = "," if decimal == "comma" else "."
    elif len(decisive):
        mark = decisive.mode()[0]
    elif unclear := next((cell for cell, fits in marks.items() if fits and "," in cell), None):
        raise refusal(
            unclear,
            "where the comma may mark decimals or thousands. Choose the decimal mark"
            f"{flag('--decimal comma or --decimal point')}, or save the numbers with decimal points.",
        )
    else:
        mark = "."
    plain = _PLAIN | str.maketrans({mark: ".", ",."[mark == ","]: None, " ": None, "'": None})
    numbers = {}
    for cell, fits in marks.items():
        if not fits:
            line = cells.index[np.argwhere(cells.to_numpy() == cell)[0, 0]]
            raise refusal(
                cell,
                f"which is not a number. Correct it, declare it as no answer{how('no_answer', cell)}, "
                f"or leave the line out{how('drop_lines', str(line))}.",
            )
        # A rating of 1.250 among decimal commas is likelier a stray decimal point than a thousand.
        if mark not in fits or (not decimal and mark not in cell and re.search("[.,]", cell)):
            raise refusal(
                cell,
                f"but the table's decimal mark is a {_MARK_NAMES[mark]}. Write every number with that mark "
                "and without thousands separators.",
            )
        numbers[cell] = float(cell.translate(_PLAIN).translate(plain))
        if not abs(numbers[cell]) < 1e100:
            raise refusal(cell, "which is too large for a rating.")
    values = np.array([numbers.get(cell, np.nan) for cell in spellings])[codes].reshape(cells.shape)
    return pd.DataFrame(values, cells.index, cells.columns)


def _marks(cell: str) -> str:
    """The decimal marks under which the cell is a number."""
    plain = cell if cell.isascii() else cell.translate(_PLAIN)
    return "".join([mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(plain)])
