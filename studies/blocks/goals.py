"""The forms of the planner, each of which finds the participants that one aim takes."""

from django import forms


def count_field(label: str, initial: int, help_text: str = "") -> forms.IntegerField:
    return forms.IntegerField(
        label=label, initial=initial, min_value=1, max_value=100_000, help_text=help_text
    )


def amount_field(label: str, initial: float, help_text: str = "") -> forms.FloatField:
    return forms.FloatField(label=label, initial=initial, min_value=0, max_value=100_000, help_text=help_text)


class Goal(forms.Form):
    """Every field needs an initial value, as the planner opens with an answer."""

    label: str

    def plan(self) -> tuple[int | None, str]:
        """The usable participants needed, if any number will do, and a sentence about it."""
        raise NotImplementedError


class Power(Goal):
    sets = count_field("Sets", 120)
    sets_per_participant = count_field("Sets for each participant", 20)
    power = amount_field("Power", 0.8)
    alpha = amount_field("Alpha", 0.05)
