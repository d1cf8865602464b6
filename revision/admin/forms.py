"""Forms with a field for every setting of a recipe. A field left empty takes the preset's value."""

import json
from collections.abc import Iterator
from typing import Any

from django import forms
from django.forms import BoundField

from revision.engine.conditions import CONDITIONS, DEFAULT_CONDITIONS
from revision.engine.recipe import PRESETS, SETTINGS, RevisionError, make_recipe
from revision.models import Plan
from studies.models import Stimulus
from studies.stimuli.admin.choices import CollectionChoice, LongSelect

# Each group runs from the named setting to the next group's first.
GROUP_STARTS = {
    "hue_range": "Edits",
    "cone_radius_px": "Regions and edges",
    "patches": "Losses",
    "steps": "Optimiser",
    "check_contexts": "Checks",
}
MAIN_LABELS = {"preset": "Preset", "backbone": "Network", "strength": "Strength"}


class PlanForm(forms.Form):
    conditions = forms.MultipleChoiceField(
        label="Conditions in each set, beside the original",
        choices={name: f"{name}: {condition.about}" for name, condition in CONDITIONS.items()},
        initial=DEFAULT_CONDITIONS,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one condition."},
    )
    seed = forms.IntegerField(
        initial=0,
        min_value=0,
        max_value=2**31 - 1,
        help_text="The same seed and settings give the same pictures.",
    )
    name = forms.CharField(label="Name for the sets", max_length=160, required=False)

    def __init__(self, *args: Any, **options: Any):
        super().__init__(*args, **options)
        self.fields.update({name: _field(name) for name in SETTINGS})
        first = [name for name in self.fields if name not in SETTINGS and name not in PlanForm.base_fields]
        self.order_fields([*first, "conditions", *MAIN_LABELS])

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        settings = {name: values.pop(name, None) for name in SETTINGS}
        if not self.errors:
            try:
                values["recipe"] = make_recipe(**settings)
            except RevisionError as error:
                raise forms.ValidationError(str(error)) from error
        return values

    def main_fields(self) -> list[BoundField]:
        return [field for field in self if field.name in MAIN_LABELS or field.name not in SETTINGS]

    def groups(self) -> Iterator[tuple[str, list[BoundField], bool]]:
        """Each group's title and fields, and whether any of them departs from the preset."""
        names = list(SETTINGS)
        starts = [names.index(name) for name in GROUP_STARTS]
        for title, start, end in zip(GROUP_STARTS.values(), starts, [*starts[1:], None], strict=True):
            fields = [self[name] for name in names[start:end]]
            yield title, fields, any(field.value() not in (None, "") for field in fields)


class RunForm(PlanForm):
    source = CollectionChoice(label="Photographs")


class TryoutForm(PlanForm):
    photograph = forms.ModelChoiceField(Stimulus.objects.none(), empty_label=None, widget=LongSelect)


def initial_from(plan: Plan) -> dict[str, Any]:
    return {"conditions": plan.conditions, "seed": plan.seed, "preset": plan.recipe["preset"], **plan.changes}


def _field(name: str) -> forms.Field:
    about = SETTINGS[name].metadata
    options = {"label": MAIN_LABELS.get(name, name), "help_text": about["about"]}
    if name == "preset":
        return forms.ChoiceField(choices=about["choices"], **options)
    presets = {preset: getattr(make_recipe(preset=preset), name) for preset in PRESETS}
    field: forms.Field
    if "choices" in about:
        presets = {preset: about["choices"][value] for preset, value in presets.items()}
        choices = {"": "As in the preset", **about["choices"]}
        field = forms.TypedChoiceField(choices=choices, empty_value=None, required=False, **options)
    else:
        number = forms.IntegerField if SETTINGS[name].type is int else forms.FloatField
        field = number(min_value=about["range"][0], max_value=about["range"][1], required=False, **options)
    field.widget.attrs["data-presets"] = json.dumps(presets)
    return field
