"""From a file's bytes to rows of cells."""

import csv
import io
import math
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from cogsite.errors import InputError

MAX_TABLE_BYTES = 500_000_000
MAX_COLUMNS = 10_000

_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs"}
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\r*\n?', re.IGNORECASE)
_SAVE_AS = 'Save it as "CSV UTF-8" or as an .xlsx workbook and try again.'
_ZIP_SIGNATURE = b"PK\x03\x04"
_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old .xls workbook or is protected by a password",
    rb"\$FL[23]": "an SPSS file",
    rb"<stata_dta>": "a Stata file",
    rb"\0{12}\xc2\xea\x81\x60": "a SAS file",
    rb"RD[XA][23]\n|X\n\0\0\0[\2\3]": "an R data file",
    rb"\x1f\x8b|BZh[1-9]1AY|\xfd7zXZ": "compressed, as R's .rds and .RData files are",
    rb"MATLAB \d\.\d MAT-file": "a MATLAB file",
    rb"PAR1[\0-\x1f]|ARROW1\0": "a Parquet or Arrow file",
    rb"SQLite format 3\0": "an SQLite database",
    rb"\x80[\2-\5]": "a Python pickle, as PsychoPy's .psydat is",
    rb"%PDF-": "a PDF",
    rb"\x89PNG|\xff\xd8\xff": "an image",
    rb'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:': "JSON",
    rb"(?i)\s*<(?:!doctype|html|\?xml)": "a web page or XML",
    rb"(?s)PK\x03\x04.{26}mimetypeapplication/vnd\.oasis": "an OpenDocument file",
}

Rows = Iterator[tuple[int, list[str]]]
"""Each row's first line in the file, and its cells."""


@dataclass(frozen=True)
class Sheet:
    """A workbook's sheet, or a text as one separator splits it."""

    rows: Callable[[], Rows]
    size: int
    title: str | None = None
    encoding: str | None = None
    separator: str | None = None


def check_table_size(size: int, name: str) -> None:
    if size > MAX_TABLE_BYTES:
        raise InputError(
            f"{name} holds {size / 1e6:,.0f} MB, and the limit for a table is "
            f"{MAX_TABLE_BYTES / 1e6:,.0f} MB. Remove the columns or rows that are not needed."
        )


def check_width(width: int, name: str) -> None:
    if width > MAX_COLUMNS:
        raise InputError(
            f"{name} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Remove those that are not needed, or save it with a row for each answer."
        )


def open_sheets(data: bytes, name: str) -> list[Sheet]:
    check_table_size(len(data), name)
    for signature, kind in _OTHER_FORMATS.items():
        if re.match(signature, data[:200]):
            raise InputError(f"{name} is {kind}, which cogsite does not read as a table. {_SAVE_AS}")
    return _workbook(data, name) if data.startswith(_ZIP_SIGNATURE) else _text(data, name)


def _text(data: bytes, name: str) -> list[Sheet]:
    from charset_normalizer import from_bytes

    # With a sample of one byte, how the text looks has no say: the first encoding that fits it all is taken.
    match = from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        cp_isolation=[*_ENCODINGS],
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. {_SAVE_AS}")
    content = text.encode()
    stated = _SEPARATOR_LINE.fullmatch(next(_lines(content), ""))
    return [
        Sheet(
            partial(_text_rows, content, name, separator, skip=int(bool(stated))),
            len(data),
            encoding=_ENCODINGS[match.encoding],
            separator=_SEPARATORS.get(separator, f"“{separator}”"),
        )
        for separator in (stated[1] if stated else _SEPARATORS)
    ]


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", newline="")


def _text_rows(content: bytes, name: str, separator: str, *, skip: int) -> Rows:
    lines = islice(_lines(content), skip, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1 + skip
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1 + skip
    except csv.Error:
        raise InputError(
            f"{name}, line {line}: a quotation mark is not closed, or text follows the closing one. "
            "Correct that line, or save the file again from a spreadsheet."
        ) from None


def _workbook(data: bytes, name: str) -> list[Sheet]:
    import openpyxl

    damaged = InputError(f"{name} is damaged or is not an .xlsx workbook. {_SAVE_AS}")

    def rows(title: str) -> Rows:
        sheet = workbook[title]
        # Some programs write a wrong extent, which would cut the table short.
        sheet.reset_dimensions()
        try:
            for line, row in enumerate(sheet.iter_rows(values_only=True), start=1):
                yield line, [_cell_text(value) for value in row]
        except Exception as error:
            raise damaged from error

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(member.file_size for member in archive.infolist())
        check_table_size(size, name)
        workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except InputError:
        raise
    except Exception as error:  # A damaged workbook raises whatever the zip and XML parsers do.
        raise damaged from error
    visible = [sheet.title for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    return [Sheet(partial(rows, title), size, title) for title in visible]


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    # A workbook writes the underscore of a name like img_x0001_ as _x005F_.
    return "" if value is None else str(value).replace("_x005F_", "_")
