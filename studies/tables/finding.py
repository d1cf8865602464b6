"""Find the table in a file: its sheet or separator, its header and its rows."""

from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np
import pandas as pd

from cogsite.common.wording import name_some
from cogsite.errors import InputError
from studies.tables.account import ROWS_AT_EACH_END, Account, Column, Row
from studies.tables.declarations import Declarations, how
from studies.tables.numbers import looks_numeric
from studies.tables.sheets import Sheet, check_width, open_sheets
from studies.tables.text import clean_cell, clean_header, header_key, is_missing
from studies.tables.wanted import Wanted

MAX_LINES_ABOVE_HEADER = 50
# Short rows are padded to the header's width, which must not make a small file a huge table.
_CELLS_PER_BYTE = 8
_CELLS_ALWAYS_ALLOWED = 2_000_000


@dataclass(frozen=True)
class _Header:
    """One guess at the header row."""

    sheet: Sheet
    opening: list[Row]
    line: int
    cells: list[str]
    missing: list[str]
    """The required roles that it does not name."""
    named: int
    """How many of its cells are headers that the reader knows."""
    has_names: bool

    @property
    def width(self) -> int:
        """An empty first cell counts, as it stands over row names."""
        return bool(self.cells) + sum(not is_missing(cell) for cell in self.cells[1:])

    def misfit(self) -> tuple[int, int, bool, int]:
        # One known word may be a note above the table, such as "Participant: p1".
        return len(self.missing), -self.named * (self.named > 1), not self.has_names, -self.width

    def has_data(self) -> bool:
        rows = [row.cells for row in self.opening if sum(map(bool, row.cells)) > 1]
        return self.named > 1 or sum(any(map(looks_numeric, cells)) for cells in rows) > 1


def find_table(
    data: bytes, wanted: Wanted, declared: Declarations, account: Account
) -> tuple[list[str], pd.DataFrame]:
    """The headers as written, and the cells by line, under labels that are filled and distinct."""
    name = account.file
    sheets = open_sheets(data, name)
    account.sheets = [sheet.title for sheet in sheets if sheet.title]
    if declared.sheet:
        sheets = [
            sheet for sheet in sheets if clean_header(sheet.title or "") == clean_header(declared.sheet)
        ]
        if not sheets:
            others = f"Its sheets are {name_some(account.sheets, 12)}." if account.sheets else "It is a text."
            raise InputError(f"{name} has no sheet “{declared.sheet}”. {others}")
    header, *rivals = _headers(sheets, wanted, declared, name)
    sheet = header.sheet
    account.encoding, account.separator, account.sheet = sheet.encoding, sheet.separator, sheet.title
    account.header_line = header.line
    below = [row for row in header.opening if row.line > header.line]
    written = ["", *header.cells] if _lacks_cell_over_row_names(header, below) else header.cells
    account.columns = [Column(label, None) for label in _labels(written)]
    account.first_rows = (below if header.has_names else header.opening)[: 2 * ROWS_AT_EACH_END]

    with_data = [each for each in (header, *rivals) if each.has_data() and not each.missing]
    if sheet.title and len(with_data) > 1:
        titles = [title for title in account.sheets if any(title == each.sheet.title for each in with_data)]
        account.sheet, account.columns, account.first_rows = None, [], []
        raise InputError(
            f"{name} has data on the sheets {name_some(titles, 8)}. Choose one{how('sheet', titles[0])}."
        )
    if not header.has_names and not header.missing:
        raise InputError(
            f"{name} has no row of column names. Name each column in one row, separated by commas, "
            f"semicolons or tabs, or say which line names them{how('header_line', str(header.line))}."
        )
    lines, grid = _body(header, len(written), name)
    written = written + [""] * (grid.shape[1] - len(written))
    present = [at for at, text in enumerate(written) if text or (grid[:, at] != "").any()]
    labels = _labels(written)
    index = pd.Index(lines, dtype=int, name="line")
    cells = pd.DataFrame(grid[:, present], index, [labels[at] for at in present], dtype=object)
    return [written[at] for at in present], cells


def _headers(sheets: list[Sheet], wanted: Wanted, declared: Declarations, name: str) -> list[_Header]:
    """The best header of each sheet that has any, the best first."""
    headers, errors = [], []
    for sheet in sheets:
        try:
            opening = _opening(sheet, declared.header_line or 1, name)
        except InputError as error:
            if sheet.title:
                raise
            # Quotes that are sound under the file's real separator look broken under the others.
            errors.append(error)
            continue
        if opening:
            headers.append(_best_header(sheet, opening, wanted, declared))
    if errors and all(header.missing or header.width < 2 for header in headers):
        raise errors[0]
    if not headers:
        after = f" from line {declared.header_line} on" if declared.header_line else ""
        raise InputError(f"{name} is empty{after}.")
    return sorted(headers, key=lambda each: (len(each.missing), not each.has_data(), each.misfit()))


