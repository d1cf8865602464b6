"""A real installation in a folder of its own, driven through the `cogsite` command."""

import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import psycopg

from tests.support.servers import environment_of, for_tests, free_port, wait_for, without_own_settings


class Installation:
    def __init__(self, folder, servers=None, **environment):
        """It is on the test run's servers, unless `servers` lists others or none."""
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self.home = folder / "home"
        self.environment = (
            without_own_settings(os.environ)
            | {"COGSITE_HOME": str(self.home)}
            | environment_of(for_tests() if servers is None else servers)
            | environment
        )
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def _options(self, arguments):
        command = [sys.executable, "-m", "cogsite", *map(str, arguments)]
        return {"args": command, "env": self.environment, "cwd": self.folder, "text": True}

    def run(self, *arguments):
        return subprocess.run(**self._options(arguments), capture_output=True, timeout=600)

    def output(self, *arguments):
        """What a command prints, which has to succeed."""
        result = self.run(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def python(self, script):
        return self.output("shell", "--no-imports", "-c", script)

    def start(self, *arguments, home=None, **more):
        options = self._options(arguments) | more
        if home:
            options["env"] = self.environment | {"COGSITE_HOME": str(home)}
        with (self.folder / "log").open("a") as file:
            return subprocess.Popen(**options, stdout=file, stderr=file)

    @contextmanager
    def running(self, *arguments):
        log = self.folder / "log"
        log.write_text("")
        process = self.start(*arguments)
        try:
            yield process
        finally:
            process.terminate()
            process.wait()
        assert "Traceback" not in log.read_text(), log.read_text()

    @contextmanager
    def serving(self, command="serve"):
        with self.running(command, "--port", self.port) as process:
            wait_for(lambda: self.printed("Data") or process.poll() is not None)
            yield process

    def printed(self, label):
        found = re.search(rf"{label}: +(\S+)", (self.folder / "log").read_text())
        return found and found[1]

    def query(self, sql):
        if url := self.environment.get("DATABASE_URL"):
            with psycopg.connect(url) as database:
                return database.execute(sql).fetchall()
        with closing(sqlite3.connect(self.home / "cogsite.sqlite3", timeout=30)) as database:
            return database.execute(sql).fetchall()
