"""Clones, archives and imports of studies."""

from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import parsers, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cogsite.api.base import FILE, Children
from cogsite.api.jobs import JobSerializer
from cogsite.api.studies import StudyRoute, StudySerializer
from cogsite.jobs.models import Job
from studies.copying.cloning import clone_study
from studies.copying.imports import imports_of, start_import
from studies.copying.json_input import Strict
from studies.copying.packing import archive_download
from studies.models import Project, Study


class CloneName(Strict, serializers.ModelSerializer[Study]):
    class Meta:
        model = Study
        fields = ["name"]
        extra_kwargs = {"name": {"required": False}}


class ArchiveFile(serializers.Serializer[Any]):
    archive = serializers.FileField()


class ImportSerializer(JobSerializer):
    study = serializers.SerializerMethodField(help_text="The new draft, once the job is done.")

    class Meta(JobSerializer.Meta):
        fields = [*JobSerializer.Meta.fields, "study"]

    def get_study(self, job: Job) -> int | None:
        return job.parameters.get("study")


class Clone(StudyRoute):
    """A new draft with the same design, a new link, no participants and no recruitment codes."""

    @extend_schema(request=CloneName, responses={201: StudySerializer})
    def post(self, request: Request, pk: int) -> Response:
        return self.show(clone_study(self.subject, by=self.by, **self.body(CloneName)), 201)


class StudyArchive(StudyRoute):
    """The study's design and images as a zip, with no answers."""

    @extend_schema(responses=FILE)
    def get(self, request: Request, pk: int) -> StreamingHttpResponse:
        return archive_download(self.subject)


class Imports(Children):
    """Imports of study archives into a project, newest first."""

    model = Project
    serializer_class = ImportSerializer
    parser_classes = [parsers.MultiPartParser]

    def get_queryset(self) -> QuerySet[Job]:
        return imports_of(self.subject)

    @extend_schema(request=ArchiveFile, responses={202: ImportSerializer})
    def post(self, request: Request, pk: int) -> Response:
        return self.show(start_import(project=self.subject, by=self.by, **self.body(ArchiveFile)), 202)
