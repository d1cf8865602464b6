from pathlib import PurePosixPath
from typing import Any

from csp.constants import NONE, SELF, UNSAFE_INLINE
from csp.decorators import csp
from django.contrib import admin
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils.decorators import method_decorator

from analysis.fusion.jobs import MODEL_KINDS, refit_on_current_data
from analysis.models import Analysis
from analysis.results.admin.base import ResultAdmin
from analysis.results.downloads import PAGE, Handout
from analysis.results.jobs import KINDS, run_again
from analysis.results.sources import Standings
from analysis.results.study_reports import report_on_current_data, start_study_reports
from cogsite.jobs.models import Job
from cogsite.jobs.queues import retry
from studies.admin import panels
from studies.admin.base import action, page
from studies.design.admin.studies import StudyAdmin
from studies.exports.workbook import ALL_SHEETS
from studies.models import Study
from studies.storage.downloads import zip_download

# A report carries its own style and figures, and runs no script.
REPORT_POLICY = {
    "default-src": [NONE],
    "style-src": [UNSAFE_INLINE],
    "img-src": ["data:"],
    "frame-ancestors": [SELF],
}


@admin.register(Analysis)
class AnalysisAdmin(ResultAdmin[Analysis]):
    list_display = ["name", "state", "analysis", "data", "project", "created_at"]
    list_select_related = ["project", "job"]
    search_fields = ["title"]

    @admin.display(ordering="title")
    def name(self, analysis: Analysis) -> str:
        """A study's reports all have its name. Their downloads have this number too."""
        return f"{analysis} (report {analysis.pk})"

    def state(self, row: Any) -> str:
        if row.results or not row.job:
            return super().state(row) or "Finished"
        return "Waiting" if row.job.state == Job.State.QUEUED else row.job.get_state_display()

    def analysis(self, analysis: Analysis) -> str:
        return KINDS[analysis.kind].label

    def data(self, analysis: Analysis) -> str:
        if KINDS[analysis.kind].predicted:
            return "Predicted from simulated" if analysis.simulated else "Predicted"
        return "Simulated" if analysis.simulated else "Real"

    def losses(self, analysis: Analysis) -> list[str]:
        return [
            f"Its link to the study “{follow_up.study}”, which stays and can be fused into another model"
            for follow_up in analysis.follow_ups.select_related("study")
        ]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    @page("")
    def overview(self, request: HttpRequest, analysis: Analysis) -> HttpResponse:
        handout = Handout(analysis)
        names = [PurePosixPath(name) for name in handout.names]
        return self.render(
            request,
            "admin/analysis/analysis.html",
            analysis,
            analysis=analysis,
            standing=handout.standing,
            can_update=bool(analysis.study_id or (handout.standing.changed and analysis.kind in MODEL_KINDS)),
            tables=handout.workbooks,
            figures=[name.stem for name in names if name.suffix == ".svg"],
        )

    @page("report/")
    @method_decorator(csp(REPORT_POLICY))
    def report(self, request: HttpRequest, analysis: Analysis) -> HttpResponse:
        handout = _handout(analysis, PAGE)
        # The page around the frame gives the notices.
        return HttpResponse(handout.page(notices=[] if "framed" in request.GET else handout.standing.notices))

    @page("files/<str:name>")
    def file(self, request: HttpRequest, analysis: Analysis, name: str) -> HttpResponseBase:
        handout = _handout(analysis, name)
        saved_as = _bundle_name(handout, "xlsx") if name == ALL_SHEETS else handout.standing.prefix + name
        return handout.download(name, saved_as=saved_as)

    @page("all.zip")
    def all_files(self, request: HttpRequest, analysis: Analysis) -> HttpResponseBase:
        handout = Handout(analysis)
        return zip_download(_bundle_name(handout, "zip"), list(handout.members(handout.names)))

    @action
    def retry(self, request: HttpRequest, analysis: Analysis) -> None:
        retry(analysis.jobs)

    @action
    def run_again(self, request: HttpRequest, analysis: Analysis) -> HttpResponse:
        return redirect(run_again(analysis))

    @action
    def use_current_data(self, request: HttpRequest, analysis: Analysis) -> HttpResponse:
        if analysis.study_id:
            return redirect(report_on_current_data(analysis))
        return redirect(refit_on_current_data(analysis))


def _bundle_name(handout: Handout, extension: str) -> str:
    analysis = handout.analysis
    return f"{handout.standing.prefix}{'simulated-' * analysis.simulated}report-{analysis.pk}.{extension}"


def _handout(analysis: Analysis, name: str) -> Handout:
    handout = Handout(analysis)
    if not handout.has(name):
        raise Http404
    return handout


@StudyAdmin.extend
@action
def make_report(self: StudyAdmin, request: HttpRequest, study: Study) -> HttpResponse:
    started = start_study_reports(study=study, simulated="simulated" in request.POST)
    return redirect(started[0] if len(started) == 1 else study)


def _listed(study: Study, simulated: bool, most: int) -> dict[str, Any]:
    analyses = study.analyses.filter(simulated=simulated).select_related("job")[:most]
    return {"analyses": Standings().beside(analyses), "rehearsal": simulated}


@panels.add("study_results", "admin/analysis/study_panel.html")
def real_reports(study: Study) -> dict[str, Any]:
    return _listed(study, simulated=False, most=6)


@panels.add("study_rehearsal", "admin/analysis/study_panel.html")
def simulated_reports(study: Study) -> dict[str, Any]:
    return _listed(study, simulated=True, most=3)
