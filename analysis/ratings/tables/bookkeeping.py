"""Tell columns of times and counts from the attributes beside them."""

import numpy as np

from cogsite.errors import InputError
from studies.tables import how
from studies.tables.hints import names_counts, names_times, names_trial_record
from studies.tables.numbers import plain_number
from studies.tables.table import Table

_SAMPLE = 300
# Above any level of an eight-bit image.
_MIN_MILLISECONDS = 255


def leave_out_bookkeeping(table: Table) -> None:
    """Its header and its numbers must both set a column apart. Where only one does, it is refused."""
    columns = table.arrays()
    samples = {header: _numbers(columns[header]) for header in table.columns("ratings")}
    samples = {header: numbers for header, numbers in samples.items() if len(numbers)}
    named = {header for header, numbers in samples.items() if _is_named_so(header, numbers)}
    if not (others := [numbers for header, numbers in samples.items() if header not in named]):
        return
    # What most attributes keep to.
    top = float(np.sort([np.quantile(numbers, 0.9) for numbers in others])[len(others) // 2])
    means = len(others) > 2 and sum((numbers % 1 > 0).any() for numbers in others) > len(others) / 2
    for header, numbers in samples.items():
        if header in table.declared_columns or header in table.declared.scales:
            continue
        middle = np.median(numbers)
        if header in named and (middle > 1.5 * top or (names_counts(header) and not np.ptp(numbers))):
            table.ignore([header], "bookkeeping")
            continue
        counts = means and not (numbers % 1).any() and 1.5 * top < numbers.min() >= numbers.max() / 2
        apart = counts or (len(others) > 2 and top <= 100 and _MIN_MILLISECONDS < middle < numbers.max())
        # "beauty_n" beside "beauty" says what it is.
        if header in named or (apart and header.rpartition("_")[0] not in samples):
            raise InputError(
                f"{table.name}: the column “{header}” may hold times or counts. Leave it out"
                f"{how('ignore', header)}, or say that it is rated{how('column', f'{header}=ratings')}."
            )


def _is_named_so(header: str, numbers: np.ndarray) -> bool:
    """Counts and trial numbers are whole, unlike the means of an attribute called "N" or "repetition"."""
    whole = not (numbers % 1).any()
    return names_times(header) or (whole and (names_counts(header) or names_trial_record(header)))


def _numbers(cells: np.ndarray) -> np.ndarray:
    sample = cells[:: len(cells) // _SAMPLE + 1]
    return np.array([number for number in map(plain_number, sample) if number is not None])
