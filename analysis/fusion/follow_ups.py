"""Rating studies that a model asks for: its shortest survey, or a bridge between two unlinked factors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

from django.db import transaction
from django.utils.text import slugify

from analysis.fusion.stats.syntax.model_text import name_key
from analysis.models import Analysis, FollowUp
from cogsite.common.naming import first_free
from cogsite.errors import InputError
from studies import design
from studies.models import Attribute, Collection, Project, Study
from studies.models.attributes import MAX_POINTS

if TYPE_CHECKING:
    from analysis.fusion.matching import Match

USUAL_SCALE = (1, 7)
# For a table that gave no range: the first of these that holds its values.
LIKELY_SCALES = ((1, 5), USUAL_SCALE, (1, 9), (0, 10), (-3, 3), (0, 100))
MIN_POINTS, MAX_SLIDER_END = 5, 100


@dataclass(frozen=True)
class Origin:
    """The column of the model's data that a question repeats."""

    data_set: str
    column: str
    reversed: bool
    """Whether the model reversed that column."""
    opposed: bool = False
    """Whether the question's scale runs the other way from that column's."""


@dataclass(frozen=True)
class Question:
    attribute: str
    """Its name in the model."""
    draft: Attribute
    """The library's attribute, or an unsaved one."""
    origin: Origin
    guessed_scale: bool
    """Whether the column has no declared range to put the answers on."""


def questions_for(analysis: Analysis, attributes: list[str]) -> list[Question]:
    """Each asks what was rated, and not its reverse: people do not rate “neat” as 8 minus “messy”."""
    from analysis.fusion.matching import Match

    library = {name_key(each.key): each for each in analysis.project.attributes.all()}
    mapping = [Match(**match) for match in analysis.parameters["mapping"]]
    questions = []
    for name in dict.fromkeys(attributes):
        key = name_key(name)
        columns = [m for m in mapping if name_key(m.attribute) == key and m.role != "left_out"]
        source = min(
            columns,
            key=lambda m: (m.reversed, name_key(m.column) != key, name_key(m.column) not in library),
            default=Match("", name, name),
        )
        # A new name is usually the clearer word, unless it may have come to mean its opposite.
        misleading = source.reversed or any(m.reversed and name_key(m.column) == key for m in columns)
        word = source.column if misleading or name_key(source.column) in library else name
        ends = analysis.summary["ranges"][name] if source.low is None else [source.low, source.high]
        draft = library.get(name_key(word)) or _draft(word, ends)
        origin = Origin(source.data_set, source.column, source.reversed)
        questions.append(Question(name, draft, origin, bool(columns) and source.low is None))
    return questions


@transaction.atomic
def create_follow_up(
    analysis: Analysis,
    wordings: Mapping[str, str],
    *,
    reversals: Mapping[str, bool] | None = None,
    collection: Collection,
    name: str,
    ratings_each: int | None,
    by: str,
) -> Study:
    """A draft study that asks each attribute of the model in `wordings` in those words.

    `reversals` says whether to reverse an attribute's answers. By default they go as its column went.
    """
    project = analysis.project
    if collection.project_id != project.pk:
        raise InputError("Choose images from the model's own project.")
    asked, attributes, origins = [], {}, {}
    for question in questions_for(analysis, list(wordings)):
        attribute, wording, origin = question.draft, wordings[question.attribute], question.origin
        # Other studies rely on the library's wording, so new words make a new attribute.
        if attribute.pk is None or attribute.question != wording or attribute.key in attributes:
            changes = {"key": _free_key(project, attribute.key), "question": wording}
            attribute = project.attributes.create(**attribute.snapshot() | changes)
        opposed = (reversals or {}).get(question.attribute, origin.reversed) != origin.reversed
        asked.append(attribute.snapshot())
        attributes[attribute.key] = question.attribute
        origins[attribute.key] = asdict(replace(origin, opposed=opposed))
    task = {"attributes": asked, "ratings_each": ratings_each}
    study = design.create_task_study("rating", collection=collection, name=name, task=task, by=by)
    analysis.follow_ups.create(study=study, attributes=attributes, origins=origins)
    return study


def matches_for(follow_up: FollowUp, data_set: str, mapping: Sequence[Match]) -> list[Match]:
    """For each question, the name and direction that `mapping` gives to the column that it repeats."""
    from analysis.fusion.matching import Match

    matches = []
    for key, attribute in follow_up.attributes.items():
        origin = Origin(**follow_up.origins[key])
        # A corrected table may stand in the model under another name.
        source = min(
            (m for m in mapping if m.data_set != data_set and name_key(m.column) == name_key(origin.column)),
            key=lambda m: (
                m.data_set != origin.data_set,
                m.attribute != attribute,
                m.reversed != origin.reversed,
            ),
            default=Match("", key, attribute, reversed=origin.reversed),
        )
        matches.append(Match(data_set, key, source.attribute, reversed=source.reversed != origin.opposed))
    return matches


def mixed_directions(analysis: Analysis) -> list[str]:
    """The attributes that a model from 0.2.0 took from a survey without reversing them as it should."""
    if not analysis.parameters["settings"].get("exact_names", True):
        return []
    from analysis.fusion.matching import Match

    mapping = [Match(**match) for match in analysis.parameters["mapping"]]
    turned = {(m.data_set, m.column): m.reversed for m in mapping if m.role != "left_out"}
    names = {source["study"]: source["data_set"] for source in analysis.sources}
    return [
        match.attribute
        for follow_up in FollowUp.objects.filter(study__in=names)
        for match in matches_for(follow_up, names[follow_up.study_id], mapping)
        if match.reversed and turned.get((match.data_set, match.column)) is False
    ]


def _draft(name: str, ends: Sequence[Any] | None) -> Attribute:
    """On the model's own scale where people can answer on it."""
    low, high = ends or USUAL_SCALE
    if low % 1 or high % 1:
        low, high = next((each for each in LIKELY_SCALES if each[0] <= low and high <= each[1]), USUAL_SCALE)
    if high - low + 1 < MIN_POINTS or max(-low, high) > MAX_SLIDER_END:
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
