import secrets
from functools import cached_property
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse

from cogsite.common.queries import Prepared
from studies.models.images import Collection, Stimulus
from studies.models.projects import Project
from studies.quality.settings import default_rules
from studies.words import languages

MAX_TARGET = 1_000_000


def new_link_key() -> str:
    return secrets.token_hex(8)


class Studies(models.Manager["Study"]):
    def get_queryset(self) -> models.QuerySet["Study"]:
        return super().get_queryset().exclude(state=Study.DELETED)


class Study(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    # The state of one whose rows a worker has yet to remove. See studies.deletion.
    DELETED = "deleted"

    project = models.ForeignKey(Project, models.CASCADE, related_name="studies")
    name = models.CharField(max_length=160, help_text="Participants never see this.")
    slug = models.SlugField("short name", max_length=80, unique=True)
    title = models.CharField(
        "title for participants",
        max_length=160,
        default="A study of pictures",
        help_text="It should not hint at what you expect to find.",
    )
    # Random, so that the link neither hints at the hypothesis nor can be guessed.
    link_key = models.CharField(max_length=32, unique=True, default=new_link_key, editable=False)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT, editable=False)
    closed_by_target = models.BooleanField(default=False, editable=False)
    target = models.PositiveIntegerField(
        "participants wanted",
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(MAX_TARGET)],
        help_text="The study closes itself at this many usable participants. Leave empty for no limit.",
    )
    idle_minutes = models.PositiveIntegerField(
        "minutes a place is held",
        default=30,
        validators=[MinValueValidator(1), MaxValueValidator(100_000)],
        help_text="After this long without an answer, a participant's place goes to someone else.",
    )
    language = models.CharField(
        max_length=10,
        choices=languages,
        default="en",
        help_text="For buttons and messages. Write your own texts and attributes in it too.",
    )
    reward = models.DecimalField(
        max_digits=10,
        decimal_places=2,
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
        help_text="What one participant is paid, in your currency. It is used to estimate the hourly pay.",
    )
    expected_minutes = models.PositiveSmallIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(1000)]
    )
    # A key of `recruitment.PLATFORMS`, and the values of that platform's form.
    platform = models.CharField(max_length=20, default="link", editable=False)
    recruitment = models.JSONField(default=dict, editable=False)
    rules = models.JSONField(default=default_rules, editable=False)
    frozen_at = models.DateTimeField(null=True, editable=False)
    created_at = models.DateTimeField("created", auto_now_add=True)

    objects = Studies()

    class Meta:
        verbose_name_plural = "studies"
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("admin:studies_study_overview", args=[self.pk])

    @property
    def entry_path(self) -> str:
        return reverse("participant-page", args=[self.link_key])

    @cached_property
    def ordered_blocks(self) -> list["Block"]:
        """Read once for each participant's request. Code that changes blocks uses `blocks`."""
        blocks = _blocks_of(self.pk)
        for block in blocks:
            block.study = self
        return blocks

    @property
    def rules_in_force(self) -> dict[str, Any]:
        """Its `rules`, and the defaults of any that came with a later kind of block."""
        return default_rules() | self.rules

    @property
    def is_frozen(self) -> bool:
        """What participants see cannot change while the study has a real one."""
        return self.frozen_at is not None

    @property
    def job_subject(self) -> str:
        return f"study:{self.pk}"


class Block(models.Model):
    """One part of a study. `studies.blocks` says what each kind does with its settings."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="blocks")
    position = models.PositiveSmallIntegerField()
    kind = models.CharField(max_length=20)
    title = models.CharField(max_length=300)
    text = models.TextField(blank=True)
    collection = models.ForeignKey(Collection, models.RESTRICT, null=True, related_name="blocks")
    settings = models.JSONField(default=dict)

    class Meta:
        ordering = ["position", "pk"]

    def __str__(self) -> str:
        return self.title


class Example(models.Model):
    """An image with a right answer: for practice with feedback, or as a hidden check."""

    block = models.ForeignKey(Block, models.CASCADE, related_name="examples")
    kind = models.CharField(max_length=10, choices={"practice": "Practice", "check": "Known-answer item"})
    # In a ranking block, the image of its set that should come first.
    stimulus = models.ForeignKey(Stimulus, models.RESTRICT, related_name="examples")
    # In a rating block, the ratings that count as right.
    attribute = models.CharField(max_length=40, blank=True)
    lowest = models.IntegerField(default=0)
    highest = models.IntegerField(default=0)
    feedback = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.stimulus.name


class Change(models.Model):
    """Who did what to a study."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="changes")
    # A name, not a key, so that the record outlives the account.
    by = models.CharField(max_length=150, blank=True)
    text = models.TextField()
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.text


@Prepared
def _blocks_of(study: int) -> models.QuerySet[Block]:
    return Block.objects.filter(study=study)
