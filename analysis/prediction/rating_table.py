"""Read a table of ratings whose `file` column names the images."""

import unicodedata
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import pandas as pd

from analysis.features.pictures import Picture
from analysis.fusion.data_sets import DataSet
from analysis.fusion.headers import read_named_columns
from analysis.prediction.training import RatedImages
from analysis.stats import responses
from analysis.stats.numbers import holds_numbers, is_missing, to_numbers
from analysis.stats.perception.model_text import name_key
from cogsite.errors import InputError
from cogsite.wording import counted, flag, name_some
from studies.tables import clean_header, read_table

# Columns that mark a photograph and its revisions wherever they occur.
_GROUP_COLUMNS = ("set", "parent", "group")


def read_rated_images(
    data: bytes,
    *,
    name: str,
    targets: Sequence[str],
    folder: Path,
    group: str | None = None,
    positive: str | None = None,
    decimal: str | None = None,
) -> RatedImages:
    """`group` names a column of labels to keep together, and `positive` the class that counts as 1."""
    headers = {target: clean_header(target) for target in targets}
    grouping = [clean_header(group)] if group else []
    required = list(dict.fromkeys(["file", *headers.values(), *grouping]))
    table = read_table(data, name=name, required=required, optional=[*_GROUP_COLUMNS, "simulated"])
    notes: list[str] = []
    ratings = _ratings(
        table[list(headers.values())].set_axis(list(headers), axis=1), name, positive, decimal, notes
    )
    files = table["file"].str.replace("\\", "/")
    unnamed, unrated = files.map(is_missing).astype(bool), ratings.isna().all(axis="columns")
    for rows, lack in ((unnamed, "file"), (unrated & ~unnamed, "rating")):
        if rows.any():
            notes.append(f"Left out: {counted(int(rows.sum()), 'row')} with no {lack}.")
    files = files[~unnamed & ~unrated]
    means = ratings.loc[files.index].groupby(files, sort=False).mean()
    if len(means) < len(files):
        notes.append(f"{counted(len(files), 'row')} were averaged into {counted(len(means), 'image')}.")
    first = files.drop_duplicates()
    labellings: list[Sequence[Hashable]] = [
        [line if is_missing(label) else label for line, label in table.loc[first.index, column].items()]
        for column in (*grouping, *_GROUP_COLUMNS)
        if column in table
    ]
    marks = responses.read_choices(table, "simulated", responses.TRUE_OR_FALSE, name)
    return RatedImages(
        pictures=[_picture(folder, file, f"{name}, line {line}") for line, file in first.items()],
        ratings=means,
        labellings=[*labellings, [_revision_folder(folder / file) for file in first]],
        simulated=bool((marks == "true").any()),
        notes=notes,
    )


def read_groups(data: bytes, data_set: DataSet, group: str | None) -> tuple[DataSet, dict[str, str]]:
    """The data set without its grouping column, and that column's labels by image."""
    table = read_named_columns(data, name=data_set.name)
    columns = {name_key(column): column for column in table.columns}
    if group and name_key(group) not in columns:
        raise InputError(f"{data_set.name} has no column named “{group}”.")
    key = name_key(group) if group else next((key for key in _GROUP_COLUMNS if key in columns), None)
    if key is None:
        return data_set, {}
    naming = [column for column in table.columns if set(data_set.images) <= set(table[column])]
    if not (data_set.images and naming):
        raise InputError(f"To keep groups together, {data_set.name} needs a column named “image”.")
    kept = [attribute.name != columns[key] for attribute in data_set.attributes]
    rest = replace(
        data_set, attributes=tuple(compress(data_set.attributes, kept)), values=data_set.values[:, kept]
    )
    labels = zip(table[naming[0]], table[columns[key]], strict=True)
    return rest, {image: label for image, label in labels if not is_missing(label)}


def _ratings(
    cells: pd.DataFrame, name: str, positive: str | None, decimal: str | None, notes: list[str]
) -> pd.DataFrame:
    """A column of two words, such as yes and no, becomes 1 and 0."""
    cells = cells.copy()
    for target in cells.columns:
        words = cells[target].str.casefold()
        labels = sorted(word for word in words.unique() if not is_missing(word))
        if len(labels) == 2 and not holds_numbers(words):
            one = positive.casefold() if positive else labels[1]
            if one not in labels:
                raise InputError(f"The classes of “{target}” are {name_some(labels)}, and not “{positive}”.")
            cells[target] = words.map(dict.fromkeys(labels, "0") | {one: "1"}).fillna("")
            notes.append(f"For “{target}”, “{one}” is the positive class.")
    return to_numbers(cells, name=name, decimal=decimal)


def _picture(folder: Path, file: str, where: str) -> Picture:
    # Tables are read with composed accents, and files that came from a Mac may have them apart.
    for path in (folder / file, folder / unicodedata.normalize("NFD", file)):
        if path.is_file():
            return Picture.from_path(path, file)
    raise InputError(
        f"{where}: there is no file {folder / file}. Paths start beside the table, "
        f"or in the folder of images{flag('--images')}."
    )


def _revision_folder(path: Path) -> Path:
    """`cogsite revise` writes each photograph's versions into a folder of their own, beside original.png."""
    return path.parent if (path.parent / "original.png").exists() else path
