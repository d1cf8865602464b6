"""What every route shares: the token, the role in the project, strict JSON and pages."""

from collections.abc import Mapping
from typing import IO, Any, cast

from django.contrib.auth.models import User
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.db.models import Model, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from rest_framework import generics, pagination, parsers, serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response

from cogsite.api.tokens import BearerToken
from cogsite.errors import InputError
from studies.copying.json_input import checked, parse_json
from studies.models import Project
from studies.projects.access import Role, projects_of

# The response of a route that sends a file.
FILE = {(200, "*/*"): OpenApiTypes.BINARY}

PATHS_TO_PROJECT = {
    "project": "pk",
    "attribute": "project",
    "collection": "project",
    "stimulusset": "collection__project",
    "stimulus": "collection__project",
    "run": "source__project",
    "study": "project",
    "block": "study__project",
    "example": "block__study__project",
    "testmark": "participant__study__project",
    "analysis": "project",
}


class JSONParser(parsers.JSONParser):
    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        return parse_json(stream.read())


class AnyAccept(DefaultContentNegotiation):
    """Each route has one format, so a client that asks for text/csv is not turned away."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class Pages(pagination.PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


class Route(generics.GenericAPIView[Any]):
    authentication_classes = [BearerToken]
    parser_classes: list[type[parsers.BaseParser]] = [JSONParser]
    content_negotiation_class = AnyAccept
    pagination_class = Pages
    metadata_class = None

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    @property
    def by(self) -> str:
        return str(self.user)

    def handle_exception(self, exc: Exception) -> Response:
        # Django would answer these with a page of HTML.
        if isinstance(exc, RequestDataTooBig | TooManyFieldsSent | TooManyFilesSent):
            exc = InputError("The request is too large. Send less text, or put many files in a zip.")
        return super().handle_exception(exc)

    def body(self, serializer_class: type[serializers.BaseSerializer[Any]] | None = None) -> dict[str, Any]:
        serializer = (serializer_class or self.get_serializer_class())(
            data=self.request.data, partial=self.request.method == "PATCH"
        )
        return checked(serializer)

    def query(self, serializer_class: type[serializers.BaseSerializer[Any]]) -> dict[str, Any]:
        return checked(serializer_class(data=self.request.query_params.dict()))

    def show(self, instance: object, status: int = 200) -> Response:
        return Response(self.get_serializer(instance).data, status)


class ProjectRoute(Route):
    """The URL's id names a row of `model`. No handler runs before the role in its project is checked."""

    model: type[Model] = Project
    writing_role = Role.EDITOR
    subject: Any

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.subject = get_object_or_404(self._reached(Role.VIEWER), pk=kwargs["pk"])
        if request.method not in SAFE_METHODS:
            self.require(self.writing_role)

    def require(self, role: Role) -> None:
        if not self._reached(role).filter(pk=self.subject.pk).exists():
            raise PermissionDenied(f"This needs the role of {role.label.lower()} in the project.")

    def _reached(self, role: Role) -> QuerySet[Any]:
        path = PATHS_TO_PROJECT[str(self.model._meta.model_name)]
        return self.model._default_manager.filter(**{f"{path}__in": projects_of(self.user, role)})


class Detail(ProjectRoute):
    def get(self, request: Request, pk: int) -> Response:
        return self.show(self.subject)


class Children(ProjectRoute, generics.ListAPIView[Any]):
    """A list of the rows that `get_queryset` finds under the subject."""
