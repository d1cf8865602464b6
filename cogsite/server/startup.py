"""What a long-running process makes sure of before it does any work."""

import logging
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from django.utils.crypto import salted_hmac

from cogsite.environment.flushing import flush_to_disk
from cogsite.errors import InputError
from cogsite.models import Installation
from studies.storage import files

logger = logging.getLogger(__name__)

NO_PROJECT = 0


def migrate() -> None:
    executor = MigrationExecutor(connection)
    if not _is_behind(executor):
        return
    if connection.vendor == "sqlite" and executor.loader.applied_migrations:
        logger.warning("Upgrading the database. A copy of it as it was is in %s", _copy_sqlite())
    call_command("migrate", verbosity=0, interactive=False)


def check_installation() -> None:
    """Refuse to join an installation with another schema, secret key or file storage than it has."""
    if _is_behind(MigrationExecutor(connection)):
        raise InputError("The database is not up to date. Run `cogsite migrate`, or start `cogsite serve`.")
    if not Installation.objects.exists():
        Installation.objects.get_or_create(pk=1, defaults=_description())
    installation = Installation.objects.get()
    if installation.key_digest != _key_digest():
        raise InputError(
            "This database is used with another secret key. Set COGSITE_SECRET_KEY to the same value on "
            "every machine. If you changed the key on purpose, run `cogsite adopt`."
        )
    if not default_storage.exists(installation.marker):
        raise InputError(
            "This database's files are not where this process looks for them. Give every machine the same "
            "COGSITE_S3_ variables, or the same COGSITE_HOME. If you moved them on purpose and they are all "
            "there, run `cogsite adopt`."
        )


@transaction.atomic
def adopt() -> None:
    files.delete_on_commit(Installation.objects.values_list("marker", flat=True))
    Installation.objects.update_or_create(pk=1, defaults=_description())


def _is_behind(executor: MigrationExecutor) -> bool:
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def _copy_sqlite() -> Path:
    folder = settings.COGSITE_HOME / "backups"
    folder.mkdir(exist_ok=True)
    draft = folder / "unfinished"
    draft.unlink(missing_ok=True)
    try:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(draft)])
        copy = draft.rename(folder / f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.sqlite3")
    finally:
        draft.unlink(missing_ok=True)
    flush_to_disk(copy)
    return copy


def _description() -> dict[str, str]:
    with files.storing(NO_PROJECT) as store:
        marker = store(b"cogsite looks for this file when it starts.\n", ".txt")
    return {"key_digest": _key_digest(), "marker": marker}


def _key_digest() -> str:
    return salted_hmac("installation", "", algorithm="sha256").hexdigest()
