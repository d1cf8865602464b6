"""Which rows of a table of answers are the trials to analyse."""

import numpy as np
import pandas as pd

from analysis.inputs import responses
from cogsite.errors import InputError
from studies.tables.table import Table

_OTHER_BLOCK = "in another block"


def keep_block(table: Table, block: int | None) -> None:
    if block is not None:
        chosen = responses.one_block(table.by_role(), block, name=table.name).index
        table.leave_out(pd.Series(~table.cells.index.isin(chosen), table.cells.index), _OTHER_BLOCK)


def choose_trials(table: Table, *, readmitting: bool) -> tuple[bool, pd.Series]:
    """Leave out all but main trials. Returns whether they are simulated, and which stay though excluded."""
    about = table.by_role()
    reasons, simulated = responses.unusable_rows(about, name=table.name)
    excluded = pd.Series(False, about.index)
    if readmitting and (readmitted := responses.readmit_excluded(about)) is not None:
        still = responses.unusable_rows(readmitted, name=table.name)[0]
        excluded = reasons["not included"] & ~np.any(list(still.values()), axis=0)
    for why, rows in reasons.items():
        table.leave_out(rows & ~excluded, why)
    refuse_empty(table)
    # Result tables carry this column, so the mark survives their being read again.
    marks = responses.read_choices(table.by_role(), "simulated", responses.TRUE_OR_FALSE, table.name)
    return simulated or bool((marks == "true").any()), excluded


def refuse_empty(table: Table) -> None:
    if table.cells.empty:
        left_out = table.left_out and responses.describe_left_out(table.left_out)
        why = f"all rows were left out ({left_out})" if left_out else "it has no rows"
        raise InputError(f"{table.name} has no included main trials to analyse: {why}.")


def reasons_left_out(table: Table) -> dict[str, int]:
    """The number of rows not used, of those that could have been."""
    return {why: count for why, count in table.left_out.items() if why not in ("header", _OTHER_BLOCK)}
