from typing import Any

from django.db import models
from django.db.models import Q, QuerySet
from django.urls import reverse

from cogsite.errors import InputError
from cogsite.jobs.models import Job
from revision.engine.recipe import BACKBONE_NAMES, Recipe, RevisionError, changes_in
from revision.engine.results import Measures
from studies.models import Collection, Stimulus


class Plan(models.Model):
    """Everything that decides a photograph's pictures."""

    recipe = models.JSONField()
    conditions = models.JSONField()
    seed = models.PositiveBigIntegerField()
    # The ids of the photographs whose mean is the baseline, if the recipe has that one.
    mean_of = models.JSONField(default=list)
    created_at = models.DateTimeField("started", auto_now_add=True)

    class Meta:
        abstract = True

    @property
    def settings(self) -> Recipe:
        """For making pictures. Pages read `recipe` as it was stored, by whichever release."""
        try:
            return Recipe.from_dict(self.recipe)
        except RevisionError as error:
            raise InputError(
                "These settings were stored by another release of cogsite, and might now give other "
                "pictures. Start again from the form, which shows them."
            ) from error

    @property
    def changes(self) -> dict[str, Any]:
        return changes_in(self.recipe)

    @property
    def network(self) -> str:
        return BACKBONE_NAMES.get(self.recipe["backbone"]) or self.recipe["backbone"]


class Run(Plan):
    """Revises each photograph of one collection into a set in another."""

    source = models.ForeignKey(Collection, models.CASCADE, related_name="runs", verbose_name="photographs")
    output = models.OneToOneField(Collection, models.CASCADE, related_name="run")

    class Meta:
        verbose_name = "revision run"
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.output.name

    def get_absolute_url(self) -> str:
        return self.output.get_absolute_url()


class Tryout(Plan):
    """Settings tried on one photograph. Its pictures are not stimuli, so no study can use them."""

    photograph = models.ForeignKey(Stimulus, models.CASCADE, related_name="tryouts")
    # For the run that may follow.
    name = models.CharField(max_length=160, blank=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Tryout on {self.photograph}"

    def get_absolute_url(self) -> str:
        return reverse("admin:revision_tryout_overview", args=[self.pk])

    @property
    def job_subject(self) -> str:
        return f"tryout:{self.pk}"

    @property
    def jobs(self) -> QuerySet[Job]:
        return Job.objects.filter(subject=self.job_subject)


class Result(models.Model):
    """How one revised picture came about: a run's stimulus, or a tryout's own picture."""

    photograph = models.ForeignKey(Stimulus, models.CASCADE, related_name="results")
    condition = models.CharField(max_length=40)
    stimulus = models.OneToOneField(Stimulus, models.CASCADE, null=True, related_name="result")
    tryout = models.ForeignKey(Tryout, models.CASCADE, null=True, related_name="results")
    picture = models.FileField(max_length=200, blank=True)
    maps = models.FileField(max_length=200)
    figures = models.JSONField()
    flags = models.JSONField()

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.CheckConstraint(
                condition=Q(stimulus=None, tryout__isnull=False) | Q(stimulus__isnull=False, tryout=None),
                name="result_of_a_run_or_a_tryout",
            )
        ]

    def __str__(self) -> str:
        return f"{self.photograph}: {self.condition}"

    def get_absolute_url(self) -> str:
        return reverse("admin:revision_result_overview", args=[self.pk])

    @property
    def measures(self) -> Measures:
        return Measures(**self.figures)

    @property
    def plan(self) -> Run | Tryout:
        return self.tryout or Run.objects.get(output__stimuli=self.stimulus_id)

    @property
    def siblings(self) -> QuerySet["Result"]:
        """The results of the same photograph, run or tryout, this one among them."""
        if self.stimulus:
            return Result.objects.filter(stimulus__set=self.stimulus.set_id)
        return Result.objects.filter(tryout=self.tryout_id)

    @property
    def note(self) -> str:
        return f"response {self.measures.response_change:+.0%}{', flagged' if self.flags else ''}"
