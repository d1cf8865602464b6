"""Tell the workers about jobs, once their rows are committed."""

from collections.abc import Sequence
from functools import partial

from django.db import transaction


def announce(queue: str, job_ids: Sequence[int]) -> None:
    if job_ids:
        transaction.on_commit(partial(_send, queue, job_ids))


def _send(queue: str, job_ids: Sequence[int]) -> None:
    # Importing Celery takes longer than most commands do.
    from cogsite.jobs import broker

    broker.send(queue, job_ids)
