"""A collection's sets, as scoring takes them."""

from collections.abc import Iterable
from dataclasses import replace

from django.db.models import QuerySet

from analysis.prediction.jobs import picture_of
from analysis.scoring.sets import SetImage
from studies.models import Collection, Stimulus


def set_members(collection: Collection) -> QuerySet[Stimulus]:
    return collection.stimuli.filter(set__isnull=False).select_related("set", "parent").order_by("set", "pk")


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
