"""A project's data sets, from uploads and rating studies. pandas is imported only when one is read."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from django.db import transaction
from msgspec import structs

from analysis.models import Dataset
from analysis.results.locking import lock_owners
from analysis.results.sources import Source, Standings, people_of, sources_of, to_stored
from cogsite.common.naming import first_free
from cogsite.errors import InputError
from studies.blocks.rating import RATING
from studies.exports.answers import Selection
from studies.models import Block, Project, Study
from studies.storage import files, held_tables

if TYPE_CHECKING:
    from analysis.datasets.attribute_table import AttributeTable

# Leaves room for the number that tells two of one name apart.
MAX_NAME_LENGTH = 190


def table_of(dataset: Dataset) -> AttributeTable:
    from analysis.datasets.attribute_table import AttributeTable

    return AttributeTable.from_bytes(files.read(dataset.file))


def save_dataset(
    project: Project,
    table: AttributeTable,
    *,
    source: Source | None = None,
    replacing: Dataset | None = None,
    upload: dict[str, Any] | None = None,
    **fields: Any,
) -> Dataset:
    """A name that is taken gains a number, since a model tells its data sets apart by name.

    `upload` is what the admin needs to read a previewed file again.
    """
    others = project.datasets.exclude(pk=replacing.pk) if replacing else project.datasets.all()
    while True:
        # The file holds the name and is slow to write, so the lock comes later, with a second check.
        taken = set(others.values_list("name", flat=True))
        numbered = partial("{} ({})".format, table.name[:MAX_NAME_LENGTH])
        name = first_free(table.name[:MAX_NAME_LENGTH], numbered=numbered, is_taken=taken.__contains__)
        content = replace(table, name=name)
        preview = content.preview() | ({"upload": upload} if upload else {})
        dataset = Dataset(project=project, name=name, simulated=table.simulated, preview=preview, **fields)
        if source:
            dataset.study_id, dataset.sources = (
                source.study,
                to_stored(structs.replace(source, data_set=name)),
            )
        with files.storing(project.pk) as store:
            dataset.file = store(content.to_bytes(), ".json")
            with transaction.atomic():
                lock_owners(project.pk, dataset.study_id)
                if others.filter(name=name).exists():
                    files.delete_on_commit([dataset.file])
                    continue
                if replacing and not project.datasets.filter(pk=replacing.pk).delete()[0]:
                    raise InputError("This data set has been imported or discarded already.")
                dataset.save()
                return dataset


def preview_upload(
    *,
    project: Project,
    table: AttributeTable,
    upload: dict[str, Any] | None = None,
    replacing: Dataset | None = None,
) -> Dataset:
    """A data set holds only means, so the raters in an uploaded file go with the file."""
    # A new reading keeps the preview's address, so that Back and a reload still find it.
    pk = replacing.pk if replacing else None
    return save_dataset(project, table, upload=upload, replacing=replacing, imported=False, pk=pk)


def release_upload(dataset: Dataset) -> None:
    held_tables.release(dataset.preview.get("upload", {}).get("key"))


def import_upload(previewed: Dataset, *, name: str, scale: tuple[float, float] | None) -> Dataset:
    """`scale` declares the range of every attribute whose range the file did not state."""
    if previewed.imported:
        raise InputError("This data set is imported already, and cannot change.")
    table = replace(table_of(previewed), name=name)
    if scale:
        table = table.with_scale(*scale)
    imported = save_dataset(previewed.project, table, replacing=previewed)
    release_upload(previewed)
    return imported


def datasets_from_study(*, study: Study, simulated: bool) -> list[Dataset]:
    """The included participants' means as they are now: one data set for each rating block."""
    return [_from_block(Selection(study, simulated, block=block)) for block in _rating_blocks(study)]


def current_datasets(*, study: Study, simulated: bool) -> list[Dataset]:
    """As `datasets_from_study`, but a data set that still holds those means is used again."""
    return [current_dataset(Selection(study, simulated, block=block)) for block in _rating_blocks(study)]


def current_dataset(selection: Selection) -> Dataset:
    """Answers are never edited, so the same participants give the same means."""
    assert selection.block
    standings = Standings()
    for dataset in selection.study.datasets.filter(simulated=selection.simulated):
        blocks = [source.block for source in sources_of(dataset)]
        if blocks == [selection.block.pk] and not standings.of(dataset).changed:
            return dataset
    return _from_block(selection)


def _rating_blocks(study: Study) -> list[Block]:
    if blocks := list(study.blocks.filter(kind=RATING.kind)):
        return blocks
    raise InputError("This study has no rating block.")


def _from_block(selection: Selection) -> Dataset:
    from analysis.datasets.study_means import block_means

    assert selection.block
    study, source = selection.study, Source.of(selection, people_of(selection))
    if not source.included:
        raise InputError(f"No {selection.kind} participant has finished this study and been included.")
    name = (
        study.name if len(_rating_blocks(study)) == 1 else f"{study.name}, block {selection.block.position}"
    )
    table = block_means(selection, source.included, name=name + " (simulated)" * selection.simulated)
    return save_dataset(study.project, table, source=source)
