from django.db import models
from django.db.models import Q, QuerySet
from django.urls import reverse

from cogsite.errors import InputError
from cogsite.jobs.models import Job
from studies.models.projects import Project

# Images that are not dropped, alone or with their set.
KEPT = Q(dropped=False) & (Q(set=None) | Q(set__dropped=False))


class Collection(models.Model):
    """Images that belong together: a batch of photographs, or the sets made from one."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="collections")
    name = models.CharField(max_length=160)
    created_at = models.DateTimeField("created", auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("admin:studies_collection_overview", args=[self.pk])

    def lock(self) -> None:
        """Others who add images wait until this transaction ends. Take it before a job's row."""
        list(Collection.objects.filter(pk=self.pk).select_for_update(no_key=True).values_list("pk"))

    @property
    def job_subject(self) -> str:
        return f"collection:{self.pk}"

    @property
    def jobs(self) -> QuerySet[Job]:
        """The uploads and revisions that fill this collection."""
        return Job.objects.filter(subject=self.job_subject)

    @property
    def is_filling(self) -> bool:
        return self.jobs.filter(state__in=Job.UNFINISHED).exists()

    @property
    def still_filling(self) -> str:
        """What to tell someone who cannot use it yet."""
        return f"Images are still arriving in “{self}”. Wait for them, or cancel the rest."

    def require_filled(self) -> None:
        if self.is_filling:
            raise InputError(self.still_filling)

    @property
    def kept_sets(self) -> QuerySet["StimulusSet"]:
        return self.sets.filter(dropped=False)

    @property
    def kept_stimuli(self) -> QuerySet["Stimulus"]:
        return self.stimuli.filter(KEPT)


class StimulusSet(models.Model):
    """Images shown together, one per condition."""

    MIN_SIZE = 2
    MAX_SIZE = 8
    # The key of a fault that no single file puts right.
    AS_A_WHOLE = ""
    LACKS = "This set lacks {}."

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="sets")
    name = models.CharField(max_length=255)
    dropped = models.BooleanField(default=False)
    note = models.TextField(blank=True)
    # By folded condition, what is wrong with it. `studies.stimuli.settle` works out the two above.
    faults = models.JSONField(default=dict)
    # A researcher's own decision, which outranks the faults.
    wanted = models.BooleanField(null=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["collection", "name"], name="set_names_differ")]

    def __str__(self) -> str:
        return self.name

    def awaited_file(self, condition: str) -> str:
        """The path of the file that it lacks for a folded condition, if it does."""
        start, end = self.LACKS.split("{}")
        fault = self.faults.get(condition, "")
        return fault.removeprefix(start).removesuffix(end) if fault.startswith(start) else ""

    @classmethod
    def size_problem(cls, size: int) -> str:
        if cls.MIN_SIZE <= size <= cls.MAX_SIZE:
            return ""
        return f"has {size} image{'' if size == 1 else 's'}; a set needs {cls.MIN_SIZE} to {cls.MAX_SIZE}."


class Stimulus(models.Model):
    """One image. Its files never change."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="stimuli")
    name = models.CharField(max_length=255)
    content_hash = models.CharField(max_length=64)
    source = models.FileField(max_length=200)
    display = models.FileField(max_length=200)
    thumbnail = models.FileField(max_length=200)
    # A PNG file of an uploaded or imported image in a set. It can name the same file as `source`.
    lossless = models.FileField(max_length=200, blank=True)
    # Spares asking the storage about each file. Null for an image from before this column.
    source_bytes = models.PositiveBigIntegerField(null=True)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    credit = models.TextField(blank=True)
    dropped = models.BooleanField(default=False)
    set = models.ForeignKey(StimulusSet, models.CASCADE, null=True, related_name="stimuli")
    condition = models.CharField(max_length=255, blank=True)
    parent = models.ForeignKey("self", models.RESTRICT, null=True, related_name="revisions")
    recipe = models.JSONField(null=True)
    note = models.CharField(max_length=255, blank=True)
    # The id of the upload that brought it, so that retrying an earlier one undoes no correction.
    from_upload = models.PositiveBigIntegerField(null=True)

    class Meta:
        verbose_name = "image"
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["collection", "name"], name="image_names_differ"),
            models.UniqueConstraint(fields=["set", "condition"], name="one_image_per_condition"),
        ]
        indexes = [models.Index(fields=["collection", "content_hash"])]

    def __str__(self) -> str:
        return self.name


class Upload(models.Model):
    """Files on their way into a collection, and afterwards the record of what was left out."""

    class Layout(models.TextChoices):
        SINGLE = "single", "Single photographs"
        FOLDER_PER_SET = "set_folders", "Ready-made sets, a folder per set"
        FOLDER_PER_CONDITION = "condition_folders", "Ready-made sets, a folder per condition"
        TABLE = "table", "Ready-made sets, listed in a table"

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="uploads")
    layout = models.CharField(max_length=20, choices=Layout)
    # [path as sent, name in storage]; emptied once the images are in.
    files = models.JSONField()
    # [path, set, condition] from the researcher's table.
    table = models.JSONField(default=list)
    # What was made of that table, the researcher's word on its names, and how they were matched.
    account = models.JSONField(null=True)
    image_names = models.JSONField(default=dict)
    matches = models.JSONField(null=True)
    # The id of the image whose place its one file takes.
    replaces = models.PositiveBigIntegerField(null=True)
    # [set, condition, digest] of images that were deleted or replaced before it had finished.
    withdrawn = models.JSONField(default=list)
    # [path, reason] for everything that was left out, and the paths that later uploads have dealt with.
    problems = models.JSONField(default=list)
    resolved = models.JSONField(default=list)
    # From a heading to the names of images or sets, for what it did that might surprise.
    notes = models.JSONField(default=dict)
    # Whether the collection's page no longer shows those.
    dismissed = models.BooleanField(default=False)
    by = models.CharField(max_length=150, blank=True)
    job = models.OneToOneField(Job, models.CASCADE, null=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Upload {self.pk}"
