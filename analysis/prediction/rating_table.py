"""Read a table of ratings whose `file` column names the images."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
from PIL import Image

from analysis.datasets.attribute_table import AttributeTable
from analysis.datasets.reading import data_set_of
from analysis.features.pictures import Picture
from analysis.inputs.readings import FILE, Reading
from analysis.inputs.trial_rows import choose_trials, reasons_left_out
from analysis.prediction.training import RatedImages
from analysis.ratings.tables.layouts import RATINGS
from analysis.ratings.tables.reading import read_ratings
from cogsite.common.wording import counted, flag, name_some
from cogsite.errors import InputError
from studies.stimuli.imaging.formats import ALLOWED_FORMATS
from studies.stimuli.names import Corrections, Matches, match_names
from studies.stimuli.names.matches import PARTED
from studies.tables import IGNORE, Declarations, Role, Wanted, header_key, how, is_missing
from studies.tables.doubts import refuse_ignoring_counts
from studies.tables.numbers import holds_numbers
from studies.tables.reading import read
from studies.tables.table import Table
from studies.tables.values import read_values

# Columns that mark a photograph and its revisions wherever they occur.
_GROUP_COLUMNS = ("set", "parent", "group")
_TRIAL_COLUMNS = ("attribute", "participant_kind", "included", "status", "trial_kind", "simulated")
_NO_FILE, _NO_RATING = "with no file", "with no rating"


def read_rated_images(
    data: bytes,
    *,
    name: str,
    targets: Sequence[str],
    folder: Path,
    group: str | None = None,
    positive: str | None = None,
    declared: Declarations | None = None,
    corrections: Corrections | None = None,
) -> RatedImages:
    """`group` names a column of labels to keep together, and `positive` the class that counts as 1."""
    # A column has one role, whichever way its name is spelt and however many uses it has.
    roles = {header_key(FILE.name): FILE}
    for column in (*targets, *filter(None, [group]), *_GROUP_COLUMNS, *_TRIAL_COLUMNS):
        roles.setdefault(header_key(column), Role(column, required=column in (*targets, group)))
    # A target such as "image" comes before the usual headers of the files.
    wanted = Wanted([*roles.values()][::-1], answers=True)
    with read(data, name=name, wanted=wanted, declared=declared) as table:
        headers = {key: header for key, role in roles.items() if (header := table.column(role.name))}
        simulated, _ = choose_trials(table, readmitting=False)
        named = table.cells[headers[FILE.name]].str.replace("\\", "/")
        table.leave_out(named.map(is_missing), _NO_FILE)
        _refuse_pooling(table, named[table.cells.index])
        ratings, notes = _ratings(
            table, {target: headers[header_key(target)] for target in targets}, positive
        )
        table.leave_out(ratings.isna().all(axis="columns"), _NO_RATING)
        matches = _find_files(named[table.cells.index], folder, corrections or {}, name)
        table.leave_out(~named.isin(matches.found), "kept apart from every image")
        files, account = named[table.cells.index].map(matches.found), table.account()
    notes += [f"Left out: {counted(count, 'row')} {why}." for why, count in reasons_left_out(table).items()]
    means = ratings.loc[files.index].groupby(files, sort=False).mean()
    if len(means) < len(files):
        notes.append(f"{counted(len(files), 'row')} were averaged into {counted(len(means), 'image')}.")
    first = files.drop_duplicates()
    labellings: list[Sequence[Hashable]] = [
        [line if is_missing(label) else label for line, label in table.cells.loc[first.index, header].items()]
        for column in filter(None, (group, *_GROUP_COLUMNS))
        if (header := headers.get(header_key(column)))
    ]
    return RatedImages(
        pictures=[Picture.from_path(folder / file, file) for file in first],
        ratings=means,
        labellings=[*labellings, [_revision_folder(folder / file) for file in first]],
        simulated=simulated,
        notes=notes,
        reading=Reading(account.kept(), matches),
    )


def read_grouped_data_set(
    data: bytes, *, name: str, group: str | None, declared: Declarations
) -> tuple[AttributeTable, dict[str, str]]:
    """The data set without its grouping column, and that column's labels by image."""
    table = read(data, name=name, wanted=RATINGS, declared=declared)
    usual = (header for key in _GROUP_COLUMNS for header in table.written if header_key(header) == key)
    header = table.matching(group)[0] if group else next(usual, None)
    if header and header != table.column("image"):
        declared = replace(declared, roles={header: IGNORE, **declared.roles})
    ratings = read_ratings(data, name=name, declared=declared, single=False)
    labels = {}
    if header:
        if "image" not in ratings.rows:
            raise InputError(f"To keep groups together, {name} needs a column named “image”.")
        labels = dict(zip(ratings.rows["image"], table.cells.loc[ratings.rows.index, header], strict=True))
    groups = {image: label for image, label in labels.items() if not is_missing(label)}
    return data_set_of(ratings, simulated=False), groups


