"""Blocks that are only read."""

import random

from studies.blocks.base import BlockType, Draw
from studies.models import Block, Trial
from studies.words import ENGLISH_STARTERS

CONSENT_TEXT = ENGLISH_STARTERS["consent"]
RANKING_INSTRUCTIONS = ENGLISH_STARTERS["ranking_instructions"]
RATING_INSTRUCTIONS = ENGLISH_STARTERS["rating_instructions"]


class Consent(BlockType):
    kind = "consent"
    label = "Consent"
    summary = "Asked first. Nothing is stored about someone until they agree."
    initial = {"title": ENGLISH_STARTERS["consent_title"], "text": CONSENT_TEXT}
    once = True

    def problems(self, block: Block) -> list[str]:
        return [] if block == block.study.blocks.first() else ["Consent must be the first block."]

    def plan(self, block: Block, draw: Draw, rng: random.Random) -> list[Trial]:
        # Enrolling is the answer.
        return []


class Instructions(BlockType):
    kind = "instructions"
    label = "Instructions"
    summary = "A page of text."
    initial = {"title": ENGLISH_STARTERS["instructions_title"]}


class Debriefing(BlockType):
    kind = "debriefing"
    label = "Debriefing"
    summary = "Shown with the completion code. The browser gets it only when all answers are stored."
    initial = {"title": ENGLISH_STARTERS["debriefing_title"]}
    once = True

    def problems(self, block: Block) -> list[str]:
        return [] if block == block.study.blocks.last() else ["The debriefing must be the last block."]

    def plan(self, block: Block, draw: Draw, rng: random.Random) -> list[Trial]:
        return []
