"""Restore a backup into an empty installation, on either database and either storage."""

import hashlib
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files.base import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Field, JSONField, Model
from tqdm import tqdm

from cogsite.backups import layout
from cogsite.backups.layout import Manifest
from cogsite.environment import data_folder
from cogsite.errors import InputError
from cogsite.jobs import presence
from studies.storage import files

BATCH_ROWS = 2000
# These fill by themselves, in an installation that nobody has used.
HOUSEKEEPING = {
    "django_migrations",
    "django_content_type",
    "django_session",
    "auth_permission",
    "jobs_presence",
    "cogsite_installation",
}
Models = dict[str, type[Model]]


def restore_backup(source: Path) -> Manifest:
    try:
        with ZipFile(source) as archive:
            return _restore(archive)
    except (BadZipFile, zlib.error, KeyError, TypeError, ValueError, ValidationError) as error:
        raise InputError(f"{source} is damaged, or is not a cogsite backup ({error}).") from None
    except (DataError, IntegrityError) as error:
        raise InputError(f"The database refused the backup's rows, and is still empty: {error}") from None


def _restore(archive: ZipFile) -> Manifest:
    manifest = _read_manifest(archive)
    migrations = [(app, name) for app, name in manifest.migrations]
    models = _models(manifest, migrations)
    _refuse_to_overwrite()
    key = archive.read(layout.SECRET_KEY).decode()
    if os.environ.get("COGSITE_SECRET_KEY", "") not in ("", key):
        raise InputError(
            "This backup was made with another secret key, which is how it knows who has withdrawn. "
            f"Set COGSITE_SECRET_KEY to what this prints: unzip -p {archive.filename} {layout.SECRET_KEY}"
        )
    _migrate_to(migrations)
    with ExitStack() as undo:
        for name in tqdm(manifest.files, desc="Files", disable=None, leave=False):
            if _restore_file(archive, name):
                undo.callback(default_storage.delete, name)
        with transaction.atomic():
            _restore_tables(archive, manifest, models)
            if key != settings.SECRET_KEY:
                data_folder.replace_secret_key(settings.COGSITE_HOME, key)
            undo.pop_all()
    call_command("migrate", verbosity=0, interactive=False)
    presence.note_outage()
    return manifest


def _read_manifest(archive: ZipFile) -> Manifest:
    fields = json.loads(archive.read(layout.MANIFEST))
    if fields["format"] > layout.FORMAT:
        raise InputError(f"This backup is from cogsite {fields['cogsite']}. Upgrade to that release first.")
    manifest = Manifest(**fields)
    # The form of a name leaves no way out of the storage.
    if strange := [name for name in manifest.files if not files.NAME.fullmatch(name)]:
        raise ValueError(f"{strange[0]!r} is not the name of a stored file")
    return manifest


def _models(manifest: Manifest, migrations: list[tuple[str, str]]) -> Models:
    loader = MigrationLoader(None)
    if all(key in loader.graph.nodes for key in migrations):
        models = layout.models_at(loader, migrations)
        if {label: layout.columns_of(model) for label, model in models.items()} == manifest.columns:
            return models
    raise InputError(
        f"This backup is from cogsite {manifest.cogsite}, whose tables this release does not know. "
        "Restore it with that release or a later one."
    )


def _refuse_to_overwrite() -> None:
    with connection.cursor() as cursor:
        for table in sorted(set(connection.introspection.table_names(cursor)) - HOUSEKEEPING):
            cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(table)} LIMIT 1")
            if cursor.fetchone():
                raise InputError(
                    f"The database holds data already (in {table}), and restoring never overwrites any. "
                    "Point COGSITE_HOME at a new folder, or DATABASE_URL at an empty database."
                )


def _migrate_to(migrations: list[tuple[str, str]]) -> None:
    executor = MigrationExecutor(connection)
    if ahead := {app for app, _ in executor.loader.applied_migrations.keys() - set(migrations)}:
        executor.migrate([(app, None) for app in sorted(ahead)])
        executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    in_order = dict.fromkeys(key for target in migrations for key in graph.forwards_plan(target))
    plan = [(graph.nodes[key], False) for key in in_order if key not in executor.loader.applied_migrations]
    executor.migrate(migrations, plan)


def _restore_file(archive: ZipFile, name: str) -> bool:
    """Returns whether it had to be written. A move to another database can keep its files where they are."""
    with archive.open(layout.file_member(name)) as member:
        if not default_storage.exists(name):
            content = File(member)
            content.size = archive.getinfo(member.name).file_size
            default_storage.save(name, content)
            return True
        with default_storage.open(name) as present:
            if _digest(present) != _digest(File(member)):
                raise InputError(f"The storage holds another file called {name}. Restore into an empty one.")
    return False


def _digest(file: "File[bytes]") -> bytes:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    return digest.digest()


def _restore_tables(archive: ZipFile, manifest: Manifest, models: Models) -> None:
    """Plain SQL, because saving a model would stamp it with the present time."""
    quote = connection.ops.quote_name
    bar = tqdm(total=sum(manifest.rows.values()), desc="Rows", disable=None, leave=False)
    with bar, connection.cursor() as cursor:
        for label, model in models.items():
            table, fields = quote(model._meta.db_table), model._meta.concrete_fields
            if model._meta.db_table in HOUSEKEEPING:
                cursor.execute(f"DELETE FROM {table}")
            columns = ", ".join(quote(str(field.column)) for field in fields)
            insert = f"INSERT INTO {table} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
            rows = _rows(archive, label, model)
            while batch := list(islice(rows, BATCH_ROWS)):
                cursor.executemany(insert, batch)
                bar.update(len(batch))
            if model._base_manager.count() != manifest.rows[label]:
                raise ValueError(f"{label} should have {manifest.rows[label]} rows")
        connection.check_constraints()
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)


def _rows(archive: ZipFile, label: str, model: type[Model]) -> Iterator[list[Any]]:
    fields = model._meta.concrete_fields
    with archive.open(layout.table_member(label)) as lines:
        for line in lines:
            row = json.loads(line)
            if connection.vendor == "postgresql" and rb"\u0000" in line:
                row = _without_nul(row)
            yield [_for_database(field, value) for field, value in zip(fields, row, strict=True)]


def _for_database(field: "Field[Any, Any]", value: Any) -> Any:
    if value is None and isinstance(field, JSONField) and not field.null:
        return connection.ops.adapt_json_value(None, None)
    return field.get_db_prep_save(field.to_python(value), connection)


def _without_nul(value: Any) -> Any:
    """SQLite stores this character, and PostgreSQL does not."""
    if isinstance(value, dict):
        return {_without_nul(key): _without_nul(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_nul(item) for item in value]
    return value.replace("\0", "\N{REPLACEMENT CHARACTER}") if isinstance(value, str) else value
