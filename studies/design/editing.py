"""Build a study, and change it while it is not frozen."""

import secrets
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils.text import slugify

from cogsite.common.naming import first_free
from cogsite.errors import InputError
from cogsite.jobs.models import Job
from cogsite.jobs.queues import cancel
from studies.blocks import TYPES
from studies.blocks.base import BlockType
from studies.blocks.image_task import ImageTask
from studies.blocks.pages import CONSENT, CONSENT_TEXT, DEBRIEFING, INSTRUCTIONS
from studies.design.locks import lock, record
from studies.design.starters import follow_language
from studies.models import Attribute, Block, Collection, Example, Participant, Project, Slot, Study
from studies.participation.marked_answers import set_aside
from studies.storage.deletion import discard
from studies.words import starters

BLOCK_COLUMNS = ("title", "text", "collection")


@transaction.atomic
def create_study(*, project: Project, name: str, by: str, **fields: Any) -> Study:
    fields.setdefault("title", starters(fields.get("language", "en"))["study_title"])
    study = Study.objects.create(project=project, name=name, slug=_free_slug(name), **fields)
    record(study, "Created the study.", by)
    return study


@transaction.atomic
def create_task_study(
    kind: str,
    *,
    collection: Collection,
    name: str,
    by: str,
    consent: str = CONSENT_TEXT,
    instructions: str = "",
    task: dict[str, Any] | None = None,
    **fields: Any,
) -> Study:
    """The usual design: consent, instructions, then a block of this kind with `task` as its settings."""
    starter = TYPES[kind].starter
    assert starter
    study = create_study(project=collection.project, name=name, by=by, **fields)
    add_block(study, CONSENT.kind, {"text": consent}, by=by)
    add_block(study, INSTRUCTIONS.kind, {"text": instructions or starter.instructions}, by=by)
    add_block(study, kind, {"collection": collection, **(task or {})}, by=by)
    follow_language(study)
    return study


@transaction.atomic
def add_block(study: Study, kind: str, values: dict[str, Any], *, by: str) -> Block:
    """At the end, except that consent and what comes early go first and the debriefing stays last."""
    type_ = TYPES[kind]
    _changing(study, f"Added a block: {type_.label.lower()}.", by)
    blocks = list(study.blocks.all())
    kinds = [block.kind for block in blocks]
    if type_.once and kind in kinds:
        raise InputError(f"The study already has a {type_.label.lower()} block.")
    block = Block(study=study, kind=kind, position=0)
    _fill(block, type_.settings(block) | type_.initial_in(study.language) | values)
    block.save()
    blocks.insert(_place_of(type_, kinds), block)
    _renumber(blocks)
    return block


@transaction.atomic
def change_block(block: Block, values: dict[str, Any], *, by: str) -> None:
    _fill(block, values)
    _changing(block.study, f"Changed “{block}”.", by)
    block.save()


@transaction.atomic
def remove_block(block: Block, *, by: str) -> None:
    _changing(block.study, f"Removed “{block}”.", by)
    discard(Block.objects.filter(pk=block.pk))
    _renumber(list(block.study.blocks.all()))


@transaction.atomic
def move_block(block: Block, places: int, *, by: str) -> None:
    _changing(block.study, f"Moved “{block}”.", by)
    blocks = list(block.study.blocks.all())
    index = blocks.index(block)
    blocks.insert(max(index + places, 0), blocks.pop(index))
    _renumber(blocks)


@transaction.atomic
def add_example(block: Block, *, by: str, **fields: Any) -> None:
    example, task = Example(block=block, **fields), TYPES[block.kind]
    if not isinstance(task, ImageTask) or example.stimulus.collection.project_id != block.study.project_id:
        able = " or ".join(type_.label.lower() for type_ in TYPES.values() if type_.has_examples)
        raise InputError(f"Only a {able} block can have examples, from its own project.")
    _changing(block.study, f"Added “{example}” to “{block}”.", by)
    example.save()
    if problem := task.example_problem(block, example):
        raise InputError(problem)


@transaction.atomic
def remove_example(example: Example, *, by: str) -> None:
    _changing(example.block.study, f"Removed “{example}” from “{example.block}”.", by)
    example.delete()


