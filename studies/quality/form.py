from collections.abc import Iterator

from django import forms

from studies.quality.settings import EXCLUDE, FLAG, OFF, all_rules

CHOICES = {EXCLUDE: "Flag, and exclude the answers", FLAG: "Flag only", OFF: "Off"}


def _fields() -> Iterator[tuple[str, forms.Field]]:
    for rule in all_rules():
        yield rule.key, forms.ChoiceField(label=rule.name, choices=CHOICES, help_text=rule.help_text)
        if rule.limit:
            yield rule.limit.key, rule.limit.field


RulesForm: type[forms.Form] = type("RulesForm", (forms.Form,), dict(_fields()))
