"""Revision runs."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cogsite.api.base import Children, Detail
from cogsite.errors import InputError
from revision.engine.conditions import CONDITIONS, DEFAULT_CONDITIONS
from revision.engine.recipe import SETTINGS, make_recipe
from revision.errors import as_input_errors
from revision.models import Run
from revision.runs import start_run
from studies.copying.json_input import Strict
from studies.models import Project


class RunSerializer(serializers.ModelSerializer[Run]):
    class Meta:
        model = Run
        fields = ["id", "source", "output", "conditions", "seed", "recipe", "created_at"]


class NewRun(Strict):
    source = serializers.IntegerField(help_text="The collection of photographs.")  # type: ignore[assignment]
    name = serializers.CharField(max_length=160, required=False, help_text="For the collection of sets.")
    conditions = serializers.ListField(
        child=serializers.ChoiceField(list(CONDITIONS)), default=list(DEFAULT_CONDITIONS)
    )
    seed = serializers.IntegerField(min_value=0, max_value=2**31 - 1, default=0)
    recipe = serializers.DictField(default={}, help_text=f"Any of: {', '.join(SETTINGS)}.")


class Runs(Children):
    """A run revises each photograph of one collection into a set in a new one, its `output`."""

    model = Project
    serializer_class = RunSerializer

    def get_queryset(self) -> QuerySet[Run]:
        return Run.objects.filter(source__project=self.subject)

    @extend_schema(request=NewRun, responses={202: RunSerializer})
    def post(self, request: Request, pk: int) -> Response:
        values = self.body(NewRun)
        source = self.subject.collections.filter(pk=values.pop("source")).first()
        if source is None:
            raise InputError("source: This project has no such collection.")
        with as_input_errors():
            recipe = make_recipe(**values.pop("recipe"))
        return self.show(start_run(source=source, recipe=recipe, **values), 202)


class OneRun(Detail):
    """A revision run, with every setting it uses."""

    model = Run
    serializer_class = RunSerializer
