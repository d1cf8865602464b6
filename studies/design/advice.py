"""What a study lacks that does not stop it from opening. `design.problems` has what does."""

from collections.abc import Iterator

from django.conf import settings

from cogsite.common.wording import listed
from studies import design
from studies.blocks import TYPES
from studies.blocks.pages import DEBRIEFING
from studies.design.starters import english_left
from studies.models import Participant, Study
from studies.recruitment.base import Outcome
from studies.recruitment.prolific import Prolific
from studies.words import starter_key


def advice(study: Study) -> Iterator[str]:
    blocks = list(study.blocks.all())
    typed = [(block, TYPES[block.kind]) for block in blocks]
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
        nouns = sorted({type_.answers_noun for block, type_ in typed if type_.participants_needed(block)})
        yield (
            f"The {listed(nouns)} wanted take {needed:,} participants, "
            f"and the study closes at {study.target:,}."
        )
    for block, type_ in typed:
        yield from type_.advice(block)
    if not any(block.kind == DEBRIEFING.kind for block in blocks):
        yield "There is no debriefing."
    if not settings.COGSITE_PUBLIC_URL:
        yield "COGSITE_PUBLIC_URL is not set, so the link works on this computer only."
    if study.platform == "link":
        return
    if not any(block.settings.get("attention_checks") for block in blocks):
        yield "There are no attention checks."
    if study.platform == Prolific.key:
        possible = [Outcome.NO_CONSENT]
        if any(type_.requirements(block) for block, type_ in typed):
            possible.append(Outcome.INCOMPATIBLE_DEVICE)
        if any(type_.screens_out for _, type_ in typed):
            possible.append(Outcome.SCREENED_OUT)
        for outcome in possible:
            if not study.recruitment[outcome]:
                yield (
                    f"Prolific has no code for “{outcome.replace('_', ' ')}”, so those people must settle it "
                    "with Prolific or with you by hand."
                )
        if not study.reward:
            yield "No reward is set, so the hourly pay cannot be shown."
