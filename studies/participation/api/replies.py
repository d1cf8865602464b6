"""What the browser is told."""

from collections.abc import Iterable
from typing import Any

from studies.blocks import TYPES
from studies.blocks.base import BlockType
from studies.blocks.pages import CONSENT, DEBRIEFING
from studies.models import Block, Participant, Study, Trial
from studies.recruitment import PLATFORMS, platform_of
from studies.recruitment.base import Outcome, PlainLink
from studies.words import words


def describe_page(study: Study) -> dict[str, Any]:
    """What is needed before anyone enrols."""
    blocks = study.ordered_blocks
    requirements: dict[str, Any] = {}
    for block in blocks:
        requirements |= TYPES[block.kind].requirements(block)
    platform = PLATFORMS[study.platform]
    return {
        "study": study.link_key,
        "platform": "" if isinstance(platform, PlainLink) else platform.label,
        "consent": _describe_only(CONSENT, blocks),
        "requirements": requirements or None,
        "modules": sorted({url for block in blocks if (url := TYPES[block.kind].module_url)}),
        "words": words(study.language),
    }


def describe_session(participant: Participant, planned: Iterable[Trial] | None) -> dict[str, Any]:
    """`planned` are the trials of someone who has just enrolled, which need not be read back."""
    answered: set[int] = set()
    blocks = {block.pk: block for block in participant.study.ordered_blocks}
    trials = []
    if planned is None:
        planned = participant.trials.order_by("number")
        answered = set(participant.trials.exclude(response=None).values_list("number", flat=True))
    for trial in planned:
        trial.block = blocks[trial.block_id]
        described = {
            "number": trial.number,
            "block": trial.block.position,
            "images": TYPES[trial.block.kind].image_count(trial),
            "answered": trial.number in answered,
        }
        trials.append(described | TYPES[trial.block.kind].describe_trial(trial))
    # Not the debriefing, which may state the hypothesis.
    with_trials = {trial["block"] for trial in trials}
    return {
        "token": participant.token,
        "participant": participant.code,
        "kind": participant.kind,
        "ended": participant.state != Participant.State.STARTED,
        "blocks": {
            block.position: TYPES[block.kind].describe(block)
            for block in blocks.values()
            if block.position in with_trials
        },
        "trials": trials,
    }


def describe_departure(study: Study, outcome: Outcome) -> dict[str, Any]:
    way_out = PLATFORMS[study.platform].exit_before_enrolling(study, outcome)
    return vars(way_out) | {"outcome": outcome, "debriefing": None}


def describe_refusal(study: Study, reason: str) -> dict[str, Any]:
    return {"refused": reason, "exit": vars(PLATFORMS[study.platform].way_back(study))}


def describe_exit(participant: Participant) -> dict[str, Any]:
    blocks = participant.study.ordered_blocks if participant.finished_at else []
    return vars(platform_of(participant).exit(participant)) | {
        "outcome": participant.outcome,
        "debriefing": _describe_only(DEBRIEFING, blocks),
    }


def _describe_only(type_: BlockType, blocks: list[Block]) -> dict[str, Any] | None:
    return next((type_.describe(block) for block in blocks if block.kind == type_.kind), None)
