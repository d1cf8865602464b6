"""Make, name, order and drop stimuli."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import PurePosixPath
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from PIL.Image import Image

from cogsite.common.naming import first_free
from cogsite.common.queries import count_of
from cogsite.errors import InputError
from studies.models import Collection, Stimulus, StimulusSet
from studies.stimuli.imaging.encoding import encode_display, encode_png, encode_thumbnail, is_plain_png
from studies.storage.files import Store

# Leaves room in a name's 255 characters for a condition, or a number that tells twins apart.
MAX_NAME_LENGTH = 220
# From easiest to hardest to recognise, if the paper is right.
PAPER_ORDER = ("cog_plus", "original", "cog_minus")


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def folded(label: str) -> str:
    """“Original” and “original” are one condition, as they would be one file on Windows and macOS."""
    return label.strip().casefold()


def store_stimulus(
    store: Store, *, source: bytes, suffix: str, image: Image, lossless: bool = False, **fields: Any
) -> Stimulus:
    """Write a stimulus's files and return its row, unsaved. Every image takes this one way to the screen.

    `image` is `source` decoded. With `lossless` it also gets a PNG file, for other programs to score:
    encoding is too slow to leave to a download.
    """
    stimulus = Stimulus(
        content_hash=content_hash(source),
        source=store(source, suffix),
        source_bytes=len(source),
        display=store(encode_display(image), ".jpg"),
        thumbnail=store(encode_thumbnail(image), ".jpg"),
        width=image.width,
        height=image.height,
        **fields,
    )
    if lossless:
        plain = is_plain_png(source, image)
        stimulus.lossless = stimulus.source.name if plain else store(encode_png(image), ".png")
    return stimulus


def free_name(name: str, is_taken: Callable[[str], bool]) -> str:
    """`cat.jpg`, or else `cat (2).jpg`, `cat (3).jpg` and so on."""
    name = name[-MAX_NAME_LENGTH:]
    suffix = PurePosixPath(name).suffix
    stem = name.removesuffix(suffix)
    return first_free(name, numbered=lambda number: f"{stem} ({number}){suffix}", is_taken=is_taken)


def condition_order(condition: str) -> tuple[int, str]:
    """A sort key: the paper's conditions in its order, then the rest alphabetically."""
    return (PAPER_ORDER.index(condition) if condition in PAPER_ORDER else len(PAPER_ORDER), condition)


def in_display_order(stimuli: Iterable[Stimulus]) -> list[Stimulus]:
    return sorted(stimuli, key=lambda stimulus: condition_order(stimulus.condition))


@transaction.atomic
def set_dropped(row: Stimulus | StimulusSet, dropped: bool) -> None:
    """Keep an image or a set out of runs and studies that have not started, or let it back in."""
    row.collection.lock()
    row.refresh_from_db()
    row.dropped = dropped
    if isinstance(row, Stimulus):
        row.save(update_fields=["dropped"])
        return
    if not dropped:
        if problem := StimulusSet.size_problem(row.stimuli.count()):
            raise InputError(f"“{row}” {problem}")
        row.faults = {}
    row.wanted = not dropped
    settle(row)


def settle(stimulus_set: StimulusSet, *, faults: Mapping[str, str] | None = None, filled: str = "") -> None:
    """Add faults, clear that of the condition `filled`, and keep or drop it. Hold its collection's lock."""
    # Nothing but a researcher's choice drops a set without a reason.
    if stimulus_set.dropped and not stimulus_set.note:
        stimulus_set.wanted = False
    stimulus_set.faults |= faults or {}
    if filled:
        stimulus_set.faults.pop(folded(filled), None)
    size_problem = StimulusSet.size_problem(stimulus_set.stimuli.count())
    reasons = [reason for _, reason in sorted(stimulus_set.faults.items())]
    stimulus_set.note = " ".join(reasons) or (size_problem and f"This set {size_problem}")
    wanted = not reasons if stimulus_set.wanted is None else stimulus_set.wanted
    stimulus_set.dropped = bool(size_problem) or not wanted
    stimulus_set.save(update_fields=["dropped", "note", "faults", "wanted"])


def rename(collection: Collection, *, name: str) -> None:
    collection.name = name
    Collection.objects.filter(pk=collection.pk).update(name=name)


def with_sizes(collections: QuerySet[Collection]) -> QuerySet[Collection]:
    return collections.annotate(
        image_count=count_of(Stimulus.objects.all(), "collection"),
        set_count=count_of(StimulusSet.objects.all(), "collection"),
    )
