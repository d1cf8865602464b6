import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.templatetags.static import static

from studies.blocks.goals import Goal
from studies.blocks.markup import render_markdown
from studies.exports.answers import Selection
from studies.exports.table import Table
from studies.models import Block, Participant, Project, Slot, Stimulus, Trial
from studies.quality.settings import Finding, Rule
from studies.storage import files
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


@dataclass(frozen=True)
class Report:
    """The analysis of one block's export table."""

    # Stored with each analysis.
    name: str
    label: str
    # The dotted path of a function from `analysis.results.study_reports.BlockData` to result files.
    # It is only a name, because `analysis` stands above this app.
    function: str


@dataclass(frozen=True)
class Starter:
    """The usual study around one block, which the admin makes from a collection with one form."""

    # In English.
    instructions: str
    # Those of the block's settings that the form asks for.
    settings: tuple[str, ...]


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
    """Everything about one kind of block. The defaults are those of a page of text."""

    # Stored with each block, and the name of its module in static/participant/tasks.
    kind: str
    label: str
    summary: str
    # Its place among the kinds in menus and exports, lowest first.
    order = 50

    # Design

    form: type[BlockForm] = BlockForm
    # What a new block's form starts with, in English.
    initial: dict[str, Any] = {}
    # The settings that participants read, besides the heading and the text.
    worded_settings: tuple[str, ...] = ()
    # Whether a study can have only one.
    once = False
    # Whether a new one goes straight after the consent, not at the end.
    comes_early = False
    has_examples = False
    # Whether its trials and examples show whole sets, so that single images are of no use to it.
    shows_sets = False
    starter: Starter | None = None
    # The planner's tabs, by their key in its address.
    goals: dict[str, type[Goal]] = {}
    # What the study's page calls one of its slots, and what `participants_needed` collects.
    slot_noun = "image"
    answers_noun = "answers"

    def settings(self, block: Block) -> dict[str, Any]:
        """The block's settings, with defaults for any that it was saved without."""
        return {name: field.initial for name, field in self.form.base_fields.items()} | block.settings

    def initial_in(self, language: str) -> dict[str, Any]:
        worded = {name: self.form.base_fields[name].initial for name in self.worded_settings}
        return {name: in_language(text, language) for name, text in (worded | self.initial).items()}

    def form_for(self, block: Block) -> type[BlockForm]:
        """The form that changes this block."""
        return self.form

    def attributes(self, block: Block) -> dict[str, dict[str, Any]]:
        """Its copies of the library's attributes, by key. Copying and the library look for this setting."""
        return {attribute["key"]: attribute for attribute in block.settings.get("attributes", [])}

    def choices(self, project: Project) -> dict[str, QuerySet[Any]]:
        """What the form's model fields offer."""
        return {}

    def problems(self, block: Block) -> list[str]:
        """What would stop a participant from doing this block."""
        return []

    def advice(self, block: Block) -> Iterator[str]:
        """What looks like a mistake, but stops nobody."""
        return iter(())

    def participants_needed(self, block: Block) -> int | None:
        """How many it takes to reach a target that the block itself sets."""
        return None

    # Taking part

    # Those without are shown by the page itself, and have no module.
    has_trials = True
    # Slow modules that `plan` imports. Enrolling loads them before it takes the study's lock.
    planning_imports: tuple[str, ...] = ()
    # Whether a participant goes on only after `failed` has said no.
    screens_out = False

    @property
    def module_url(self) -> str | None:
        return static(f"participant/tasks/{self.kind}.js") if self.has_trials else None

    def requirements(self, block: Block) -> dict[str, Any]:
        """What the page asks of a device before consent."""
        return {}

    def slots(self, block: Block) -> Iterator[Slot]:
        """What the block has to hand out evenly, as unsaved rows."""
        return iter(())

    def run_count(self, block: Block) -> int:
        """In how many runs each slot goes out."""
        return 1

    def plan(self, block: Block, draw: Draw, rng: random.Random) -> list[Trial]:
        """One participant's trials, unsaved and in order."""
        return [Trial(block=block)] if self.has_trials else []

    def describe(self, block: Block) -> dict[str, Any]:
        """What the browser is told about the block."""
        return {
            "kind": self.kind,
            "module": self.module_url,
            "screens_out": self.screens_out,
            "title": block.title,
            "html": render_markdown(block.text),
        }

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

    def simulate(self, trial: Trial, person: SimulatedParticipant) -> dict[str, Any]:
        """An answer, as the browser would send it."""
        return {}

    # Quality

    # Its own rules, which studies can set beside the general ones.
    rules: tuple[Rule, ...] = ()

    def passed(self, plan: dict[str, Any], answer: dict[str, Any]) -> bool | None:
        """None for a trial that has no right answer."""
        return None

    def failed(self, participant: Participant) -> bool:
        """Whether their answers so far end the visit."""
        return False

    def findings(self, trials: list[Trial], limits: dict[str, Any]) -> Iterator[Finding]:
        """The `rules` that one finisher meets, given their trials in all blocks of this kind."""
        return iter(())

    def compared_findings(
        self, blocks: list[Block], pool: str, limits: dict[str, Any]
    ) -> Iterator[tuple[int, Finding]]:
        """Which participants meet the `rules` that compare them with the other finishers of their pool."""
        return iter(())

    # Results

    # The file name of `table`, if it has answers to export.
    table_name = ""
    report: Report | None = None

    def table(self, selection: Selection) -> Table:
        """Its rows start with `exports.answers.BEFORE_COLUMNS`."""
        raise NotImplementedError

    def summarise(self, trial: Trial) -> tuple[str, str]:
        """What was shown and what was answered, in words for the researcher."""
        return trial.block.title, "read" if hasattr(trial, "response") else ""
