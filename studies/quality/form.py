from django import forms

from studies.quality.settings import EXCLUDE, FLAG, OFF, RULES


def _rule(key: str, help_text: str) -> forms.ChoiceField:
    choices = {EXCLUDE: "Flag, and exclude the answers", FLAG: "Flag only", OFF: "Off"}
    return forms.ChoiceField(label=RULES[key], choices=choices, help_text=help_text)


def _percent(label: str) -> forms.IntegerField:
    return forms.IntegerField(label=label, min_value=1, max_value=100)


class RulesForm(forms.Form):
    attention = _rule("attention", "Any failure is flagged.")
    attention_failures = forms.IntegerField(
        label="Failures that exclude (or all, if fewer)", min_value=1, max_value=20
    )
    known_answers = _rule("known_answers", "Add such items on a block’s page.")
    known_answers_percent = _percent("Lowest share right, in per cent")
    repeats = _rule("repeats", "Honest people are inconsistent about pictures that are alike.")
    repeats_percent = _percent("Lowest share that match, in per cent")
    too_fast = _rule("too_fast", "Sorting three images is two choices; each rating is one.")
    fastest_ms = forms.IntegerField(
        label="Fastest median per choice, in milliseconds", min_value=1, max_value=60_000
    )
    same_position = _rule(
        "same_position", "In rankings, and only where chance would do it under once in 1,000."
    )
    same_position_percent = _percent("Share of first choices at one position, in per cent")
    straight_line = _rule("straight_line", "With fewer than 40 ratings it only flags.")
    straight_line_percent = _percent("Share of equal ratings, in per cent")
    disagreement = _rule(
        "disagreement",
        "Excluding drops honest raters for their taste, and inflates reliability. It is never applied in a "
        "block that compares conditions, and with fewer than 40 ratings it only flags.",
    )
    lowest_agreement = forms.FloatField(label="Lowest correlation with the others", min_value=-1, max_value=1)
    automation = _rule("automation", "Assistive software can look automated.")
