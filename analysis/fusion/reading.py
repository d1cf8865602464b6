"""Read a file with a row per image or a row per rating into a data set."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.fusion.data_sets import DataSet
from analysis.fusion.headers import attribute_name, read_named_columns
from analysis.stats import responses
from analysis.stats.numbers import holds_numbers, is_missing, to_numbers
from analysis.stats.perception.model_text import name_key
from cogsite.errors import InputError
from cogsite.wording import counted, name_some

# For each part that a column can play, its usual headers, the likeliest first.
_HEADERS = {
    "image": "image image_id image_name img stimulus stimulus_id photo picture file file_name item id",
    "rater": "rater rater_id participant participant_id subject subject_id worker worker_id",
    "attribute": "attribute question trait variable",
    "rating": "rating value response score",
    "participant_kind": "participant_kind",
    "included": "included",
    "status": "status",
    "scale_min": "scale_min",
    "scale_max": "scale_max",
    "trial_kind": "trial_kind",
    "simulated": "simulated",
}
_BOOKKEEPING = {"trial", "block", "repetition", "session", "order", "responsems", "rt"}
_SUMMARY_ROWS = {"total", "totals", "grandtotal", "sum", "mean", "average", "median", "sd"}


def read_data_set(
    data: bytes,
    *,
    name: str,
    decimal: str | None = None,
    ranges: Mapping[str, Sequence[float]] | None = None,
    simulated: bool = False,
) -> DataSet:
    """Raises InputError, naming the line and the value, for anything that cannot be read safely.

    `decimal` is "point" or "comma", and `ranges` declares the ends of scales. The file can mark itself
    as simulated too.
    """
    table = read_named_columns(data, name=name)
    roles = _roles(table)
    about = pd.DataFrame({role: table[column] for role, column in roles.items()}, table.index)
    about, marked, left_out = responses.usable_rows(about, name=name, also_leave_out={})
    marked = marked or _marked_simulated(about, name)
    notes = left_out_notes(left_out)
    cells = table.loc[about.index].drop(columns=list(roles.values()))
    if "attribute" in about:
        ratings = _spread_by_attribute(about, name, decimal)
        ranges = {**_stated_ranges(about, ratings, name), **(ranges or {})}
    else:
        ratings = _numeric_columns(cells, about, name, decimal, notes)
    ratings = ratings.dropna(how="all")
    means = _by_image(ratings, about.loc[ratings.index], name, notes)
    return DataSet.from_means(name, means, ranges=ranges, simulated=simulated or marked, notes=notes)


def left_out_notes(left_out: Mapping[str, int]) -> list[str]:
    return [f"Rows left out: {responses.describe_left_out(left_out)}."] if left_out else []


def averaging_notes(counts: pd.DataFrame, rows: int) -> list[str]:
    """`counts` has the number of ratings by image and attribute."""
    if not (counts > 1).any(axis=None):
        return []
    return [f"{counted(rows, 'row')} were averaged into {counted(len(counts), 'image')}."]


def _roles(table: pd.DataFrame) -> dict[str, str]:
    by_key = {name_key(column): column for column in table.columns}
    roles = {}
    for role, headers in _HEADERS.items():
        if found := [by_key[key] for key in map(name_key, headers.split()) if key in by_key]:
            roles[role] = found[0]
    if not {"attribute", "rating"} <= roles.keys() or holds_numbers(table[roles["attribute"]]):
        roles.pop("attribute", None)
        roles.pop("rating", None)
    if "status" in roles and holds_numbers(table[roles["status"]]):
        del roles["status"]  # Perceived status is an attribute of faces.
    first = table.columns[0]
    if first not in roles.values() and not holds_numbers(table[first]) and table[first].is_unique:
        roles.setdefault("image", first)
    return roles


def _marked_simulated(about: pd.DataFrame, name: str) -> bool:
    """Result tables carry this column, so the mark survives their being read again."""
    return bool((responses.read_choices(about, "simulated", responses.TRUE_OR_FALSE, name) == "true").any())


def _spread_by_attribute(about: pd.DataFrame, name: str, decimal: str | None) -> pd.DataFrame:
    if "image" not in about:
        raise InputError(f"{name} has a row per rating, so it needs a column named “image”.")
    ratings = to_numbers(about[["rating"]], name=name, decimal=decimal)["rating"].dropna()
    attributes = about["attribute"][ratings.index]
    if (attributes == "").any():
        raise InputError(f"{name}, line {(attributes == '').idxmax()}: this rating names no attribute.")
    spellings: dict[str, str] = {}
    names = {text: spellings.setdefault(name_key(text), attribute_name(text)) for text in attributes.unique()}
    attributes = attributes.map(names)
    return pd.DataFrame({column: ratings[attributes == column] for column in spellings.values()})


def _stated_ranges(about: pd.DataFrame, ratings: pd.DataFrame, name: str) -> dict[str, Sequence[float]]:
    if not {"scale_min", "scale_max"} <= set(about.columns):
        return {}
    ends = to_numbers(about[["scale_min", "scale_max"]], name=name, decimal=None)
    ranges: dict[str, Sequence[float]] = {}
    for attribute in ratings.columns:
        scales = ends.loc[ratings[attribute].dropna().index].dropna().drop_duplicates()
        if len(scales) > 1:
            raise InputError(
                f"{name}, line {scales.index[1]}: “{attribute}” is rated on a second scale here. "
                "Save each scale's ratings as a file of its own."
            )
        if len(scales):
            ranges[attribute] = scales.iloc[0].tolist()
    return ranges


def _numeric_columns(
    cells: pd.DataFrame, about: pd.DataFrame, name: str, decimal: str | None, notes: list[str]
) -> pd.DataFrame:
    row_numbers = [[str(number) for number in range(first, first + len(cells))] for first in (0, 1)]
    numeric = [
        column
        for column in cells.columns
        if holds_numbers(cells[column])
        and not ("rater" in about and name_key(column) in _BOOKKEEPING)
        and not (len(cells) > 9 and list(cells[column]) in row_numbers)
    ]
    if not numeric:
        raise InputError(f"{name} has no column of ratings. Write them as plain numbers, without units.")
    if skipped := [column for column in cells.columns if column not in numeric]:
        notes.append(f"Columns that hold no ratings were skipped: {name_some(skipped, 8)}.")
    return to_numbers(cells[numeric], name=name, decimal=decimal)


def _by_image(ratings: pd.DataFrame, about: pd.DataFrame, name: str, notes: list[str]) -> pd.DataFrame:
    if "image" not in about:
        return ratings.reset_index(drop=True)
    images = about["image"]
    if unnamed := [image for image in images.unique() if is_missing(image)]:
        raise InputError(f"{name}, line {images.isin(unnamed).idxmax()}: these ratings name no image.")
    if len(images) and name_key(images.iloc[-1]) in _SUMMARY_ROWS:
        raise InputError(
            f"{name}, line {images.index[-1]}: “{images.iloc[-1]}” looks like a summary of the rows above, "
            "not an image. Remove that row."
        )
    groups = ratings.groupby(np.asarray(images), sort=False)
    notes += averaging_notes(groups.count(), len(ratings))
    return groups.mean()
