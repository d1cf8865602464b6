from django.db import models
from django.urls import reverse

from cogsite.jobs.models import Job
from studies.models import Project, Study


class Analysis(models.Model):
    """A report, with its inputs as they were, so that it can be run again to the same numbers."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="analyses")
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="analyses")
    kind = models.CharField(max_length=20)
    title = models.CharField(max_length=500)
    simulated = models.BooleanField(default=False)
    parameters = models.JSONField(default=dict)
    # Both map a file's name to its name in storage.
    inputs = models.JSONField(default=dict)
    results = models.JSONField(default=dict)
    # False once a participant whose answers it used has been erased.
    repeatable = models.BooleanField(default=True)
    # Whose answers it rests on, as `analysis.sources.Source`.
    sources = models.JSONField(default=list)
    summary = models.JSONField(default=dict)
    job = models.OneToOneField(Job, models.SET_NULL, null=True)
    created_at = models.DateTimeField("created", auto_now_add=True)

    class Meta:
        verbose_name = "report"
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("admin:analysis_analysis_overview", args=[self.pk])

    @property
    def job_subject(self) -> str:
        return f"analysis:{self.pk}"

    @property
    def jobs(self) -> models.QuerySet[Job]:
        return Job.objects.filter(subject=self.job_subject)

    @property
    def files(self) -> dict[str, str]:
        return self.inputs | self.results


class Dataset(models.Model):
    """A table of images by attributes. It holds means only, and never changes once imported."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="datasets")
    study = models.ForeignKey(Study, models.SET_NULL, null=True, related_name="datasets")
    name = models.CharField(max_length=200)
    simulated = models.BooleanField(default=False)
    # False while an upload is being previewed.
    imported = models.BooleanField(default=True)
    # The table's name in storage, and its description and first rows.
    file = models.CharField(max_length=100)
    preview = models.JSONField()
    # As for a report.
    sources = models.JSONField(default=list)
    created_at = models.DateTimeField("created", auto_now_add=True)

    class Meta:
        verbose_name = "data set"
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="dataset_names_differ")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("admin:analysis_dataset_overview", args=[self.pk])


class FollowUp(models.Model):
    """Ties a rating study to the model that it was made from, so that its results can be fused back in."""

    analysis = models.ForeignKey(Analysis, models.SET_NULL, null=True, related_name="follow_ups")
    study = models.OneToOneField(Study, models.CASCADE, related_name="follow_up")
    # From the key of each of the study's questions to its attribute in the model.
    attributes = models.JSONField()
    # From the same keys to the column that each question repeats, as `analysis.follow_ups.Origin`.
    origins = models.JSONField(default=dict)

    def __str__(self) -> str:
        return str(self.study)
