"""Projects, and their libraries of attributes."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cogsite.api.base import Children, Detail, ProjectRoute, Route
from studies import design
from studies.copying.json_input import Strict, filled_in, serializer_for
from studies.models import Attribute, Project
from studies.projects.access import Role, create_project, projects_of
from studies.projects.admin.attributes import AttributeForm
from studies.projects.admin.projects import ProjectForm

ProjectValues = serializer_for(ProjectForm, "ProjectValues", {"description": ""})


class ProjectSerializer(serializers.ModelSerializer[Project]):
    class Meta:
        model = Project
        fields = ["id", "name", "description", "created_at"]


class AttributeSerializer(Strict, serializers.ModelSerializer[Attribute]):
    class Meta:
        model = Attribute
        fields = ["id", "project", *Attribute.FIELDS]
        read_only_fields = ["project"]


class Projects(Route, generics.ListAPIView[Project]):
    """Your projects. Whoever creates one owns it."""

    serializer_class = ProjectSerializer

    def get_queryset(self) -> QuerySet[Project]:
        return projects_of(self.user)

    @extend_schema(request=ProjectValues, responses={201: ProjectSerializer})
    def post(self, request: Request) -> Response:
        return self.show(create_project(owner=self.user, **self.body(ProjectValues)), 201)


class OneProject(Detail):
    """A project. Only its owners can change it."""

    model = Project
    serializer_class = ProjectSerializer
    writing_role = Role.OWNER

    @extend_schema(request=ProjectValues)
    def patch(self, request: Request, pk: int) -> Response:
        Project.objects.filter(pk=pk).update(**self.body(ProjectValues))
        self.subject.refresh_from_db()
        return self.show(self.subject)


class Attributes(Children):
    """The questions that a project's rating blocks can ask."""

    model = Project
    serializer_class = AttributeSerializer

    def get_queryset(self) -> QuerySet[Attribute]:
        return self.subject.attributes.all()

    @extend_schema(responses={201: AttributeSerializer})
    def post(self, request: Request, pk: int) -> Response:
        return self.show(_save(self, Attribute(project=self.subject)), 201)


class OneAttribute(Detail):
    """An attribute. Studies that have had participants keep the wording that those saw."""

    model = Attribute
    serializer_class = AttributeSerializer

    def patch(self, request: Request, pk: int) -> Response:
        return self.show(_save(self, self.subject))


def _save(route: ProjectRoute, attribute: Attribute) -> Attribute:
    values: dict[str, Any] = attribute.snapshot() | route.body()
    filled_in(AttributeForm, values, instance=attribute)
    design.save_attribute(attribute, by=route.by)
    return attribute
