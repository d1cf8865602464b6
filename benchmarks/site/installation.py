"""A scratch installation filled with the paper's study, for the benchmarks of the site itself."""

import os
import random
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import django
import psutil

_FOLDER = tempfile.TemporaryDirectory(prefix="cogsite-benchmark-")
for _name in (
    "DATABASE_URL",
    "CELERY_BROKER_URL",
    *(name for name in os.environ if name.startswith("COGSITE_")),
):
    os.environ.pop(_name, None)
os.environ |= {"COGSITE_HOME": _FOLDER.name, "DJANGO_SETTINGS_MODULE": "cogsite.settings"}
django.setup()

from django.core.management import call_command  # noqa: E402
from django.db import connection, transaction  # noqa: E402
from django.db.models import Max  # noqa: E402
from django.test import Client  # noqa: E402

from cogsite.demo import project as demo  # noqa: E402
from studies import design  # noqa: E402
from studies.models import Collection, Participant, Project, Response, Stimulus, StimulusSet, Study, Trial  # noqa: E402
from studies.projects.access import create_project  # noqa: E402
from studies.stimuli.images import PAPER_ORDER  # noqa: E402

call_command("migrate", verbosity=0)


def make_sets(project: Project, count: int) -> Collection:
    """Triples of the sample photographs, sharing their files."""
    photographs = list(demo.add_photographs(project).stimuli.values())
    collection = project.collections.create(name=f"{count} triples")
    sets = StimulusSet.objects.bulk_create(
        StimulusSet(collection=collection, name=f"set {n}") for n in range(count)
    )
    own = {"id": None, "collection_id": collection.pk}
    Stimulus.objects.bulk_create(
        Stimulus(
            **random.choice(photographs)
            | own
            | {"set_id": row.pk, "condition": name, "name": f"{row}/{name}"}
        )
        for row in sets
        for name in PAPER_ORDER
    )
    return collection


def make_study(sets: int) -> Study:
    """Consent and 20 triples."""
    study = design.create_study(project=create_project(name=f"{sets} sets"), name="Ranking", by="")
    design.add_block(study, "consent", {}, by="")
    design.add_block(study, "ranking", {"collection": make_sets(study.project, sets)}, by="")
    design.set_state(study, Study.State.OPEN, by="")
    return study


def fill(study: Study, participants: int) -> None:
    """One participant takes the study, and the database copies them, which is far quicker."""
    from benchmarks.site.visitors import take_part

    client = Client(headers={"host": "localhost"})

    def call(method: str, path: str, body: bytes | None, headers: dict[str, str]) -> bytes:
        return client.generic(method, path, body or b"", "application/json", headers=headers).content

    take_part(call, study.link_key)
    copy_participant(study.participants.latest("pk"), participants - 1)


def copy_participant(model: Participant, copies: int) -> None:
    """With the trials and answers. `model` must be the newest participant."""
    first_trial, trials = model.trials.earliest("pk").pk, model.trials.count()
    shift = f"{Trial.objects.aggregate(last=Max('pk'))['last'] + 1 - first_trial} + (n - 1) * {trials}"
    renamed = {name: f"{name} || n" for name in ("code", "token", "external_id")}
    with transaction.atomic():
        _copy(Participant, f"id = {model.pk}", copies, id="id + n", **renamed)
        mine = f"participant_id = {model.pk}"
        _copy(Trial, mine, copies, id=f"id + {shift}", participant_id="participant_id + n")
        _copy(
            Response,
            f"trial_id BETWEEN {first_trial} AND {first_trial + trials - 1}",
            copies,
            trial_id=f"trial_id + {shift}",
        )


def _copy(model: Any, where: str, copies: int, **changed: str) -> None:
    columns = [field.column for field in model._meta.fields]
    names = ", ".join(f'"{column}"' for column in columns)
    values = ", ".join(changed.get(column, f'"{column}"') for column in columns)
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {copies}) "
            f"INSERT INTO {model._meta.db_table} ({names}) "
            f"SELECT {values} FROM copies CROSS JOIN {model._meta.db_table} WHERE {where}"
        )


class Server:
    def __init__(self, home: str, port: int, process: psutil.Process, start_seconds: float) -> None:
        self.home, self.port, self.process, self.start_seconds = home, port, process, start_seconds

    def stored_answers(self) -> int:
        with closing(sqlite3.connect(f"{self.home}/cogsite.sqlite3")) as database:
            return database.execute(f"SELECT count(*) FROM {Response._meta.db_table}").fetchone()[0]

    def memory_bytes(self) -> int:
        return sum(each.memory_info().rss for each in self.process.children(recursive=True))

    def cpu_seconds(self) -> float:
        """Of the web server, the workers and the sweeper together."""
        return sum(
            sum(each.cpu_times()[:2]) for each in [self.process, *self.process.children(recursive=True)]
        )


def copy_installation(home: str) -> None:
    # Closing the last connection folds SQLite's log into its file.
    connection.close()
    shutil.copytree(_FOLDER.name, home, dirs_exist_ok=True)


@contextmanager
def serving(home: str = _FOLDER.name) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "cogsite", "serve", "--port", str(port)]
    started = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, env=os.environ | {"COGSITE_HOME": home}
    ) as process:
        try:
            assert process.stdout
            process.stdout.readline()
            server = Server(home, port, psutil.Process(process.pid), time.perf_counter() - started)
            # Until the workers have started, and the installation is idle.
            while True:
                before = server.cpu_seconds()
                time.sleep(1)
                if server.cpu_seconds() - before < 0.1:
                    break
            yield server
        finally:
            process.terminate()
