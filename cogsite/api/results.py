"""What a study gives back: tables of answers, and analyses."""

from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.models import Analysis
from analysis.results.downloads import Handout
from analysis.results.sources import Standings
from analysis.results.study_reports import start_study_reports
from cogsite.api.base import FILE, Children, Detail, ProjectRoute
from cogsite.api.jobs import JobSerializer
from cogsite.api.studies import StudyRoute, Whose
from studies.blocks import TYPES
from studies.exports import marked_visits
from studies.exports.answers import Selection
from studies.exports.bundle import names_with_data
from studies.exports.download import download
from studies.exports.workbook import ALL_SHEETS, workbook_name
from studies.models import Project, Study
from studies.projects.access import Role

_TABLES = [*names_with_data(set(TYPES)), marked_visits.NAME]
EXPORT_NAME = OpenApiParameter(
    "name", location="path", enum=[*_TABLES, "all.zip", *map(workbook_name, _TABLES), ALL_SHEETS]
)


class AnalysisSerializer(serializers.ModelSerializer[Analysis]):
    job = JobSerializer(allow_null=True)
    files = serializers.ListField(child=serializers.CharField(), source="handout.names")
    data_as_of = serializers.DateTimeField(
        source="handout.standing.data_as_of",
        allow_null=True,
        help_text="When its data were taken from a study.",
    )
    out_of_date = serializers.BooleanField(
        source="handout.standing.out_of_date", help_text="Whether that study now counts other participants."
    )
    notices = serializers.ListField(
        child=serializers.CharField(),
        source="handout.standing.notices",
        help_text="What has changed since, and what stays of erased participants.",
    )

    class Meta:
        model = Analysis
        exclude = ["inputs", "results", "sources"]

    @cached_property
    def standings(self) -> Standings:
        return Standings()

    def to_representation(self, instance: Any) -> dict[str, Any]:
        instance.handout = Handout(instance, self.standings.of(instance))
        return super().to_representation(instance)


class StartedSerializer(serializers.Serializer[object]):
    analyses = AnalysisSerializer(many=True)


class ExportOptions(Whose):
    ids = serializers.BooleanField(default=False, help_text="Add platform IDs. For editors and owners only.")
    excel = serializers.BooleanField(default=False, help_text="Add the mark that Excel needs to read UTF-8.")


class Export(StudyRoute):
    """One table of answers, as CSV or xlsx, or all of them as a zip or a workbook."""

    @extend_schema(parameters=[EXPORT_NAME, ExportOptions], responses=FILE)
    def get(self, request: Request, pk: int, name: str) -> HttpResponseBase:
        options = self.query(ExportOptions)
        if options["ids"]:
            self.require(Role.EDITOR)
        selection = Selection(self.subject, simulated=options["simulated"], with_ids=options["ids"])
        return download(selection, name, excel=options["excel"])


class Analyses(Children):
    """A project's analyses, newest first."""

    model: type[Project | Study] = Project
    serializer_class = AnalysisSerializer

    def get_queryset(self) -> QuerySet[Analysis]:
        return self.subject.analyses.select_related("job")


class StudyAnalyses(Analyses):
    """A study's reports, newest first. Starting them makes one for each block that has a report."""

    model = Study

    @extend_schema(request=Whose, responses={202: StartedSerializer})
    def post(self, request: Request, pk: int) -> Response:
        started = start_study_reports(study=self.subject, **self.body(Whose))
        return Response(StartedSerializer({"analyses": started}).data, 202)


class OneAnalysis(Detail):
    """An analysis. `summary` and `files` are filled in when its job is done."""

    model = Analysis
    serializer_class = AnalysisSerializer


class AnalysisFile(ProjectRoute):
    """Download one of an analysis's `files`. A table also comes as .xlsx, and `all.xlsx` has them all."""

    model = Analysis

    @extend_schema(responses=FILE)
    def get(self, request: Request, pk: int, name: str) -> HttpResponseBase:
        handout = Handout(self.subject)
        if not handout.has(name):
            raise Http404("This analysis has no such file.")
        return handout.download(name, saved_as=name)
