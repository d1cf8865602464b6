"""What tasks with images share: practice, attention checks, known-answer items and repeats."""

import random
from typing import Any

from django import forms

from studies.blocks.base import BlockForm, BlockType, Draw
from studies.models import Block, Example, Stimulus, Trial
from studies.words import words

# The sorts of check.
INSTRUCTED, KNOWN = "instructed", "known"
# Stands in a trial's stimuli for a picture that is drawn on request.
DRAWN = 0


class ImageTaskForm(BlockForm):
    text = None  # type: ignore[assignment]
    attention_checks = forms.IntegerField(
        initial=0,
        min_value=0,
        max_value=10,
        help_text="Extra trials whose picture says what to answer. Two is usual in a paid study.",
    )
    repeats = forms.IntegerField(
        label="Repeated trials",
        initial=0,
        min_value=0,
        max_value=50,
        help_text="Shown a second time at the end, to measure consistency. They stay out of the results.",
    )


class ImageTask(BlockType):
    has_examples = True
    # The label of an example's image.
    example_label: str | None = None

    def main_trials(self, block: Block, draw: Draw, rng: random.Random) -> list[Trial]:
        raise NotImplementedError

    def example_trial(self, block: Block, example: Example, rng: random.Random) -> Trial:
        raise NotImplementedError

    def instructed_trial(self, block: Block, like: Trial, rng: random.Random) -> Trial:
        """Its plan's `cards` hold, for each position, the key of the words to draw there."""
        raise NotImplementedError

    def repeat_of(self, trial: Trial, rng: random.Random) -> Trial:
        plan = {name: value for name, value in trial.plan.items() if name not in ("slot", "order")}
        return Trial(block=trial.block, stimuli=trial.stimuli, plan=plan)

    def consistency(self, first: Trial, second: Trial) -> float:
        """The share of a repeated trial's answers that match the first time."""
        raise NotImplementedError

    def decisions(self, trial: Trial) -> int:
        """The fewest choices that answer the trial."""
        raise NotImplementedError

    def example_fields(self, block: Block) -> dict[str, forms.Field]:
        """What the admin asks about an example besides its image, by column of `Example`."""
        return {}

    def right_answer(self, example: Example) -> str:
        """In words for the researcher."""
        raise NotImplementedError

    def example_problem(self, block: Block, example: Example) -> str:
        raise NotImplementedError

    def problems(self, block: Block) -> list[str]:
        found = (self.example_problem(block, example) for example in block.examples.all())
        return list(filter(None, found))

    def plan(self, block: Block, draw: Draw, rng: random.Random) -> list[Trial]:
        settings = self.settings(block)
        main = self.main_trials(block, draw, rng)
        practice, checks, repeats = [], [], []
        for example in block.examples.select_related("stimulus"):
            trial = self.example_trial(block, example, rng)
            trial.kind = example.kind
            if example.kind == Trial.Kind.PRACTICE:
                trial.plan["feedback"] = example.feedback
                practice.append(trial)
            else:
                trial.plan["check"] = KNOWN
                checks.append(trial)
        for _ in range(settings["attention_checks"]):
            like = rng.choice(main)
            trial = self.instructed_trial(block, like, rng)
            trial.kind = Trial.Kind.CHECK
            trial.plan |= {"check": INSTRUCTED, "shaped_like": like.stimuli[0]}
            checks.append(trial)
        # Not the last trial, whose repeat could follow it at once.
        earlier = main[:-1] or main
        for index in sorted(rng.sample(range(len(earlier)), min(settings["repeats"], len(earlier)))):
            main[index].plan["repeated"] = index
            repeats.append(self.repeat_of(main[index], rng))
            repeats[-1].kind = Trial.Kind.REPEAT
        for check in checks:
            main.insert(rng.randint(1, len(main)), check)
        return practice + self.arrange(main + repeats, rng)

    def arrange(self, trials: list[Trial], rng: random.Random) -> list[Trial]:
        return trials

    def describe_trial(self, trial: Trial) -> dict[str, Any]:
        if trial.kind != Trial.Kind.PRACTICE:
            return {}
        return {"practice": {"expected": trial.plan["expected"], "feedback": trial.plan["feedback"]}}

    def image(self, trial: Trial, position: int) -> bytes:
        if trial.stimuli[position] != DRAWN:
            return super().image(trial, position)
        from studies.stimuli.drawn.cards import card

        # The instruction is in the pixels, so that the trial's description looks like any other's.
        key = trial.plan["cards"][position]
        size = Stimulus.objects.values_list("width", "height").get(pk=trial.plan["shaped_like"])
        return card(words(trial.block.study.language)[key], size)

    def verdict(self, trial: Trial) -> str:
        passed = self.passed(trial.plan, trial.response.answer)
        return "" if passed is None else " (right)" if passed else " (wrong)"
