"""Studies: their settings, state, rules, recruitment, rehearsal and live counts."""

from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cogsite.api.base import Children, Detail, ProjectRoute
from cogsite.api.jobs import JobSerializer
from studies import design
from studies.copying.json_input import Strict, filled_in, serializer_for
from studies.design.admin.study_forms import SETTINGS, SimulationForm
from studies.design.advice import advice
from studies.models import Participant, Project, Study
from studies.participation import monitoring, places
from studies.participation.links import participant_link
from studies.participation.rehearsal import simulations, start_simulation
from studies.quality.form import RulesForm
from studies.recruitment import PLATFORMS

Rules = serializer_for(RulesForm, "Rules")
Simulation = serializer_for(SimulationForm, "Simulation", {"effect": "none"})


class StudySerializer(Strict, serializers.ModelSerializer[Study]):
    link = serializers.SerializerMethodField(help_text="To share, or to register with the platform.")

    class Meta:
        model = Study
        fields = ["id", "project", "slug", *SETTINGS, "state", "platform", "link", "frozen_at", "created_at"]
        read_only_fields = ["project", "slug"]

    def get_link(self, study: Study) -> str:
        return participant_link(self.context["request"], study)


class NewState(Strict):
    state = serializers.ChoiceField([state for state in Study.State.values if state != Study.State.DRAFT])


class RecruitmentSettings(Strict):
    platform = serializers.ChoiceField(list(PLATFORMS))
    settings = serializers.DictField(
        default={},
        help_text=" ".join(
            f"{key}: {', '.join(platform.form.base_fields)}." for key, platform in PLATFORMS.items()
        ),
    )


class ReadinessSerializer(serializers.Serializer[Any]):
    problems = serializers.ListField(child=serializers.CharField(), help_text="These stop it from opening.")
    advice = serializers.ListField(child=serializers.CharField())


class CoverageSerializer(serializers.Serializer[Any]):
    block = serializers.IntegerField(source="block.pk")
    least = serializers.IntegerField()
    most = serializers.IntegerField()


class CountsSerializer(serializers.Serializer[Any]):
    enrolled = serializers.IntegerField()
    statuses = serializers.DictField(child=serializers.IntegerField())
    departures = serializers.DictField(child=serializers.IntegerField(), help_text="Left before enrolling.")
    answers = serializers.IntegerField()
    coverage = CoverageSerializer(many=True, help_text="How often a block's sets or images have gone out.")
    minutes = serializers.ListField(child=serializers.FloatField(), help_text="Quartiles of the time taken.")
    hourly_pay = serializers.FloatField(allow_null=True)
    flags = serializers.SerializerMethodField(help_text="Participants by the rule that flagged them.")

    def get_flags(self, summary: monitoring.Summary) -> dict[str, int]:
        return {name: count for _, name, count in summary.flags}


class Whose(Strict):
    simulated = serializers.BooleanField(default=False, help_text="Simulated participants, not real ones.")


class Studies(Children):
    """A project's studies. A new one is a draft with no blocks."""

    model = Project
    serializer_class = StudySerializer

    def get_queryset(self) -> QuerySet[Study]:
        return self.subject.studies.all()

    @extend_schema(responses={201: StudySerializer})
    def post(self, request: Request, pk: int) -> Response:
        return self.show(design.create_study(project=self.subject, by=self.by, **self.body()), 201)


class StudyRoute(ProjectRoute):
    model = Study
    serializer_class: type[serializers.BaseSerializer[Any]] = StudySerializer


class OneStudy(StudyRoute, Detail):
    """A study, with its participant link."""

    def patch(self, request: Request, pk: int) -> Response:
        places.change_settings(self.subject, self.body(), by=self.by)
        self.subject.refresh_from_db()
        return self.show(self.subject)


class State(StudyRoute):
    """Open, pause or close a study. Those who have started can always finish."""

    @extend_schema(request=NewState)
    def put(self, request: Request, pk: int) -> Response:
        design.set_state(self.subject, self.body(NewState)["state"], by=self.by)
        return self.show(self.subject)


class Readiness(StudyRoute):
    """The check before opening."""

    serializer_class = ReadinessSerializer

    def get(self, request: Request, pk: int) -> Response:
        return self.show({"problems": design.problems(self.subject), "advice": list(advice(self.subject))})


class QualityRules(StudyRoute):
    """The quality rules. They are fixed once a real participant has enrolled."""

    serializer_class = Rules

    def get(self, request: Request, pk: int) -> Response:
        return self.show(self.subject.rules_in_force)

    def patch(self, request: Request, pk: int) -> Response:
        rules = filled_in(RulesForm, self.subject.rules_in_force | self.body()).cleaned_data
        design.set_rules(self.subject, rules, by=self.by)
        return self.show(rules)


class Recruitment(StudyRoute):
    """Choose where participants come from. No route gives these settings back."""

    @extend_schema(request=RecruitmentSettings)
    def put(self, request: Request, pk: int) -> Response:
        values = self.body(RecruitmentSettings)
        form = filled_in(PLATFORMS[values["platform"]].form, values["settings"])
        design.set_recruitment(self.subject, values["platform"], form.cleaned_data, by=self.by)
        return self.show(self.subject)


class Rehearsal(StudyRoute):
    """The latest simulation. A new one replaces the study's simulated participants."""

    serializer_class = JobSerializer

    def get(self, request: Request, pk: int) -> Response:
        if job := simulations(self.subject).first():
            return self.show(job)
        raise Http404("This study has not been simulated.")

    @extend_schema(request=Simulation, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        return self.show(start_simulation(study=self.subject, by=self.by, **self.body(Simulation)), 202)


class Counts(StudyRoute):
    """How the study is going."""

    serializer_class = CountsSerializer

    @extend_schema(parameters=[Whose])
    def get(self, request: Request, pk: int) -> Response:
        kind = Participant.Kind.SIMULATED if self.query(Whose)["simulated"] else Participant.Kind.REAL
        return self.show(monitoring.summarise(self.subject, kind))
