import csv
import socket
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx
import pytest

from tests.support.installed import Installation


@pytest.fixture
def site(tmp_path):
    return Installation(tmp_path)


@pytest.mark.installation
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["export", "nope", "--out", "x"], "COGSITE_HOME"),
        (["revise", "missing.jpg", "--out", "x"], "missing.jpg"),
        (["analyse", "rankings", "missing.csv", "--out", "x"], "missing.csv"),
        (["demo", "--batch"], "--out"),
        (["serve", "--host", "0.0.0.0"], "COGSITE_PUBLIC_URL"),
    ],
)
def test_errors_name_the_cause_without_a_traceback(site, arguments, cause):
    result = site.run(*arguments)
    assert result.returncode != 0
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_a_port_in_use_is_named(site):
    with socket.create_server(("127.0.0.1", site.port)):
        assert "--port" in site.run("serve", "--port", site.port).stderr


def test_the_web_process_loads_no_heavy_library(site):
    script = (
        "import sys, cogsite.wsgi, cogsite.urls; print({'torch', 'cv2', 'matplotlib'} & set(sys.modules))"
    )
    assert site.run("shell", "--no-imports", "-c", script).stdout == "set()\n"


@pytest.mark.parametrize("arguments", [["--help"], ["analyse", "--help"]])
def test_help_loads_no_heavy_library(tmp_path, arguments):
    result = Installation(tmp_path, PYTHONPROFILEIMPORTTIME="1").run(*arguments)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0 and "cogsite.cli" in loaded
    assert not loaded & {"pandas", "torch", "scipy", "matplotlib"}


def test_the_demo_runs_from_a_wheel_outside_the_checkout_with_safe_defaults(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=Path(__file__).parents[2], check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "packages")
    site = Installation(tmp_path, PYTHONPATH=str(tmp_path / "packages"))
    script = "from django.conf import settings; print(settings.ASSETS, settings.DEBUG)"
    assert site.run("shell", "-v0", "-c", script).stdout.split() == [
        str(tmp_path / "packages/cogsite"),
        "False",
    ]

    with site.serving("demo"), httpx.Client(timeout=60) as client:
        first_password = site.printed("Password")
        assert "A study of pictures" in client.get(site.printed("Participant")).text
        assert client.get(f"{site.url}/static/participant/main.js").status_code == 200
        assert "/login/" in client.get(site.printed("Admin")).headers["location"]
    assert stat.S_IMODE(site.home.stat().st_mode) == 0o700
    assert stat.S_IMODE((site.home / "secret-key").stat().st_mode) == 0o600
    with site.serving("demo"):
        assert site.printed("Password") != first_password

    site.environment["COGSITE_JOB_LEASE_SECONDS"] = "5"
    result = site.run("demo", "--batch", "--out", "results")
    assert result.returncode == 0, result.stderr
    assert site.query("SELECT COUNT(*) FROM studies_project") == [(1,)]
    rows = list(csv.DictReader((tmp_path / "results/demo-ranking/responses.csv").open()))
    assert {row["participant_kind"] for row in rows} == {"simulated"}
    assert len({row["set"] for row in rows}) == 8
    for study in ("demo-ranking", "demo-rating"):
        assert "simulated" in (tmp_path / "results" / study / "report/report.html").read_text().lower()
