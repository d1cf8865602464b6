"""The fields of the matching page."""

from typing import Any

from django import forms

from analysis.datasets.attribute_table import Attribute, attribute_name
from analysis.fusion.matching import Match
from analysis.fusion.stats.results import MAX_IMPUTATIONS
from analysis.fusion.stats.syntax.model_text import MAX_CHARACTERS
from studies.stimuli.admin.image_names import ImageNamesField

PROPOSE, WRITTEN, EXPLORE = "propose", "written", "explore"


class ColumnForm(forms.Form):
    """What becomes of one column of one data set."""

    attribute = forms.CharField(label="Attribute", max_length=200)
    low = forms.FloatField(label="Lowest value", required=False)
    high = forms.FloatField(label="Highest value", required=False)
    reversed = forms.BooleanField(label="Reversed", required=False)
    role = forms.ChoiceField(
        label="Use", choices={"model": "In the model", "auxiliary": "Auxiliary", "left_out": "Left out"}
    )

    def __init__(self, match: Match, column: Attribute, data: Any, *, prefix: str) -> None:
        ends = {"low": _plain(match.low), "high": _plain(match.high)}
        super().__init__(data, prefix=prefix, initial=vars(match) | ends, use_required_attribute=False)
        self.data_set, self.column = match.data_set, match.column
        for field in self.fields.values():
            field.widget.attrs["aria-label"] = f"{field.label} of {self.column} in {self.data_set}"
        self.fields["low"].widget.attrs["placeholder"] = f"{column.low:.3g}"
        self.fields["high"].widget.attrs["placeholder"] = f"{column.high:.3g}"
        self._as_given = match

    def clean_attribute(self) -> str:
        return attribute_name(self.cleaned_data["attribute"])

    @property
    def match(self) -> Match:
        return Match(self.data_set, self.column, **self.cleaned_data) if self.is_valid() else self._as_given


class ModelForm(forms.Form):
    title = forms.CharField(label="Title of the report", max_length=500)
    method = forms.ChoiceField(label="Model", widget=forms.RadioSelect)
    outcome = forms.CharField(
        required=False,
        widget=forms.Select,
        help_text="The other factors will predict the factor that holds this attribute.",
    )
    model = forms.CharField(
        label="Model text",
        required=False,
        max_length=MAX_CHARACTERS,
        widget=forms.Textarea({"rows": 10, "spellcheck": "false"}),
    )
    factors = forms.IntegerField(
        label="Number of factors", required=False, min_value=1, help_text="Otherwise by parallel analysis."
    )
    rotation = forms.ChoiceField(
        choices={
            "oblimin": "Oblimin",
            "oblimin_kaiser": "Oblimin with Kaiser normalisation",
            "promax": "Promax",
            "none": "None",
        }
    )
    imputations = forms.IntegerField(min_value=2, max_value=MAX_IMPUTATIONS)
    prior = forms.ChoiceField(
        choices={"ridge": "Ridge", "noninformative": "Noninformative: the paper’s, which can collapse"}
    )
    seed = forms.IntegerField(min_value=0, max_value=2**31 - 1)
    fix_negative_variances = forms.BooleanField(
        label="Fix negative variances at zero", required=False, help_text="The report then says so."
    )
    standardise = forms.BooleanField(
        label="Standardise each data set on its own",
        required=False,
        help_text="This erases real differences between the collections.",
    )
    separate_images = forms.BooleanField(
        label="Keep the images separate",
        required=False,
        help_text="For names that only happen to agree. Only your corrections then join images.",
    )
    image_names = ImageNamesField(label="Your corrections")

    def __init__(self, data: Any, *, initial: dict[str, Any], several: bool) -> None:
        super().__init__(data, initial=initial, label_suffix="", use_required_attribute=False)
        methods = {PROPOSE: "Propose one from the data", WRITTEN: "Write or edit one"}
        if not several:
            methods[EXPLORE] = "None: exploratory factor analysis only"
            del self.fields["standardise"], self.fields["separate_images"], self.fields["image_names"]
        method = self.fields["method"]
        assert isinstance(method, forms.ChoiceField)
        method.choices = list(methods.items())

    def offer_outcomes(self, attributes: list[str]) -> None:
        offered = [("", "Choose for me"), *((name, name) for name in sorted(attributes))]
        self.fields["outcome"].widget.choices = offered

    @property
    def advanced(self) -> list[forms.BoundField]:
        elsewhere = ("title", "method", "outcome", "model", "image_names", "separate_images")
        return [field for field in self if field.name not in elsewhere]

    @property
    def advanced_touched(self) -> bool:
        return self.is_bound and any(each.errors or each.name in self.changed_data for each in self.advanced)


def _plain(number: float | None) -> float | None:
    """So that a field shows 7, not 7.0."""
    return int(number) if number is not None and number % 1 == 0 else number
