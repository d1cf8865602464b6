import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django import forms
from django.db.models import QuerySet

from studies import files
from studies.markup import render_markdown
from studies.models import Block, Project, Slot, Stimulus, Trial
from studies.words import in_language

# Gives a participant this many of the block's least-covered slots, or all if it has fewer.
Draw = Callable[[int], list[Slot]]


@dataclass(frozen=True)
class SimulatedParticipant:
    """Someone made up, to rehearse a study."""

    rng: random.Random
    # Planted log-worths by condition; all zero for someone with no preference.
    worths: dict[str, float]
    # How strongly this person follows them.
    sensitivity: float
    # How much higher than others this person rates everything.
    leniency: float


# A stored file never changes. This holds about 60 MB.
_read_image = lru_cache(maxsize=500)(files.read)


class BlockForm(forms.Form):
    """Fields other than title, text and collection go into `Block.settings`."""

    title = forms.CharField(label="Heading", max_length=300)
    text = forms.CharField(
        widget=forms.Textarea,
        max_length=50_000,
        help_text="Markdown: **bold**, *italic*, lists that start with a dash, and [links](https://…).",
    )


class BlockType:
    kind: str
    label: str
    summary: str
    form: type[BlockForm] = BlockForm
    # What a new block's form starts with, in English.
    initial: dict[str, Any] = {}
    # The settings that participants read, besides the heading and the text.
    worded_settings: tuple[str, ...] = ()
    # Whether a study can have only one.
    once = False
    has_examples = False

    def settings(self, block: Block) -> dict[str, Any]:
        """The block's settings, with defaults for any that it was saved without."""
        return {name: field.initial for name, field in self.form.base_fields.items()} | block.settings

    def initial_in(self, language: str) -> dict[str, Any]:
        worded = {name: self.form.base_fields[name].initial for name in self.worded_settings}
        return {name: in_language(text, language) for name, text in (worded | self.initial).items()}

    def form_for(self, block: Block) -> type[BlockForm]:
        """The form that changes this block."""
        return self.form

    def choices(self, project: Project) -> dict[str, QuerySet[Any]]:
        """What the form's model fields offer."""
        return {}

    def problems(self, block: Block) -> list[str]:
        """What would stop a participant from doing this block."""
        return []

    def participants_needed(self, block: Block) -> int | None:
        """How many it takes to reach a target that the block itself sets."""
        return None

    def slots(self, block: Block) -> Iterator[Slot]:
        """What the block has to hand out evenly, as unsaved rows."""
        return iter(())

    def run_count(self, block: Block) -> int:
        """In how many runs each slot goes out: in a rating block, one for each screen of attributes."""
        return 1

    def plan(self, block: Block, draw: Draw, rng: random.Random) -> list[Trial]:
        """One participant's trials, unsaved and in order."""
        return [Trial(block=block)]

    def describe(self, block: Block) -> dict[str, Any]:
        """What the browser is told about the block."""
        return {"kind": self.kind, "title": block.title, "html": render_markdown(block.text)}

    def describe_trial(self, trial: Trial) -> dict[str, Any]:
        """What the browser is told about a trial. Nothing in it may give away a condition or a check."""
        return {}

    def image_count(self, trial: Trial) -> int:
        return len(trial.stimuli)

    def image(self, trial: Trial, position: int) -> bytes:
        return _read_image(Stimulus.objects.values_list("display", flat=True).get(pk=trial.stimuli[position]))

    def clean_answer(self, trial: Trial, answer: dict[str, Any]) -> dict[str, Any]:
        """The answer as it is stored. Raises InputError if the trial cannot have this answer."""
        return {}

    def summarise(self, trial: Trial) -> tuple[str, str]:
        """What was shown and what was answered, in words for the researcher."""
        return trial.block.title, "read" if hasattr(trial, "response") else ""

    def simulate(self, trial: Trial, person: SimulatedParticipant) -> dict[str, Any]:
        return {}
