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
from django.db.models import F
from django.utils import timezone

from cogsite.errors import InputError
from cogsite.jobs.models import Job
from cogsite.jobs.waking import announce
from cogsite.locking import met_a_lock

logger = logging.getLogger(__name__)

T = TypeVar("T")

HEARTBEAT_SECONDS = 1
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
            alike = Job.objects.filter(kind=self.job.kind, subject=self.job.subject, interruptions=0)
            waiting = alike.filter(state=Job.State.QUEUED).order_by("pk").values_list("pk", flat=True)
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


def claim(job_id: int) -> Attempt | None:
    with transaction.atomic():
        claimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
            state=Job.State.RUNNING, attempt=F("attempt") + 1, progress=0, lease_expires_at=_lease_end()
        )
        return Attempt(Job.objects.get(pk=job_id)) if claimed else None


def run(job_id: int) -> None:
    """Do a job if it is still waiting. Running this twice for one job is harmless."""
    attempt = _despite_locks(partial(claim, job_id))
    if attempt is None:
        return
    with failing_on_error(attempt.batch), attempt.heartbeat():
        handlers[attempt.job.kind](attempt)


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
