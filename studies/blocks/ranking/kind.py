"""Put the images of a set in order."""

import math
import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, groupby
from typing import Any

from django import forms
from django.db.models import QuerySet

from cogsite.common.wording import name_some
from cogsite.errors import InputError
from studies.blocks.base import Draw, Report, SimulatedParticipant, Starter
from studies.blocks.image_task import DRAWN, ImageTask, ImageTaskForm
from studies.blocks.ranking.goals import RankingPlan
from studies.blocks.ranking.rules import SAME_POSITION, same_position
from studies.blocks.ranking.table import responses_table
from studies.exports.answers import Selection
from studies.exports.table import Table
from studies.models import Block, Collection, Example, Project, Slot, Stimulus, StimulusSet, Trial
from studies.quality.settings import Finding
from studies.words import ENGLISH_STARTERS

# How much a simulated effect varies from set to set, as a standard deviation around 1.
SET_VARIATION = 0.4


class RankingForm(ImageTaskForm):
    field_order = ["title", "collection", "sets_per_participant", "first_label", "last_label"]
    title = forms.CharField(label="Question", max_length=300, help_text="Shown above the images.")
    collection = forms.ModelChoiceField(Collection.objects.none(), label="Sets to rank", empty_label=None)
    sets_per_participant = forms.IntegerField(
        initial=20, min_value=1, max_value=500, help_text="Everyone gets all sets if there are fewer."
    )
    first_label = forms.CharField(
        label="Word for the first rank", initial=ENGLISH_STARTERS["first_rank"], max_length=40
    )
    last_label = forms.CharField(
        label="Word for the last rank", initial=ENGLISH_STARTERS["last_rank"], max_length=40
    )


