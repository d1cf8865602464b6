"""Read a CSV, TSV or xlsx table the way people save them, or say what is wrong with it."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from typing import TYPE_CHECKING

from cogsite.errors import InputError
from studies.cells import unguard_cell

if TYPE_CHECKING:
    import pandas as pd

MAX_TABLE_BYTES = 500_000_000
MAX_LINES_ABOVE_HEADER = 50

_DELIMITERS = ",;\t"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\r*\n?', re.IGNORECASE)
_WORD_BREAKS = re.compile(r"[_.-]")
_ZIP_SIGNATURE = b"PK\x03\x04"
_OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_SAVE_AS = 'Save it as "CSV UTF-8" or as an .xlsx workbook and try again.'
_INVISIBLE = "\ufeff\u200b"

Rows = Iterator[tuple[int, list[str]]]
"""Each row's first line in the file, and its cells."""


@dataclass(frozen=True)
class _Header:
    """One guess at the header row, with the rows that follow it."""

    columns: list[str]
    missing: list[str]
    body: Rows
    sheet: str | None = None

    def misfit(self) -> tuple[int, int]:
        return len(self.missing), -sum(map(bool, self.columns))


def read_table(
    data: bytes, *, name: str, required: Sequence[str], optional: Collection[str] | None = None
) -> pd.DataFrame:
    """Return a table of stripped strings, indexed by line number, with headers such as `shown_1`.

    The header is the first row that is not empty and names every `required` column. If `optional` is given,
    columns that are neither required nor optional are left out, which makes wide files quicker to read.
    """
    check_table_size(len(data), name)
    if data.startswith(_OLD_OFFICE_SIGNATURE):
        raise InputError(f"{name} is an old .xls workbook or is protected by a password. {_SAVE_AS}")
    if data.startswith(_ZIP_SIGNATURE):
        headers = [_find_header(rows, required, sheet) for sheet, rows in _sheets(data, name)]
    else:
        headers = _text_headers(data, name, required)
    header = _choose_header(headers, name)
    columns = [_column_name(column, optional or ()) for column in header.columns]
    kept = [c for c in columns if c and (optional is None or c in required or c in optional)]
    if twice := [column for column in kept if kept.count(column) > 1]:
        raise InputError(f'{name} has more than one column named "{twice[0]}". Rename or remove one.')
    return _to_frame(_body_rows(header, name), columns, kept)


def opening_rows(data: bytes, *, name: str) -> list[list[list[str]]]:
    """The filled cells of the first rows of each sheet, or of the text as each delimiter would split it."""
    check_table_size(len(data), name)
    if data.startswith(_ZIP_SIGNATURE):
        readings = [rows for _, rows in _sheets(data, name)]
    else:
        readings = [_text_rows(data, name, delimiter) for delimiter in _DELIMITERS]
    openings: list[list[list[str]]] = []
    for rows in readings:
        openings.append([])
        # If the fault is real and not an effect of the wrong delimiter, read_table reports it.
        with suppress(InputError):
            for _, cells in islice(rows, 2 * MAX_LINES_ABOVE_HEADER):
                openings[-1].append([cell for cell in map(clean_cell, cells) if cell])
    return openings


def clean_cell(text: str) -> str:
    """The form in which `read_table` returns a cell: stripped, unguarded, plain spaces, NFC accents."""
    text = unguard_cell(text.strip().strip(_INVISIBLE)).strip()
    return unicodedata.normalize("NFC", text.replace("\N{NO-BREAK SPACE}", " "))


def clean_header(text: str) -> str:
    """The form in which `read_table` takes and returns a header: lower case with underscores."""
    return "_".join(clean_cell(text).lower().split())


def _column_name(text: str, known: Iterable[str]) -> str:
    """Spellings such as "Trial-kind" and "TrialKind" count as a known `trial_kind`."""
    name = clean_header(text)
    letters = _WORD_BREAKS.sub("", name)
    return next((column for column in known if _WORD_BREAKS.sub("", column) == letters), name)


def check_table_size(size: int, name: str) -> None:
    if size > MAX_TABLE_BYTES:
        raise InputError(
            f"{name} holds {size / 1e6:,.0f} MB, and the limit for a table is "
            f"{MAX_TABLE_BYTES / 1e6:,.0f} MB. Remove the columns or rows that are not needed."
        )


def _text_headers(data: bytes, name: str, required: Sequence[str]) -> list[_Header]:
    """The best header under each delimiter that the file may use."""
    if b"\0" in data:
        raise InputError(f'{name} is not UTF-8 text: it is UTF-16 ("Unicode Text") or not text. {_SAVE_AS}')
    declared = _SEPARATOR_LINE.fullmatch(next(_lines(data, name), ""))
    headers, errors = [], []
    for delimiter in declared[1] if declared else _DELIMITERS:
        try:
            rows = islice(_text_rows(data, name, delimiter), 1 if declared else 0, None)
            headers.append(_find_header(rows, required))
        except InputError as error:
            # Quotes that are sound under the file's real delimiter look broken under the others.
            errors.append(error)
    if errors and all(header.missing for header in headers):
        raise errors[0]
    return [min(headers, key=_Header.misfit)]


