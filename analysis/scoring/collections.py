"""A collection's sets, under names that any file system and any table can hold."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from django.db.models import QuerySet

from analysis.prediction.jobs import picture_of
from analysis.scoring.sets import SetImage
from studies import files
from studies.downloads import Member
from studies.lossless import stored_png
from studies.models import Collection, Stimulus
from studies.stimuli import free_name


def set_members(collection: Collection) -> QuerySet[Stimulus]:
    return collection.stimuli.filter(set__isnull=False).select_related("set", "parent").order_by("set", "pk")


def file_names(collection: Collection) -> dict[int, str]:
    """By stimulus. Dropped images count too, so that dropping one renames no other."""
    names: dict[int, str] = {}
    taken: set[str] = set()
    for pk, set_name, condition in set_members(collection).values_list("pk", "set__name", "condition"):
        wanted = f"{_plain(set_name)}/{_plain(condition)}.png"
        names[pk] = free_name(wanted, lambda name: name.casefold() in taken)
        taken.add(names[pk].casefold())
    return names


def set_images(stimuli: Iterable[Stimulus], names: dict[int, str]) -> list[SetImage]:
    return [
        SetImage(
            str(stimulus.set),
            stimulus.condition,
            replace(picture_of(stimulus), name=names[stimulus.pk]),
            stimulus.parent.content_hash if stimulus.parent else "",
        )
        for stimulus in stimuli
    ]


def image_files(collection: Collection) -> Iterator[Member]:
    """The pixels that cogsite itself scores: upright, sRGB and lossless."""
    names = file_names(collection)
    stimuli = collection.stimuli.only("collection", "parent", "source", "lossless").in_bulk()
    for pk, name in names.items():
        yield name, files.read_in_chunks(stored_png(stimuli[pk]))


def _plain(name: str) -> str:
    return re.sub(r"[^\w .()+-]|^[. ]|[. ]$", "_", name[:100])
