from django.conf import settings
from django.db import models
from django.urls import reverse


class Projects(models.Manager["Project"]):
    def get_queryset(self) -> models.QuerySet["Project"]:
        return super().get_queryset().filter(hidden_at=None)


class Project(models.Model):
    name = models.CharField(max_length=120)
    description = models.TextField(blank=True)
    created_at = models.DateTimeField("created", auto_now_add=True)
    # A hidden project holds rows on their way out, or an import's on their way in. See studies.deletion.
    hidden_at = models.DateTimeField(null=True, editable=False)

    objects = Projects()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("admin:studies_project_overview", args=[self.pk])


class Membership(models.Model):
    class Role(models.IntegerChoices):
        VIEWER = 1
        EDITOR = 2
        OWNER = 3

    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role, default=Role.EDITOR)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_per_member")]

    def __str__(self) -> str:
        return f"{self.user} ({self.get_role_display().lower()})"
