import secrets

from django.db import models
from django.utils import timezone

from studies.models.projects import Project


def new_key() -> str:
    return secrets.token_hex(16)


class HeldTable(models.Model):
    """An uploaded table, for as long as the researcher is saying how to read it. It may name people."""

    key = models.CharField(max_length=32, unique=True, default=new_key)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    name = models.CharField(max_length=255)
    file = models.CharField(max_length=100)
    # What the researcher entered, by field, and the Account that came of it.
    entries = models.JSONField(default=dict)
    account = models.JSONField(default=dict)
    used_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name
