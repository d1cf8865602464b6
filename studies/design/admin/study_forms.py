from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator

from studies.blocks import TYPES
from studies.blocks.base import BlockType
from studies.blocks.pages import CONSENT_TEXT
from studies.models import Study
from studies.participation.rehearsal import MAX_PARTICIPANTS
from studies.stimuli.admin.choices import CollectionChoice
from studies.words import languages

SETTINGS = ["name", "title", "language", "target", "idle_minutes", "reward", "expected_minutes"]


def _with_limits(field: Any) -> forms.Field:
    """A form field leaves its column's validators to a model form, and these forms are not that."""
    kinds = {MinValueValidator: "min_value", MaxValueValidator: "max_value"}
    return field.formfield(
        **{kinds[type(each)]: each.limit_value for each in field.validators if type(each) in kinds}
    )


_study_fields = {name: _with_limits(Study._meta.get_field(name)) for name in SETTINGS}

SettingsForm = type("SettingsForm", (forms.Form,), dict(_study_fields))

# The kinds that a new study can be built around. The first is the usual one.
STARTERS = {kind: type_.starter for kind, type_ in TYPES.items() if type_.starter}


def starters_for(*, has_sets: bool) -> list[BlockType]:
    """The `STARTERS` that suit a collection with sets, or one with single images only."""
    return [TYPES[kind] for kind in STARTERS if has_sets or not TYPES[kind].shows_sets]


def new_study_form(kind: str) -> type[forms.Form]:
    task_fields = TYPES[kind].form.base_fields
    fields = {
        "collection": CollectionChoice(
            label=task_fields["collection"].label, help_text="What you dropped is left out."
        ),
        "name": _study_fields["name"],
        "language": forms.TypedChoiceField(
            choices=languages,
            empty_value="en",
            initial="en",
            required=False,
            help_text="The texts below are put into it, except those that you reword. Write those in it.",
        ),
        "title": _study_fields["title"],
        "consent": forms.CharField(
            widget=forms.Textarea({"rows": 8}),
            initial=CONSENT_TEXT,
            max_length=50_000,
            help_text=(
                "Use the wording that your ethics board approved, with a contact address. Markdown works."
            ),
        ),
        "instructions": forms.CharField(
            widget=forms.Textarea({"rows": 8}), initial=STARTERS[kind].instructions, max_length=50_000
        ),
        "question": forms.CharField(
            label="Above the images", initial=TYPES[kind].initial["title"], max_length=300
        ),
        **{name: task_fields[name] for name in STARTERS[kind].settings},
        "target": _study_fields["target"],
    }
    return type("NewStudyForm", (forms.Form,), fields)


class SimulationForm(forms.Form):
    participants = forms.IntegerField(initial=48, min_value=1, max_value=MAX_PARTICIPANTS)
    effect = forms.ChoiceField(
        label="Planted effect",
        choices={"none": "None: conditions make no difference", "small": "Small", "large": "Large"},
        help_text="It favours cog_plus, then original, then cog_minus; other conditions alphabetically.",
    )
    seed = forms.IntegerField(initial=0, min_value=0, max_value=2**31 - 1)
