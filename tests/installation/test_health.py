import logging
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.db import IntegrityError
from django.utils import timezone

from cogsite.environment import logs
from cogsite.jobs import presence
from cogsite.jobs.models import Presence
from cogsite.models import Installation
from cogsite.server import health, startup
from studies.models import Participant
from tests.support.builders import Visitor


@pytest.fixture
def running(transactional_db):
    startup.check_installation()
    presence.mark(presence.ROLES)


def test_a_queue_whose_worker_has_gone_quiet_is_shown_to_researchers_and_monitors(running, admin, client):
    assert client.get("/health").json()["status"] == "ok"
    assert "No worker" not in admin.get("/admin/").text
    Presence.objects.filter(role="revision").update(seen_at=timezone.now() - timedelta(minutes=1))
    reply = client.get("/health")
    assert (reply.status_code, reply.json()["status"]) == (200, "degraded")
    assert [name for name, passed in reply.json()["checks"].items() if not passed] == ["revision"]
    assert "No worker is running for the revision queue" in admin.get("/admin/studies/study/").text
    assert "No worker" not in client.get("/admin/login/").text


def test_a_disk_that_is_filling_up_is_shown(running, admin, client, monkeypatch):
    monkeypatch.setattr(health, "LOW_DISK_BYTES", 2**62)
    assert "nearly full" in admin.get("/admin/").text
    assert client.get("/health").json()["status"] == "degraded"


def test_without_its_files_the_site_is_down(running, client):
    default_storage.delete(Installation.objects.get().marker)
    assert client.get("/health").status_code == 503


def logged(message, error=None):
    exception = error and (type(error), error, error.__traceback__)
    return logs.Formatter().format(
        logging.makeLogRecord({"name": "test", "msg": message, "exc_info": exception})
    )


def test_logs_drop_queries_passwords_and_tokens():
    line = logged(f"GET /s/key/?PROLIFIC_PID=secret redis://:secret@cache/0 Bearer {'secret' * 4} failed")
    assert line.endswith("GET /s/key/?[removed] redis://[removed]@cache/0 Bearer [removed] failed")


@pytest.mark.servers
def test_logs_drop_the_row_that_postgresql_quotes(study):
    first, second = (Visitor(study).enrol().row for _ in range(2))
    with pytest.raises(IntegrityError, match=first.token) as refusal:
        Participant.objects.filter(pk=second.pk).update(token=first.token)
    line = logged("Failed", refusal.value)
    assert "unique constraint" in line
    assert first.token not in line


def test_deleting_a_study_or_its_project_first_says_how_many_answers_go(study, admin):
    Visitor(study).complete()
    for url in (f"/admin/studies/study/{study.pk}/", f"/admin/studies/project/{study.project_id}/"):
        assert "4 answers from 1 real participant" in admin.get(f"{url}delete/").text
        admin.post(f"{url}delete/")
        assert Participant.objects.exists()
