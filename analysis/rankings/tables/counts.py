"""A column that says how many trials gave each row's ranking."""

import numpy as np
import pandas as pd

from analysis.inputs.responses import refuse_rows
from cogsite.errors import InputError
from studies.tables import header_key, how
from studies.tables.numbers import to_numbers
from studies.tables.table import Table

MAX_COUNTED_TRIALS = 5_000_000

# These may as well be a set's size, or something about the participant.
_VAGUE_HEADERS = {"n", "times", "weight", "weights"}


def read_counts(table: Table, rows: pd.DataFrame) -> pd.Series | None:
    """By line. `rows` are the rankings, with all else that tells one from another."""
    header = table.column("count")
    if not header:
        return None
    cells = table.cells.loc[rows.index, [header]]
    if header not in table.declared_columns:
        vague = header_key(header) in _VAGUE_HEADERS and ("participant" in rows or rows.duplicated().any())
        if (vague and (cells[header] != "1").any()) or numbers_rows(cells[header]):
            raise InputError(
                f"{table.name}: the column “{header}” may hold counts. If it says how many trials gave each "
                f"ranking, say so{how('column', f'{header}=count')}. If not, leave it out"
                f"{how('ignore', header)}."
            )
    counts = to_numbers(cells, name=table.name, decimal=table.declared.decimal)[header]
    problem = f"A count of trials is a whole number. If this is none, leave it out{how('ignore', header)}."
    refuse_rows(cells, ~((counts >= 0) & (counts % 1 == 0)).to_numpy(), table.name, [header], problem)
    if counts.sum() > MAX_COUNTED_TRIALS:
        raise InputError(
            f"{table.name} counts {counts.sum():,.0f} trials in “{header}”, and the limit is "
            f"{MAX_COUNTED_TRIALS:,}."
        )
    table.notes.append(f"Each row stands for as many trials as “{header}” says.")
    return counts.astype(int)


def numbers_rows(cells: pd.Series) -> bool:
    """Whether most are one more than the one before, as in a running number that starts again."""
    steps = np.diff(pd.to_numeric(cells, errors="coerce").to_numpy(float))
    return len(steps) > 1 and (steps == 1).mean() >= 0.5
