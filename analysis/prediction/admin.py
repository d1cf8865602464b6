"""Training a predictor from a data set, and applying it to a collection."""

from functools import partial
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from analysis.datasets.admin import DatasetAdmin
from analysis.fusion.jobs import models_of
from analysis.inputs.form_field import given_table
from analysis.models import Analysis, Dataset
from analysis.prediction import jobs
from analysis.prediction.settings import (
    METHODS,
    NOT_FOR_FEATURES,
    PAPER_FACTORS,
    PAPER_WEIGHTS,
    PIXEL_METHODS,
    PREDICTOR_FILE,
    Settings,
    comma_list,
)
from analysis.results.admin.reports import AnalysisAdmin
from analysis.results.sources import Standings
from cogsite.errors import InputError
from studies.admin import panels
from studies.admin.base import edit_page
from studies.admin.table_field import PostedTable, TableField
from studies.models import Collection, Project
from studies.stimuli.admin.collections import CollectionAdmin
from studies.stimuli.admin.image_names import ImageNamesField
from studies.stimuli.names import Corrections
from studies.storage import files

LISTED_REPORTS = 8
GROUP_FEATURES = {
    "natural": "Natural image statistics",
    "artistic": "Measures of photographic quality",
    "space": "GIST",
    "weird": "Outlier scores",
}


class TestingForm(forms.Form):
    classify = forms.BooleanField(
        label="Classify", required=False, help_text="Predict the chance of a rating above the threshold."
    )
    threshold = forms.FloatField(
        required=False,
        help_text="A rating above this is positive, for classifying and for the AUC. "
        "The default is the median.",
    )
    seed = forms.IntegerField(
        initial=0, min_value=0, max_value=2**31 - 1, help_text="The same seed gives the same folds."
    )
    image_names = ImageNamesField()


class TrainingForm(TestingForm):
    collection = forms.ModelChoiceField(
        Collection.objects.none(),
        label="The rated images",
        empty_label=None,
        help_text="They are matched to the data set by name.",
    )
    method = forms.ChoiceField(
        choices={name: METHODS[name] for name in PIXEL_METHODS},
        help_text="The first is usually much the best. It downloads 0.9 GB the first time, and "
        "without a GPU reads a few images a second.",
    )
    compare = forms.BooleanField(label="Test all the other methods beside it", required=False, initial=True)
    features = TableField(
        label="Features computed elsewhere",
        required=False,
        without=NOT_FOR_FEATURES,
        help_text="A table with a column “file”, to test beside the other methods.",
    )
    model = forms.ModelChoiceField(
        Analysis.objects.none(),
        label="Weights of the paper’s features",
        required=False,
        empty_label="As in the paper",
        help_text="Or from the paths of one of your models. Then say "
        "which of its factors each group of features stands for.",
    )
    outcome = forms.CharField(
        label="The model’s outcome", required=False, help_text="Needed only if it has several."
    )

    def __init__(self, dataset: Dataset, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["targets"] = forms.MultipleChoiceField(
            label="Predict", choices=_attributes(dataset), widget=forms.CheckboxSelectMultiple
        )
        for group, label in GROUP_FEATURES.items():
            usual = forms.TextInput({"placeholder": ", ".join(PAPER_FACTORS[group])})
            self.fields[group] = forms.CharField(label=f"{label}: factors", required=False, widget=usual)

    @property
    def main_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in ("targets", "collection", "method", "compare")]

    @property
    def further_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field not in self.main_fields]


