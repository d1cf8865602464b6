import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.contrib.auth.models import User
from django.db import OperationalError, connection, connections

from cogsite.errors import InputError
from cogsite.jobs import attempts, broker, queues
from cogsite.jobs.models import Job
from studies.storage import files
from tests.support.builders import run_jobs, stored_files

pytestmark = pytest.mark.django_db(transaction=True)

KIND = queues.JobKind("locked")


@pytest.fixture
def rival(monkeypatch):
    """Another connection, which can hold every job and account. It lets go when a worker pauses."""
    other = connections.create_connection("default")
    sqlite = connection.vendor == "sqlite"

    def hold():
        other.cursor().execute(
            "BEGIN IMMEDIATE" if sqlite else "BEGIN; LOCK jobs_job, auth_user IN EXCLUSIVE MODE"
        )

    connection.cursor().execute("PRAGMA busy_timeout = 10" if sqlite else "SET lock_timeout = 10")
    monkeypatch.setattr(attempts.time, "sleep", lambda seconds: other.close())
    with closing(other), closing(connection):
        yield hold


def outcome():
    return Job.objects.values_list("state", "error", "attempt").get()


def test_a_job_whose_result_meets_a_lock_is_queued_again_and_leaves_no_file(rival):
    @KIND.handler
    def write(attempt):
        if attempt.job.attempt == 1:
            rival()
        with files.storing(0) as store:
            name = store(b"result", ".txt")
            with attempt.finishing():
                User.objects.create(username=name)

    job = KIND.enqueue("x")
    before, messages = stored_files(), broker.waiting_messages(KIND.queue)
    attempts.run(job.pk)
    assert outcome() == ("queued", "", 1)
    assert broker.waiting_messages(KIND.queue) == messages + 1
    run_jobs()
    assert outcome() == ("done", "", 2)
    assert User.objects.count() == len(stored_files() - before) == 1


def test_claiming_and_failing_outlast_a_lock(rival):
    @KIND.handler
    def refuse(attempt):
        rival()
        raise InputError("No images.")

    job = KIND.enqueue("x")
    rival()
    attempts.run(job.pk)
    assert outcome() == ("failed", "No images.", 1)


def test_the_tries_end_with_the_cause_and_a_retry_starts_them_afresh(rival):
    @KIND.handler
    def never(attempt):
        rival()
        User.objects.create(username="never")

    KIND.enqueue("x")
    tries = len(attempts.LOCK_PAUSES_S) + 1
    run_jobs()
    assert outcome() == ("failed", attempts.STAYED_LOCKED, tries)
    queues.retry(Job.objects.all())
    run_jobs()
    assert outcome() == ("failed", attempts.STAYED_LOCKED, 2 * tries)


@pytest.mark.servers
def test_the_loser_of_a_deadlock_is_tried_again():
    users = [User.objects.create(username=name).pk for name in "ab"]
    both_hold_one = threading.Barrier(2, timeout=30)

    @KIND.handler
    def cross(attempt):
        first, second = attempt.job.parameters["users"]
        with attempt.finishing():
            User.objects.select_for_update().get(pk=first)
            if attempt.job.attempt == 1:
                both_hold_one.wait()
            User.objects.select_for_update().get(pk=second)

    def work(order):
        with closing(connection):
            attempts.run(KIND.enqueue("x", users=order).pk)

    with ThreadPoolExecutor(2) as workers:
        list(workers.map(work, [users, users[::-1]]))
    run_jobs()
    assert sorted(Job.objects.values_list("state", "attempt")) == [("done", 1), ("done", 2)]


@pytest.mark.parametrize(
    ("error", "reason"),
    [(OperationalError("disk I/O error"), "disk I/O error"), (MemoryError(), "ran out of memory")],
)
def test_other_errors_fail_at_once_with_their_cause(error, reason):
    @KIND.handler
    def stumble(attempt):
        raise error

    KIND.enqueue("x")
    run_jobs()
    state, said, tries = outcome()
    assert (state, tries) == ("failed", 1) and reason in said
