"""One way to read a table. `reading.read` is the way in, and docs/tables.md describes it.

The names here need no pandas, so that a command can start without it.
"""

from studies.tables.account import Account, Refusal
from studies.tables.declarations import Declarations, how
from studies.tables.sheets import check_table_size
from studies.tables.text import clean_cell, clean_header, header_key, is_missing
from studies.tables.wanted import IGNORE, Role, Wanted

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
