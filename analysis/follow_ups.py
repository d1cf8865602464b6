"""Rating studies that a model asks for: its shortest survey, or a bridge between two unlinked factors."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils.text import slugify

from analysis.models import Analysis
from analysis.stats.perception.model_text import name_key
from cogsite.errors import InputError
from cogsite.naming import first_free
from studies import design
from studies.models import Attribute, Collection, Project, Study
from studies.models.attributes import MAX_POINTS

USUAL_SCALE = (1, 7)
MIN_POINTS, MAX_SLIDER_END = 5, 100


@dataclass(frozen=True)
class Question:
    attribute: str
    """Its name in the model."""
    draft: Attribute
    """The library's attribute of that name, or an unsaved one."""


def questions_for(analysis: Analysis, attributes: list[str]) -> list[Question]:
    library = {name_key(each.key): each for each in analysis.project.attributes.all()}
    return [
        Question(name, library.get(name_key(name)) or _draft(name, analysis.summary["ranges"][name]))
        for name in dict.fromkeys(attributes)
    ]


@transaction.atomic
def create_follow_up(
    analysis: Analysis,
    wordings: Mapping[str, str],
    *,
    collection: Collection,
    name: str,
    ratings_each: int | None,
    by: str,
) -> Study:
    """A draft study that asks each attribute of the model in `wordings` in those words."""
    project = analysis.project
    if collection.project_id != project.pk:
        raise InputError("Choose images from the model's own project.")
    asked: dict[str, dict[str, Any]] = {}
    for question in questions_for(analysis, list(wordings)):
        attribute, wording = question.draft, wordings[question.attribute]
        # Other studies rely on the library's wording, so new words make a new attribute.
        if attribute.pk is None or attribute.question != wording:
            changes = {"key": _free_key(project, attribute.key), "question": wording}
            attribute = project.attributes.create(**attribute.snapshot() | changes)
        asked[question.attribute] = attribute.snapshot()
    task = {"attributes": list(asked.values()), "ratings_each": ratings_each}
    study = design.create_task_study("rating", collection=collection, name=name, task=task, by=by)
    analysis.follow_ups.create(study=study, attributes={copy["key"]: name for name, copy in asked.items()})
    return study


def _draft(name: str, ends: list[float] | None) -> Attribute:
    """On the model's own scale where people can answer on it."""
    low, high = ends or USUAL_SCALE
    if low % 1 or high % 1 or high - low + 1 < MIN_POINTS or max(-low, high) > MAX_SLIDER_END:
        low, high = USUAL_SCALE
    key = slugify(name).replace("-", "_")[:36].rstrip("_")
    return Attribute(
        key=key if key[:1].isalpha() else f"attribute{key[:27]}",
        question=f"How well does “{name.replace('_', ' ')}” describe this picture?",
        format=Attribute.Format.BIPOLAR if high - low < MAX_POINTS else Attribute.Format.SLIDER,
        minimum=int(low),
        maximum=int(high),
        anchors="Not at all\nExtremely",
    )


def _free_key(project: Project, key: str) -> str:
    taken = {name_key(each) for each in project.attributes.values_list("key", flat=True)}
    return first_free(
        key, numbered=lambda number: f"{key[:36]}_{number}", is_taken=lambda each: name_key(each) in taken
    )