def _refuse_pooling(table: Table, files: pd.Series) -> None:
    """Rows of one file are averaged, which is wrong if they differ in what they measure or in weight."""
    if files.is_unique:
        return
    refuse_ignoring_counts(table)
    if (header := table.column("attribute")) and len(attributes := table.cells[header].unique()) > 1:
        raise InputError(
            f"{table.name} has ratings of {name_some(list(attributes))}, which would be averaged together. "
            f"Choose one{how('keep_rows', f'{header}={attributes[0]}')}, or give each a column."
        )


def _ratings(table: Table, headers: dict[str, str], positive: str | None) -> tuple[pd.DataFrame, list[str]]:
    """By target, with notes. A column of two words, such as yes and no, becomes 1 and 0."""
    cells, notes = table.cells[list(headers.values())].set_axis(list(headers), axis="columns"), []
    codes = [code for each in table.declared.no_answer.values() for code in each]
    declared = {word.casefold() for word in (*codes, *table.declared.answers)}
    for target in headers:
        words = cells[target].str.casefold()
        labels = sorted(word for word in words.unique() if not is_missing(word) and word not in declared)
        if len(labels) == 2 and not holds_numbers(labels):
            one = positive.casefold() if positive else labels[1]
            if one not in labels:
                raise InputError(f"The classes of “{target}” are {name_some(labels)}, and not “{positive}”.")
            cells[target] = words.map(dict.fromkeys(labels, "0") | {one: "1"}).fillna(cells[target])
            notes.append(f"For “{target}”, “{one}” is the positive class.")
    return read_values(table, cells, labels=table.by_role()[FILE.name]), notes


def _find_files(names: pd.Series, folder: Path, corrections: Corrections, table: str) -> Matches:
    """The folder is searched only if some name is not a path as it stands."""
    distinct = names.drop_duplicates()
    files = [name for name in distinct if (folder / name).is_file()]
    if len(files) < len(distinct) or corrections:
        files += [path.relative_to(folder).as_posix() for path in images_in(folder)]
    matches = match_names(distinct, files, corrections, shared=True)
    for line, row in zip(distinct.index, matches.rows, strict=True):
        if not row.same_as and row.how != PARTED:
            near = [f" If it is “{file}”, say so{flag('--image-matches')}." for file in row.candidates]
            raise InputError(
                f"{table}, line {line}: there is no file {folder / row.name}. Paths start beside the table, "
                f"or in the folder of images{flag('--images')}.{''.join(near[:1])}"
            )
    return matches


def images_in(folder: Path) -> list[Path]:
    suffixes = {suffix for suffix, kind in Image.registered_extensions().items() if kind in ALLOWED_FORMATS}
    return [path for path in folder.rglob("[!.]*") if path.suffix.lower() in suffixes]


def _revision_folder(path: Path) -> Path:
    """`cogsite revise` writes each photograph's versions into a folder of their own, beside original.png."""
    return path.parent if (path.parent / "original.png").exists() else path
