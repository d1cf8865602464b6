"""Rate images on attributes."""

import math
import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from django import forms
from django.db.models import Count, QuerySet

from cogsite.errors import InputError
from studies.blocks.base import BlockForm, Draw, Report, SimulatedParticipant, Starter
from studies.blocks.image_task import DRAWN, ImageTask, ImageTaskForm
from studies.blocks.rating.attribute_choice import AttributeChoice
from studies.blocks.rating.goals import DifferencePlan, ReliabilityPlan
from studies.blocks.rating.rules import DISAGREEMENT, STRAIGHT_LINE, rater_findings
from studies.blocks.rating.table import ratings_table
from studies.exports.answers import Selection
from studies.exports.table import Table
from studies.models import Block, Collection, Example, Project, Slot, Stimulus, Trial
from studies.quality.settings import Finding
from studies.words import ENGLISH_STARTERS

TOGETHER, SEPARATE = "together", "separate"
# Shares of a scale's range: how near an end counts as that end, and how near two ratings count as alike.
END_TOLERANCE = 0.09
REPEAT_TOLERANCE = 0.25


class RatingForm(ImageTaskForm):
    field_order = [
        "title",
        "collection",
        "attributes",
        "arrangement",
        "ratings_each",
        "screens",
        "exposure_ms",
    ]
    collection = forms.ModelChoiceField(Collection.objects.none(), label="Images to rate", empty_label=None)
    attributes = AttributeChoice(own={})
    arrangement = forms.ChoiceField(
        choices={TOGETHER: "All attributes with each image", SEPARATE: "One attribute at a time, in runs"},
        initial=TOGETHER,
        widget=forms.RadioSelect,
    )
    ratings_each = forms.IntegerField(
        label="Ratings wanted for each image and attribute",
        required=False,
        min_value=1,
        max_value=10_000,
        help_text="On opening, this sets the number of participants wanted, unless you have set one.",
    )
    screens = forms.IntegerField(
        label="Most screens for one participant",
        initial=60,
        min_value=1,
        max_value=1000,
        help_text="If there are more, each participant gets a balanced part.",
    )
    exposure_ms = forms.IntegerField(
        label="Exposure time, in milliseconds",
        required=False,
        min_value=16,
        max_value=60_000,
        help_text="Leave empty to show the image until the answer. The time achieved is recorded.",
    )


