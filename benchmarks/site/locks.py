"""How long SQLite's write lock is held, by a request or by the jobs that it queues."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from django.db import connections
from django.db.backends.signals import connection_created

from cogsite.jobs import attempts
from cogsite.jobs.models import Job
from cogsite.jobs.queues import REVISION

LOCK_LIMIT_S = 0.25

_held_s: list[float] = []


def longest_lock_s() -> float:
    """Since the last call."""
    longest = max(_held_s, default=0)
    _held_s.clear()
    return longest


def job_locks() -> Iterator[tuple[str, float]]:
    """Runs the waiting jobs and those that they queue, and gives each one's kind and longest lock."""
    waiting = Job.objects.filter(state=Job.State.QUEUED).order_by("pk")
    # These take hours over a whole collection, and then write what every analysis writes: one row.
    waiting = waiting.exclude(kind__startswith="analyse_", queue=REVISION)
    while job := waiting.first():
        longest_lock_s()
        attempts.run(job.pk)
        yield job.kind, longest_lock_s()
        if failed := Job.objects.filter(pk=job.pk, state=Job.State.FAILED).first():
            raise SystemExit(f"{failed} failed, so its lock says nothing: {failed.error}")


def _watch(connection: Any, **_: object) -> None:
    """From BEGIN to the end of the commit, or for a write outside a transaction, that statement."""
    began, commit = 0.0, type(connection).commit

    def timed_execute(execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        nonlocal began
        started = time.perf_counter()
        result = execute(sql, *arguments)
        if sql.startswith("BEGIN"):
            began = time.perf_counter()
        elif sql.lstrip().startswith(("INSERT", "UPDATE", "DELETE")):
            _held_s.append(time.perf_counter() - started)
        return result

    def timed_commit() -> None:
        commit(connection)
        _held_s.append(time.perf_counter() - began)

    if "commit" not in vars(connection):
        connection.execute_wrappers.insert(0, timed_execute)
        connection.commit = timed_commit


# A job's threads have connections of their own.
connection_created.connect(_watch)
_watch(connections["default"])
