import time
from datetime import timedelta

import pytest
from django.utils import timezone

from cogsite.errors import InputError
from cogsite.jobs import attempts, queues, sweeper
from cogsite.jobs.models import Job

pytestmark = pytest.mark.django_db(transaction=True)

KIND = queues.JobKind("batched")


@pytest.fixture
def jobs():
    return [KIND.enqueue("x").pk for _ in range(4)]


def column(name):
    return list(Job.objects.order_by("pk").values_list(name, flat=True))


def finish(attempt):
    with attempts.failing_on_error([attempt]), attempt.finishing():
        pass


def wait_until(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_batch_takes_only_waiting_jobs_of_its_kind_and_subject(jobs):
    KIND.enqueue("y"), queues.JobKind("other").enqueue("x")
    attempts.claim(jobs[0])
    assert [attempt.job.pk for attempt in attempts.claim(jobs[2]).claim_batch(2)] == [jobs[2], jobs[1]]
    assert len(attempts.claim(jobs[3]).claim_batch(9)) == 1
    assert column("attempt") == [1, 1, 1, 1, 0, 0]


def test_after_a_crash_a_batchs_unfinished_jobs_come_back_and_go_alone(jobs):
    finish(attempts.claim(jobs[0]).claim_batch(3)[1])
    Job.objects.update(lease_expires_at=timezone.now() - timedelta(hours=1))
    sweeper.requeue_abandoned()
    assert column("state") == ["queued", "done", "queued", "queued"]
    assert len(attempts.claim(jobs[0]).claim_batch(3)) == 1
    assert len(attempts.claim(jobs[3]).claim_batch(3)) == 1


def test_an_error_fails_the_batchs_unfinished_jobs(jobs):
    @KIND.handler
    def stumble(attempt):
        finish(attempt.claim_batch(3)[0])
        raise InputError("No.")

    attempts.run(jobs[0])
    assert column("state") == ["done", "failed", "failed", "queued"]
    assert column("error") == ["", "No.", "No.", ""]


def test_a_batch_keeps_its_leases_and_goes_on_until_its_last_job_is_cancelled(jobs, monkeypatch):
    monkeypatch.setattr(attempts, "HEARTBEAT_SECONDS", 0.01)
    first = attempts.claim(jobs[0])
    with first.heartbeat():
        first.claim_batch(3)
        leases = column("lease_expires_at")
        queues.cancel(Job.objects.filter(pk=jobs[0]))
        for share in (0.25, 0.5):
            first.report(share)
            wait_until(lambda share=share: column("progress") == [0, share, share, 0])
        assert column("lease_expires_at")[2] > leases[2]
        queues.cancel(Job.objects.all())
        with pytest.raises(attempts.Superseded):
            wait_until(lambda: first.report(0.9))