class Rating(ImageTask):
    kind = "rating"
    label = "Rating"
    summary = "Rate each image on scales, sliders or yes/no questions."
    form = RatingForm
    initial = {"title": ENGLISH_STARTERS["rating_title"]}
    order = 40
    starter = Starter(
        ENGLISH_STARTERS["rating_instructions"], ("attributes", "arrangement", "ratings_each", "screens")
    )
    goals = {"difference": DifferencePlan, "reliability": ReliabilityPlan}
    slot_noun = "image and attribute"
    answers_noun = "ratings"
    rules = (STRAIGHT_LINE, DISAGREEMENT)
    table_name = "ratings.csv"
    report = Report("ratings", "Ratings", "analysis.ratings.study_report.report")

    def form_for(self, block: Block) -> type[BlockForm]:
        return type(
            "RatingBlockForm", (RatingForm,), {"attributes": AttributeChoice(own=self.attributes(block))}
        )

    def choices(self, project: Project) -> dict[str, QuerySet[Any]]:
        return {"collection": project.collections.all(), "attributes": project.attributes.all()}

    def problems(self, block: Block) -> list[str]:
        if not self._stimuli(block).exists():
            return [f"“{block.collection}” has no images to rate."]
        return super().problems(block)

    def example_fields(self, block: Block) -> dict[str, forms.Field]:
        return {
            "attribute": forms.ChoiceField(choices={key: key for key in self.attributes(block)}),
            "lowest": forms.IntegerField(label="Lowest right rating"),
            "highest": forms.IntegerField(label="Highest right rating"),
        }

    def right_answer(self, example: Example) -> str:
        return f"{example.attribute} from {example.lowest} to {example.highest}"

    def example_problem(self, block: Block, example: Example) -> str:
        attribute = self.attributes(block).get(example.attribute)
        if attribute is None:
            return f"“{example}” asks about “{example.attribute}”, which “{block}” does not."
        if not attribute["minimum"] <= example.lowest <= example.highest <= attribute["maximum"]:
            return (
                f"The right answers to “{example}” must lie from {attribute['minimum']} to "
                f"{attribute['maximum']}."
            )
        assert block.collection
        condition = example.stimulus.condition
        if (
            example.kind == Trial.Kind.CHECK
            and condition
            and block.collection.stimuli.filter(condition=condition)
        ):
            return f"“{example}” is in a condition under study, so it cannot have a known answer."
        return ""

    def participants_needed(self, block: Block) -> int | None:
        wanted = self.settings(block)["ratings_each"]
        if not wanted:
            return None
        sizes = self._unit_sizes(block)
        screens, largest = self.settings(block)["screens"], max(sizes, default=1)
        # The fewest screens that anyone gets, since a set is never split.
        fewest = screens - screens % largest if len(set(sizes)) == 1 else screens - largest + 1
        each = max(fewest, min(sizes, default=1))
        return max(wanted, math.ceil(sum(sizes) * len(self._runs(block)) * wanted / each))

    def slots(self, block: Block) -> Iterator[Slot]:
        """A set's images go out together, so that its conditions are compared within participants."""
        units: dict[tuple[str, str], list[tuple[int, str]]] = defaultdict(list)
        for pk, name, set_name, condition in self._stimuli(block).values_list(
            "pk", "name", "set__name", "condition"
        ):
            units[("set", set_name) if set_name else ("image", name)].append((pk, condition))
        for (_, name), members in units.items():
            stimuli, conditions = zip(*members, strict=True)
            yield Slot(name=name, stimuli=list(stimuli), conditions=list(conditions))

    def run_count(self, block: Block) -> int:
        return len(self._runs(block))

    def main_trials(self, block: Block, draw: Draw, rng: random.Random) -> list[Trial]:
        screens, runs = self.settings(block)["screens"], self._runs(block)
        slots = draw(screens)
        fitting = sum(total <= screens for total in accumulate(len(slot.stimuli) for slot in slots))
        slots = slots[: max(fitting, 1)]
        shown = Stimulus.objects.filter(pk__in=[pk for slot in slots for pk in slot.stimuli])
        names = dict(shown.values_list("pk", "name"))
        trials = [
            Trial(
                block=block,
                stimuli=[pk],
                plan={
                    "slot": slot.pk,
                    "image": names[pk],
                    "set": slot.name if condition else "",
                    "condition": condition,
                    "attributes": runs[slot.run],
                },
            )
            for slot in slots
            for pk, condition in zip(slot.stimuli, slot.conditions, strict=True)
        ]
        rng.shuffle(trials)
        return trials

    def arrange(self, trials: list[Trial], rng: random.Random) -> list[Trial]:
        runs = defaultdict(list)
        for trial in trials:
            runs[tuple(trial.plan["attributes"])].append(trial)
        return [trial for run in rng.sample(list(runs.values()), len(runs)) for trial in run]

    def example_trial(self, block: Block, example: Example, rng: random.Random) -> Trial:
        plan = {
            "image": example.stimulus.name,
            "attributes": next(run for run in self._runs(block) if example.attribute in run),
            "expected": {example.attribute: [example.lowest, example.highest]},
        }
        return Trial(block=block, stimuli=[example.stimulus_id], plan=plan)

    def instructed_trial(self, block: Block, like: Trial, rng: random.Random) -> Trial:
        side = rng.choice(["left", "right"])
        expected = {}
        for key in like.plan["attributes"]:
            low, high = (self.attributes(block)[key][end] for end in ("minimum", "maximum"))
            margin = int(END_TOLERANCE * (high - low))
            expected[key] = [low, low + margin] if side == "left" else [high - margin, high]
        plan = {
            "image": "(attention check)",
            "attributes": like.plan["attributes"],
            "expected": expected,
            "cards": [f"check_{side}"],
        }
        return Trial(block=block, stimuli=[DRAWN], plan=plan)

    def describe(self, block: Block) -> dict[str, Any]:
        return super().describe(block) | {
            "attributes": self.attributes(block),
            "separate": len(self._runs(block)) > 1,
            "exposure_ms": self.settings(block)["exposure_ms"],
        }

    def describe_trial(self, trial: Trial) -> dict[str, Any]:
        return super().describe_trial(trial) | {"attributes": trial.plan["attributes"]}

    def image_count(self, trial: Trial) -> int:
        return 2 if self.settings(trial.block)["exposure_ms"] else 1

    def image(self, trial: Trial, position: int) -> bytes:
        """The second picture follows a timed exposure. It is blank, or has an instruction to read."""
        if position == 0 or "cards" in trial.plan:
            return super().image(trial, 0)
        from studies.stimuli.drawn.cards import card

        return card("", Stimulus.objects.values_list("width", "height").get(pk=trial.stimuli[0]))

    def clean_answer(self, trial: Trial, answer: dict[str, Any]) -> dict[str, Any]:
        ratings, keys = answer.get("ratings"), trial.plan["attributes"]
        if not isinstance(ratings, dict) or ratings.keys() != set(keys):
            raise InputError(f"The ratings must be for {', '.join(keys)}.")
        attributes = self.attributes(trial.block)
        for key, rating in ratings.items():
            low, high = attributes[key]["minimum"], attributes[key]["maximum"]
            if not (
                attributes[key]["cant_tell"]
                if rating is None
                else type(rating) is int and low <= rating <= high
            ):
                raise InputError(f"“{key}” takes a whole number from {low} to {high}.")
        return {"ratings": {key: ratings[key] for key in keys}}

    def passed(self, plan: dict[str, Any], answer: dict[str, Any]) -> bool | None:
        if "expected" not in plan:
            return None
        ratings = answer["ratings"]
        return all(
            ratings[key] is not None and low <= ratings[key] <= high
            for key, (low, high) in plan["expected"].items()
        )

    def consistency(self, first: Trial, second: Trial) -> float:
        attributes, alike = self.attributes(first.block), []
        for key, before in first.response.answer["ratings"].items():
            after = second.response.answer["ratings"][key]
            tolerance = REPEAT_TOLERANCE * (attributes[key]["maximum"] - attributes[key]["minimum"])
            alike.append(before == after if None in (before, after) else abs(before - after) <= tolerance)
        return sum(alike) / len(alike)

    def decisions(self, trial: Trial) -> int:
        return len(trial.plan["attributes"])

    def compared_findings(
        self, blocks: list[Block], pool: str, limits: dict[str, Any]
    ) -> Iterator[tuple[int, Finding]]:
        return rater_findings(blocks, pool, limits)

    def table(self, selection: Selection) -> Table:
        return ratings_table(selection, self)

    def summarise(self, trial: Trial) -> tuple[str, str]:
        if not hasattr(trial, "response"):
            return trial.plan["image"], ""
        ratings = trial.response.answer["ratings"].items()
        said = ", ".join(f"{key} {'can’t tell' if value is None else value}" for key, value in ratings)
        return trial.plan["image"], said + self.verdict(trial)

    def simulate(self, trial: Trial, person: SimulatedParticipant) -> dict[str, Any]:
        attributes, ratings = self.attributes(trial.block), {}
        for key in trial.plan["attributes"]:
            low, high = trial.plan.get("expected", {}).get(key) or (
                attributes[key]["minimum"],
                attributes[key]["maximum"],
            )
            # Every simulated participant draws the same made-up truth about an image.
            truth = random.Random(f"{trial.plan.get('set') or trial.plan['image']}:{key}").gauss(0, 1)
            effect = person.sensitivity * person.worths.get(trial.plan.get("condition", ""), 0)
            felt = truth + effect + person.leniency + person.rng.gauss(0, 0.7)
            ratings[key] = min(high, low + int((high - low + 1) / (1 + math.exp(-felt))))
        return {"ratings": ratings}

    def _runs(self, block: Block) -> list[list[str]]:
        """The groups of attributes that are asked on one screen."""
        keys = list(self.attributes(block))
        return [keys] if self.settings(block)["arrangement"] == TOGETHER else [[key] for key in keys]

    def _unit_sizes(self, block: Block) -> list[int]:
        groups = self._stimuli(block).order_by().values_list("set").annotate(Count("pk"))
        return [size for set_id, count in groups for size in ([count] if set_id else [1] * count)]

    def _stimuli(self, block: Block) -> QuerySet[Stimulus]:
        assert block.collection
        examples = Stimulus.objects.filter(examples__block=block)
        return block.collection.kept_stimuli.exclude(pk__in=examples).exclude(
            set__in=examples.exclude(set=None).values("set")
        )
