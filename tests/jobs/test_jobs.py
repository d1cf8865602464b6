import gc
import time
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from cogsite.errors import InputError
from cogsite.jobs import attempts, broker, queues, sweeper
from cogsite.jobs.models import Job

pytestmark = pytest.mark.django_db(transaction=True)

KIND = queues.JobKind("test")


@pytest.fixture(autouse=True)
def empty_broker():
    with broker.app.connection_for_write() as connection:
        connection.default_channel.queue_purge(KIND.queue)


def write_result(attempt):
    with attempt.finishing():
        User.objects.create(username=f"attempt {attempt.job.attempt}")


def age(field):
    Job.objects.update(**{field: timezone.now() - timedelta(hours=1)})


def test_a_message_delivered_twice_runs_the_job_once():
    KIND.handler(write_result)
    job = KIND.enqueue("x")
    attempts.run(job.pk)
    attempts.run(job.pk)
    assert User.objects.count() == 1
    assert Job.objects.get().state == "done"


def test_the_message_is_sent_only_after_commit():
    with transaction.atomic():
        KIND.enqueue("x")
        assert broker.waiting_messages(KIND.queue) == 0
    assert broker.waiting_messages(KIND.queue) == 1


def test_many_jobs_go_out_as_one_message_that_a_worker_turns_into_one_each():
    def take_message():
        with broker.app.connection_for_write() as connection:
            message = connection.default_channel.basic_get(KIND.queue, no_ack=True)
            return broker.app.tasks[message.headers["task"]], message.payload[0]

    jobs = KIND.enqueue_many("x", [("", {})] * 40)
    assert broker.waiting_messages(KIND.queue) == 1
    task, arguments = take_message()
    task(*arguments)
    assert [take_message() for _ in jobs] == [(broker.run_job, [job.pk]) for job in jobs]
    assert broker.waiting_messages(KIND.queue) == 0


def test_a_worker_that_lost_its_lease_cannot_write():
    job = KIND.enqueue("x")
    stalled = attempts.claim(job.pk)
    age("lease_expires_at")
    sweeper.requeue_abandoned()
    successor = attempts.claim(job.pk)
    with pytest.raises(attempts.Superseded):
        write_result(stalled)
    write_result(successor)
    assert [user.username for user in User.objects.all()] == ["attempt 2"]


def test_the_heartbeat_keeps_a_slow_job(settings, monkeypatch):
    settings.COGSITE_JOB_LEASE_SECONDS = 1
    monkeypatch.setattr(attempts, "HEARTBEAT_SECONDS", 0.05)

    @KIND.handler
    def slow(attempt):
        time.sleep(1.3)
        sweeper.requeue_abandoned()
        write_result(attempt)

    attempts.run(KIND.enqueue("x").pk)
    assert Job.objects.values_list("state", "attempt").get() == ("done", 1)


def test_cancelling_stops_a_running_job(monkeypatch):
    monkeypatch.setattr(attempts, "HEARTBEAT_SECONDS", 0.02)
    steps = []

    @KIND.handler
    def long(attempt):
        queues.cancel(Job.objects.all())
        for step in range(1000):
            attempt.report(step / 1000)
            steps.append(time.sleep(0.01))

    attempts.run(KIND.enqueue("x").pk)
    assert len(steps) < 1000
    assert Job.objects.get().state == "cancelled"


def test_a_job_that_keeps_killing_its_worker_fails_and_can_be_retried():
    job = KIND.enqueue("x")
    for _ in range(sweeper.MAX_INTERRUPTIONS):
        assert attempts.claim(job.pk)
        age("lease_expires_at")
        sweeper.requeue_abandoned()
    job.refresh_from_db()
    assert job.state == "failed"
    assert "worker stopped" in job.error
    assert queues.retry(Job.objects.all()) == 1
    assert attempts.claim(job.pk)


def test_a_failure_keeps_its_reason_and_none_of_its_result():
    @KIND.handler
    def failing(attempt):
        with attempt.finishing():
            User.objects.create(username="half")
            raise InputError("No images.")

    attempts.run(KIND.enqueue("x").pk)
    assert Job.objects.values_list("state", "error").get() == ("failed", "No images.")
    assert not User.objects.exists()


def test_a_lost_message_is_resent_once_and_costs_no_attempt():
    Job.objects.create(kind=KIND.name, queue=KIND.queue, subject="x", parameters={}, queued_at=timezone.now())
    for _ in range(3):
        age("queued_at")
        sweeper.sweep()
    assert broker.waiting_messages(KIND.queue) == 1
    assert Job.objects.get().attempt == 0


def test_asking_the_broker_gives_its_connection_back():
    gc.disable()
    try:
        assert [broker.waiting_messages(KIND.queue) for _ in range(20)] == [0] * 20
    finally:
        gc.enable()


def test_urgent_jobs_go_first_even_if_they_arrive_during_one():
    urgent, order = queues.JobKind("urgent test", urgent=True), []

    @KIND.handler
    @urgent.handler
    def note(attempt):
        order.append(attempt.job.label)
        if attempt.job.label == "first":
            urgent.enqueue("x", "second")

    long = KIND.enqueue("x", "long")
    urgent.enqueue("x", "first")
    broker.run_job(long.pk)
    assert order == ["first", "second", "long"]
