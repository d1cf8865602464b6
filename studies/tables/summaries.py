"""Find rows that are the totals, averages or spreads of other rows. Their arithmetic gives them away."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from cogsite.errors import InputError
from studies.tables.account import spans
from studies.tables.declarations import how
from studies.tables.table import Table
from studies.tables.text import IMAGE_FILE, header_key

_LAST_ROWS, _FIRST_ROWS, _MAX_ODD_ROWS = 8, 3, 40
_MAX_DECIMALS = 6
# How likely an honest row may be to match by chance. A label unlike the others is evidence too, and more
# so at the table's end.
_CHANCE, _CHANCE_IF_LAST, _CHANCE_IF_ODD, _CHANCE_IF_ODD_AT_END = 5e-5, 1e-3, 2e-3, 0.3
# With one column and a few rows, arithmetic alone proves little.
_PLAIN_WORDS = {"total", "totals", "grandtotal", "sum", "mean", "average", "median", "sd"}


def refuse_summary_rows(table: Table, numbers: pd.DataFrame, labels: pd.Series | None) -> None:
    """`numbers` and `labels` are by line."""
    kept = numbers.index[~table.on_lines(table.declared.keep_lines).reindex(numbers.index, fill_value=False)]
    names = [""] * len(numbers) if labels is None else labels[numbers.index].tolist()
    found = find_summaries(numbers.to_numpy(), names)
    if found := {at: what for at, what in found.items() if numbers.index[at] in kept}:
        first = min(found)
        raise summary_refusal(table, names[first], found[first], numbers.index[sorted(found)])


def summary_refusal(table: Table, label: str, what: str, lines: pd.Index) -> InputError:
    listed = spans(lines, limit=_MAX_ODD_ROWS).removesuffix(" and more")
    return InputError(
        f"{table.name}, line {lines[0]}: {f'“{label}”' if label else 'this row'} looks like a summary"
        f"{what and f', as it holds the {what}'} of other rows. Leave such rows out"
        f"{how('drop_lines', listed)}, or say that they are data{how('keep_lines', listed)}."
    )


def find_summaries(values: np.ndarray, labels: Sequence[str]) -> dict[int, str]:
    """From the position of each row that summarises others to the name of its statistic."""
    odd = _odd_labels(labels)
    at_end = np.logical_and.accumulate(odd) | np.logical_and.accumulate(odd[::-1])[::-1]
    last = np.arange(len(values)) == len(values) - 1
    chance = np.select([at_end, odd, last], [_CHANCE_IF_ODD_AT_END, _CHANCE_IF_ODD, _CHANCE_IF_LAST], _CHANCE)
    for suspects, body in _suspects(len(values), odd):
        # Small whole numbers are ordinary answers, whatever else they equal.
        rows = [at for at in suspects if odd[at] or ((values[at] % 1 > 0) | (values[at] > 10)).any()]
        if not rows or len(others := values[body]) < 2:
            continue
        statistics = _statistics(others)
        if any(_match(values[at], others, statistics, chance[at]) for at in rows):
            # Beside one summary, far less proves another.
            found = {at: _match(values[at], others, statistics, _CHANCE_IF_ODD_AT_END) for at in rows}
            first = min(at for at in rows if found[at])
            return {at: what or "" for at, what in found.items() if what or (at > first and at_end[at])}
    if len(labels) > 1 and header_key(labels[-1]) in _PLAIN_WORDS and labels[-1] not in labels[:-1]:
        return {len(labels) - 1: ""}
    return {}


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


def _odd_labels(labels: Sequence[str]) -> np.ndarray:
    """Those that lack the digits, the file extension or any text, where most labels have them."""
    codes, distinct = pd.factorize(np.array(labels, dtype=object))
    shapes = [(bool(text), bool(re.search(r"\d", text)), bool(IMAGE_FILE.search(text))) for text in distinct]
    tally: Counter[tuple[bool, ...]] = Counter()
    for shape, count in zip(shapes, np.bincount(codes), strict=True):
        tally[shape] += count
    usual = max(tally, key=tally.__getitem__, default=())
    lacking = [
        not shape[2] and any(has and not own for has, own in zip(usual, shape, strict=True))
        for shape in shapes
    ]
    return np.array(lacking, bool)[codes]


def _statistics(others: np.ndarray) -> dict[str, np.ndarray]:
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        count, variance = (~np.isnan(others)).sum(axis=0), np.nanvar(others, axis=0, ddof=1)
        ordered, columns = np.sort(others, axis=0), np.arange(others.shape[1])
        return {
            "averages": np.nanmean(others, axis=0),
            "sums": np.nansum(others, axis=0),
            "standard deviations": np.sqrt(variance),
            "spreads": np.sqrt(variance * (count - 1) / count),
            "variances": variance,
            "standard errors": np.sqrt(variance / count),
            "counts": count,
            "medians": (ordered[(count - 1) // 2, columns] + ordered[count // 2, columns]) / 2,
            "lowest values": ordered[0],
            "highest values": ordered[count - 1, columns],
        }


def _match(
    row: np.ndarray, others: np.ndarray, statistics: dict[str, np.ndarray], chance: float
) -> str | None:
    filled = ~np.isnan(row)
    if not filled.any():
        return None
    cells = row[filled]
    decimals = next((d for d in range(_MAX_DECIMALS) if (cells.round(d) == cells).all()), _MAX_DECIMALS)
    step = 10.0**-decimals
    for what, values in statistics.items():
        if not (np.abs(values[filled] - cells) <= step * 0.51).all():
            continue
        low, high = statistics["lowest values"][filled], statistics["highest values"][filled]
        shares = (others[:, filled] == cells).sum(axis=0) / statistics["counts"][filled].clip(1)
        spread = np.maximum(high - low, np.abs(cells - (low + high) / 2)).clip(step)
        chances = np.maximum(shares, 2 * step / spread).clip(max=1)
        # Someone who always gives the middle answer matches the averages in every column.
        ordinary = (shares > 0.05) & (len(others) > 20) | (cells % 1 == 0) & (abs(cells) <= high + 10)
        if chance <= _CHANCE_IF_LAST or len(cells) == 1:
            chances[ordinary] = 1
        if chances.prod() < chance:
            return what
    return None
