"""From a file of ratings to a row for each rating."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.inputs.trial_rows import choose_trials, keep_block, reasons_left_out, refuse_empty
from analysis.ratings.tables import trials
from analysis.ratings.tables.layouts import (
    ATTRIBUTES,
    IMAGES,
    LONG,
    LOOPED,
    RATERS,
    RATINGS,
    settle_layout,
    settle_names,
)
from analysis.ratings.tables.pooling import refuse_pooling
from cogsite.errors import InputError
from studies.tables import Account, Declarations, how, is_missing
from studies.tables.numbers import to_numbers
from studies.tables.programs import JSPSYCH, QUALTRICS
from studies.tables.reading import read
from studies.tables.summaries import find_summaries, summary_refusal
from studies.tables.table import Table
from studies.tables.values import read_values

UNNAMED_ATTRIBUTE = "rating"
UNDECIDED, UNANSWERED = "undecided", "unanswered"
MAX_ATTRIBUTES = 2000

_MAX_CROSSED_CELLS = 2_000_000


@dataclass(frozen=True)
class RatingTable:
    name: str
    rows: pd.DataFrame
    """By line: `attribute` and `rating`, and those of `image`, `rater`, `set` and `condition` that it has."""
    attributes: list[str]
    """In the file's order."""
    scales: dict[str, tuple[float, float]]
    simulated: bool
    left_out: dict[str, int]
    """The number of the file's rows not used, by reason."""
    account: Account
    rows_with_excluded: pd.DataFrame | None = None

    def with_excluded(self) -> "RatingTable | None":
        return None if self.rows_with_excluded is None else replace(self, rows=self.rows_with_excluded)


def read_ratings(
    data: bytes, *, name: str, declared: Declarations | None = None, single: bool, block: int | None = None
) -> RatingTable:
    """The included main ratings. Raises Refusal for anything that cannot be read safely.

    With `single` they must be single ratings, whose raters and images are known, and those of excluded
    participants are read too. Otherwise they may be means.
    """
    with read(data, name=name, wanted=RATINGS, declared=declared) as table:
        if table.cells.empty and not table.left_out:
            raise InputError(f"{name} has a row of column names and no rows below it.")
        keep_block(table, block)
        settle_names(table, single=single)
        trials.keep_image_trials(table)
        simulated, excluded = choose_trials(table, readmitting=single)
        settle_layout(table, single=single)
        rows, attributes, scales = _ratings(table)
        refuse_pooling(table, rows)

        theirs = rows.index.isin(excluded.index[excluded])
        table.leave_out(excluded, "not included")
        _leave_out_unrated(table, rows.index)
        refuse_empty(table)
        _refuse_summaries(table, rows[~theirs])
        everyone = rows if theirs.any() else None
        return RatingTable(
            name,
            rows[~theirs],
            attributes,
            scales,
            simulated,
            reasons_left_out(table),
            table.account(),
            everyone,
        )


def _ratings(table: Table) -> tuple[pd.DataFrame, list[str], dict[str, tuple[float, float]]]:
    about, cells = table.by_role(), table.cells[table.columns("rating") or table.columns("ratings")]
    if table.program == JSPSYCH:
        survey = trials.survey_answers(cells.iloc[:, 0], about.get("attribute"))
        if survey is not None:
            about, cells, table.layout = about.drop(columns="attribute", errors="ignore"), survey, ATTRIBUTES
    trials.refuse_mixed_screens(table, cells)
    by_column = _named_by_headers(table, list(cells.columns))
    if "attribute" in about and (about["attribute"] != "").any():
        by_column.pop("attribute", None)
        attributes = about[["attribute"]].to_numpy()
    else:
        about, attributes = about.drop(columns="attribute", errors="ignore"), by_column["attribute"]
    if (count := len(pd.unique(attributes.ravel()))) > MAX_ATTRIBUTES:
        raise InputError(f"{table.name} has {count:,} attributes, and the limit is {MAX_ATTRIBUTES:,}.")
    of_cell = np.broadcast_to(attributes, cells.shape)
    stated = _stated_scales(table, about, of_cell)
    labels = about.get("rater" if table.layout == IMAGES else "image")
    numbers = read_values(table, cells, attributes, labels=labels, stated=stated)
    if table.layout in (RATERS, IMAGES):
        _refuse_summary_columns(table, numbers)

    row, column = np.nonzero(numbers.notna().to_numpy())
    rows = about[
        [role for role in ("image", "rater", "attribute", "set", "condition") if role in about]
    ].iloc[row]
    rows = rows.assign(
        **{role: pd.Series(names[column], rows.index, object) for role, names in by_column.items()}
    )
    rows["rating"] = numbers.to_numpy()[row, column]
    if table.layout in (RATERS, IMAGES):
        for role in {"image", "rater"}.difference(rows.columns):
            rows[role] = "line " + rows.index.astype(str)
    _refuse_nameless(table, rows)
    rated = rows["attribute"].unique().tolist()
    if table.layout == ATTRIBUTES and attributes.ndim == 1:
        rated = list(filter(set(rated).__contains__, attributes))
    scales = {each: ends for each in rated if (ends := table.declared.scale_of(each) or stated.get(each))}
    return rows, rated, scales


