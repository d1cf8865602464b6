"""What was made of a file."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from cogsite.common.wording import counted, name_some
from cogsite.errors import InputError

ROWS_AT_EACH_END = 5
MAX_SPANS = 8
MAX_NAMES_SHOWN = 40


class Column(NamedTuple):
    header: str
    role: str | None
    why: str = ""
    """Why it has no role."""


class LeftOut(NamedTuple):
    why: str
    rows: int
    lines: str


class Row(NamedTuple):
    line: int
    cells: list[str]
    left_out: str = ""


@dataclass
class Account:
    """Filled in as a file is read, so a refusal comes with all that was known by then."""

    file: str
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)
    header_line: int | None = None
    program: str | None = None
    layout: str | None = None
    columns: list[Column] = field(default_factory=list)
    rows: int = 0
    left_out: list[LeftOut] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # The rest is for the admin's preview.
    first_rows: list[Row] = field(default_factory=list)
    last_rows: list[Row] = field(default_factory=list)
    roles: list[str] = field(default_factory=list)
    layouts: dict[str, str] = field(default_factory=dict)
    headers_are_personal: bool = False

    def kept(self) -> dict[str, Any]:
        """For summary.json and reports/table_account.html. It names no participant, so it holds no cell."""
        used: dict[str, list[str]] = defaultdict(list)
        unused: dict[str, list[str]] = defaultdict(list)
        for number, (header, role, why) in enumerate(self.columns, start=1):
            (used[role] if role else unused[why]).append(
                f"column {number}" if self.headers_are_personal else header
            )
        kept = {
            "file": self.file,
            "encoding": self.encoding,
            "separator": self.separator,
            "sheet": self.sheet,
            "other_sheets": [sheet for sheet in self.sheets if sheet != self.sheet],
            "header_line": self.header_line,
            "program": self.program,
            "layout": self.layout,
            "roles": [{"role": role, "columns": headers} for role, headers in used.items()],
            "columns_left_out": [{"why": why, "columns": headers} for why, headers in unused.items()],
            "rows": self.rows,
            "rows_left_out": [each._asdict() for each in self.left_out],
            "notes": self.notes,
        }
        return kept | {"in_words": self._in_words(kept)}

    def described(self) -> dict[str, Any]:
        """As `kept`, for the researcher who is looking at the file."""
        return replace(self, headers_are_personal=False).kept()

    def _in_words(self, kept: dict[str, Any]) -> list[dict[str, Any]]:
        form = f"{self.encoding} text, separated by {self.separator}" if self.encoding else "A workbook"
        others = f", and not {name_some(kept['other_sheets'])}" if kept["other_sheets"] else ""
        parts = {
            "File": [f"{form}, as {self.program} writes it" if self.program else form],
            "Sheet": [f"“{self.sheet}”{others}"] if self.sheet else [],
            "Layout": [self.layouts[self.layout].capitalize()] if self.layout else [],
            "Rows used": [f"{self.rows:,}, below the header on line {self.header_line}"],
            "Rows left out": [
                f"{counted(rows, 'row')}: {why} ({'line' if rows == 1 else 'lines'} {lines})"
                for why, rows, lines in self.left_out
            ],
            "Columns used": _roles_in_words(kept["roles"]),
            "Columns left out": [
                f"{name_some(each['columns'], MAX_NAMES_SHOWN)}: {each['why']}"
                for each in kept["columns_left_out"]
            ],
            "Values": self.notes,
        }
        return [{"label": label, "lines": lines} for label, lines in parts.items() if lines]


def _roles_in_words(roles: list[dict[str, Any]]) -> list[str]:
    """Columns that are named after their role, as in cogsite's own files, share a line."""
    plain = [each["role"] for each in roles if each["columns"] == [each["role"]]]
    plain = plain if len(plain) > 3 else []
    lines = [f"{name_some(plain, MAX_NAMES_SHOWN)}, each as its name says"] if plain else []
    others = (each for each in roles if each["role"] not in plain)
    return lines + [f"{each['role']}: {name_some(each['columns'], MAX_NAMES_SHOWN)}" for each in others]


class Refusal(InputError):
    """A table cannot be read as it is. The admin shows the account, and lets the researcher declare more."""

    def __init__(self, message: str, account: Account | None = None) -> None:
        super().__init__(message)
        self.account = account


def spans(lines: Iterable[int], limit: int = MAX_SPANS) -> str:
    """Rising line numbers as "2-3,7"."""
    runs: list[list[int]] = []
    more = ""
    for line in lines:
        if runs and line <= runs[-1][1] + 1:
            runs[-1][1] = line
        elif len(runs) < limit:
            runs.append([line, line])
        else:
            more = " and more"
            break
    return ",".join(f"{first}-{last}" if last > first else str(first) for first, last in runs) + more
