"""Visits that are marked as tests."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cogsite.api.base import Children, Detail
from cogsite.errors import InputError
from studies.copying.json_input import Strict
from studies.models import Study, TestMark
from studies.participation import marked_visits


class TestSerializer(Strict, serializers.ModelSerializer[TestMark]):
    participant = serializers.CharField(help_text="The participant's code, as in the exports.")

    class Meta:
        model = TestMark
        fields = ["id", "participant", "reason", "by", "at"]
        read_only_fields = ["by"]


class Tests(Children):
    """A study's visits that are marked as tests. They count for nothing, and keep their answers."""

    model = Study
    serializer_class = TestSerializer

    def get_queryset(self) -> QuerySet[TestMark]:
        return marked_visits.marked(self.subject)

    @extend_schema(responses={201: TestSerializer})
    def post(self, request: Request, pk: int) -> Response:
        values = self.body()
        if not (participant := self.subject.participants.filter(code=values["participant"]).first()):
            raise InputError("participant: The study has no participant with this code.")
        return self.show(marked_visits.mark(participant, reason=values["reason"], by=self.by), 201)


class OneTest(Detail):
    """The mark on one visit. Deleting it makes the visit real again, while the design stands."""

    model = TestMark
    serializer_class = TestSerializer

    def delete(self, request: Request, pk: int) -> Response:
        marked_visits.unmark(self.subject.participant, by=self.by)
        return Response(status=204)
