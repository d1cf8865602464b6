"""Tables as an .xlsx workbook, which opens alike in every language's Excel."""

import csv
import io
import math
import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import IO, Any

from django.http import FileResponse

from cogsite.common.formula_escaping import unguard_cell
from cogsite.errors import InputError

ALL_SHEETS = "all.xlsx"
CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
# Excel's own limits.
MAX_ROWS, MAX_COLUMNS, MAX_CELL_LENGTH, MAX_TITLE_LENGTH = 1_048_576, 16_384, 32_767, 31

Rows = Iterable[Sequence[Any]]
"""The header, then rows of text, numbers and None."""

_ROWS_PER_BATCH = 2000
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Excel reads _x0041_ as "A".
_LIKE_AN_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")
# Only as a program writes them: 007 and 1.50 are names, and Excel would show a longer one as 1.2E+11.
_NUMBER = re.compile(r"0|-?[1-9]\d{0,10}|-?(0|[1-9]\d*)\.\d*[1-9]|-?[1-9](\.\d+)?e[+-]\d\d\d?", re.ASCII)


def workbook_name(csv_name: str) -> str:
    return csv_name.removesuffix(".csv") + ".xlsx"


def csv_rows(content: IO[bytes]) -> Rows:
    """The rows of a CSV file that cogsite wrote."""
    with io.TextIOWrapper(content, encoding="utf-8", newline="") as text:
        rows = csv.reader(text)
        yield [unguard_cell(header) for header in next(rows, [])]
        for row in rows:
            yield [float(cell) if _NUMBER.fullmatch(cell) else unguard_cell(cell) for cell in row]


def workbook_download(name: str, tables: Mapping[str, Rows]) -> FileResponse:
    """A sheet for each table, by its file name. Memory use does not grow with their size."""
    with ExitStack() as stack:
        # Writing is slow. This way no query stays open for it, and a table that cannot fit costs little.
        held = {table: stack.enter_context(tempfile.TemporaryFile()) for table in tables}
        for table, rows in tables.items():
            _hold(table, rows, held[table])
        file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
        _write({table: _held(rows) for table, rows in held.items()}, file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=name, content_type=CONTENT_TYPE)


def _hold(name: str, rows: Rows, file: IO[bytes]) -> None:
    remaining, count = iter(rows), 0
    while batch := list(islice(remaining, _ROWS_PER_BATCH)):
        count += len(batch)
        if count > MAX_ROWS or len(batch[0]) > MAX_COLUMNS:
            raise InputError(
                f"{name} does not fit Excel’s {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns. "
                "Download it as CSV."
            )
        pickle.dump(batch, file)
    pickle.dump([], file)
    file.seek(0)


def _held(file: IO[bytes]) -> Iterator[Sequence[Any]]:
    while batch := pickle.load(file):
        yield from batch


def _write(tables: Mapping[str, Rows], file: IO[bytes]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return None if value is None or not math.isfinite(value) else value
        text = _storable(value)
        if not text.startswith(("=", "#")):
            return text or None
        # It would be stored as a formula or an error.
        plain = WriteOnlyCell(sheet, text)
        plain.data_type, plain.quotePrefix = "s", True
        return plain

    workbook = Workbook(write_only=True)
    try:
        for name, rows in tables.items():
            # A title that occurs twice gets a number.
            sheet = workbook.create_sheet(re.sub(r"\.\w+$|[^\w -]", "", name)[: MAX_TITLE_LENGTH - 2])
            sheet.freeze_panes = "A2"
            sheet.sheet_format.defaultColWidth = 16
            for row in rows:
                sheet.append([*map(cell, row)])
    finally:
        # Only saving removes the temporary files that hold the rows.
        workbook.save(file)


def _storable(text: str) -> str:
    if not text.isprintable():
        text = _NOT_XML.sub("\N{REPLACEMENT CHARACTER}", text)
    if "_x" in text:
        text = _LIKE_AN_ESCAPE.sub("_x005F_", text)
    # Excel counts an emoji as two characters.
    if len(text) > MAX_CELL_LENGTH // 2 and len(units := text.encode("utf-16-le")) > 2 * MAX_CELL_LENGTH:
        return units[: 2 * MAX_CELL_LENGTH - 2].decode("utf-16-le", "ignore") + "\N{HORIZONTAL ELLIPSIS}"
    return text
