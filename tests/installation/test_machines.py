import sqlite3
from contextlib import closing

import httpx
import pytest
from django.db import connection

from cogsite.environment import services
from cogsite.errors import InputError
from tests.support.installed import Installation
from tests.support.servers import wait_for

PUBLIC = "https://studies.example.org"
PROXIED = {"host": "studies.example.org", "x-forwarded-proto": "https", "origin": PUBLIC}
SIMULATE = """
from django.contrib.auth.models import User
from studies.projects.access import create_project
from studies.participation.rehearsal import start_simulation
from tests.support.builders import make_sets, open_study
study = open_study(make_sets(create_project(name="p", owner=User.objects.first()), 3))
start_simulation(study=study, participants=2, by="")
print(study.get_absolute_url(), study.entry_path)
"""


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("HTTPS://Lab.example.org:443/", "https://lab.example.org"), ("http://[::1]:81", "http://[::1]:81")],
)
def test_the_public_url_is_read_as_browsers_write_an_origin(typed, meant):
    assert services.public_url(typed).geturl() == meant


@pytest.mark.parametrize("typed", ["example.org", "https://example.org/lab", "https://example.org:x"])
def test_a_public_url_that_cannot_work_is_refused(typed):
    with pytest.raises(InputError, match="COGSITE_PUBLIC_URL"):
        services.public_url(typed)


@pytest.mark.installation
def test_the_public_url_alone_sets_up_a_site_behind_a_proxy(tmp_path):
    site = Installation(tmp_path, COGSITE_PUBLIC_URL=PUBLIC)
    site.output("check", "--deploy", "--fail-level", "WARNING")
    with site.serving(), httpx.Client(base_url=site.url, timeout=60) as client:
        assert client.get("/admin/").headers["location"] == f"{PUBLIC}/admin/"
        assert client.get("/health", headers={"host": "other.example.org"}).status_code == 400
        csrf = client.get("/admin/login/", headers=PROXIED).cookies["csrftoken"]
        form = {"username": "admin", "password": site.printed("Password"), "csrfmiddlewaretoken": csrf}
        headers = PROXIED | {"cookie": f"csrftoken={csrf}"}
        elsewhere = headers | {"origin": "https://other.example.org"}
        assert client.post("/admin/login/", data=form, headers=elsewhere).status_code == 403
        login = client.post("/admin/login/", data=form, headers=headers)
        assert {(each.name, each.secure) for each in login.cookies.jar} == {
            ("csrftoken", True),
            ("sessionid", True),
        }

        page, entry_path = site.python(SIMULATE).split()
        logged_in = PROXIED | {"cookie": f"sessionid={login.cookies['sessionid']}"}
        assert PUBLIC + entry_path in client.get(page, headers=logged_in).text
        wait_for(lambda: site.query("SELECT 1 FROM jobs_job WHERE finished_at IS NOT NULL"))
        assert site.query("SELECT state, error FROM jobs_job") == [("done", "")]
        wait_for(lambda: client.get("/health").json()["status"] == "ok", 60)


@pytest.mark.servers
def test_a_worker_with_another_key_or_other_files_refuses_to_start(tmp_path):
    first = Installation(tmp_path / "first")
    assert "cogsite migrate" in first.run("worker").stderr
    first.output("migrate")
    first.output("adopt")
    shared = {name: first.environment[name] for name in ("DATABASE_URL", "CELERY_BROKER_URL")}
    remote = Installation(tmp_path / "remote", servers=[], **shared)
    assert "another secret key" in remote.run("worker").stderr
    remote.environment["COGSITE_SECRET_KEY"] = (first.home / "secret-key").read_text()
    assert "files are not where" in remote.run("worker").stderr


def test_serve_copies_sqlite_before_it_migrates(tmp_path):
    site = Installation(tmp_path, servers=[])
    site.output("migrate", "auth")
    site.python("from django.contrib.auth.models import User; User.objects.create_user('before')")
    for _ in range(2):
        with site.serving():
            assert site.query("SELECT COUNT(*) FROM studies_study") == [(0,)]
    (copy,) = (site.home / "backups").iterdir()
    with closing(sqlite3.connect(copy)) as database:
        assert database.execute("SELECT username FROM auth_user").fetchall() == [("before",)]
        assert not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'studies_study'").fetchall()


@pytest.mark.servers
@pytest.mark.django_db
def test_postgresql_gives_up_on_a_silent_machine_within_a_minute():
    with connection.cursor() as cursor:
        cursor.execute("SELECT name, setting::int FROM pg_settings WHERE name LIKE 'tcp%'")
        tcp = dict(cursor.fetchall())
    assert 0 < tcp["tcp_keepalives_idle"] + tcp["tcp_keepalives_interval"] * tcp["tcp_keepalives_count"] < 60
    assert 0 < tcp["tcp_user_timeout"] < 60_000
