import secrets
from typing import Self

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import get_random_string

from studies.models.design import Block, Study
from studies.quality.settings import rule_names

# No vowels, so no words; nothing that reads as another character.
CODE_CHARACTERS = "BCDFGHJKMNPQRSTVWXZ23456789"


def new_code() -> str:
    # A spreadsheet takes a cell that starts with a letter for text.
    return "P" + get_random_string(9, CODE_CHARACTERS)


def new_completion_code() -> str:
    return "C" + get_random_string(7, CODE_CHARACTERS)


def new_token() -> str:
    return secrets.token_urlsafe(24)


class Participants(models.QuerySet["Participant"]):
    def real(self) -> Self:
        return self.filter(kind=Participant.Kind.REAL)

    def included(self) -> Self:
        """Those whose answers count: the query for `Participant.included`."""
        return self.filter(state=Participant.State.FINISHED, holds_place=True)

    def usable(self) -> Self:
        """Those who count towards a study's target, as no rehearsal does."""
        return self.included().real()


class Participant(models.Model):
    """One person in one study."""

    class Kind(models.TextChoices):
        REAL = "real"
        SIMULATED = "simulated"
        PREVIEW = "preview"
        # Enrolled as real, and marked by a researcher since.
        TEST = "test"

    class State(models.TextChoices):
        STARTED = "started"
        FINISHED = "finished"
        SCREENED_OUT = "screened_out"

    class Use(models.TextChoices):
        BY_RULES = "", "As the rules decide"
        INCLUDE = "include", "Include the answers"
        EXCLUDE = "exclude", "Exclude the answers"

    class Payment(models.TextChoices):
        NOT_DUE = "", "Nothing is due"
        PAY = "pay", "Pay"
        REVIEW = "review", "Hold for review"
        WITHHOLD = "withhold", "Do not pay"

    # The platform of someone who is known only by a secret that their browser made up.
    ANONYMOUS = "anonymous"
    STATUS_FIELDS = ("state", "holds_place", "excluded", "expired")

    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    kind = models.CharField(max_length=10, choices=Kind)
    code = models.CharField("participant", max_length=12, unique=True, default=new_code)
    token = models.CharField(max_length=40, unique=True, default=new_token)
    platform = models.CharField(max_length=20)
    external_id = models.CharField(max_length=128)
    platform_details = models.JSONField(default=dict)
    # The secret of the browser that enrolled.
    browser_key = models.CharField(max_length=64)
    state = models.CharField(max_length=14, choices=State, default=State.STARTED)
    outcome = models.CharField(max_length=20, blank=True)
    # True for a live reservation and for a finished participant whose answers count.
    holds_place = models.BooleanField(default=True)
    # Was idle for too long, and has not come back since.
    expired = models.BooleanField(default=False)
    # What follows from `use` and the flags.
    excluded = models.BooleanField(default=False)
    use = models.CharField(max_length=10, choices=Use, blank=True)
    # Whether they held a place before `use` overrode the rules, and so keep it when that is taken back.
    earned_place = models.BooleanField(default=False)
    payment = models.CharField(max_length=10, choices=Payment, blank=True)
    bonus = models.DecimalField(max_digits=10, decimal_places=2, null=True)
    # The participant's own, for platforms that have no codes.
    completion_code = models.CharField(max_length=40, default=new_completion_code)
    code_given = models.CharField(max_length=40, blank=True)
    utc_offset_minutes = models.SmallIntegerField(null=True)
    enrolled_at = models.DateTimeField("enrolled (UTC)", default=timezone.now)
    # The last time that the page was opened.
    last_seen_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    objects = Participants.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "kind", "platform", "external_id"],
                condition=~models.Q(kind="test"),
                name="one_enrolment_per_person",
            )
        ]
        indexes = [
            models.Index(fields=["study", "kind", "platform", "external_id"]),
            models.Index(fields=["study", "kind", "holds_place", "state"]),
            models.Index(fields=["state", "holds_place"]),
        ]

    def __str__(self) -> str:
        return self.code

    def get_absolute_url(self) -> str:
        return reverse("admin:studies_participant_overview", args=[self.pk])

    @staticmethod
    def status_of(state: str, holds_place: bool, excluded: bool, expired: bool) -> str:
        if state == "finished":
            return "complete" if holds_place else "excluded" if excluded else "surplus"
        if state == "started":
            return "dropped_out" if expired else "in_progress"
        return str(state)

    @property
    def status(self) -> str:
        if self.kind == self.Kind.TEST:
            return "test"
        return self.status_of(self.state, self.holds_place, self.excluded, self.expired)

    @property
    def included(self) -> bool:
        return self.state == self.State.FINISHED and self.holds_place

    @property
    def duration_s(self) -> float | None:
        return (self.finished_at - self.enrolled_at).total_seconds() if self.finished_at else None

    @property
    def job_subject(self) -> str:
        return f"study:{self.study_id}/participant:{self.pk}"


