"""What a study lacks that does not stop it from opening. `design.problems` has what does."""

from collections import defaultdict
from collections.abc import Iterator

from django.conf import settings

from cogsite.wording import name_some
from studies import design
from studies.blocks.ranking import RANKING
from studies.blocks.rating import RATING
from studies.blocks.screening import SCREENING
from studies.models import Block, Participant, Study
from studies.recruitment.base import Outcome
from studies.recruitment.prolific import Prolific
from studies.starters import english_left
from studies.words import starter_key


def advice(study: Study) -> Iterator[str]:
    blocks = list(study.blocks.all())
    kinds = {block.kind for block in blocks}
    if any(starter_key(block.text) == "consent" for block in blocks):
        yield "The consent text is still the sample. Use your approved wording, with a contact address."
    yield from english_left(study, blocks)
    if not study.participants.filter(
        kind=Participant.Kind.PREVIEW, state=Participant.State.FINISHED
    ).exists():
        yield "Nobody has previewed this version to the end."
    needed = design.participants_needed(study)
    if study.target is None and needed is None:
        yield "No number of participants is set, so the study will not close itself."
    elif study.target and needed and study.target < needed:
        yield f"The ratings wanted take {needed:,} participants, and the study closes at {study.target:,}."
    for block in blocks:
        if block.kind == RANKING.kind:
            yield from _odd_sets(block)
    if "debriefing" not in kinds:
        yield "There is no debriefing."
    if not settings.COGSITE_PUBLIC_URL:
        yield "COGSITE_PUBLIC_URL is not set, so the link works on this computer only."
    if study.platform == "link":
        return
    tasks = [block for block in blocks if block.kind in (RANKING.kind, RATING.kind)]
    if not any(block.settings.get("attention_checks") for block in tasks):
        yield "There are no attention checks."
    if study.platform == Prolific.key:
        possible = [Outcome.NO_CONSENT]
        if SCREENING.kind in kinds:
            possible += [Outcome.INCOMPATIBLE_DEVICE, Outcome.SCREENED_OUT]
        for outcome in possible:
            if not study.recruitment[outcome]:
                yield (
                    f"Prolific has no code for “{outcome.replace('_', ' ')}”, so those people must settle it "
                    "with Prolific or with you by hand."
                )
        if not study.reward:
            yield "No reward is set, so the hourly pay cannot be shown."


def _odd_sets(block: Block) -> Iterator[str]:
    """A misnamed file leaves a set short of a condition."""
    alike = defaultdict(list)
    for slot in RANKING.slots(block):
        alike[tuple(slot.conditions)].append(slot.name)
    usual, *others = sorted(alike.values(), key=len, reverse=True) or [[]]
    if (odd := [name for names in others for name in names]) and len(odd) < len(usual):
        yield f"These sets have other conditions than most: {name_some(odd)}."
