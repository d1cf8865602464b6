import socket

import httpx
import pytest

from tests.support.installed import Installation
from tests.support.servers import wait_for

pytestmark = pytest.mark.installation

SET_UP = """
from cogsite.demo import project as demo
from revision.engine.recipe import make_recipe
from revision.runs import start_run
from studies.models import Project
photographs = demo.add_photographs(Project.objects.create(name="p"))
photographs.stimuli.filter(pk__gt=3).update(dropped=True)
start_run(source=photographs, recipe=make_recipe(backbone="resnet18", steps=6))
"""


def test_a_worker_killed_mid_run_finishes_after_restart_with_no_duplicate(tmp_path):
    site = Installation(tmp_path, COGSITE_JOB_LEASE_SECONDS="4")
    site.run("migrate")
    assert site.run("shell", "-c", SET_UP).stderr == ""

    def states():
        return [state for (state,) in site.query("SELECT state FROM jobs_job ORDER BY id")]

    with site.running("worker", "--queue", "revision") as worker:
        wait_for(lambda: states() == ["done", "running", "queued"])
        worker.kill()
    finished_before = site.query("SELECT id, display FROM studies_stimulus WHERE set_id IS NOT NULL")
    assert len(finished_before) == 3

    with site.serving():
        wait_for(lambda: states() == ["done"] * 3)
    assert site.query("SELECT attempt FROM jobs_job ORDER BY id") == [(1,), (2,), (1,)]
    assert site.query("SELECT COUNT(*) FROM studies_stimulus WHERE set_id > 0 GROUP BY set_id") == [(3,)] * 3
    assert site.query("SELECT id, display FROM studies_stimulus WHERE set_id = 1") == finished_before


def test_acknowledged_answers_survive_a_kill_and_no_process_is_left_behind(tmp_path):
    site = Installation(tmp_path)

    def port_is_free():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", site.port)) != 0

    with site.serving() as supervisor, httpx.Client(base_url=site.url, timeout=60) as client:
        script = """
from studies.models import Project
from tests.support.builders import make_sets, open_study
print(open_study(make_sets(Project.objects.create(name="p"), 20)).link_key)
"""
        key = site.run("shell", "-v0", "-c", script).stdout.strip()
        body = {"browser_key": "k" * 20, "consented": True}
        token = client.post(f"/api/participant/studies/{key}/enrol", json=body).json()["token"]
        for number in range(1, 22):
            client.put(
                f"/api/participant/trials/{number}/answer",
                json={"answer": {"order": [0, 1, 2]}, "response_ms": 900},
                headers={"Authorization": f"Bearer {token}"},
            ).raise_for_status()
        supervisor.kill()
        wait_for(port_is_free, 30)
    assert site.query("SELECT COUNT(*) FROM studies_response") == [(21,)]
