"""The scratch installation's rows and files, kept so that every request meets the same ones."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.db import connection


class Snapshot:
    def __init__(self, folder: Path) -> None:
        self.database, self.files, self.inputs = folder / "rows.sqlite3", folder / "files", folder / "inputs"

    def save(self) -> None:
        _mirror(settings.MEDIA_ROOT, self.files)
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(self.database)])

    def restore(self) -> None:
        _mirror(self.files, settings.MEDIA_ROOT)
        with closing(sqlite3.connect(self.database)) as saved, connection.cursor() as cursor:
            saved.backup(connection.connection)
            # Or the next commit would pay for writing all this out.
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def restoring(self) -> Iterator[None]:
        """Afterwards, if any row has changed."""
        changes = connection.connection.total_changes
        try:
            yield
        finally:
            if connection.connection.total_changes != changes:
                self.restore()


def _mirror(source: Path, target: Path) -> None:
    """By hard links, as a stored file never changes."""
    wanted, present = _names(source), _names(target)
    for name in present - wanted:
        (target / name).unlink()
    for name in wanted - present:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        os.link(source / name, target / name)


def _names(root: Path) -> set[str]:
    start = len(str(root)) + 1
    return {f"{folder}/{name}"[start:] for folder, _, names in os.walk(root) for name in names}
