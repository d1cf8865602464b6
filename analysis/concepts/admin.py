"""Starting the concept and marginal analyses from a collection's page."""

from functools import partial
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from analysis.concepts.jobs import CONCEPTS, MARGINALS, Part, start_concepts, start_marginals
from analysis.models import Analysis
from revision.engine.concepts import settings as limits
from revision.engine.concepts.settings import MarginalSettings
from revision.engine.conditions import ORIGINAL
from studies.admin import panels
from studies.admin.base import edit_page
from studies.models import Collection, Stimulus
from studies.models.images import KEPT
from studies.stimuli.admin.choices import ImageChoice
from studies.stimuli.admin.collections import CollectionAdmin

OFFERED_PERCENTS = (1, 5, 10, 20, 30, limits.MAX_CONTEXT_PERCENT)
LISTED_REPORTS = 5


class ConceptsForm(forms.Form):
    stimulus = ImageChoice()
    regions = forms.IntegerField(
        initial=limits.DEFAULT_REGIONS,
        min_value=limits.MIN_REGIONS,
        max_value=limits.MAX_REGIONS,
        help_text="The regions form a grid, so 4, 6, 9 and 12 give the squarest ones. "
        "Without a GPU, 9 takes some seconds and 12 about half a minute.",
    )
    relu = forms.ChoiceField(
        label="Read the fully connected layer",
        choices={side: f"{side.capitalize()} its ReLU" for side in limits.RELU_SIDES},
        help_text="This sets the pictures and tables. Sparsity is reported for both, since it differs a lot.",
    )


class MarginalsForm(forms.Form):
    images = forms.TypedChoiceField(label="Images")
    against = forms.TypedChoiceField(
        label="Compare with", help_text="Two conditions of the same sets are compared set by set."
    )
    layer = forms.ChoiceField(
        choices={name: label.capitalize() for name, label in limits.LAYERS.items()},
        help_text="Revision works on conv3_3. The paper made this comparison at the fully connected layer, "
        "which takes about four times as long.",
    )
    context_percents = forms.TypedMultipleChoiceField(
        label="Context sizes",
        choices={percent: f"{percent}% of the patches" for percent in OFFERED_PERCENTS},
        coerce=int,
        initial=list(MarginalSettings.context_percents),
        widget=forms.CheckboxSelectMultiple,
    )
    contexts = forms.IntegerField(
        label="Contexts per image and size",
        initial=MarginalSettings.contexts,
        min_value=1,
        max_value=limits.MAX_CONTEXTS,
        help_text="More contexts take longer and lower the sampling noise. More images usually help more.",
    )
    blur_sigma_px = forms.FloatField(
        label="Blur of the copy",
        initial=MarginalSettings.blur_sigma_px,
        min_value=limits.MIN_BLUR_PX,
        max_value=limits.MAX_BLUR_PX,
        help_text="Gaussian sigma in pixels, with the image 224 pixels wide. For a blurred copy only.",
    )
    seed = forms.IntegerField(
        initial=MarginalSettings.seed,
        min_value=0,
        max_value=2**31 - 1,
        help_text="The same seed and settings give the same numbers.",
    )

    def __init__(self, collection: Collection, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        kept = Stimulus.objects.filter(KEPT, collection__project=collection.project_id)
        pairs = list(kept.order_by("condition").values_list("collection", "condition").distinct())
        parts = {
            f"{other.pk}:{condition}": Part(other, condition)
            for other in collection.project.collections.all()
            for pk, condition in pairs
            if pk == other.pk
        }
        own = {key: str(part) for key, part in parts.items() if part.collection == collection}
        others = {"blurred": "A blurred copy (kappa)"} | {key: f"{part} (tau)" for key, part in parts.items()}
        for name, choices in (("images", own), ("against", others)):
            field = self.fields[name]
            assert isinstance(field, forms.TypedChoiceField)
            field.choices, field.coerce = list(choices.items()), parts.get
        # The paper's kappa is that of unedited photographs.
        self.fields["images"].initial = f"{collection.pk}:{ORIGINAL}"


@CollectionAdmin.extend
@edit_page("concepts/")
def concepts(self: CollectionAdmin, request: HttpRequest, collection: Collection) -> HttpResponse:
    return self.form_page(
        request,
        ConceptsForm,
        start_concepts,
        collection,
        choices={"stimulus": collection.kept_stimuli},
        title="Find an image\N{RIGHT SINGLE QUOTATION MARK}s concepts",
        intro="VGG-16 is shown every combination of a few regions of one image. The report shows which "
        "regions act together, how much each contributes, and whether a few combinations explain the whole.",
        button="Make the report",
    )


@CollectionAdmin.extend
@edit_page("marginals/")
def marginals(self: CollectionAdmin, request: HttpRequest, collection: Collection) -> HttpResponse:
    def start(images: Part, against: Part | None, **settings: Any) -> Analysis:
        return start_marginals(images=images, against=against, settings=MarginalSettings(**settings))

    return self.form_page(
        request,
        partial(MarginalsForm, collection),
        start,
        collection,
        title="Compare marginals",
        intro="A marginal is how much VGG-16 responds when one more patch of an image is shown. The report "
        "compares their sizes in two groups of images, beside the difference that chance alone would give.",
        button="Make the report",
    )


@panels.add("collection_buttons", "admin/analysis/concepts/buttons.html")
def buttons(collection: Collection) -> dict[str, Any]:
    return {"has_images": collection.kept_stimuli.exists()}


@panels.add("collection", "admin/analysis/concepts/reports.html")
def reports(collection: Collection) -> dict[str, Any]:
    made = collection.project.analyses.filter(kind__in=[CONCEPTS.name, MARGINALS.name])
    return {"analyses": made.filter(parameters__collection=collection.pk)[:LISTED_REPORTS]}
