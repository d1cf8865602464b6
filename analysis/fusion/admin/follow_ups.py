"""Creating the study that a model asks for."""

from copy import deepcopy
from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse

from analysis.fusion.follow_ups import create_follow_up, questions_for
from analysis.models import Analysis
from analysis.results.admin.reports import AnalysisAdmin
from cogsite.common.wording import listed
from cogsite.errors import InputError
from studies.admin.base import edit_page
from studies.blocks.rating import RATING
from studies.models import Study

RATINGS_EACH = 20


@AnalysisAdmin.extend
@edit_page("survey/")
def survey(self: AnalysisAdmin, request: HttpRequest, analysis: Analysis) -> HttpResponse:
    if not (shortest := analysis.summary.get("survey")):
        raise InputError("Only a fitted model has a shortest survey.")
    return _study_page(
        self,
        request,
        analysis,
        [question["attribute"] for question in shortest["questions"]],
        name="Shortest survey",
        title="Create the shortest survey",
        intro="It asks the clearest attribute of each predictor.",
        survey=shortest,
    )


@AnalysisAdmin.extend
@edit_page("bridge/<int:number>/")
def bridge(self: AnalysisAdmin, request: HttpRequest, analysis: Analysis, number: int) -> HttpResponse:
    pairs = analysis.summary.get("unlinked", [])
    if number >= len(pairs):
        raise Http404
    factors = listed(pairs[number]["factors"])
    return _study_page(
        self,
        request,
        analysis,
        pairs[number]["bridging_attributes"],
        name=f"Bridge between {factors}",
        title="Create a bridging study",
        intro=f"No image was rated on both {factors}. About {pairs[number]['bridging_images']} images "
        "rated on the questions below will measure their correlation.",
    )


def _study_page(
    site: AnalysisAdmin,
    request: HttpRequest,
    analysis: Analysis,
    attributes: list[str],
    name: str,
    **context: Any,
) -> HttpResponse:
    questions = {
        f"question_{number}": each for number, each in enumerate(questions_for(analysis, attributes))
    }
    fields = {
        "name": forms.fields_for_model(Study, ["name"])["name"],
        "collection": deepcopy(RATING.form.base_fields["collection"]),
        "ratings_each": deepcopy(RATING.form.base_fields["ratings_each"]),
    }
    for key, question in questions.items():
        draft = question.draft
        source = "From the project’s library" if draft.pk else "New to the library, so check the wording"
        origin = question.origin
        guessed = f" {origin.data_set} gives no range, so check this one." if question.guessed_scale else ""
        fields[key] = forms.CharField(
            label=f"Question for {question.attribute}",
            initial=draft.question,
            max_length=300,
            help_text=f"{source}. From {draft.minimum} to {draft.maximum}: "
            f"{', '.join(draft.anchors.lower().splitlines()) or 'no, yes'}.{guessed}",
        )
        if origin.reversed:
            fields[f"{key}_direction"] = forms.ChoiceField(
                label="Its answers",
                required=False,
                choices={"": "Reverse them", "keep": "Take them as they are"},
                help_text=f"The model reverses “{origin.column}” of {origin.data_set}. Reverse the answers "
                "too, unless this question’s scale runs the other way from that column’s.",
            )

    def create(**values: Any) -> Study:
        wordings = {question.attribute: values.pop(key) for key, question in questions.items()}
        kept = [each.attribute for key, each in questions.items() if values.pop(f"{key}_direction", "")]
        reversals = dict.fromkeys(kept, False)
        return create_follow_up(analysis, wordings, reversals=reversals, by=str(request.user), **values)

    return site.form_page(
        request,
        type("FollowUpForm", (forms.Form,), fields),
        create,
        analysis,
        initial={"name": name, "ratings_each": RATINGS_EACH},
        choices={"collection": analysis.project.collections.all()},
        template="admin/analysis/fusion/follow_up.html",
        button="Create the study",
        has_defaults=True,
        **context,
    )
