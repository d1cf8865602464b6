"""A project's data sets, from uploads and rating studies. pandas is imported only when one is read."""

from __future__ import annotations

from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from django.db import transaction

from analysis.models import Dataset
from cogsite.errors import InputError
from cogsite.naming import first_free
from studies import files
from studies.blocks import RATING
from studies.exports.answers import Selection
from studies.exports.ratings import ratings_table
from studies.models import Project, Study

if TYPE_CHECKING:
    from analysis.fusion.data_sets import DataSet

# Leaves room for the number that tells two of one name apart.
MAX_NAME_LENGTH = 190
# Those of a study's ratings that its means depend on. Writing and reading the rest would double the wait.
_READ_COLUMNS = (
    *("participant_kind", "included", "trial_kind"),
    *("image", "attribute", "rating", "scale_min", "scale_max"),
)


def table_of(dataset: Dataset) -> DataSet:
    from analysis.fusion.data_sets import DataSet

    return DataSet.from_bytes(files.read(dataset.file))


def save_dataset(project: Project, table: DataSet, **fields: Any) -> Dataset:
    """A name that is taken gains a number, since a model tells its data sets apart by name."""
    stem = table.name[:MAX_NAME_LENGTH]
    with files.storing(project.pk) as store, transaction.atomic():
        taken = set(project.datasets.values_list("name", flat=True))
        name = first_free(stem, numbered=lambda number: f"{stem} ({number})", is_taken=taken.__contains__)
        content = replace(table, name=name)
        return project.datasets.create(
            name=content.name,
            simulated=content.simulated,
            file=store(content.to_bytes(), ".json"),
            preview=content.preview(),
            **fields,
        )


def preview_upload(
    *, project: Project, data: bytes, file_name: str, decimal: str | None, simulated: bool
) -> Dataset:
    """Only the means are kept, so the raters in an uploaded file are never stored."""
    from analysis.fusion.reading import read_data_set

    table = read_data_set(data, name=file_name, decimal=decimal, simulated=simulated)
    return save_dataset(project, replace(table, name=PurePath(file_name).stem), imported=False)


@transaction.atomic
def import_upload(previewed: Dataset, *, name: str, scale: tuple[float, float] | None) -> Dataset:
    """`scale` declares the range of every attribute whose range the file did not state."""
    if previewed.imported:
        raise InputError("This data set is imported already, and cannot change.")
    table = replace(table_of(previewed), name=name)
    if scale:
        table = table.with_scale(*scale)
    previewed.delete()
    return save_dataset(previewed.project, table)


def datasets_from_study(*, study: Study, simulated: bool) -> list[Dataset]:
    """The included participants' means as they are now: one data set for each rating block."""
    return [save_dataset(study.project, table, study=study) for table in _study_tables(study, simulated)]


def current_datasets(*, study: Study, simulated: bool) -> list[Dataset]:
    """As `datasets_from_study`, but a data set that still holds those means is used again."""
    earlier = {_content(table_of(each)): each for each in study.datasets.filter(simulated=simulated)}
    return [
        earlier.get(_content(table)) or save_dataset(study.project, table, study=study)
        for table in _study_tables(study, simulated)
    ]


def _content(table: DataSet) -> bytes:
    return replace(table, name="").to_bytes()


def _study_tables(study: Study, simulated: bool) -> list[DataSet]:
    from analysis.fusion.reading import read_data_set

    blocks = list(study.blocks.filter(kind=RATING.kind))
    if not blocks:
        raise InputError("This study has no rating block.")
    tables = []
    for block in blocks:
        selection = Selection(study, simulated, block=block)
        if not selection.participants().included().exists():
            raise InputError(f"No {selection.kind} participant has finished this study and been included.")
        name = study.name if len(blocks) == 1 else f"{study.name}, block {block.position}"
        ratings = b"".join(ratings_table(selection).only(_READ_COLUMNS).csv())
        tables.append(read_data_set(ratings, name=name + " (simulated)" * simulated, simulated=simulated))
    return tables
