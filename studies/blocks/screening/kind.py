"""Check the device before consent, and eyes and screen after it."""

import random
from collections import Counter
from typing import Any

from django import forms

from cogsite.errors import InputError
from studies.blocks.base import BlockForm, BlockType, Draw, SimulatedParticipant
from studies.blocks.image_task import DRAWN
from studies.models import Block, Participant, Trial
from studies.words import ENGLISH_STARTERS

DIRECTIONS = ("up", "right", "down", "left")
PLATES = {"colour_vision": ["protan", "deutan"] * 3 + ["tritan"] * 2, "contrast": ["contrast"] * 4}
# For each of the two checks.
SLIPS_ALLOWED = 1
DOT_PATTERNS = 8


class ScreeningForm(BlockForm):
    text = None  # type: ignore[assignment]
    devices = forms.MultipleChoiceField(
        choices={"computer": "Computers", "tablet": "Tablets", "phone": "Phones"},
        initial=["computer", "tablet", "phone"],
        widget=forms.CheckboxSelectMultiple,
    )
    min_width = forms.IntegerField(
        label="Narrowest window, in CSS pixels", initial=0, min_value=0, max_value=4000
    )
    min_height = forms.IntegerField(
        label="Lowest window, in CSS pixels", initial=0, min_value=0, max_value=3000
    )
    colour_vision = forms.BooleanField(label="Check colour vision (8 plates)", initial=True, required=False)
    contrast = forms.BooleanField(label="Check contrast (4 plates)", initial=True, required=False)


class Screening(BlockType):
    kind = "screening"
    label = "Screening"
    summary = "Turns away unsuitable devices before consent, and those who cannot see test plates after it."
    form = ScreeningForm
    initial = {"title": ENGLISH_STARTERS["screening_title"]}
    order = 10
    once = True
    comes_early = True
    screens_out = True

    def requirements(self, block: Block) -> dict[str, Any]:
        settings = self.settings(block)
        return {name: settings[name] for name in ("devices", "min_width", "min_height")}

    def problems(self, block: Block) -> list[str]:
        late = block.study.blocks.filter(position__lt=block.position).exclude(collection=None).exists()
        return ["Screening must come before the images, or people could work and go unpaid."] if late else []

    def plan(self, block: Block, draw: Draw, rng: random.Random) -> list[Trial]:
        settings = self.settings(block)
        plans = [
            {"check": check, "test": test, "gap": rng.choice(DIRECTIONS), "seed": rng.randrange(DOT_PATTERNS)}
            for check, tests in PLATES.items()
            if settings[check]
            for test in rng.sample(tests, len(tests))
        ]
        return [Trial(block=block, kind=Trial.Kind.CHECK, stimuli=[DRAWN], plan=plan) for plan in plans]

    def image(self, trial: Trial, position: int) -> bytes:
        from studies.stimuli.drawn.plates import plate

        return plate(trial.plan["test"], trial.plan["gap"], trial.plan["seed"])

    def clean_answer(self, trial: Trial, answer: dict[str, Any]) -> dict[str, Any]:
        if answer.get("gap") not in (*DIRECTIONS, "unseen"):
            raise InputError(f"The gap must be one of {', '.join(DIRECTIONS)} or unseen.")
        return {"gap": answer["gap"]}

    def failed(self, participant: Participant) -> bool:
        answered = participant.trials.filter(block__kind=self.kind, response__isnull=False)
        slips = Counter(
            plan["check"]
            for plan, answer in answered.values_list("plan", "response__answer")
            if answer["gap"] != plan["gap"]
        )
        return max(slips.values(), default=0) > SLIPS_ALLOWED

    def summarise(self, trial: Trial) -> tuple[str, str]:
        shown = f"{trial.plan['test']} plate, gap {trial.plan['gap']}"
        return shown, trial.response.answer["gap"] if hasattr(trial, "response") else ""

    def simulate(self, trial: Trial, person: SimulatedParticipant) -> dict[str, Any]:
        return {"gap": trial.plan["gap"]}
