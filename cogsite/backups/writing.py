"""Write a backup of one moment, without holding up the participants."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone
from tqdm import tqdm

from cogsite.backups import layout
from cogsite.backups.layout import Manifest
from cogsite.environment.flushing import flush_to_disk
from cogsite.errors import InputError
from studies.storage import files

MAX_SNAPSHOTS = 10
# str keeps a time's microseconds, which Django's encoder drops.
_encode = json.JSONEncoder(default=str, separators=(",", ":")).encode


def write_backup(target: Path) -> Manifest:
    if os.path.lexists(target):
        raise InputError(f"{target} exists already. Choose another name.")
    if not target.parent.is_dir():
        raise InputError(f"There is no folder {target.parent}.")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".cogsite-backup-") as folder:
        scratch = Path(folder)
        draft = scratch / "backup.zip"
        draft.touch(mode=0o600)
        with ZipFile(draft, "w") as archive:
            manifest = _gather(archive, scratch)
            for label in manifest.rows:
                archive.write(scratch / label, layout.table_member(label), ZIP_DEFLATED, compresslevel=1)
            archive.writestr(layout.SECRET_KEY, settings.SECRET_KEY)
            archive.writestr(layout.MANIFEST, json.dumps(asdict(manifest), indent=1), ZIP_DEFLATED)
        flush_to_disk(draft)
        draft.rename(target)
    flush_to_disk(target)
    return manifest


def _gather(archive: ZipFile, scratch: Path) -> Manifest:
    """Dump the tables into `scratch`, and copy the files that they name into the archive.

    A stored file never changes, and goes only after its row has. So one that is not there was deleted since
    the snapshot, and the next snapshot will not name it. If that does name it, it was lost before.
    """
    copied: set[str] = set()
    missed: set[str] = set()
    for _ in range(MAX_SNAPSHOTS):
        manifest = _dump_tables(scratch)
        named = set(manifest.files)
        for name in tqdm(sorted(named - copied), desc="Files", disable=None, leave=False):
            if _copy_file(name, archive):
                copied.add(name)
        missing = named - copied
        if missing <= missed:
            return replace(manifest, files=sorted(named - missing), missing_files=sorted(missing))
        missed |= missing
    raise InputError("Files are being deleted faster than they can be copied. Try again in a while.")


def _dump_tables(scratch: Path) -> Manifest:
    rows: dict[str, int] = {}
    names: set[str] = set()
    with _snapshot():
        loader = MigrationLoader(connection)
        applied = sorted(loader.applied_migrations)
        if not applied:
            raise InputError("There is nothing to back up. Check COGSITE_HOME and DATABASE_URL.")
        if any(key not in loader.graph.nodes for key in applied):
            raise InputError("A later release of cogsite made this database. Back it up with that release.")
        created_at = timezone.now().isoformat()
        models = layout.models_at(loader, applied)
        columns = {label: layout.columns_of(model) for label, model in models.items()}
        for label, model in tqdm(models.items(), desc="Tables", disable=None, leave=False):
            rows[label] = 0
            with (scratch / label).open("w") as file:
                for row in model._base_manager.order_by("pk").values_list(*columns[label]).iterator():
                    names |= files.names_in(label, dict(zip(columns[label], row, strict=True)))
                    file.write(_encode(row) + "\n")
                    rows[label] += 1
    migrations = [list(key) for key in applied]
    return Manifest(layout.FORMAT, version("cogsite"), created_at, migrations, columns, rows, list(names), [])


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every read inside sees the same moment, and no writer waits."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            # atomic() would begin with IMMEDIATE, which takes the write lock.
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                connection.rollback()
        else:
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield


def _copy_file(name: str, archive: ZipFile) -> bool:
    try:
        source = default_storage.open(name)
    except FileNotFoundError:
        return False
    with source, archive.open(layout.file_member(name), "w", force_zip64=True) as member:
        shutil.copyfileobj(source, member)
    return True
