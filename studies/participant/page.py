"""The one page that participants open."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from studies.links import linked_study
from studies.participant.describing import describe_page


@require_safe
@never_cache
def study_page(request: HttpRequest, link_key: str) -> HttpResponse:
    study = linked_study(link_key)
    return render(request, "participant/study.html", {"study": study, "setup": describe_page(study)})
