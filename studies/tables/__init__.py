"""One way to read a table. `reading.read` is the way in, and docs/tables.md describes it.

The names here need no pandas, so that a command can start without it.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from studies.tables.account import Account, Refusal
from studies.tables.declarations import Declarations, how
from studies.tables.sheets import check_table_size, open_sheets
from studies.tables.text import clean_cell, clean_header, header_key, is_missing
from studies.tables.wanted import IGNORE, Role, Wanted

if TYPE_CHECKING:
    import pandas as pd

__all__ = [
    "IGNORE",
    "Account",
    "Declarations",
    "Refusal",
    "Role",
    "Wanted",
    "check_table_size",
    "clean_cell",
    "clean_header",
    "header_key",
    "how",
    "is_missing",
]


def read_table(
    data: bytes, *, name: str, required: Sequence[str], optional: Collection[str] | None = None
) -> pd.DataFrame:
    """The columns with these headers. Without `optional`, all the others too."""
    from studies.tables.reading import read

    names = dict.fromkeys([*required, *(optional or ())])
    table = read(data, name=name, wanted=Wanted([Role(each, required=each in required) for each in names]))
    if optional is not None:
        return table.by_role()
    for header in table.undecided():
        if table.written[header]:
            table.assign(header, clean_header(header))
    used = [header for header in table.written if header in table.roles and table.roles[header] != IGNORE]
    return table.cells[used].rename(columns=table.roles)


def opening_rows(data: bytes, *, name: str) -> list[list[list[str]]]:
    """The filled cells of the first rows of each sheet, or of the text as each separator would split it."""
    from contextlib import suppress

    from cogsite.errors import InputError

    openings: list[list[list[str]]] = []
    for sheet in open_sheets(data, name):
        openings.append([])
        with suppress(InputError):
            for _, cells in islice(sheet.rows(), 100):
                openings[-1].append([cell for cell in map(clean_cell, cells) if cell])
    return openings
