"""What changed since the earlier model, for the report and for changes.csv."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from analysis.fusion.comparison import in_words
from analysis.reports.pages import signed
from analysis.reports.tables import NO_VALUE, Cell, Table, estimate_cell

Changes = Mapping[str, Any]

_KINDS = {
    "paths": ("Path", "{rhs} → {lhs}"),
    "defined": ("Definition", "{lhs} := {rhs}"),
    "loadings": ("Loading", "{lhs} → {rhs}"),
}
_SIDES = {"earlier": "before", "later": "after"}
_VALUES = {"": "std_all", "_ci_low": "std_ci_low", "_ci_high": "std_ci_high"}
_NOTE = "Standardised. * marks an estimate that left its earlier interval, which is not a test."


def changes_context(changes: Changes) -> dict[str, Any]:
    tables = {
        kind: Table(
            [heading, "Earlier", "Later", "Change"],
            [(form.format_map(row), list(_cells(row))) for row in changes[kind]],
            _NOTE,
        )
        for kind, (heading, form) in _KINDS.items()
        if changes[kind]
    }
    return {"since": changes["since"], "lines": in_words(changes), **tables}


def changes_table(changes: Changes) -> pd.DataFrame:
    rows = [(heading.lower(), row) for kind, (heading, _) in _KINDS.items() for row in changes[kind]]
    names = pd.DataFrame(
        [(kind, row["lhs"], row["rhs"]) for kind, row in rows], columns=["kind", "lhs", "rhs"]
    )
    numbers = {
        side + ending: [row[key] and row[key][value] for _, row in rows]
        for side, key in _SIDES.items()
        for ending, value in _VALUES.items()
    }
    return names.join(pd.DataFrame(numbers | {"change": [row["change"] for _, row in rows]}, dtype=float))


def _cells(row: Changes) -> Iterator[Cell]:
    for estimate in (row["before"], row["after"]):
        if not estimate or estimate["std_all"] is None:
            yield Cell(NO_VALUE)
        elif estimate["std_se"]:
            yield estimate_cell(*(estimate[key] for key in _VALUES.values()))
        else:
            yield estimate_cell(estimate["std_all"])
    moved = " *" * bool(row["outside_earlier_interval"])
    yield Cell(NO_VALUE if row["change"] is None else signed(row["change"]) + moved)
