"""Scoring a collection's sets from its page."""

from functools import partial
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from analysis.inputs.form_field import given_table
from analysis.models import Analysis
from analysis.prediction.jobs import predictors_of
from analysis.scoring.collections import set_members
from analysis.scoring.jobs import SCORING, start_scoring
from analysis.scoring.plugins import RESMEM, RESMEM_LICENCE, installed_scorers
from cogsite.errors import InputError
from revision.engine.conditions import ORIGINAL
from studies.admin import panels
from studies.admin.base import edit_page
from studies.admin.table_field import PostedTable, TableField
from studies.models import Collection
from studies.stimuli.admin.collections import CollectionAdmin
from studies.stimuli.admin.image_names import ImageNamesField
from studies.stimuli.collection_zip import file_names

LISTED_REPORTS = 5


class ScoringForm(forms.Form):
    predictors = forms.ModelMultipleChoiceField(
        Analysis.objects.none(),
        label="Your predictors",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Use one that was trained without these photographs.",
    )
    table = TableField(
        label="Scores computed elsewhere",
        required=False,
        without=("layout",),
        help_text="CSV, TSV or xlsx, with a column “file” and a column for each score.",
    )
    thresholds = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 2, "placeholder": "nima=5"}),
        help_text="One score or scorer a line. Above its threshold, an image is classed positive. "
        "The default is the model’s own, or else the median of the condition to compare with.",
    )
    image_names = ImageNamesField()
    with_dropped = forms.BooleanField(label="Include sets that are dropped or held back", required=False)

    def __init__(self, conditions: list[str], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.scorer_labels = {
            name: f"Memorability, by ResMem. {RESMEM_LICENCE}" if name == RESMEM.name else name
            for name in installed_scorers()
        }
        self.fields["scorers"] = forms.MultipleChoiceField(
            label="Installed scorers",
            choices=self.scorer_labels,
            required=False,
            widget=forms.CheckboxSelectMultiple,
        )
        self.fields["reference"] = forms.ChoiceField(
            label="Compare with", choices={name: name for name in conditions}, initial=ORIGINAL
        )


@CollectionAdmin.extend
@edit_page("score/")
def score(self: CollectionAdmin, request: HttpRequest, collection: Collection) -> HttpResponse:
    matches: dict[str, Any] = {}

    def start(table: PostedTable | None, thresholds: str, **chosen: Any) -> Analysis:
        with given_table(table, collection.project, matches) as given:
            return start_scoring(
                collection=collection, table=given, thresholds=thresholds.splitlines(), **chosen
            )

    conditions = sorted(set(set_members(collection).values_list("condition", flat=True)))
    if not conditions:
        raise InputError("Scoring compares the images of sets, and there are none here. Revise these first.")
    predictors = predictors_of(collection.project)
    return self.form_page(
        request,
        partial(ScoringForm, conditions),
        start,
        collection,
        choices={"predictors": predictors},
        template="admin/analysis/scoring/form.html",
        title="Score with models",
        image_matches=matches,
        has_predictors=predictors.exists(),
        example_name=next(iter(file_names(collection).values())),
        resmem_licence=RESMEM_LICENCE,
    )


@panels.add("collection_buttons", "admin/analysis/scoring/buttons.html")
def buttons(collection: Collection) -> dict[str, Any]:
    return {"has_sets": collection.sets.exists()}


@panels.add("collection", "admin/analysis/scoring/reports.html")
def reports(collection: Collection) -> dict[str, Any]:
    made = collection.project.analyses.filter(kind=SCORING.name, parameters__collection=collection.pk)
    return {"analyses": made[:LISTED_REPORTS]}
