"""Queue, cancel and retry jobs."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Count, Model, Q, QuerySet, Sum
from django.db.models.signals import pre_delete
from django.utils import timezone

from cogsite.common.bulk_delete import delete_in_bulk, going_with
from cogsite.jobs.attempts import Handler, handlers, serial_kinds
from cogsite.jobs.models import MAX_LABEL_LENGTH, Job
from cogsite.jobs.waking import announce

GENERAL = "general"
# Revision has its own queue, so that a long run never holds up an upload or a report.
REVISION = "revision"
QUEUES = (GENERAL, REVISION)

urgent_kinds: set[str] = set()
_job_owners: set[type[Model]] = set()


@dataclass(frozen=True)
class JobKind:
    name: str
    queue: str = GENERAL
    # Short jobs that someone sits and waits for go ahead of the others in their queue.
    urgent: bool = False
    # Whether its jobs on one subject run one after another, however many workers there are.
    one_at_a_time: bool = False

    def handler(self, function: Handler) -> Handler:
        handlers[self.name] = function
        if self.urgent:
            urgent_kinds.add(self.name)
        if self.one_at_a_time:
            serial_kinds.add(self.name)
        return function

    def enqueue(self, subject: str, label: str = "", **parameters: Any) -> Job:
        return self.enqueue_many(subject, [(label, parameters)])[0]

    def enqueue_many(self, subject: str, labelled: Iterable[tuple[str, dict[str, Any]]]) -> list[Job]:
        now = timezone.now()
        jobs = Job.objects.bulk_create(
            Job(
                kind=self.name,
                queue=self.queue,
                subject=subject,
                label=label[:MAX_LABEL_LENGTH],
                parameters=parameters,
                queued_at=now,
            )
            for label, parameters in labelled
        )
        announce(self.queue, [job.pk for job in jobs])
        return jobs


@dataclass(frozen=True)
class Progress:
    counts: dict[str, int]
    fraction: float

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def unfinished(self) -> int:
        return sum(self.counts[state] for state in Job.UNFINISHED)

    @property
    def retryable(self) -> int:
        return self.counts[Job.State.FAILED] + self.counts[Job.State.CANCELLED]


def progress_of(jobs: QuerySet[Job]) -> Progress:
    return _progress(_tallies(jobs, "state"))


def progress_by_subject(subjects: Collection[str]) -> dict[str, Progress]:
    rows = _tallies(Job.objects.filter(subject__in=subjects), "subject", "state")
    return {subject: _progress(row for row in rows if row["subject"] == subject) for subject in subjects}


def _tallies(jobs: QuerySet[Job], *by: str) -> list[dict[str, Any]]:
    return list(jobs.values(*by).annotate(count=Count("pk"), progress=Sum("progress")))


def _progress(tallies: Iterable[dict[str, Any]]) -> Progress:
    counts = dict.fromkeys(Job.State.values, 0)
    done = 0.0
    for row in tallies:
        counts[row["state"]] = row["count"]
        if row["state"] in (Job.State.RUNNING, Job.State.DONE):
            done += row["progress"]
    return Progress(counts, done / max(sum(counts.values()), 1))


@transaction.atomic
def cancel(jobs: QuerySet[Job]) -> int:
    unfinished = jobs.filter(state__in=Job.UNFINISHED)
    _lock(unfinished)
    return unfinished.update(state=Job.State.CANCELLED, finished_at=timezone.now())


def retry(jobs: QuerySet[Job]) -> int:
    stopped = jobs.filter(state__in=[Job.State.FAILED, Job.State.CANCELLED])
    return requeue(stopped, error="", interruptions=0, locks_met=0, finished_at=None)


@transaction.atomic
def requeue(jobs: QuerySet[Job], **fields: object) -> int:
    locked = _lock(jobs)
    for queue in QUEUES:
        announce(queue, [pk for pk, own in locked if own == queue])
    return jobs.update(state=Job.State.QUEUED, progress=0, queued_at=timezone.now(), **fields)


def _lock(jobs: QuerySet[Job]) -> list[tuple[int, str]]:
    """Their ids and queues. An update alone would lock them in any order, and could deadlock."""
    return list(jobs.select_for_update().order_by("pk").values_list("pk", "queue"))


def delete_jobs_with(*models: type[Model]) -> None:
    """Deleting a row of these models deletes, and so stops, the jobs under its `job_subject`."""
    _job_owners.update(models)
    for model in models:
        pre_delete.connect(_delete_jobs, sender=model)


def cancel_jobs_under(rows: QuerySet[Any]) -> None:
    """Stop the jobs that deleting these rows would delete."""
    owners = (each.only("pk") for each in going_with(rows) if each.model in _job_owners)
    if subjects := {row.job_subject for each in owners for row in each}:
        busy = Job.objects.filter(state__in=Job.UNFINISHED).values_list("subject", flat=True).distinct()
        cancel(Job.objects.filter(subject__in=[each for each in busy if each.partition("/")[0] in subjects]))


def _delete_jobs(instance: Any, **_: object) -> None:
    subject = instance.job_subject
    delete_in_bulk(Job.objects.filter(Q(subject=subject) | Q(subject__startswith=f"{subject}/")))


chores: list[Callable[[], None]] = []


def chore(function: Callable[[], None]) -> Callable[[], None]:
    """Have the sweeper call this every few seconds."""
    chores.append(function)
    return function
