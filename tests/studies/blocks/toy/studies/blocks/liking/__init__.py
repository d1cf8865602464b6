"""Say of each image whether you like it."""

import random
from collections.abc import Iterator
from typing import Any

from django import forms
from django.db.models import QuerySet

from cogsite.errors import InputError
from studies.blocks.base import BlockForm, BlockType, Draw, Report, SimulatedParticipant, Starter
from studies.blocks.goals import Goal, count_field
from studies.exports.answers import AFTER_COLUMNS, BEFORE_COLUMNS, Selection, answer_rows
from studies.exports.table import Table
from studies.models import Block, Collection, Project, Slot, Trial
from studies.quality.settings import Finding, Rule, percent
from studies.words import ENGLISH_STARTERS

LIKES_ALL = Rule(
    "likes_all",
    "Likes everything",
    "Or nearly.",
    percent("likes_all_percent", 100, "Share liked, in per cent"),
)


class LikingForm(BlockForm):
    text = None  # type: ignore[assignment]
    collection = forms.ModelChoiceField(Collection.objects.none(), label="Images to judge", empty_label=None)
    images_each = forms.IntegerField(label="Images for each participant", initial=3, min_value=1)


class EveryImage(Goal):
    label = "Every image judged"
    images = count_field("Images", 90)
    images_each = count_field("Images for each participant", 3)

    def plan(self) -> tuple[int | None, str]:
        participants = -(-self.cleaned_data["images"] // self.cleaned_data["images_each"])
        return participants, f"{participants} participants judge every image."


class Liking(BlockType):
    kind = "liking"
    label = "Liking"
    summary = "Like or dislike each image."
    form = LikingForm
    initial = {"title": ENGLISH_STARTERS["liking_title"]}
    starter = Starter(ENGLISH_STARTERS["liking_instructions"], ("images_each",))
    goals = {"every_image": EveryImage}
    rules = (LIKES_ALL,)
    table_name = "likes.csv"
    report = Report("likes", "Likes", "analysis.likes.report")

    def choices(self, project: Project) -> dict[str, QuerySet[Any]]:
        return {"collection": project.collections.all()}

    def slots(self, block: Block) -> Iterator[Slot]:
        assert block.collection
        for image in block.collection.kept_stimuli:
            yield Slot(name=image.name, stimuli=[image.pk], conditions=[image.condition])

    def plan(self, block: Block, draw: Draw, rng: random.Random) -> list[Trial]:
        return [
            Trial(
                block=block,
                stimuli=slot.stimuli,
                plan={"slot": slot.pk, "image": slot.name, "condition": slot.conditions[0]},
            )
            for slot in draw(self.settings(block)["images_each"])
        ]

    def clean_answer(self, trial: Trial, answer: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(answer.get("liked"), bool):
            raise InputError("“liked” must be true or false.")
        return {"liked": answer["liked"]}

    def simulate(self, trial: Trial, person: SimulatedParticipant) -> dict[str, Any]:
        effect = person.sensitivity * person.worths.get(trial.plan["condition"], 0)
        return {"liked": person.rng.gauss(effect, 1) > 0}

    def findings(self, trials: list[Trial], limits: dict[str, Any]) -> Iterator[Finding]:
        liked = sum(trial.response.answer["liked"] for trial in trials)
        if 100 * liked >= limits["likes_all_percent"] * len(trials):
            yield Finding(LIKES_ALL.key, f"Liked {liked} of {len(trials)} images.")

    def table(self, selection: Selection) -> Table:
        def rows() -> Iterator[list[Any]]:
            for row in answer_rows(selection, self):
                yield [*row.before, row.plan["image"], row.plan["condition"], row.answer["liked"], *row.after]

        own = {"image": "The image's name.", "condition": "Its condition.", "liked": "Whether it was liked."}
        return Table(self.table_name, BEFORE_COLUMNS | own | AFTER_COLUMNS, rows)


LIKING = Liking()
