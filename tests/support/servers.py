"""Private PostgreSQL, Redis and S3 servers on the loopback address, for tests and the fault harness."""

import atexit
import functools
import itertools
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import boto3
import psycopg
import redis
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def program(name):
    # Debian keeps PostgreSQL's server programs off the PATH.
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    assert found, f"This needs {name} on PATH."
    return str(found)


def environment_of(servers):
    """The variables that give an installation a database, a broker or a bucket of its own."""
    return {name: value for server in servers for name, value in server.new_environment().items()}


def without_own_settings(environment):
    """Whoever runs the tests may have a real installation's variables set."""
    own = ("COGSITE_", "CELERY_", "DATABASE_URL")
    kept = ("COGSITE_TEST_", "COGSITE_WEIGHTS")
    return {
        name: value
        for name, value in environment.items()
        if name.startswith(kept) or not name.startswith(own)
    }


class Server:
    """Runs in a folder of its own under `parent`, for as long as its `with` block."""

    user = None
    stop_signal = signal.SIGTERM

    def __init__(self, parent=None):
        self.folder = Path(tempfile.mkdtemp(prefix="cogsite-server-", dir=parent))
        self.port = free_port()
        self.password = secrets.token_hex(12)
        self.numbers = itertools.count(1)
        self.process = None
        # Not in the folder, whose disk the fault harness fills.
        self.log = tempfile.TemporaryFile()  # noqa: SIM115

    def __enter__(self):
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait()
        self.log.close()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def start(self):
        self.process = self._spawn(self.command())
        wait_for(lambda: self.process.poll() is not None or self.answers(), 90)
        self.log.seek(0)
        assert self.process.poll() is None, self.log.read().decode()

    def crash(self):
        with suppress(ProcessLookupError):
            self.process.kill()
        self.process.wait()

    def _spawn(self, command):
        arguments = [program(command[0]), *map(str, command[1:])]
        return subprocess.Popen(arguments, cwd=self.folder, user=self.user, stdout=self.log, stderr=self.log)


class Postgres(Server):
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    # An immediate shutdown: every process quits at once, and the next start has to recover from the log.
    stop_signal = signal.SIGQUIT

    def prepare(self):
        (self.folder / "password").write_text(self.password)
        if self.user:
            shutil.chown(self.folder, self.user)
        options = "--auth=scram-sha-256 --pwfile=password --encoding=UTF8 --locale=C.UTF-8 --wal-segsize=1"
        setting_up = self._spawn(["initdb", "data", "--username=cogsite", "--no-sync", *options.split()])
        assert setting_up.wait() == 0, "initdb failed"

    def command(self):
        return ["postgres", "-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", ""]

    def crash(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def url(self, database="postgres"):
        return f"postgresql://cogsite:{self.password}@127.0.0.1:{self.port}/{database}"

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url()):
            return True
        return False

    def new_environment(self):
        name = f"site{next(self.numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return {"DATABASE_URL": self.url(name)}


class QuickPostgres(Postgres):
    def command(self):
        # Tests empty every table hundreds of times, and none of them cuts the power.
        # One enrols from 200 threads at once.
        return [*super().command(), "-c", "fsync=off", "-c", "max_connections=250"]


class Redis(Server):
    """It keeps nothing on disk, so a restart loses every message."""

    def command(self):
        options = f"--bind 127.0.0.1 --port {self.port} --requirepass {self.password} --databases 256"
        return ["redis-server", *options.split(), "--save", ""]

    def url(self, number=0):
        return f"redis://:{self.password}@127.0.0.1:{self.port}/{number}"

    def answers(self):
        with suppress(redis.ConnectionError), redis.from_url(self.url()) as client:
            return client.ping()
        return False

    def new_environment(self):
        return {"CELERY_BROKER_URL": self.url(next(self.numbers))}


class SeaweedFS(Server):
    stop_signal = signal.SIGKILL

    def prepare(self):
        keys = {"accessKey": "cogsite", "secretKey": self.password}
        identity = {"name": "cogsite", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.client = boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            region_name="us-east-1",
            aws_access_key_id="cogsite",
            aws_secret_access_key=self.password,
            config=Config(retries={"total_max_attempts": 1}, proxies={}),
        )

    def command(self):
        options = "-dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -volume.max=100 -master.volumeSizeLimitMB=64"
        ports = [
            f"-{part}.port{suffix}={free_port()}"
            for part in ("master", "volume", "filer")
            for suffix in ("", ".grpc")
        ]
        s3 = f"-s3 -s3.config=s3.json -s3.port={self.port} -s3.port.grpc={free_port()} -s3.port.iceberg=0"
        return ["weed", "server", "-master.telemetry=false", *options.split(), *ports, *s3.split()]

    def answers(self):
        with suppress(BotoCoreError, ClientError):
            return self.client.list_buckets()
        return False

    def new_environment(self):
        bucket = f"site{next(self.numbers)}"
        self.client.create_bucket(Bucket=bucket)
        return {
            "COGSITE_S3_BUCKET": bucket,
            "COGSITE_S3_ENDPOINT_URL": self.endpoint,
            "COGSITE_S3_REGION": "us-east-1",
            "COGSITE_S3_ACCESS_KEY": "cogsite",
            "COGSITE_S3_SECRET_KEY": self.password,
            "AWS_EC2_METADATA_DISABLED": "true",
        }


@functools.cache
def for_tests():
    """The servers that COGSITE_TEST_SERVERS names. Each test process has its own until it exits."""
    kinds = {"postgresql": QuickPostgres, "redis": Redis, "s3": SeaweedFS}
    stack = ExitStack()
    atexit.register(stack.close)
    return [stack.enter_context(kinds[name]()) for name in os.environ.get("COGSITE_TEST_SERVERS", "").split()]
