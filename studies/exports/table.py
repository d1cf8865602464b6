"""A table that knows its columns' meanings and streams as CSV or as cells."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from cogsite.common.formula_escaping import guard_cell

ROWS_PER_CHUNK = 2000


@dataclass(frozen=True)
class Table:
    name: str
    # Each column's meaning, for the codebook.
    columns: dict[str, str]
    rows: Callable[[], Iterable[Iterable[Any]]]
    # More for the codebook.
    notes: dict[str, str] = field(default_factory=dict)

    def csv(self, *, excel: bool = False) -> Iterator[bytes]:
        """UTF-8, in chunks. Excel only reads it as such after a byte-order mark."""
        yield _lines([self.columns]).encode("utf-8-sig" if excel else "utf-8")
        rows = iter(self.rows())
        while chunk := _lines(islice(rows, ROWS_PER_CHUNK)):
            yield chunk.encode()

    def cells(self) -> Iterator[list[Any]]:
        """The header and the rows, for a workbook. Its text needs no guard, as each cell has a type."""
        yield list(self.columns)
        for row in self.rows():
            yield [value if type(value) is str else _formatted(value) for value in row]


def timestamp(value: datetime) -> str:
    return value.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _lines(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_formatted, row) for row in rows)
    return text.getvalue()


def _formatted(value: Any) -> Any:
    format_ = _FORMATS.get(type(value))
    return format_(value) if format_ else value


_FORMATS: dict[type, Callable[[Any], Any]] = {
    str: guard_cell,
    bool: lambda value: "true" if value else "false",
    float: lambda value: int(value) if value.is_integer() else value,
    datetime: timestamp,
}
