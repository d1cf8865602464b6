"""Find rows that are the totals, averages or spreads of other rows. Arithmetic or labels give them away."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from cogsite.errors import InputError
from studies.tables.account import spans
from studies.tables.declarations import how
from studies.tables.numbers import holds_numbers
from studies.tables.row_labels import odd_labels, strays
from studies.tables.summarised import MAX_DECIMALS, Summarised, decimals_of
from studies.tables.table import Table
from studies.tables.text import header_key

_LAST_ROWS, _FIRST_ROWS, _MAX_ODD_ROWS = 8, 3, 40
# How likely an honest row may be to match by chance. A label unlike the others is evidence too, and more
# so at the table's end.
_CHANCE, _CHANCE_IF_LAST, _CHANCE_IF_ODD, _CHANCE_IF_ODD_AT_END = 5e-5, 1e-3, 2e-3, 0.3
_CHANCE_IF_ABOVE_SUMMARY = 0.01
# With one column and a few rows, arithmetic alone proves little.
_PLAIN_WORDS = re.compile(r"(grand)?totals?|sum|mean|average|median|sd|min|max|range")
_MAX_GROUPS, _MAX_GROUPINGS = 8, 5


def refuse_summary_rows(table: Table, numbers: pd.DataFrame, labels: pd.Series | None) -> None:
    """`numbers` and `labels` are by line."""
    kept = numbers.index[~table.on_lines(table.declared.keep_lines).reindex(numbers.index, fill_value=False)]
    names = [""] * len(numbers) if labels is None else labels[numbers.index].tolist()
    values = numbers.to_numpy()
    found = find_summaries(values, names, _groupings(table, numbers.index))
    unlike = [] if table.column("participant_kind") else _out_of_place(values, names)
    if rows := sorted(at for at in {*found, *unlike} if numbers.index[at] in kept):
        raise summary_refusal(table, names[rows[0]], found.get(rows[0], ""), numbers.index[rows])


def _groupings(table: Table, lines: pd.Index) -> list[np.ndarray]:
    """The unused columns of text that sort the rows into a few kinds."""
    columns, at = table.arrays(), table.cells.index.get_indexer(lines)
    texts = (columns[header][at] for header in table.unexplained() if not holds_numbers(columns[header]))
    kinds = (codes for codes, names in map(pd.factorize, texts) if 1 < len(names) <= _MAX_GROUPS + 1)
    return list(islice(kinds, _MAX_GROUPINGS))


def _out_of_place(values: np.ndarray, labels: Sequence[str]) -> list[int]:
    """Rows that no arithmetic explains, but that are labelled or rounded unlike all the others."""
    # Whole numbers are ordinary answers, except across the foot of a table.
    stray = strays(labels)
    foot = np.logical_and.accumulate(stray[::-1])[::-1] & ~pd.Index(labels).duplicated(keep=False)
    found = np.flatnonzero(stray & ((values % 1 > 0).any(axis=1) | foot & (values.shape[1] > 1))).tolist()
    if len(found) > _MAX_ODD_ROWS:
        return []
    for size in range(1, min(_LAST_ROWS, len(values) // 5) + 1):
        others, last = values[:-size], values[-size:]
        if others.size >= 20 and (decimals := decimals_of(others)) < MAX_DECIMALS - 1:
            # One mean in a column may end in .125 where the others end in .25.
            finer = last.round(decimals + (values.shape[1] == 1)) != last
            if ((finer & ~np.isnan(last)).mean(axis=1) > 0.5).all():
                return [*found, *range(len(others), len(values))]
    return found


def summary_refusal(table: Table, label: str, what: str, lines: pd.Index) -> InputError:
    listed = spans(lines, limit=_MAX_ODD_ROWS).removesuffix(" and more")
    why = f"it holds the {what} of other rows" if what else "its name or its decimals are unlike the others"
    return InputError(
        f"{table.name}, line {lines[0]}: {f'“{label}”' if label else 'this row'} looks like a summary, "
        f"as {why}. Leave such rows out"
        f"{how('drop_lines', listed)}, or say that they are data{how('keep_lines', listed)}."
    )


def find_summaries(
    values: np.ndarray, labels: Sequence[str], groupings: Sequence[np.ndarray] = ()
) -> dict[int, str]:
    """From the position of each row that summarises others to the name of its statistic.

    Each of `groupings` gives every row the number of a group, which may have a summary of its own.
    """
    odd = odd_labels(labels)
    at_end = np.logical_and.accumulate(odd) | np.logical_and.accumulate(odd[::-1])[::-1]
    last = np.arange(len(values)) == len(values) - 1
    chance = np.select([at_end, odd, last], [_CHANCE_IF_ODD_AT_END, _CHANCE_IF_ODD, _CHANCE_IF_LAST], _CHANCE)
    # Small whole numbers are ordinary answers, whatever else they equal.
    unusual = odd | ((values % 1 > 0) | (values > 10)).any(axis=1)
    for suspects, body in _suspects(len(values), odd):
        rows = [at for at in suspects if unusual[at]]
        if not rows or len(values[body]) < 2:
            continue
        others = Summarised(values[body])
        if any(others.match(values[at], chance[at], hinted=odd[at]) for at in rows):
            # Beside one summary, far less proves another.
            found = {at: others.match(values[at], _CHANCE_IF_ODD_AT_END, hinted=True) for at in rows}
            first = min(at for at in rows if found[at])
            kept = {at: what or "" for at, what in found.items() if what or (at > first and at_end[at])}
            return _summaries_above(values, first) | kept
        groups = [each[body] for each in groupings]
        if 1 < len(rows) == len(suspects) <= _MAX_GROUPS and others.has_means(values[rows], groups, _CHANCE):
            return dict.fromkeys(rows, "group averages")
    if subtotals := _subtotals(values):
        return dict.fromkeys(subtotals, "group averages")
    if len(labels) > 1 and _PLAIN_WORDS.fullmatch(header_key(labels[-1])) and labels[-1] not in labels[:-1]:
        return {len(labels) - 1: ""}
    return {}


def _summaries_above(values: np.ndarray, first: int) -> dict[int, str]:
    """A row of spreads is nearly right even if the row of averages above it is taken for data."""
    found = {}
    for at in range(first - 1, max(first - _LAST_ROWS, 2), -1):
        if not (what := Summarised(values[:at]).match(values[at], _CHANCE_IF_ABOVE_SUMMARY, hinted=False)):
            break
        found[at] = what
    return found


def _subtotals(values: np.ndarray) -> list[int]:
    """From the last row upwards, those that hold the means of the rows just above them."""
    found: list[int] = []
    at = len(values) - 1
    while at > 2 and len(found) < _MAX_ODD_ROWS:
        if not (size := Summarised(values[:at]).run_before(values[at], _CHANCE_IF_LAST)):
            break
        found.append(at)
        at -= size + 1
    return found


def _suspects(count: int, odd: np.ndarray) -> Iterator[tuple[Sequence[int], np.ndarray | slice]]:
    """Rows that may be summaries, with the rows that they would summarise."""
    places = np.flatnonzero(odd).tolist()
    if 0 < len(places) <= _MAX_ODD_ROWS:
        yield places, ~odd
        # Subtotals, of the rows since the last one.
        for before, at in zip([-1, *places], places, strict=False):
            yield [each for each in places if each >= at], slice(before + 1, at)
    for size in range(1, min(_LAST_ROWS, count // 2) + 1):
        yield range(count - size, count), slice(count - size)
    for size in range(1, min(_FIRST_ROWS, count // 2) + 1):
        yield range(size), slice(size, None)
