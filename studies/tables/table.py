"""A table while it is being read. It keeps the account of all that a reader does to it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from types import TracebackType
from typing import Self

import numpy as np
import pandas as pd

from cogsite.common.wording import name_some
from cogsite.errors import InputError
from studies.tables.account import ROWS_AT_EACH_END, Account, Column, LeftOut, Refusal, Row, spans
from studies.tables.declarations import Declarations, Spans, how
from studies.tables.text import clean_header, header_key
from studies.tables.wanted import IGNORE, Wanted

CHOOSES_ROWS = "chooses the rows"


class Table:
    """As a context manager, it adds its account to any InputError, for the admin to show."""

    def __init__(
        self, written: list[str], cells: pd.DataFrame, wanted: Wanted, declared: Declarations, found: Account
    ) -> None:
        self.cells = cells
        """Stripped strings by line and header, for the rows that still count."""
        self.name, self.wanted, self.declared = found.file, wanted, declared
        self.written = dict(zip(cells.columns, written, strict=True))
        """Each header as the file has it, which may be empty or occur twice."""
        self.roles: dict[str, str] = {}
        """By header. IGNORE is among them."""
        self.declared_columns: set[str] = set()
        """The headers about which the researcher has had a say, and which are above suspicion."""
        self.declared_roles: set[str] = set()
        """Those of them whose role was declared. The others choose the rows."""
        self.layout, self.program = declared.layout, found.program
        self.notes: list[str] = []
        self.headers_are_personal = False
        self._found = found
        self._why_ignored: dict[str, str] = {}
        self._passed_over: set[str] = set()
        self._left_out: dict[str, pd.Index] = {}
        self._spellings = Counter(map(clean_header, written))
        later = cells.iloc[ROWS_AT_EACH_END:]
        self._ends = [cells.head(ROWS_AT_EACH_END).copy(), later.tail(ROWS_AT_EACH_END).copy()]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        if isinstance(error, InputError):
            raise Refusal(str(error), self.account()) from None

    def column(self, role: str) -> str | None:
        """The header of the column that plays this role."""
        return next((header for header, its in self.roles.items() if its == role), None)

    def columns(self, role: str) -> list[str]:
        return [header for header in self.written if self.roles.get(header) == role]

    def undecided(self) -> list[str]:
        """The headers of the columns that have no role yet, and are not ignored."""
        return [header for header in self.written if header not in self.roles]

    def arrays(self) -> dict[str, np.ndarray]:
        """The cells by header, which is far quicker than a Series for each of thousands of columns."""
        return dict(zip(self.written, self.cells.to_numpy().T, strict=True))

    def by_role(self) -> pd.DataFrame:
        """The columns that alone play their role, each under the role's name."""
        single = {role.name for role in self.wanted.roles if not role.many}
        headers = [header for header in self.written if self.roles.get(header) in single]
        return self.cells[headers].set_axis([self.roles[header] for header in headers], axis="columns")

    def assign(self, header: str, role: str) -> None:
        spelling = clean_header(self.written[header])
        if spelling and self._spellings[spelling] > 1 and header not in self.declared_columns:
            twins = [each for each, text in self.written.items() if clean_header(text) == spelling]
            if any(each != header and each not in self.declared_columns for each in twins):
                raise InputError(
                    f"{self.name} has more than one column named “{twins[0]}”. Rename one, or leave it out"
                    f"{how('ignore', twins[-1])}."
                )
        self.roles[header] = role

    def ignore(self, headers: Iterable[str], why: str) -> None:
        for header in headers:
            self.roles[header], self._why_ignored[header] = IGNORE, why

    def pass_over(self, headers: Collection[str], why: str) -> None:
        """Ignore columns for what they are not, which leaves open what they are."""
        self.ignore(headers, why)
        self._passed_over.update(headers)

    def unexplained(self) -> list[str]:
        """The headers of the columns that are undecided or were passed over."""
        return [
            header
            for header in self.written
            if header not in self.roles or (header in self._passed_over and self.roles[header] == IGNORE)
        ]

    def add_column(self, header: str, cells: pd.Series) -> None:
        """One that is derived from the file's. `cells` is by line."""
        self.written[header] = header
        self.cells, *self._ends = (
            rows.assign(**{header: cells.reindex(rows.index, fill_value="").astype(object)})
            for rows in (self.cells, *self._ends)
        )

    def ignored_for(self, why: str) -> list[str]:
        return [header for header, its in self._why_ignored.items() if its == why]

    def unassign(self, role: str) -> None:
        """Take back a role that a usual header gave. One that was declared stays."""
        if (header := self.column(role)) and header not in self.declared_roles:
            del self.roles[header]
            if header in self.declared_columns:
                self.ignore([header], CHOOSES_ROWS)

    def matching(self, name: str) -> list[str]:
        """The headers that the researcher means by this name or pattern. There is at least one."""
        tests: list[Callable[[str], bool]] = [
            lambda header: header == name,
            lambda header: "*" in name and fnmatchcase(header.lower(), name.lower().replace("[", "[[]")),
            lambda header: "*" not in name and header_key(header) == header_key(name),
        ]
        for test in tests:
            if found := list(filter(test, self.written)):
                return found
        raise InputError(f"{self.name} has no column named “{name}”. It has {self.listing()}.")

    def listing(self) -> str:
        return name_some([header[:40] for header in self.written], 12)

    def where(self, header: str, test: Callable[[str], object]) -> pd.Series:
        """Which rows' cells pass. Each distinct cell is tested once."""
        column = self.cells[header]
        return column.isin([cell for cell in column.unique() if test(cell)])

    def on_lines(self, lines: Spans) -> pd.Series:
        within = np.zeros(len(self.cells), bool)
        for first, last in lines:
            within |= (self.cells.index >= first) & (self.cells.index <= last)
        return pd.Series(within, self.cells.index)

    def leave_out(self, rows: pd.Series, why: str) -> None:
        """`rows` is true for the lines to leave out, which may be gone already."""
        gone = rows.reindex(self.cells.index, fill_value=False).to_numpy(bool)
        if gone.any():
            lines = self.cells.index[gone]
            self._left_out[why] = self._left_out[why].union(lines) if why in self._left_out else lines
            self.cells = self.cells[~gone]

    @property
    def left_out(self) -> dict[str, int]:
        """The number of rows not used, by reason."""
        return {why: len(lines) for why, lines in self._left_out.items()}

    def account(self) -> Account:
        def why_left_out(line: int) -> str:
            return next((why for why, lines in self._left_out.items() if line in lines), "")

        first, last = (
            [
                Row(line, cells, why_left_out(line))
                for line, cells in zip(end.index, end.to_numpy().tolist(), strict=True)
            ]
            for end in self._ends
        )
        columns = [
            Column(header, None, self._why_ignored.get(header, "not needed"))
            if self.roles.get(header, IGNORE) == IGNORE
            else Column(header, self.roles[header])
            for header in self.written
        ]
        return replace(
            self._found,
            program=self.program,
            layout=self.layout if self.layout in self.wanted.layouts else None,
            columns=columns,
            rows=len(self.cells),
            left_out=[LeftOut(why, len(lines), spans(lines)) for why, lines in self._left_out.items()],
            notes=list(self.notes),
            first_rows=first,
            last_rows=last,
            headers_are_personal=self.headers_are_personal,
        )
