"""One worker's try at a job: claim it, keep its lease alive, and write the result at most once."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import partial
from typing import TypeVar

from django.conf import settings
from django.db import Error, OperationalError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from cogsite.common.locking import met_a_lock
from cogsite.errors import InputError
from cogsite.jobs.models import Job
from cogsite.jobs.waking import announce

logger = logging.getLogger(__name__)

T = TypeVar("T")

HEARTBEAT_SECONDS = 1
# One worker's death over an item can be chance.
MAX_DEATHS_PER_ITEM = 2
# Before each new try after meeting a lock. On SQLite a try also waits 30 s for it.
LOCK_PAUSES_S = (0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 10)
STAYED_LOCKED = "Another program kept the database locked. Stop that program, and try again."
OUT_OF_MEMORY = "The worker ran out of memory. Stop other programs, or give it more, and try again."


class Superseded(Exception):
    """The job was cancelled, or given to another worker, while this attempt ran."""


class Attempt:
    def __init__(self, job: Job) -> None:
        self.job = job
        # This attempt and those taken up with it. One heartbeat keeps all their leases.
        self.batch = [self]
        self._progress = 0.0
        self._superseded = False

    def claim_batch(self, size: int) -> list["Attempt"]:
        """This attempt first, then attempts at waiting jobs of the same kind and subject, `size` at most.

        The handler finishes or fails each. Jobs that a worker died over go alone, so that one which kills
        workers cannot take the others down with it again.
        """
        if size > 1 and not self.job.interruptions:
            waiting = _waiting_like(self.job).filter(interruptions=0)
            with transaction.atomic():
                others = [claim(pk) for pk in waiting[: size - 1]]
            self.batch.extend(filter(None, others))
        return self.batch

    def report(self, progress: float) -> None:
        """Note progress from 0 to 1. This is also where a cancelled job stops, once all its batch is."""
        if all(attempt._superseded for attempt in self.batch):
            raise Superseded
        for attempt in self.batch:
            attempt._progress = progress

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction that only the job's current attempt can enter."""
        with transaction.atomic():
            self._renew_lease()
            yield

    @contextmanager
    def finishing(self) -> Iterator[None]:
        """A transaction that stores the result and marks the job done, or does neither."""
        with transaction.atomic():
            self._update(state=Job.State.DONE, progress=1, finished_at=timezone.now())
            yield

    @contextmanager
    def handling(self, item: str, *, too_deadly: str) -> Iterator[None]:
        """Around one item of many. Refuses, with that message, an item over which workers keep dying.

        A killed worker can report nothing, so once one has died, each item is noted before it is begun.
        """
        parameters = self.job.parameters
        deaths = parameters.get("deaths", {})
        count = deaths.get(item, 0)
        if count == MAX_DEATHS_PER_ITEM:
            # That explains the interruptions so far, so they use up none of the other items' tries.
            parameters["deaths"] = deaths | {item: count + 1}
            self._update(parameters=parameters, interruptions=1)
        if count >= MAX_DEATHS_PER_ITEM:
            raise InputError(too_deadly)
        if not self.job.interruptions:
            yield
            return
        self._update(parameters=parameters | {"deaths": deaths | {item: count + 1}})
        try:
            yield
        finally:
            self._update(parameters=parameters)

    def fail(self, reason: str) -> None:
        self._end(state=Job.State.FAILED, error=reason, finished_at=timezone.now())

    def try_later(self) -> None:
        """Queue the job again, after it met a lock."""
        if self.job.locks_met >= len(LOCK_PAUSES_S):
            self.fail(STAYED_LOCKED)
            return
        self._end(state=Job.State.QUEUED, progress=0, queued_at=timezone.now(), locks_met=F("locks_met") + 1)
        announce(self.job.queue, [self.job.pk])

    @contextmanager
    def heartbeat(self) -> Iterator[None]:
        stop = threading.Event()
        thread = threading.Thread(target=self._beat, args=[stop], daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def _beat(self, stop: threading.Event) -> None:
        while not stop.wait(HEARTBEAT_SECONDS):
            try:
                self._renew_batch()
            except Error as error:
                logger.warning("Could not renew the lease of %s: %s", self.job, error)
                connection.close()
        connection.close()

    def _renew_batch(self) -> None:
        if live := [attempt for attempt in self.batch if not attempt._superseded]:
            with transaction.atomic():
                # In the order in which `queues.cancel` locks them.
                for attempt in sorted(live, key=lambda attempt: attempt.job.pk):
                    try:
                        attempt._renew_lease()
                    except Superseded:
                        attempt._superseded = True

    def _renew_lease(self) -> None:
        self._update(lease_expires_at=_lease_end(), progress=self._progress)

    def _end(self, **fields: object) -> None:
        with suppress(Superseded):
            _despite_locks(partial(self._update, **fields))

    def _update(self, **fields: object) -> None:
        current = Job.objects.filter(pk=self.job.pk, state=Job.State.RUNNING, attempt=self.job.attempt)
        if not current.update(**fields):
            raise Superseded


Handler = Callable[[Attempt], None]
handlers: dict[str, Handler] = {}
serial_kinds: set[str] = set()


def claim(job_id: int) -> Attempt | None:
    waiting = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
    with transaction.atomic():
        if (serial := waiting.filter(kind__in=serial_kinds).first()) and _must_wait(serial):
            return None
        claimed = waiting.update(
            state=Job.State.RUNNING, attempt=F("attempt") + 1, progress=0, lease_expires_at=_lease_end()
        )
        return Attempt(Job.objects.get(pk=job_id)) if claimed else None


def run(job_id: int | None) -> None:
    """Do a job if it is still waiting, then those that had to wait for it. Running this twice is harmless."""
    while job_id and (attempt := _despite_locks(partial(claim, job_id))):
        with failing_on_error(attempt.batch), attempt.heartbeat():
            handlers[attempt.job.kind](attempt)
        job_id = _waiting_like(attempt.job).first() if attempt.job.kind in serial_kinds else None


@contextmanager
def failing_on_error(attempts: Sequence[Attempt]) -> Iterator[None]:
    """An error goes no further than this. Attempts that are still running fail, unless it was a lock."""
    try:
        yield
    except Superseded:
        logger.info("Stopped %s: it was cancelled or taken over", attempts[0].job)
    except Exception as error:
        if met_a_lock(error):
            logger.warning("%s met a lock: %s", attempts[0].job, error)
            time.sleep(LOCK_PAUSES_S[min(attempts[0].job.locks_met, len(LOCK_PAUSES_S) - 1)])
            for attempt in attempts:
                attempt.try_later()
            return
        if not isinstance(error, InputError):
            logger.exception("%s failed", attempts[0].job)
        for attempt in attempts:
            attempt.fail(_reason(error))


def _alike(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(kind=job.kind, subject=job.subject).order_by("pk")


def _waiting_like(job: Job) -> "QuerySet[Job, int]":
    return _alike(job).filter(state=Job.State.QUEUED).values_list("pk", flat=True)


def _must_wait(job: Job) -> bool:
    # Locked, so that of two workers who ask at once, the second sees the first's claim.
    unfinished = _alike(job).filter(state__in=Job.UNFINISHED).select_for_update()
    return Job.State.RUNNING in unfinished.values_list("state", flat=True)


def _reason(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def _despite_locks(write: Callable[[], T]) -> T:
    """If even this gives up, the job's row is as it was, and the sweeper takes it up."""
    for pause in LOCK_PAUSES_S:
        try:
            return write()
        except OperationalError as error:
            if not met_a_lock(error):
                raise
            time.sleep(pause)
    return write()


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.COGSITE_JOB_LEASE_SECONDS)