def _named_by_headers(table: Table, headers: list[str]) -> dict[str, np.ndarray]:
    """What each column's header says of its ratings, by role."""
    unnamed = [UNNAMED_ATTRIBUTE] * len(headers)
    named = {"attribute": headers}
    if table.layout == RATERS:
        named = {"rater": headers, "attribute": unnamed}
    elif table.layout == IMAGES:
        named = {"image": headers, "attribute": unnamed}
        loops = [match for header in headers if (match := LOOPED.fullmatch(header))]
        if table.program == QUALTRICS and len(loops) == len(headers):
            named = {"image": [match[1] for match in loops], "attribute": [match[2] for match in loops]}
    return {role: np.array(names, dtype=object) for role, names in named.items()}


def _stated_scales(table: Table, about: pd.DataFrame, of_cell: np.ndarray) -> dict[str, tuple[float, float]]:
    """From the columns `scale_min` and `scale_max`."""
    if not {"scale_min", "scale_max"} <= set(about.columns):
        return {}
    ends = to_numbers(about[["scale_min", "scale_max"]], name=table.name, decimal=table.declared.decimal)
    scales: dict[str, tuple[float, float]] = {}
    for at in ends.assign(attribute=of_cell[:, 0]).reset_index(drop=True).dropna().drop_duplicates().index:
        low, high = ends.iloc[at].tolist()
        for attribute in of_cell[at]:
            if scales.setdefault(attribute, (low, high)) != (low, high):
                raise InputError(
                    f"{table.name}, line {ends.index[at]}: “{attribute}” is rated on a second scale here. "
                    "Give the two different attribute names, or analyse one block at a time."
                )
    return {attribute: ends for attribute, ends in scales.items() if ends[0] < ends[1]}


def _refuse_nameless(table: Table, rows: pd.DataFrame) -> None:
    for role, lacks in (("attribute", lambda cell: not cell), ("image", is_missing)):
        if role in rows and (unnamed := [cell for cell in rows[role].unique() if lacks(cell)]):
            rule = how("drop_rows", f"{table.column(role)}={unnamed[0]}")
            raise InputError(
                f"{table.name}, line {rows[role].isin(unnamed).idxmax()}: this rating names no {role}. "
                f"Fill it in, or leave such rows out{rule}."
            )


def _leave_out_unrated(table: Table, rated: pd.Index) -> None:
    blank = pd.Series(~table.cells.index.isin(rated), table.cells.index)
    if header := table.column("cant_tell"):
        table.leave_out(blank & table.where(header, lambda cell: cell.lower() in ("true", "1")), UNDECIDED)
    table.leave_out(blank, UNANSWERED)


def _refuse_summary_columns(table: Table, numbers: pd.DataFrame) -> None:
    headers = list(numbers.columns)
    for at, what in find_summaries(numbers.to_numpy().T, headers).items():
        if headers[at] not in table.declared_columns:
            raise InputError(
                f"{table.name}: the column “{headers[at]}” looks like a summary"
                f"{what and f', as it holds the {what}'} of other columns. Leave it out"
                f"{how('ignore', headers[at])}, or say that it is data"
                f"{how('column', f'{headers[at]}=ratings')}."
            )


def _refuse_summaries(table: Table, rows: pd.DataFrame) -> None:
    """Where an image or a rater has several rows, a summary may pose as one more image or rater."""
    if table.layout not in (LONG, ATTRIBUTES) or "image" not in rows or table.column("participant_kind"):
        return
    rows = rows[~table.on_lines(table.declared.keep_lines).reindex(rows.index).to_numpy()]
    codes = {role: pd.factorize(rows[role]) for role in ("image", "rater", "attribute") if role in rows}
    for role, across in (
        ("image", ["attribute"]),
        ("image", ["attribute", "rater"]),
        ("rater", ["attribute", "image"]),
    ):
        if not {role, *across} <= codes.keys():
            continue
        (row, names), sizes = codes[role], [len(codes[each][1]) for each in across]
        if not 0 < len(names) * np.prod(sizes, dtype=float) <= _MAX_CROSSED_CELLS:
            continue
        column = np.ravel_multi_index([codes[each][0] for each in across], sizes)
        means = rows["rating"].groupby([row, column]).mean().unstack()
        if found := find_summaries(means.to_numpy(), list(names)):
            lines = rows.index[np.isin(row, list(found))].unique()
            raise summary_refusal(table, names[min(found)], found[min(found)], lines)