class Flag(models.Model):
    """A quality rule that a participant met."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="flags")
    rule = models.CharField(max_length=20, choices=rule_names)
    reason = models.TextField()
    excludes = models.BooleanField()

    def __str__(self) -> str:
        return self.reason


class TestMark(models.Model):
    """A researcher's word that a visit was a test."""

    participant = models.OneToOneField(Participant, models.CASCADE, related_name="test_mark")
    reason = models.CharField(max_length=500)
    by = models.CharField(max_length=150, blank=True)
    at = models.DateTimeField(auto_now_add=True)
    # Once the design has changed, the answers are here, as the visit's trials no longer fit any block.
    answers = models.JSONField(null=True)

    def __str__(self) -> str:
        return self.reason

    @property
    def design_stands(self) -> bool:
        return self.answers is None


class Departure(models.Model):
    """How many left before enrolling, for one reason. Nothing else is known about them."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="departures")
    outcome = models.CharField(max_length=20)
    count = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "outcome"], name="one_count_per_outcome")]

    def __str__(self) -> str:
        return self.outcome


class Erasure(models.Model):
    """All that is left of an erased participant. It stops them from enrolling again."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="erasures")
    fingerprint = models.CharField(max_length=64, unique=True)

    def __str__(self) -> str:
        return self.fingerprint


class Slot(models.Model):
    """Something a block shows, such as a set, fixed when the study froze, and how often it has gone out."""

    block = models.ForeignKey(Block, models.CASCADE, related_name="slots")
    # Real and simulated participants are balanced apart.
    pool = models.CharField(max_length=10, choices=Participant.Kind)
    name = models.CharField(max_length=255)
    stimuli = models.JSONField()
    conditions = models.JSONField()
    assigned = models.IntegerField(default=0)
    # How often each of `counterbalancing.orders` is handed out.
    order_counts = models.JSONField(default=list)
    # Among equally covered slots, those of one run go out together: in a rating block, one attribute's.
    run = models.PositiveSmallIntegerField(default=0)
    tie_break = models.FloatField()

    class Meta:
        indexes = [models.Index(fields=["block", "pool", "assigned", "run", "tie_break"])]

    def __str__(self) -> str:
        return self.name


class Trial(models.Model):
    """One screen for one participant, planned at enrolment."""

    class Kind(models.TextChoices):
        MAIN = "main"
        PRACTICE = "practice"
        CHECK = "check"
        REPEAT = "repeat"

    # The constraint below is the index.
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="trials", db_index=False)
    number = models.PositiveIntegerField()
    block = models.ForeignKey(Block, models.CASCADE, related_name="trials")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.MAIN)
    # Stimulus ids by screen position.
    stimuli = models.JSONField(default=list)
    # Whatever else the block's type needs. It never leaves the server as it is.
    plan = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["participant", "number"], name="trial_numbers_differ")]

    def __str__(self) -> str:
        return f"Trial {self.number}"


class Response(models.Model):
    """A trial's answer. The primary key allows only one, and it is never edited."""

    trial = models.OneToOneField(Trial, models.CASCADE, primary_key=True)
    answer = models.JSONField()
    response_ms = models.FloatField()
    # Window size, displayed image size and the like.
    viewing = models.JSONField(default=dict)
    received_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Response to trial {self.trial_id}"


class Incident(models.Model):
    """Something that interrupted a participant."""

    class Kind(models.TextChoices):
        RESUMED = "resumed", "Came back"
        IMAGE_RETRY = "image_retry", "An image had to be fetched again"

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="incidents")
    kind = models.CharField(max_length=14, choices=Kind)
    trial_number = models.PositiveIntegerField(null=True)
    gap_s = models.FloatField(null=True)
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.get_kind_display()
