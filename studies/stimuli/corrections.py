"""Replace or delete images that no real participant has been given."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from operator import or_
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from cogsite.common.bulk_delete import delete_in_bulk
from cogsite.errors import InputError
from cogsite.jobs.models import Job
from studies import design
from studies.blocks import TYPES
from studies.models import Collection, Example, Participant, Slot, Stimulus, StimulusSet, Study, Trial, Upload
from studies.stimuli.images import settle


@contextmanager
def correcting(collection: Collection) -> Iterator[None]:
    """A transaction in which no study can freeze with the collection's images, and no run can start."""
    with transaction.atomic():
        users = studies_using(collection).values("pk")
        studies = Study.objects.filter(Q(pk__in=users) | Q(frozen_at=None), project=collection.project_id)
        list(studies.select_for_update().order_by("pk").values_list("pk"))
        collection.lock()
        yield


def images_of(row: Stimulus | StimulusSet) -> list[Stimulus]:
    return list(row.stimuli.all()) if isinstance(row, StimulusSet) else [row]


def obstacles_to_replacing(row: Stimulus | StimulusSet) -> list[str]:
    images, collection = images_of(row), row.collection
    found = [
        f"Real participants have started “{study}”, which shows “{row}”."
        for study in studies_using(collection).exclude(frozen_at=None)
        if _shows(study, images, Participant.Kind.REAL)
    ]
    revised = Collection.objects.filter(project=collection.project_id, stimuli__parent__in=images).distinct()
    found += [f"“{each}” has a set that was revised from “{row}”. Delete that set first." for each in revised]
    if isinstance(row, Stimulus) and not row.set_id:
        # A run that is under way may store its revision at any moment.
        outputs = {each.job_subject: each for each in Collection.objects.filter(run__source=collection)}
        busy = Job.objects.filter(subject__in=outputs, state__in=Job.UNFINISHED).values_list("subject")
        found += [
            f"“{outputs[subject]}” is being revised from these photographs. Wait, or cancel it."
            for (subject,) in busy.order_by("subject").distinct()
        ]
    return found


def obstacles_to_deleting(row: Stimulus | StimulusSet) -> list[str]:
    studies = Study.objects.filter(blocks__examples__in=_examples(images_of(row))).distinct()
    return obstacles_to_replacing(row) or [
        f"“{row}” is part of an example in “{study}”. Remove that example first." for study in studies
    ]


def refuse_over(obstacles: Sequence[str]) -> None:
    if obstacles:
        raise InputError(" ".join(obstacles))


def replace(old: Stimulus, new: Stimulus, *, by: str) -> None:
    """Save `new` in the other's place. Call this inside `correcting`."""
    refuse_over(obstacles_to_replacing(old))
    _withdraw([old], old.collection, f"Replaced the image “{old}”.", by)
    _bar([old], old.collection.uploads.filter(pk__lt=new.from_upload or 0))
    new.set, new.condition, new.credit, new.dropped = old.set, old.condition, old.credit, old.dropped
    # The keys that name the old image are checked only on commit.
    delete_in_bulk(Stimulus.objects.filter(pk=old.pk))
    new.save()
    Example.objects.filter(stimulus=old.pk).update(stimulus=new)


def delete(row: Stimulus | StimulusSet, *, by: str) -> None:
    with correcting(row.collection):
        row.refresh_from_db()
        refuse_over(obstacles_to_deleting(row))
        images = images_of(row)
        _withdraw(images, row.collection, f"Deleted “{row}” from “{row.collection}”.", by)
        _bar(images, row.collection.uploads.all())
        # Only a deleted study can still have any.
        Example.objects.filter(stimulus__in=images).delete()
        delete_in_bulk(type(row).objects.filter(pk=row.pk))
        if isinstance(row, Stimulus) and row.set:
            settle(row.set, filled=row.condition)


def _withdraw(images: Sequence[Stimulus], collection: Collection, what: str, by: str) -> None:
    """Let go of what names the images, apart from examples."""
    for study in studies_using(collection):
        previews = Trial.objects.filter(participant__study=study, participant__kind=Participant.Kind.PREVIEW)
        if _shows(study, images, *Participant.Kind) or _lists_any(previews, images):
            design.forget_rehearsals(study)
            design.record(study, what, by)
    # Revisions in a deleted collection, which a worker has yet to remove.
    Stimulus.objects.filter(parent__in=images).update(parent=None)


def _bar(images: Sequence[Stimulus], uploads: QuerySet[Upload]) -> None:
    """Keep those of these uploads that have not finished from bringing the images back."""
    for upload in uploads.exclude(files=[]).only("withdrawn", "collection"):
        upload.withdrawn += [[str(each.set or ""), each.condition, each.content_hash] for each in images]
        upload.save(update_fields=["withdrawn"])


def studies_using(collection: Collection) -> QuerySet[Study]:
    using = Q(blocks__collection=collection) | Q(blocks__examples__stimulus__collection=collection)
    return Study.objects.filter(using).distinct()


def _examples(images: Sequence[Stimulus]) -> QuerySet[Example]:
    """In some kinds of block, an example shows its whole set."""
    kinds = [kind for kind, type_ in TYPES.items() if type_.shows_sets]
    beside = Q(block__kind__in=kinds, stimulus__set__stimuli__in=images)
    return Example.objects.filter(Q(stimulus__in=images) | beside)


def _shows(study: Study, images: Sequence[Stimulus], *pools: str) -> bool:
    # Later runs of slots repeat the first.
    slots = Slot.objects.filter(block__study=study, pool__in=pools, run=0)
    return _examples(images).filter(block__study=study).exists() or _lists_any(slots, images)


def _lists_any(rows: QuerySet[Any], images: Sequence[Stimulus]) -> bool:
    """SQLite cannot look into a JSON list, so the database only narrows the rows down by their text."""
    keys = {image.pk for image in images}
    likely = reduce(or_, (Q(stimuli__icontains=str(key)) for key in keys), Q(pk=None))
    return any(keys.intersection(listed) for listed in rows.filter(likely).values_list("stimuli", flat=True))
