"""secure_delete overwrites erased rows, but SQLite's write-ahead log still holds their earlier pages."""

import sqlite3
from contextlib import closing
from pathlib import Path

from django.db import connection

from cogsite.jobs.queues import chore

# Emptying the log waits for every reader, and holds the write lock meanwhile.
PATIENCE_SECONDS = 0.1


def empty() -> None:
    """Now, or if a long read is in the way, as soon as the sweeper can."""
    if connection.vendor != "sqlite":
        return
    _reminder().unlink(missing_ok=True)
    with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=PATIENCE_SECONDS)) as database:
        database.executescript(connection.settings_dict["OPTIONS"]["init_command"])
        blocked, _, _ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if blocked:
        _reminder().touch()


@chore
def empty_if_due() -> None:
    if connection.vendor == "sqlite" and _reminder().exists():
        empty()


def _reminder() -> Path:
    return Path(f"{connection.settings_dict['NAME']}-erased")
