"""Blocks that are only read. They frame every study, so other code may name them."""

from studies.blocks.base import BlockType
from studies.models import Block
from studies.words import ENGLISH_STARTERS

CONSENT_TEXT = ENGLISH_STARTERS["consent"]


class Consent(BlockType):
    kind = "consent"
    label = "Consent"
    summary = "Asked first. Nothing is stored about someone until they agree."
    initial = {"title": ENGLISH_STARTERS["consent_title"], "text": CONSENT_TEXT}
    order = 0
    once = True
    # Enrolling is the answer.
    has_trials = False

    def problems(self, block: Block) -> list[str]:
        return [] if block == block.study.blocks.first() else ["Consent must be the first block."]


class Instructions(BlockType):
    kind = "instructions"
    label = "Instructions"
    summary = "A page of text."
    initial = {"title": ENGLISH_STARTERS["instructions_title"]}
    order = 20


class Debriefing(BlockType):
    kind = "debriefing"
    label = "Debriefing"
    summary = "Shown with the completion code. The browser gets it only when all answers are stored."
    initial = {"title": ENGLISH_STARTERS["debriefing_title"]}
    order = 100
    once = True
    has_trials = False

    def problems(self, block: Block) -> list[str]:
        return [] if block == block.study.blocks.last() else ["The debriefing must be the last block."]


CONSENT, INSTRUCTIONS, DEBRIEFING = Consent(), Instructions(), Debriefing()