@transaction.atomic
def set_rules(study: Study, rules: dict[str, Any], *, by: str) -> None:
    if lock(study).is_frozen:
        raise InputError(
            "Rules cannot change once there are answers. You can override them for each participant."
        )
    set_aside(study)
    study.rules = rules
    study.save(update_fields=["rules"])
    record(study, "Changed the quality rules.", by)


@transaction.atomic
def set_recruitment(study: Study, platform: str, values: dict[str, Any], *, by: str) -> None:
    current = lock(study)
    if platform != current.platform:
        if current.is_frozen:
            raise InputError("Participants have come by the present route. Clone the study to use another.")
        set_aside(current)
    study.platform, study.recruitment = platform, values
    study.save(update_fields=["platform", "recruitment"])
    record(study, f"Changed the recruitment settings ({platform}).", by)


@transaction.atomic
def save_attribute(attribute: Attribute, *, by: str) -> None:
    """Studies that nobody has taken yet follow the library. Frozen ones keep their copy."""
    library = attribute.project.attributes
    if library.filter(key=attribute.key).exclude(pk=attribute.pk).exists():
        raise InputError(f"The library already has an attribute called “{attribute.key}”.")
    old_key = library.filter(pk=attribute.pk).values_list("key", flat=True).first()
    attribute.save()
    following = Block.objects.filter(
        study__project=attribute.project, study__frozen_at=None, settings__has_key="attributes"
    )
    for block in following.order_by("study__pk"):
        copies = block.settings["attributes"]
        updated = [attribute.snapshot() if copy["key"] == old_key else copy for copy in copies]
        if len({copy["key"] for copy in updated}) < len(updated):
            raise InputError(f"“{block.study}” already asks another attribute called “{attribute.key}”.")
        if updated != copies:
            _changing(block.study, f"Changed the attribute “{attribute.key}”.", by)
            block.settings["attributes"] = updated
            block.save()
            block.examples.filter(attribute=old_key).update(attribute=attribute.key)


def forget_rehearsals(study: Study) -> None:
    """For when their plans are about to match no longer. The caller holds the study's lock."""
    # A platform's test visit that finished may have been a real person.
    rehearsed = study.participants.filter(kind__in=[Participant.Kind.SIMULATED, Participant.Kind.PREVIEW])
    discard(rehearsed.filter(Q(platform=Participant.ANONYMOUS) | Q(finished_at=None)))
    slots, jobs = Slot.objects.filter(block__study=study), Job.objects.filter(subject=study.job_subject)
    if study.is_frozen:
        # What real participants are given stays, and so does the comparison of their ratings.
        slots = slots.filter(pool=Participant.Kind.SIMULATED)
        jobs = jobs.exclude(label=Participant.Kind.REAL)
    else:
        set_aside(study)
    slots.delete()
    cancel(jobs)


def _changing(study: Study, what: str, by: str) -> None:
    study = lock(study)
    if study.is_frozen:
        raise InputError(
            "Real participants have seen this study, so it cannot change. Clone it instead or, if their "
            "visits were tests, mark them so on their pages."
        )
    forget_rehearsals(study)
    record(study, what, by)


def _fill(block: Block, values: dict[str, Any]) -> None:
    collection = values.get("collection")
    if collection and collection.project_id != block.study.project_id:
        raise InputError("A study can only use images of its own project.")
    block.title, block.text, block.collection = values["title"], values.get("text") or "", collection
    block.settings = {name: value for name, value in values.items() if name not in BLOCK_COLUMNS}


def _place_of(type_: BlockType, kinds: list[str]) -> int:
    if type_ is CONSENT:
        return 0
    if type_.comes_early:
        return kinds.count(CONSENT.kind)
    return len(kinds) - (kinds[-1:] == [DEBRIEFING.kind])


def _renumber(blocks: list[Block]) -> None:
    for position, block in enumerate(blocks, start=1):
        block.position = position
    Block.objects.bulk_update(blocks, ["position"])


def _free_slug(name: str) -> str:
    stem = slugify(name)[:70] or f"study-{secrets.token_hex(2)}"
    return first_free(
        stem,
        numbered=lambda number: f"{stem}-{number}",
        is_taken=lambda slug: Study.objects.filter(slug=slug).exists(),
    )
