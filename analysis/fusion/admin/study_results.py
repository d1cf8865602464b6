"""A rating study's results as a data set, and their way back into the model that the study came from."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from analysis.datasets.storage import current_datasets, datasets_from_study
from analysis.fusion.jobs import EFA, models_of
from analysis.models import Analysis, FollowUp
from analysis.results.sources import Standings
from cogsite.errors import InputError
from studies.admin import panels
from studies.admin.base import action
from studies.blocks.rating import RATING
from studies.design.admin.studies import StudyAdmin
from studies.models import Study

MAX_MODELS = 30


@StudyAdmin.extend
@action
def fuse_back(self: StudyAdmin, request: HttpRequest, study: Study) -> HttpResponse:
    follow_up = get_object_or_404(FollowUp, study=study)
    wanted = request.POST.get("model", str(follow_up.analysis_id))
    if not (wanted.isdecimal() and (model := models_of(study.project).filter(pk=wanted).first())):
        raise InputError("That model has been deleted. Choose another.")
    made = current_datasets(study=study, simulated="simulated" in request.POST)
    query = urlencode([("data", dataset.pk) for dataset in made])
    return redirect(f"{reverse('admin:analysis_analysis_add_data', args=[model.pk])}?{query}")


@StudyAdmin.extend
@action
def make_dataset(self: StudyAdmin, request: HttpRequest, study: Study) -> HttpResponse:
    made = datasets_from_study(study=study, simulated="simulated" in request.POST)
    return redirect(made[0] if len(made) == 1 else study)


def _models_for(follow_up: FollowUp) -> list[Analysis]:
    """The survey's own model first, if it is still there, and then the newest."""
    models = models_of(follow_up.study.project).exclude(results={}).exclude(kind=EFA).defer("summary")
    own = list(models.filter(pk=follow_up.analysis_id or 0))
    return own + [each for each in models[:MAX_MODELS] if each not in own]


def _of_study(study: Study, simulated: bool) -> dict[str, Any]:
    return {
        "has_ratings": study.blocks.filter(kind=RATING.kind).exists(),
        "datasets": Standings().beside(study.datasets.filter(simulated=simulated)),
        "rehearsal": simulated,
        "models": _models_for(follow_up)
        if (follow_up := FollowUp.objects.filter(study=study).first())
        else [],
    }


@panels.add("study_results", "admin/analysis/datasets/study_panel.html")
def real_datasets(study: Study) -> dict[str, Any]:
    return _of_study(study, simulated=False)


@panels.add("study_rehearsal", "admin/analysis/datasets/study_panel.html")
def simulated_datasets(study: Study) -> dict[str, Any]:
    return _of_study(study, simulated=True)
