import io
import json
import random
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from cogsite.server.supervisor import Address
from tests.support import stalling
from tests.support.installed import Installation
from tests.support.servers import free_port, program, wait_for

pytestmark = pytest.mark.installation

ROOT = Path(__file__).parents[2]
LARGE = random.Random(0).randbytes(24 * 2**20)
STALL_SECONDS = 2

SET_UP = f"""
import json, os, random, sys
sys.path.insert(0, {str(ROOT)!r})
from cogsite.accounts.changes import reset_superuser
from cogsite.api.tokens import issue_token
from studies.storage import files
from studies.projects.access import create_project
from tests.support.builders import make_sets, open_study
user, password = reset_superuser("admin")
project = create_project(name="p")
sets, broken = make_sets(project, 3), make_sets(project, 2)
with files.storing(project.pk) as store:
    sets.stimuli.filter(pk=1).update(source=store(random.Random(0).randbytes({len(LARGE)}), ".png"))
study, broken_study = open_study(sets), open_study(broken)
broken.stimuli.last().source.delete(save=False)
# Opening a pipe that nobody writes to takes for ever.
stuck = make_sets(project, 1).stimuli.last()
os.unlink(stuck.source.path)
os.mkfifo(stuck.source.path)
print(json.dumps({{
    "stuck": f"/api/v1/images/{{stuck.pk}}/file?rendition=source",
    "password": password,
    "token": issue_token(user, "script"),
    "link_key": study.link_key,
    "upload": f"/api/v1/collections/{{project.collections.create(name='new').pk}}/uploads",
    "download": f"/api/v1/studies/{{study.pk}}/archive",
    "export": f"/api/v1/studies/{{study.pk}}/exports/all.zip",
    "broken": f"/api/v1/studies/{{broken_study.pk}}/archive",
}}))
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("site"))
    installation.output("migrate")
    return SimpleNamespace(installation=installation, **json.loads(installation.python(SET_UP)))


@contextmanager
def listening(process, port):
    try:
        wait_for(lambda: Address("127.0.0.1", port).answers() or process.poll() is not None)
        yield port
    finally:
        process.terminate()
        process.wait()


def web(site, stall_seconds):
    port = free_port()
    environment = site.installation.environment | {"COGSITE_STALL_SECONDS": str(stall_seconds)}
    return listening(site.installation.start("web", "--port", port, env=environment), port)


@pytest.fixture(scope="module")
def patient(site):
    with web(site, 600) as port:
        yield port


@pytest.fixture(scope="module")
def impatient(site):
    with web(site, STALL_SECONDS) as port:
        yield port


@pytest.fixture(scope="module")
def proxied(impatient, tmp_path_factory):
    """Our Caddyfile, but with no admin endpoint and only on the loopback address."""
    folder, port = tmp_path_factory.mktemp("caddy"), free_port()
    environment = {
        "HOME": str(folder),
        "COGSITE_PUBLIC_URL": f"http://127.0.0.1:{port}",
        "COGSITE_UPSTREAM": f"127.0.0.1:{impatient}",
        "COGSITE_STALL_SECONDS": str(STALL_SECONDS),
    }
    adapt = [program("caddy"), "adapt", "--config", ROOT / "deploy/Caddyfile"]
    config = json.loads(subprocess.check_output(adapt, env=environment)) | {"admin": {"disabled": True}}
    (server,) = config["apps"]["http"]["servers"].values()
    server["listen"] = [f"127.0.0.1:{port}"]
    (folder / "config.json").write_text(json.dumps(config))
    command = [program("caddy"), "run", "--config", folder / "config.json"]
    with listening(subprocess.Popen(command, env=environment), port):
        yield port


def client_of(port, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=60)


def answer_a_trial(site, port):
    with client_of(port) as client:
        assert client.get(f"/s/{site.link_key}/").status_code == 200
        assert (
            client.get("/static/participant/main.js").content
            == (ROOT / "static/participant/main.js").read_bytes()
        )
        enrolment = {"browser_key": random.randbytes(16).hex(), "parameters": {}, "consented": True}
        session = client.post(f"/api/participant/studies/{site.link_key}/enrol", json=enrolment).json()
    with client_of(port, session["token"]) as client:
        number = next(each["number"] for each in session["trials"] if each["images"])
        trial = f"/api/participant/trials/{number}"
        assert client.get(f"{trial}/images/0").headers["Content-Type"] == "image/jpeg"
        answer = {"answer": {"order": [0, 1, 2]}, "response_ms": 3000}
        assert client.put(f"{trial}/answer", json=answer).json() == {"stored": True}


def test_others_are_served_while_many_connections_are_silent(site, patient):
    with ExitStack() as stack:
        silent = {
            (way, copy): stack.enter_context(stalling.connect(patient, sent))
            for way, sent in stalling.beginnings(site.token, site.upload, site.download).items()
            for copy in range(30)
        }
        answer_a_trial(site, patient)
        with client_of(patient, site.token) as client:
            export = zipfile.ZipFile(io.BytesIO(client.get(site.export).content))
        assert export.read("responses.csv").count(b"\n") > 1
        assert stalling.still_held(patient, silent) == list(silent)


def test_participants_are_served_while_researchers_requests_take_every_thread(site):
    with web(site, 600) as port, ExitStack() as stack:
        for _ in range(60):
            stack.enter_context(stalling.connect(port, stalling.head("GET", site.stuck, site.token)))
        answer_a_trial(site, port)


@pytest.mark.parametrize("server", ["impatient", "proxied"])
def test_silent_clients_are_dropped_and_slow_ones_finish(site, server, request):
    port, seconds = request.getfixturevalue(server), 3 * STALL_SECONDS
    beginnings = stalling.beginnings(site.token, site.upload, site.download)
    # Caddy 2.6 and macOS keep that connection. It occupies nothing else.
    if server == "proxied" or sys.platform != "linux":
        del beginnings["in a download"]
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        silent = {way: stack.enter_context(stalling.connect(port, sent)) for way, sent in beginnings.items()}
        upload = pool.submit(stalling.upload_slowly, port, site.upload, site.token, LARGE[: 2**22], seconds)
        download = b"".join(stalling.download_slowly(port, site.download, site.token, len(LARGE), seconds))
        assert upload.result() == 202
        assert zipfile.ZipFile(io.BytesIO(download)).read("images/00001.png") == LARGE
        wait_for(lambda: not stalling.still_held(port, silent), 30)


@pytest.mark.parametrize(
    ("path", "as_researcher", "size", "status"),
    [
        ("/api/participant/finish", False, 400_000, 413),
        ("/admin/login/", False, 3_000_000, 413),
        ("{upload}", False, 10**9, 401),
        ("{upload}", True, 10**10, 413),
        ("/static/participant/main.js", False, 10**9, 405),
    ],
)
def test_a_body_that_is_not_allowed_is_refused_before_it_is_sent(
    site, patient, path, as_researcher, size, status
):
    head = stalling.upload_head(path.format(upload=site.upload), site.token if as_researcher else "x", size)
    with stalling.connect(patient, head) as connection, stalling.reply_to(connection) as reply:
        assert reply.status == status


def test_a_researcher_logs_in_and_sends_a_large_form_once(site, patient):
    with client_of(patient) as client:
        client.get("/admin/login/")
        login = {"username": "admin", "password": site.password, "next": "/admin/"}
        client.post("/admin/login/", data=login | {"csrfmiddlewaretoken": client.cookies["csrftoken"]})
        form = {"name": "größer", "unused": "x" * 200_000, "csrfmiddlewaretoken": client.cookies["csrftoken"]}
        assert client.post("/admin/studies/project/add/", data=form).status_code == 302
        assert client.get("/admin/größer/").status_code == 404
    assert site.installation.query("SELECT name FROM studies_project ORDER BY id") == [("p",), ("größer",)]


def test_a_download_that_fails_part_way_breaks_the_connection(site, patient):
    with client_of(patient, site.token) as client, pytest.raises(httpx.RemoteProtocolError):
        client.get(site.broken)