class Ranking(ImageTask):
    kind = "ranking"
    label = "Ranking"
    summary = "Sort the 2 to 8 images of each set. With two images, one click answers."
    form = RankingForm
    initial = {"title": ENGLISH_STARTERS["ranking_title"]}
    worded_settings = ("first_label", "last_label")
    order = 30
    shows_sets = True
    starter = Starter(
        ENGLISH_STARTERS["ranking_instructions"], ("first_label", "last_label", "sets_per_participant")
    )
    goals = {"ranking": RankingPlan}
    slot_noun = "set"
    example_label = "The image that should come first in its set"
    planning_imports = ("studies.blocks.ranking.counterbalancing",)
    rules = (SAME_POSITION,)
    table_name = "responses.csv"
    report = Report("rankings", "Rankings", "analysis.rankings.study_report.report")

    def choices(self, project: Project) -> dict[str, QuerySet[Any]]:
        return {"collection": project.collections.filter(sets__isnull=False).distinct()}

    def problems(self, block: Block) -> list[str]:
        if not self._sets(block).exists():
            return [f"“{block.collection}” has no sets to rank."]
        return super().problems(block)

    def advice(self, block: Block) -> Iterator[str]:
        """A misnamed file leaves a set short of a condition."""
        alike = defaultdict(list)
        for slot in self.slots(block):
            alike[tuple(slot.conditions)].append(slot.name)
        usual, *others = sorted(alike.values(), key=len, reverse=True) or [[]]
        if (odd := [name for names in others for name in names]) and len(odd) < len(usual):
            yield f"These sets have other conditions than most: {name_some(odd)}."

    def right_answer(self, example: Example) -> str:
        return "comes first"

    def example_problem(self, block: Block, example: Example) -> str:
        conditions = [member.condition for member in _set_of(example)]
        if StimulusSet.size_problem(len(conditions)):
            return f"“{example}” is not in a set that can be ranked."
        studied = Stimulus.objects.filter(set__in=self._sets(block), condition__in=conditions)
        if example.kind == Trial.Kind.CHECK and studied.order_by().values("condition").distinct().count() > 1:
            return (
                f"The set of “{example}” compares conditions under study, so it cannot have a known answer."
            )
        return ""

    def slots(self, block: Block) -> Iterator[Slot]:
        from studies.blocks.ranking.counterbalancing import orders

        members = Stimulus.objects.filter(set__in=self._sets(block)).order_by("set", "condition")
        for name, group in groupby(members.values_list("set__name", "pk", "condition"), lambda row: row[0]):
            _, stimuli, conditions = zip(*group, strict=True)
            counts = [0] * len(orders(len(stimuli)))
            yield Slot(name=name, stimuli=list(stimuli), conditions=list(conditions), order_counts=counts)

    def main_trials(self, block: Block, draw: Draw, rng: random.Random) -> list[Trial]:
        # SciPy would add a third of a second to every command.
        from studies.blocks.ranking.counterbalancing import choose_orders, orders

        alike = defaultdict(list)
        for slot in draw(self.settings(block)["sets_per_participant"]):
            alike[tuple(slot.conditions)].append(slot)
        trials = []
        for conditions, slots in alike.items():
            chosen = choose_orders(len(conditions), [slot.order_counts for slot in slots], rng)
            for slot, order in zip(slots, chosen, strict=True):
                shown = orders(len(conditions))[order]
                plan = {
                    "slot": slot.pk,
                    "order": order,
                    "set": slot.name,
                    "conditions": [conditions[index] for index in shown],
                }
                trials.append(Trial(block=block, stimuli=[slot.stimuli[index] for index in shown], plan=plan))
        rng.shuffle(trials)
        return trials

    def example_trial(self, block: Block, example: Example, rng: random.Random) -> Trial:
        members = _set_of(example)
        rng.shuffle(members)
        plan = {
            "set": str(example.stimulus.set),
            "conditions": [member.condition for member in members],
            "expected": members.index(example.stimulus),
        }
        return Trial(block=block, stimuli=[member.pk for member in members], plan=plan)

    def instructed_trial(self, block: Block, like: Trial, rng: random.Random) -> Trial:
        positions = range(len(like.stimuli))
        right = rng.choice(positions)
        plan = {
            "set": "(attention check)",
            "conditions": ["instructed" if each == right else f"other_{each + 1}" for each in positions],
            "cards": ["check_this" if each == right else "check_not_this" for each in positions],
            "expected": right,
        }
        return Trial(block=block, stimuli=[DRAWN] * len(positions), plan=plan)

    def repeat_of(self, trial: Trial, rng: random.Random) -> Trial:
        # Every image moves, or someone who always chooses one position would look consistent.
        repeat, shift = super().repeat_of(trial, rng), rng.randrange(1, len(trial.stimuli))
        repeat.stimuli = trial.stimuli[shift:] + trial.stimuli[:shift]
        repeat.plan["conditions"] = trial.plan["conditions"][shift:] + trial.plan["conditions"][:shift]
        return repeat

    def describe(self, block: Block) -> dict[str, Any]:
        settings = self.settings(block)
        return super().describe(block) | {"first": settings["first_label"], "last": settings["last_label"]}

    def clean_answer(self, trial: Trial, answer: dict[str, Any]) -> dict[str, Any]:
        order = answer.get("order")
        whole_numbers = isinstance(order, list) and all(type(position) is int for position in order)
        if not whole_numbers or sorted(answer["order"]) != list(range(len(trial.stimuli))):
            raise InputError("The order must name each of the trial's positions once.")
        return {"order": order}

    def passed(self, plan: dict[str, Any], answer: dict[str, Any]) -> bool | None:
        return answer["order"][0] == plan["expected"] if "expected" in plan else None

    def consistency(self, first: Trial, second: Trial) -> float:
        before, after = (set(combinations(_ranked(trial), 2)) for trial in (first, second))
        return len(before & after) / len(before)

    def decisions(self, trial: Trial) -> int:
        return len(trial.stimuli) - 1

    def findings(self, trials: list[Trial], limits: dict[str, Any]) -> Iterator[Finding]:
        return same_position(trials, limits)

    def table(self, selection: Selection) -> Table:
        return responses_table(selection, self)

    def summarise(self, trial: Trial) -> tuple[str, str]:
        return trial.plan["set"], ", ".join(_ranked(trial)) + self.verdict(trial) if hasattr(
            trial, "response"
        ) else ""

    def simulate(self, trial: Trial, person: SimulatedParticipant) -> dict[str, Any]:
        strength = person.sensitivity * random.Random(trial.plan["set"]).gauss(1, SET_VARIATION)
        # Sorting by worth plus Gumbel noise draws from the Plackett-Luce model.
        utility = [
            strength * person.worths.get(condition, 0) - math.log(person.rng.expovariate(1))
            for condition in trial.plan["conditions"]
        ]
        if "expected" in trial.plan:
            utility[trial.plan["expected"]] = math.inf
        return {"order": sorted(range(len(utility)), key=lambda position: -utility[position])}

    def _sets(self, block: Block) -> QuerySet[StimulusSet]:
        assert block.collection
        return block.collection.kept_sets.exclude(stimuli__examples__block=block)


def _set_of(example: Example) -> list[Stimulus]:
    return list(example.stimulus.set.stimuli.all()) if example.stimulus.set else []


def _ranked(trial: Trial) -> list[str]:
    return [trial.plan["conditions"][position] for position in trial.response.answer["order"]]
