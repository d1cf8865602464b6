"""Turns the environment's choice of database, broker, file storage and public address into settings."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

import environ

from cogsite.environment.flushing import SQLITE_PRAGMAS
from cogsite.errors import InputError

SQLITE_TRANSPORT = "cogsite.jobs.sqlite_broker:Transport"
CONNECT_SECONDS = 5
# A machine that vanishes sends no reset. Without probes, a connection to it would hang for hours.
KEEPALIVES = {"keepalives_idle": 20, "keepalives_interval": 5, "keepalives_count": 4}


def public_url(text: str) -> SplitResult:
    """The address in the form that browsers send as their origin."""
    try:
        url = urlsplit(text.strip().rstrip("/").lower())
        usual_port = url.port == {"http": 80, "https": 443}.get(url.scheme)
        valid = url.scheme in ("http", "https") and url.hostname and not url.username
    except ValueError:
        usual_port = valid = False
    if text and not (valid and not (url.path or url.query or url.fragment)):
        raise InputError("COGSITE_PUBLIC_URL must look like https://studies.example.org, with no path.")
    return url._replace(netloc=url.netloc.rpartition(":")[0]) if usual_port else url


def database(url: str, home: Path) -> dict[str, Any]:
    if not url:
        return {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": home / "cogsite.sqlite3",
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                # Without IMMEDIATE, a transaction that reads and then writes fails instead of waiting.
                "transaction_mode": "IMMEDIATE",
                "timeout": 30,
                "init_command": f"PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON; {SQLITE_PRAGMAS}",
            },
        }
    if not url.startswith(("postgres://", "postgresql://")):
        raise InputError("DATABASE_URL must start with postgresql://. Leave it unset to use SQLite.")
    _require("psycopg", "DATABASE_URL")
    named = environ.Env.db_url_config(url)
    return named | {
        "CONN_MAX_AGE": None,
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {"connect_timeout": CONNECT_SECONDS, **KEEPALIVES, **named.get("OPTIONS", {})},
    }


def broker(url: str, home: Path) -> tuple[str, str | None, dict[str, Any]]:
    """Celery's URL, transport and transport options."""
    if not url:
        # kombu abandons a connection whenever it reconnects. On a full disk that drains a bounded pool.
        return f"sqla+sqlite:///{home / 'broker.sqlite3'}", SQLITE_TRANSPORT, {"max_overflow": -1}
    if not url.startswith(("redis://", "rediss://")):
        raise InputError("CELERY_BROKER_URL must start with redis:// or rediss://, or be left unset.")
    _require("redis", "CELERY_BROKER_URL")
    options = {
        # A request that queues a job must not wait for the broker: the sweeper sends what it could not.
        "max_retries": 0,
        "socket_connect_timeout": CONNECT_SECONDS,
        "socket_timeout": CONNECT_SECONDS,
        "socket_keepalive": True,
    }
    return url, None, options


def file_storage(env: environ.Env) -> dict[str, Any]:
    if not (bucket := env.str("COGSITE_S3_BUCKET", "")):
        return {"BACKEND": "cogsite.environment.disk_storage.DiskStorage"}
    _require("storages", "COGSITE_S3_BUCKET")
    from boto3.s3.transfer import TransferConfig
    from botocore.config import Config

    endpoint = env.str("COGSITE_S3_ENDPOINT_URL", "") or None
    return {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {
            "bucket_name": bucket,
            "endpoint_url": endpoint,
            "region_name": env.str("COGSITE_S3_REGION", "") or "us-east-1",
            "access_key": env.str("COGSITE_S3_ACCESS_KEY", "") or None,
            "secret_key": env.str("COGSITE_S3_SECRET_KEY", "") or None,
            # Larger downloads, such as an uploaded zip, go to a temporary file.
            "max_memory_size": 16 * 2**20,
            # Most files are small images, for which starting threads is wasted time.
            "transfer_config": TransferConfig(use_threads=False),
            "client_config": Config(
                connect_timeout=CONNECT_SECONDS,
                retries={"mode": "standard"},
                # A GPU worker stores sets from more threads than the ten that boto3 allows for.
                max_pool_connections=32,
                s3={"addressing_style": "path" if endpoint else "auto"},
                # Many S3-compatible servers refuse the checksums that boto3 adds by default.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
            ),
        },
    }


def _require(module: str, variable: str) -> None:
    if find_spec(module) is None:
        raise InputError(f"{variable} needs a driver. Install cogsite with its extra: cogsite[servers].")
