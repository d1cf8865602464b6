from pathlib import PurePosixPath
from typing import Any

from csp.constants import NONE, SELF, UNSAFE_INLINE
from csp.decorators import csp
from django.contrib import admin
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils.decorators import method_decorator

from analysis.analyses import KINDS, run_again
from analysis.models import Analysis
from analysis.study_reports import start_study_reports
from cogsite.jobs.queues import retry
from studies import files
from studies.admin import panels
from studies.admin.base import ProjectScopedAdmin, action, page
from studies.admin.studies import StudyAdmin
from studies.downloads import file_download, zip_download
from studies.models import Study

# A report carries its own style and figures, and runs no script.
REPORT_POLICY = {
    "default-src": [NONE],
    "style-src": [UNSAFE_INLINE],
    "img-src": ["data:"],
    "frame-ancestors": [SELF],
}


@admin.register(Analysis)
class AnalysisAdmin(ProjectScopedAdmin[Analysis]):
    list_display = ["title", "analysis", "data", "project", "created_at"]
    list_select_related = ["project"]
    search_fields = ["title"]

    def analysis(self, analysis: Analysis) -> str:
        return KINDS[analysis.kind].label

    def data(self, analysis: Analysis) -> str:
        if KINDS[analysis.kind].predicted:
            return "Predicted from simulated" if analysis.simulated else "Predicted"
        return "Simulated" if analysis.simulated else "Real"

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    @page("")
    def overview(self, request: HttpRequest, analysis: Analysis) -> HttpResponse:
        names = [PurePosixPath(name) for name in analysis.files]
        return self.render(
            request,
            "admin/analysis/analysis.html",
            analysis,
            analysis=analysis,
            tables=[name.name for name in names if name.suffix == ".csv"],
            figures=[name.stem for name in names if name.suffix == ".svg"],
        )

    @page("report/")
    @method_decorator(csp(REPORT_POLICY))
    def report(self, request: HttpRequest, analysis: Analysis) -> HttpResponse:
        return HttpResponse(files.read(_stored(analysis, "report.html")))

    @page("files/<str:name>")
    def file(self, request: HttpRequest, analysis: Analysis, name: str) -> HttpResponseBase:
        return file_download(name, _stored(analysis, name))

    @page("all.zip")
    def all_files(self, request: HttpRequest, analysis: Analysis) -> HttpResponseBase:
        members = [(name, files.read_in_chunks(stored)) for name, stored in analysis.files.items()]
        return zip_download(f"{'simulated-' if analysis.simulated else ''}report-{analysis.pk}.zip", members)

    @action
    def retry(self, request: HttpRequest, analysis: Analysis) -> None:
        retry(analysis.jobs)

    @action
    def run_again(self, request: HttpRequest, analysis: Analysis) -> HttpResponse:
        return redirect(run_again(analysis))


def _stored(analysis: Analysis, name: str) -> str:
    if name not in analysis.files:
        raise Http404
    return analysis.files[name]


@StudyAdmin.extend
@action
def make_report(self: StudyAdmin, request: HttpRequest, study: Study) -> HttpResponse:
    started = start_study_reports(study=study, simulated="simulated" in request.POST)
    return redirect(started[0] if len(started) == 1 else study)


@panels.add("study_results", "admin/analysis/study_panel.html")
def real_reports(study: Study) -> dict[str, Any]:
    return {"analyses": study.analyses.filter(simulated=False).select_related("job")[:6], "rehearsal": False}


@panels.add("study_rehearsal", "admin/analysis/study_panel.html")
def simulated_reports(study: Study) -> dict[str, Any]:
    return {"analyses": study.analyses.filter(simulated=True).select_related("job")[:3], "rehearsal": True}