class AttributesForm(TestingForm):
    others = forms.ModelMultipleChoiceField(
        Dataset.objects.none(),
        label="Impute further attributes from",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Other data sets of this project. Attributes match by name.",
    )

    def __init__(self, dataset: Dataset, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["target"] = forms.ChoiceField(label="Predict", choices=_attributes(dataset))
        self.fields["leave_out"] = forms.MultipleChoiceField(
            choices=_attributes(dataset),
            required=False,
            widget=forms.CheckboxSelectMultiple,
            help_text="Leave out any attribute that asks nearly the same as the target.",
        )
        self.order_fields(["target", "others", "leave_out"])


class CollectionForm(forms.Form):
    collection = forms.ModelChoiceField(Collection.objects.none(), empty_label=None)


class PredictorForm(forms.Form):
    predictor = forms.ModelChoiceField(Analysis.objects.none(), empty_label=None)


def _attributes(dataset: Dataset) -> dict[str, str]:
    if not dataset.imported:
        raise InputError("Import this data set first.")
    return {attribute["name"]: attribute["name"] for attribute in dataset.preview["attributes"]}


def _settings(targets: list[str], threshold: float | None, **chosen: Any) -> Settings:
    return Settings(thresholds={} if threshold is None else dict.fromkeys(targets, threshold), **chosen)


@DatasetAdmin.extend
@edit_page("train/")
def train(self: DatasetAdmin, request: HttpRequest, dataset: Dataset) -> HttpResponse:
    matches: dict[str, Any] = {}

    def start(
        collection: Collection,
        targets: list[str],
        compare: bool,
        features: PostedTable | None,
        image_names: Corrections,
        model: Analysis | None,
        outcome: str,
        **chosen: Any,
    ) -> Analysis:
        named = {group: comma_list([chosen.pop(group)]) for group in PAPER_WEIGHTS}
        factors = {group: names for group, names in named.items() if names}
        if model:
            from analysis.prediction.path_weights import path_weights

            parameters = files.read(model.results["parameters.csv"])
            chosen["weights"], _ = path_weights(
                parameters, name=f"“{model}”", factors=factors, outcome=outcome or None
            )
        elif factors or outcome:
            raise InputError("Factors and an outcome refer to a model. Choose one, or empty those fields.")
        others = list(PIXEL_METHODS) if compare else []
        if features:
            others.append("supplied")
        with given_table(features, dataset.project, matches) as given:
            return jobs.start_training(
                dataset=dataset,
                collection=collection,
                targets=targets,
                settings=_settings(targets, compare=others, **chosen),
                features=given,
                image_names=image_names,
            )

    project = dataset.project
    return self.form_page(
        request,
        partial(TrainingForm, dataset),
        start,
        dataset,
        choices={
            "collection": project.collections.all(),
            "model": models_of(project).filter(results__has_key="parameters.csv"),
        },
        initial={"collection": project.collections.filter(blocks__study=dataset.study_id or 0).first()},
        template="admin/analysis/prediction/train.html",
        image_matches=matches,
        title="Train a predictor",
    )


@DatasetAdmin.extend
@edit_page("from-attributes/")
def from_attributes(self: DatasetAdmin, request: HttpRequest, dataset: Dataset) -> HttpResponse:
    def start(
        target: str, others: list[Dataset], leave_out: list[str], image_names: Corrections, **chosen: Any
    ) -> Analysis:
        return jobs.start_attribute_comparison(
            dataset=dataset,
            others=others,
            target=target,
            leave_out=leave_out,
            image_names=image_names,
            settings=_settings([target], **chosen),
        )

    return self.form_page(
        request,
        partial(AttributesForm, dataset),
        start,
        dataset,
        choices={"others": dataset.project.datasets.filter(imported=True).exclude(pk=dataset.pk)},
        title="Predict from other ratings",
        intro="How well do an image’s other ratings predict this one? The report sets the observed "
        "attributes beside those with more imputed from other data sets.",
        button="Make the report",
    )


_APPLYING: dict[str, Any] = {
    "title": "Predict ratings",
    "intro": "Each image gets a model prediction with an interval, and a mark if it is unlike the images "
    "that the predictor learnt from.",
    "button": "Predict",
}


@AnalysisAdmin.extend
@edit_page("apply/")
def apply(self: AnalysisAdmin, request: HttpRequest, analysis: Analysis) -> HttpResponse:
    start = partial(jobs.start_prediction, predictor=analysis)
    choices = {"collection": analysis.project.collections.all()}
    return self.form_page(request, CollectionForm, start, analysis, choices=choices, **_APPLYING)


@CollectionAdmin.extend
@edit_page("predict/")
def predict(self: CollectionAdmin, request: HttpRequest, collection: Collection) -> HttpResponse:
    start = partial(jobs.start_prediction, collection=collection)
    choices = {"predictor": jobs.predictors_of(collection.project)}
    return self.form_page(request, PredictorForm, start, collection, choices=choices, **_APPLYING)


@panels.add("project_more", "admin/analysis/prediction/project.html")
def project_predictors(project: Project) -> dict[str, Any]:
    kinds = [kind.name for kind in (jobs.TRAINING, jobs.PREDICTION, jobs.ATTRIBUTES)]
    return {
        "datasets": project.datasets.filter(imported=True),
        "analyses": Standings().beside(
            project.analyses.filter(kind__in=kinds).select_related("job")[:LISTED_REPORTS]
        ),
    }


@panels.add("collection_buttons", "admin/analysis/prediction/buttons.html")
def collection_buttons(collection: Collection) -> dict[str, Any]:
    return {"has_predictors": jobs.predictors_of(collection.project).exists()}


@panels.add("analysis", "admin/analysis/prediction/panel.html")
def predictor_panel(analysis: Analysis) -> dict[str, Any]:
    source = analysis.parameters["predictor"] if analysis.kind == jobs.PREDICTION.name else 0
    return {
        "predictor_file": PREDICTOR_FILE if PREDICTOR_FILE in analysis.results else None,
        "predicted_by": jobs.predictors_of(analysis.project).filter(pk=source).first(),
    }
