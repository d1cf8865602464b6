"""Main results side by side, without and with the participants who were excluded."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import pandas as pd

from analysis.reports.pages import signed
from analysis.reports.tables import Table, estimate_cell
from cogsite.common.wording import counted

_ESTIMATE = ("value", "ci_low", "ci_high")
_SIDES = [(f"{side}_excluded", f"{side}_ci_low", f"{side}_ci_high") for side in ("without", "with")]


@dataclass(frozen=True)
class Exclusions:
    participants: int
    """0 if the table does not say who answered."""
    table: pd.DataFrame

    @property
    def who(self) -> str:
        return counted(self.participants, "excluded participant") if self.participants else "excluded rows"


def with_exclusions(
    tables: Mapping[str, pd.DataFrame], summary: Mapping[str, object], exclusions: Exclusions | None
) -> tuple[dict[str, pd.DataFrame], dict[str, object]]:
    """The tables and summary of an analysis of participants' answers, with what was excluded added."""
    return (
        {**tables, "exclusions": exclusions.table} if exclusions else dict(tables),
        {**summary, "excluded_participants": exclusions.participants if exclusions else 0},
    )


def side_by_side(without: pd.DataFrame, including: pd.DataFrame) -> pd.DataFrame:
    """Join two tables of `value`, `ci_low` and `ci_high` on their other columns."""
    keys = [column for column in without.columns if column not in _ESTIMATE]
    left, right = (
        table.rename(columns=dict(zip(_ESTIMATE, side, strict=True)))
        for table, side in zip((without, including), _SIDES, strict=True)
    )
    # An outer join would sort the rows, and they are already in the report's order.
    rows = pd.concat([left[keys], right[keys]]).drop_duplicates()
    both = rows.merge(left, how="left", on=keys).merge(right, how="left", on=keys)
    return both.assign(change=both["with_excluded"] - both["without_excluded"])


def exclusion_table(rows: pd.DataFrame, heading: str, show: Callable[[float], str] = signed) -> Table:
    """Rows of `side_by_side` that were given a `label`."""
    cells = [
        (row["label"], [estimate_cell(row[value], row[low], row[high], show) for value, low, high in _SIDES])
        for row in rows.to_dict("records")
    ]
    return Table([heading, "Without excluded", "With excluded"], cells)
