"""A collection's images as files, under names that any file system and any table can hold."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from django.http import StreamingHttpResponse
from django.utils.text import slugify

from studies.models import Collection, Stimulus
from studies.stimuli.images import free_name
from studies.storage import files
from studies.storage.downloads import Member, zip_download

DROPPED_FOLDER = "dropped"
LEFT_OUT_FILE = "left_out.txt"


def file_names(collection: Collection) -> dict[int, str]:
    """By stimulus, for those in sets. Dropped images count too, so that dropping one renames no other."""
    members = collection.stimuli.exclude(set=None).order_by("set", "pk")
    rows = members.values_list("pk", "set__name", "condition")
    return _distinct((pk, f"{_plain(set_name)}/{_plain(condition)}.png") for pk, set_name, condition in rows)


def download_images(collection: Collection, *, with_dropped: bool) -> StreamingHttpResponse:
    return zip_download(f"{slugify(collection.name) or 'images'}.zip", _members(collection, with_dropped))


def _members(collection: Collection, with_dropped: bool) -> Iterator[Member]:
    """A set's images have the pixels that cogsite itself scores. A single one is the uploaded file."""
    names = file_names(collection)
    stimuli = collection.stimuli.only("collection", "set", "name", "parent", "source", "lossless").in_bulk()
    names |= _distinct((pk, _own_name(each)) for pk, each in stimuli.items() if not each.set_id)
    kept = set(collection.kept_stimuli.values_list("pk", flat=True))
    lost = []
    for pk, name in names.items():
        if (stimulus := stimuli.get(pk)) and (with_dropped or pk in kept):
            # A revision's source is such a PNG file.
            stored = stimulus.lossless if stimulus.set_id and not stimulus.parent_id else stimulus.source
            if stored:
                yield name if pk in kept else f"{DROPPED_FOLDER}/{name}", files.read_in_chunks(stored.name)
            else:
                lost.append(name)
    if lost:
        why = "The files of these images could not be read when cogsite was upgraded. Replace the images."
        yield LEFT_OUT_FILE, ["\n".join([why, *lost, ""]).encode()]


def _own_name(stimulus: Stimulus) -> str:
    """With no folders, which would be taken for sets."""
    suffix = PurePosixPath(stimulus.name).suffix
    return _plain(stimulus.name.removesuffix(suffix)) + (suffix and f".{_plain(suffix[1:])}")


def _distinct(wanted: Iterable[tuple[int, str]]) -> dict[int, str]:
    names: dict[int, str] = {}
    taken: set[str] = set()
    for pk, name in wanted:
        names[pk] = free_name(name, lambda each: each.casefold() in taken)
        taken.add(names[pk].casefold())
    return names


def _plain(name: str) -> str:
    return re.sub(r"[^\w .()+-]|^[. ]|[. ]$", "_", name[:100])
