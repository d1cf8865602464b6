from django.db import models

MAX_LABEL_LENGTH = 255


class Job(models.Model):
    """A piece of background work. This row is the truth; a broker message only carries its id."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    UNFINISHED = (State.QUEUED, State.RUNNING)

    kind = models.CharField(max_length=40)
    queue = models.CharField(max_length=20)
    # What the job works on, as a key that only the app that queued it can read.
    subject = models.CharField(max_length=80, db_index=True)
    label = models.CharField(max_length=MAX_LABEL_LENGTH, blank=True)
    parameters = models.JSONField()
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    progress = models.FloatField(default=0)
    attempt = models.PositiveIntegerField(default=0)
    interruptions = models.PositiveIntegerField(default=0)
    locks_met = models.PositiveIntegerField(default=0)
    lease_expires_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    queued_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["state", "queue"])]

    def __str__(self) -> str:
        return f"{self.kind} job {self.pk}"

    @property
    def unfinished(self) -> bool:
        return self.state in self.UNFINISHED


class Presence(models.Model):
    """When a worker of some queue, or a sweeper, last showed that it was running."""

    role = models.CharField(max_length=20, primary_key=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.role
