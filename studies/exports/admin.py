from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase

from studies.admin.base import page
from studies.design.admin.studies import StudyAdmin
from studies.exports.answers import Selection
from studies.exports.download import download
from studies.models import Study
from studies.projects.access import Role


@StudyAdmin.extend
@page("export/<str:name>")
def export(self: StudyAdmin, request: HttpRequest, study: Study, name: str) -> HttpResponseBase:
    selection = Selection(study, simulated="simulated" in request.GET, with_ids="ids" in request.GET)
    if selection.with_ids and not self.allows(request, study, Role.EDITOR):
        raise PermissionDenied
    return download(selection, name, excel="excel" in request.GET)
