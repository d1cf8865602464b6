"""An installation whose every process and service the fault harness can break."""

import json
import os
import secrets
import signal
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from tests.support.installed import Installation
from tests.support.servers import Postgres, Redis, SeaweedFS

DISK_MEGABYTES = 600
OUTAGE_SECONDS = 10


class Site:
    """On one machine: SQLite, its broker file and the images, all on a small disk."""

    disk_name = "home"

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.disk = stack.enter_context(_small_disk(folder / self.disk_name))
        self.installation = self._install(folder, stack)
        self.installation.environment |= {
            "COGSITE_JOB_LEASE_SECONDS": "5",
            "COGSITE_SECRET_KEY": secrets.token_hex(32),
        }
        self.installation.output("migrate")
        self.installation.output("adopt")
        self.commands = {
            "web": ["web", "--port", self.installation.port],
            "general": ["worker", "--queue", "general"],
            "revision": ["worker", "--queue", "revision", "--device", "cpu"],
            "sweeper": ["sweeper"],
        }
        self.processes: dict[str, subprocess.Popen[str]] = {}
        stack.callback(self.kill_all)
        self.start_all()

    def _install(self, folder: Path, stack: ExitStack) -> Installation:
        return Installation(folder, servers=[])

    def home_of(self, role: str) -> Path:
        return self.disk

    def query(self, sql: str) -> list[Any]:
        return self.installation.query(sql)

    def start(self, role: str) -> None:
        self.processes[role] = self.installation.start(
            *self.commands[role], start_new_session=True, home=self.home_of(role)
        )

    def start_all(self) -> None:
        for role in self.commands:
            self.start(role)

    def kill(self, role: str) -> None:
        process = self.processes.pop(role)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def kill_all(self) -> None:
        for role in list(self.processes):
            self.kill(role)

    def stopped(self) -> list[str]:
        return [role for role, process in self.processes.items() if process.poll() is not None]

    @contextmanager
    def broker_down(self) -> Iterator[None]:
        """There is no server to restart. Instead nobody can use the file, and then its messages are gone."""
        with closing(sqlite3.connect(self.disk / "broker.sqlite3", timeout=60)) as broker, broker:
            broker.execute("BEGIN EXCLUSIVE")
            yield
            time.sleep(OUTAGE_SECONDS)
            broker.execute("DELETE FROM kombu_message")

    def restart_database(self) -> None:
        """There is no server to restart. Instead all its users die at once, and it recovers from its log."""
        self.kill_all()
        self.start_all()

    @contextmanager
    def disk_full(self) -> Iterator[None]:
        ballast = self.disk / "ballast"
        with suppress(OSError), ballast.open("wb", buffering=0) as file:
            for _ in range(DISK_MEGABYTES + 1):
                file.write(bytes(2**20))
        try:
            yield
        finally:
            ballast.unlink()


class SiteOnServers(Site):
    """PostgreSQL on a small disk, Redis and S3. No two processes share a data folder."""

    disk_name = "database"

    def _install(self, folder: Path, stack: ExitStack) -> Installation:
        self.postgres = stack.enter_context(Postgres(self.disk))
        self.redis = stack.enter_context(Redis())
        return Installation(folder, servers=[self.postgres, self.redis, stack.enter_context(SeaweedFS())])

    def home_of(self, role: str) -> Path:
        return self.installation.folder / role

    @contextmanager
    def broker_down(self) -> Iterator[None]:
        self.redis.crash()
        yield
        time.sleep(OUTAGE_SECONDS)
        self.redis.start()

    def restart_database(self) -> None:
        self.postgres.crash()
        time.sleep(OUTAGE_SECONDS)
        self.postgres.start()

    @contextmanager
    def disk_full(self) -> Iterator[None]:
        with super().disk_full():
            yield
        # PostgreSQL shuts down if it cannot write its log.
        if not self.postgres.answers():
            self.restart_database()


def inside(installation: Installation, call: str) -> Any:
    """The result of a function of `inside`, run by that installation."""
    script = f"import json; from benchmarks.faults import inside; print(json.dumps(inside.{call}))"
    return json.loads(installation.python(script))


@contextmanager
def _small_disk(path: Path) -> Iterator[Path]:
    path.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_MEGABYTES}m", "tmpfs", path], check=True)
    try:
        yield path
    finally:
        subprocess.run(["umount", "--lazy", path], check=True)
