"""Celery, used only to wake workers."""

import logging
import time
from collections.abc import Sequence

from celery import Celery, Task
from django.conf import settings

from cogsite.environment.services import SQLITE_TRANSPORT
from cogsite.jobs import attempts
from cogsite.jobs.models import Job
from cogsite.jobs.queues import QUEUES, urgent_kinds

logger = logging.getLogger(__name__)

# A message costs a commit, so a request that queues more jobs than this leaves their messages to a worker.
MAX_SENT_AT_ONCE = 16

app = Celery("cogsite")
app.config_from_object("django.conf:settings", namespace="CELERY")


@app.task(name="cogsite.run_job")
def run_job(job_id: int) -> None:
    waiting = Job.objects.filter(state=Job.State.QUEUED).order_by("pk")
    # Most messages about a batch find its jobs taken already.
    if announced := waiting.filter(pk=job_id).first():
        urgent = waiting.filter(queue=announced.queue, kind__in=urgent_kinds)
        while job := urgent.first():
            _run_and_log(job)
        if announced.kind not in urgent_kinds:
            _run_and_log(announced)


def _run_and_log(job: Job) -> None:
    logger.info("Starting %s", job)
    started = time.monotonic()
    attempts.run(job.pk)
    state = Job.objects.filter(pk=job.pk).values_list("state", flat=True).first() or "deleted"
    logger.info("After %.1f s, %s is %s", time.monotonic() - started, job, state)


def is_sqlite() -> bool:
    return settings.CELERY_BROKER_TRANSPORT == SQLITE_TRANSPORT


def send(queue: str, job_ids: Sequence[int]) -> None:
    if len(job_ids) > MAX_SENT_AT_ONCE:
        _publish(send_each, queue, [[queue, job_ids]])
    else:
        send_each(queue, job_ids)


@app.task(name="cogsite.send_each")
def send_each(queue: str, job_ids: Sequence[int]) -> None:
    _publish(run_job, queue, [[job_id] for job_id in job_ids])


def _publish(task: Task, queue: str, calls: Sequence[Sequence[object]]) -> None:
    try:
        with app.producer_or_acquire() as producer:
            for arguments in calls:
                task.apply_async(arguments, queue=queue, producer=producer)
    except Exception as error:
        # The rows are committed, so the sweeper sends them once the broker is back.
        logger.warning("Could not reach the broker: %s", error)


def waiting_messages(queue: str) -> int:
    with app.connection_for_write() as connection:
        return connection.default_channel.queue_declare(queue).message_count


def declare_queues() -> None:
    """Workers that start together on a new SQLite broker would race to create its tables."""
    if not is_sqlite():
        return
    try:
        for queue in QUEUES:
            waiting_messages(queue)
    except Exception as error:
        # No reason not to start: a worker waits for its broker.
        logger.warning("Could not reach the broker: %s", error)
