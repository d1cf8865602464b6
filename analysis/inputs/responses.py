"""Choose the usable trials from a table of responses, refusing rows that cannot be read safely."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.stats.clustering import Clusters, Ints
from analysis.stats.trials import EMPTY, Trials
from cogsite.common.wording import counted, listed, name_some
from cogsite.errors import InputError

RANK_COLUMNS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
SHOWN_COLUMNS = tuple(f"shown_{position + 1}" for position in range(len(RANK_COLUMNS)))
REVISION_CONDITIONS = ("cog_plus", "original", "cog_minus")

_PARTICIPANT_KINDS = {kind: kind for kind in ("real", "simulated", "preview")}
_TRIAL_KINDS = {kind: kind for kind in ("main", "practice", "check", "repeat")}
TRUE_OR_FALSE = {
    **dict.fromkeys(("true", "yes", "1", "1.0", "t", "y", "wahr", "vrai", "verdadero"), "true"),
    **dict.fromkeys(("false", "no", "0", "0.0", "f", "n", "falsch", "faux", "falso"), "false"),
}
_UNUSED_STATUSES = {"excluded", "surplus", "in_progress", "dropped_out", "screened_out"}
_MISSING_MARKERS = {"na", "n/a", "#n/a", "nan", "null", "none", "-", "."}


@dataclass(frozen=True)
class Responses:
    trials: Trials
    warnings: list[str]


def select_responses(table: pd.DataFrame, *, name: str, item_order: Sequence[str] = ()) -> Responses:
    """The trials in rows of strings by line. A column `count`, of integers, repeats each row."""
    trials = _to_trials(table, _rank_columns(table, name), name, item_order or REVISION_CONDITIONS)
    warnings = [
        *naming_warnings(trials.items, "item"),
        *naming_warnings(trials.set_names, "set"),
        *_pooling_warnings(table),
    ]
    return Responses(trials.repeated(table["count"].to_numpy()) if "count" in table else trials, warnings)


def unusable_rows(table: pd.DataFrame, *, name: str) -> tuple[dict[str, pd.Series], bool]:
    """By reason, the rows that are no included main trials; and whether the participants are simulated."""
    kind = read_choices(table, "participant_kind", _PARTICIPANT_KINDS, name)
    if (kind == "real").any() and (kind == "simulated").any():
        raise InputError(
            f"{name} mixes real participants (line {(kind == 'real').idxmax()}) with simulated ones "
            f"(line {(kind == 'simulated').idxmax()}). Export and analyse them separately."
        )
    trial_kind = read_choices(table, "trial_kind", _TRIAL_KINDS, name)
    if "included" in table:
        not_included = read_choices(table, "included", TRUE_OR_FALSE, name) == "false"
    else:
        not_included = _has_status(table, _UNUSED_STATUSES)
    reasons = {
        "preview": kind == "preview",
        "not included": not_included,
        **{other: trial_kind == other for other in _TRIAL_KINDS if other != "main"},
    }
    return reasons, bool((kind == "simulated").any())


def readmit_excluded(table: pd.DataFrame) -> pd.DataFrame | None:
    """The table as if nobody had been excluded, or None if nobody was."""
    excluded = _has_status(table, {"excluded"})
    if not excluded.any():
        return None
    readmitted = {"status": "complete", "included": "true"}
    return table.assign(**{c: table[c].mask(excluded, cell) for c, cell in readmitted.items() if c in table})


def one_block(table: pd.DataFrame, block: int | None, *, name: str) -> pd.DataFrame:
    """The rows of this block, or all of them if `block` is None."""
    if block is None:
        return table
    if "block" not in table:
        raise InputError(f'{name} has no column named "block", so block {block} cannot be chosen.')
    chosen = table["block"] == str(block)
    if len(table) and not chosen.any():
        present = name_some(list(table["block"].unique()))
        raise InputError(f"{name} has no rows from block {block}. Its blocks are {present}.")
    return table[chosen]


def _has_status(table: pd.DataFrame, statuses: set[str]) -> pd.Series:
    """Other programs have a status column too, so unknown values are not refused."""
    if "status" not in table:
        return pd.Series(False, index=table.index)
    return table["status"].isin([cell for cell in table["status"].unique() if cell.lower() in statuses])


def describe_left_out(left_out: Mapping[str, int]) -> str:
    return listed([f"{count:,} {reason}" for reason, count in left_out.items()])


def _rank_columns(table: pd.DataFrame, name: str) -> list[str]:
    if "ninth" in table:
        raise InputError(f'{name} has a column "ninth", and rankings may hold at most eight items.')
    present = [column for column in RANK_COLUMNS if column in table]
    for column, expected in zip(present, RANK_COLUMNS, strict=False):
        if column != expected:
            raise InputError(f'{name} has a column "{column}" but none named "{expected}".')
    return present


def refuse_rows(table: pd.DataFrame, wrong: np.ndarray, name: str, columns: list[str], problem: str) -> None:
    """Raise for the first wrong row, quoting its cells."""
    if wrong.any():
        row = table.iloc[int(wrong.argmax())]
        cells = ", ".join(
            f'{column} is "{row[column]}"' if row[column] else f"{column} is empty" for column in columns
        )
        others = f" {counted(int(wrong.sum()), 'row')} have this problem." if wrong.sum() > 1 else ""
        raise InputError(f"{name}, line {row.name}: {cells}. {problem}{others}")


def read_choices(table: pd.DataFrame, column: str, meanings: Mapping[str, str], name: str) -> pd.Series:
    """What each cell of a column with fixed choices means; all missing if there is no such column."""
    if column not in table:
        return pd.Series(np.nan, index=table.index).astype("category")
    codes, spellings = pd.factorize(table[column])
    meant = pd.Categorical([meanings.get(spelling.lower()) for spelling in spellings])[codes]
    refuse_rows(
        table, meant.isna(), name, [column], f"Use one of: {', '.join(dict.fromkeys(meanings.values()))}."
    )
    return pd.Series(meant, index=table.index)


def _to_trials(table: pd.DataFrame, rank_columns: list[str], name: str, item_order: Sequence[str]) -> Trials:
    codes, spellings = pd.factorize(table[rank_columns].to_numpy().ravel())
    items = leading_first(set(spellings) - {""}, item_order)
    ranked = _indices(spellings, items)[codes].reshape(len(table), -1)

    present = ranked != EMPTY
    gaps = ~present[:, 1] | (present[:, 1:] & ~present[:, :-1]).any(axis=1)
    refuse_rows(table, gaps, name, rank_columns, "A ranking needs at least two items, with no rank skipped.")
    ordered = np.sort(ranked, axis=1)
    twice = ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] != EMPTY)).any(axis=1)
    refuse_rows(table, twice, name, rank_columns, "An item can hold only one rank; leave unused ranks empty.")
    ranked = ranked[:, present.any(axis=0)]

    participant, _ = cluster_codes(table, "participant", name)
    set_codes, set_names = cluster_codes(table, "set", name)
    positions = _positions(table, ranked, items, rank_columns, name)
    return Trials(items, ranked, Clusters(participant, set_codes), set_names, positions)


def leading_first(names: set[str], order: Sequence[str]) -> list[str]:
    leading = [name for name in dict.fromkeys(order) if name in names]
    return leading + _natural_order(names.difference(leading))


def _indices(values: Iterable[str], names: list[str]) -> Ints:
    index = {name: number for number, name in enumerate(names)}
    return np.array([index.get(value, EMPTY) for value in values], dtype=np.int32)


def _natural_order(names: Iterable[str]) -> list[str]:
    """Sorted so that "set 2" comes before "set 10"."""
    return sorted(names, key=lambda name: (re.sub(r"\d+", lambda n: n[0].zfill(20), name.casefold()), name))


def cluster_codes(table: pd.DataFrame, column: str, name: str) -> tuple[Ints | None, list[str]]:
    if column not in table:
        return None, []
    codes, spellings = pd.factorize(table[column])
    names = _natural_order(spelling for spelling in spellings if spelling)
    if not names:
        return None, []
    numbers = _indices(spellings, names)[codes]
    refuse_rows(
        table, numbers == EMPTY, name, [column], "Fill it in on every row, as the results depend on it."
    )
    return numbers, names


def _positions(
    table: pd.DataFrame, ranked: Ints, items: list[str], rank_columns: list[str], name: str
) -> Ints | None:
    columns = [column for column in SHOWN_COLUMNS if column in table]
    codes, spellings = pd.factorize(table[columns].to_numpy().ravel())
    filled = (spellings != "")[codes].reshape(len(table), len(columns))
    if not filled.any():
        return None
    shown = _indices(spellings, items)[codes].reshape(filled.shape)
    present = ranked != EMPTY
    positions = np.full_like(ranked, EMPTY)
    for position, item in enumerate(shown.T):
        positions[(ranked == item[:, None]) & present] = position
    size = present.sum(axis=1)
    complete = ((positions != EMPTY).sum(axis=1) == size) & (filled.sum(axis=1) == size)
    wrong = filled.any(axis=1) & ~(complete & (positions.max(axis=1) == size - 1))
    problem = "The items ranked must be the items shown, listed from shown_1 on."
    refuse_rows(table, wrong, name, rank_columns + columns, problem)
    return positions


def naming_warnings(names: list[str], noun: str) -> list[str]:
    warnings = []
    if markers := [name for name in names if name.lower() in _MISSING_MARKERS]:
        warnings.append(
            f"The {noun}s include {name_some(markers)}. If that stands for no {noun}, empty those cells."
        )
    spellings = defaultdict(list)
    for name in names:
        plain = unicodedata.normalize("NFKC", name).casefold()
        spellings[re.sub(r"(?<=\d)[.,]0+$|[\s_]|\.$", "", plain)].append(name)
    if alike := next((group for group in spellings.values() if len(group) > 1), None):
        warnings.append(f"{name_some(alike)} count as different {noun}s. If they are one, spell them alike.")
    return warnings


def _pooling_warnings(table: pd.DataFrame) -> list[str]:
    warnings = []
    if "block" in table and len(blocks := table["block"].unique()) > 1:
        warnings.append(
            f"Trials from the blocks {name_some(list(blocks))} are pooled. "
            "If the blocks ask different questions, analyse each on its own."
        )
    key = [column for column in ("participant", "trial", "block", "set") if column in table]
    if {"participant", "trial"} <= set(key) and (repeated := table.duplicated(key)).any():
        warnings.append(
            f"The same participant and trial number appear again in {counted(int(repeated.sum()), 'row')}, "
            f"first on line {repeated.idxmax()}. All were used; remove any that are copies."
        )
    return warnings