def _lines(data: bytes, name: str) -> Iterator[str]:
    try:
        yield from io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", newline="")
    except UnicodeDecodeError:
        raise InputError(
            f"{name} is not UTF-8 text: it was saved in another encoding, such as Windows-1252, "
            f"so its accented letters cannot be read safely. {_SAVE_AS}"
        ) from None


def _text_rows(data: bytes, name: str, delimiter: str) -> Rows:
    reader = csv.reader(_lines(data, name), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{name}, line {line}: a quotation mark is not closed, or text follows the closing one. "
            "Correct that line, or save the file again from a spreadsheet."
        ) from None


def _sheets(data: bytes, name: str) -> list[tuple[str, Rows]]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_table_size(sum(member.file_size for member in archive.infolist()), name)
        workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheets: list[tuple[str, Rows]] = []
        for sheet in workbook.worksheets:
            if sheet.sheet_state == "visible":
                # Some programs write a wrong extent, which would cut the table short.
                sheet.reset_dimensions()
                rows = [[_cell_text(value) for value in row] for row in sheet.iter_rows(values_only=True)]
                sheets.append((sheet.title, enumerate(rows, start=1)))
    except InputError:
        raise
    except Exception as error:  # A damaged workbook raises whatever the zip and XML parsers do.
        raise InputError(f"{name} is damaged or is not an .xlsx workbook. {_SAVE_AS}") from error
    return sheets


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def _find_header(rows: Rows, required: Sequence[str], sheet: str | None = None) -> _Header:
    """The first row that names all required columns, or else the one that comes closest."""
    closest = _Header([], list(required), rows, sheet)
    for _, cells in islice(rows, MAX_LINES_ABOVE_HEADER + 1):
        columns = [_column_name(cell, required) for cell in cells]
        header = _Header(columns, [column for column in required if column not in columns], rows, sheet)
        if any(columns) and not header.missing:
            return header
        closest = min(closest, header, key=_Header.misfit)
    return closest


def _choose_header(headers: list[_Header], name: str) -> _Header:
    headers = [header for header in headers if any(header.columns)]
    if not headers:
        raise InputError(f"{name} is empty.")
    best, *others = sorted(headers, key=_Header.misfit)
    if best.missing:
        found = _quoted([column[:40] for column in best.columns if column][:12])
        raise InputError(
            f"{name} has no column named {_quoted(best.missing)}. The closest row to a header has {found}. "
            "Name the columns in one row, separated by commas, semicolons or tabs."
        )
    if others and not others[0].missing:
        raise InputError(
            f'{name} has a table on both the sheets "{best.sheet}" and "{others[0].sheet}". '
            "Save the one you mean as a file of its own."
        )
    return best


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _body_rows(header: _Header, name: str) -> Rows:
    """Rows that hold something, each at least as wide as the header."""
    width = max(index for index, column in enumerate(header.columns) if column) + 1
    for line, cells in header.body:
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        elif len(cells) > width and "".join(cells[width:]).strip():
            raise InputError(
                f"{name}, line {line}: this row has more cells than the header's {width}. "
                "Name every column, and put quotation marks around any cell that holds the separator."
            )
        if cells[0].strip() or "".join(cells).strip():
            yield line, cells


def _to_frame(rows: Rows, columns: list[str], kept: list[str]) -> pd.DataFrame:
    import numpy as np
    import pandas as pd

    if not kept:
        return pd.DataFrame(index=pd.Index([line for line, _ in rows], dtype=int, name="line"))
    # The extra index makes itemgetter return a tuple even for a single column.
    pick = itemgetter(*(columns.index(column) for column in kept), 0)
    cleaned = _CleanedCells().__getitem__
    lines: list[int] = []
    cells: list[str] = []
    for line, row in rows:
        lines.append(line)
        cells.extend(map(cleaned, pick(row)))
    grid = np.array(cells, dtype=object).reshape(len(lines), len(kept) + 1)[:, :-1]
    table = pd.DataFrame(grid, columns=kept, index=pd.Index(lines, dtype=int, name="line"), dtype=object)
    return _without_repeated_headers(table)


class _CleanedCells(dict[str, str]):
    """Cleans each distinct cell once; equal cells then share one string."""

    def __missing__(self, text: str) -> str:
        self[text] = clean_cell(text)
        return self[text]


def _without_repeated_headers(table: pd.DataFrame) -> pd.DataFrame:
    """Files joined end to end repeat their header."""
    repeats = table
    for column in table.columns:
        spellings = [cell for cell in repeats[column].unique() if _column_name(cell, [column]) == column]
        repeats = repeats[repeats[column].isin(spellings)]
    return table.drop(repeats.index) if len(repeats) else table