def _opening(sheet: Sheet, first_line: int, name: str) -> list[Row]:
    filled = ((line, cells) for line, cells in sheet.rows() if line >= first_line and "".join(cells).strip())
    opening = []
    for line, cells in islice(filled, MAX_LINES_ABOVE_HEADER + ROWS_AT_EACH_END):
        check_width(_filled_width(cells), name)
        opening.append(Row(line, [clean_cell(cell) for cell in cells]))
    return opening


def _filled_width(cells: list[str]) -> int:
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)


def _best_header(sheet: Sheet, opening: list[Row], wanted: Wanted, declared: Declarations) -> _Header:
    usual = {role.name: set(role.keys) for role in wanted.roles}
    for header, role in declared.roles.items():
        usual.setdefault(role, set()).add(header_key(header))
    required = [role.name for role in wanted.roles if role.required and not role.many]
    known = set().union(*usual.values()) - {""}
    candidates = []
    rows = islice(pairwise([*opening, Row(0, [])]), 1 if declared.header_line else MAX_LINES_ABOVE_HEADER + 1)
    for row, following in rows:
        words = [cell for cell in row.cells if cell and not looks_numeric(cell)]
        keys = known.intersection(map(header_key, words))
        missing = [role for role in required if not usual[role] & keys]
        has_names = bool(declared.header_line or keys) or _names_columns(row.cells, words, following.cells)
        candidates.append(_Header(sheet, opening, row.line, row.cells, missing, len(keys), has_names))
    return min(candidates, key=_Header.misfit)


def _names_columns(cells: list[str], words: list[str], below: list[str]) -> bool:
    """It holds no number, or has a word over a number, or an empty corner over row names."""
    if len(words) == sum(map(bool, cells)):
        return not all(map(is_missing, cells[1:] or cells))
    if below and below[0] and not cells[0]:
        return all(cells[1:])
    pairs = zip(cells, below, strict=False)
    return any(
        not is_missing(cell) and not looks_numeric(cell) and looks_numeric(under) for cell, under in pairs
    )


def _lacks_cell_over_row_names(header: _Header, below: list[Row]) -> bool:
    """R's write.table leaves it out. Where the header names what a row is, more cells are a fault."""
    if header.sheet.title or any(len(row.cells) != len(header.cells) + 1 for row in below):
        return False
    firsts = [row.cells[0] for row in below]
    numbered = len(firsts) > 2 and firsts == [str(number + 1) for number in range(len(firsts))]
    named = not header.named and len(set(firsts)) == len(firsts) and not any(map(looks_numeric, firsts))
    return any(row.cells[-1] for row in below) and (numbered or named)


def _labels(written: list[str]) -> list[str]:
    labels, seen = [], set()
    for number, text in enumerate(written, start=1):
        label = text or f"column {number}"
        while clean_header(label) in seen:
            label = f"{label} (column {number})"
        seen.add(clean_header(label))
        labels.append(label)
    return labels


def _body(header: _Header, width: int, name: str) -> tuple[list[int], np.ndarray]:
    """The rows that hold something. A workbook may have cells beside the header; a text may not."""
    sheet, cleaned = header.sheet, _CleanedCells().__getitem__
    rows = ((line, row) for line, row in sheet.rows() if line > header.line and row)
    if sheet.title:
        trimmed = [(line, row[: _filled_width(row)]) for line, row in rows]
        width = max([_filled_width(header.cells), *(len(row) for _, row in trimmed)])
        check_width(width, name)
        rows = ((line, row) for line, row in trimmed if row)
    limit = _CELLS_ALWAYS_ALLOWED + _CELLS_PER_BYTE * sheet.size
    lines: list[int] = []
    cells: list[str] = []
    for line, row in rows:
        if not (row[0].strip() or "".join(row).strip()):
            continue
        if len(row) != width:
            if "".join(row[width:]).strip():
                raise InputError(
                    f"{name}, line {line}: this row has more cells than the header's {width}. Name every "
                    "column, and put quotation marks around any cell that holds the separator."
                )
            if len(cells) > limit:
                raise InputError(f"{name} has {width:,} columns, and most of its rows are far shorter.")
            row = row[:width] + [""] * (width - len(row))
        lines.append(line)
        cells.extend(map(cleaned, row))
    return lines, np.array(cells, dtype=object).reshape(len(lines), width)


class _CleanedCells(dict[str, str]):
    """Cleans each distinct cell once; equal cells then share one string."""

    def __missing__(self, text: str) -> str:
        self[text] = clean_cell(text)
        return self[text]
