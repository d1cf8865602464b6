"""Stored files. Each has a random name and belongs to one row, so no two writers ever share a file."""

import logging
import re
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from django.core.files.base import ContentFile, File
from django.core.files.storage import default_storage
from django.db import InterfaceError, OperationalError, models, transaction
from django.db.models.signals import post_delete

from cogsite.common.locking import met_a_lock

logger = logging.getLogger(__name__)

Store = Callable[["bytes | File[bytes]", str], str]
# From a column's value to the names of the stored files in it. Empty names are passed over.
NamesIn = Callable[[Any], Iterable[str | None]]
# The form of every stored file's name.
NAME = re.compile(r"\d+/[0-9a-f]{2}/[0-9a-f]{32}(?:\.\w+)*", re.ASCII)
CHUNK_BYTES = 2**18

# By model's label and column.
_declared: dict[str, dict[str, NamesIn]] = {}
_held_deletions: ContextVar[list[str] | None] = ContextVar("held_deletions", default=None)


@contextmanager
def storing(project_id: int) -> Iterator[Store]:
    """Gives a function from content and suffix to a stored file's name. An error removes those files."""
    names: list[str] = []

    def store(content: "bytes | File[bytes]", suffix: str) -> str:
        key = uuid.uuid4().hex
        file = ContentFile(content) if isinstance(content, bytes) else content
        names.append(default_storage.save(f"{project_id}/{key[:2]}/{key}{suffix}", file))
        return names[-1]

    try:
        yield store
    except BaseException as error:
        # A commit whose reply was lost may have happened, and its rows would then name these files.
        if met_a_lock(error) or not isinstance(error, InterfaceError | OperationalError):
            _delete(names)
        raise


def read(name: str | None) -> bytes:
    with default_storage.open(str(name)) as file:
        return file.read()


def read_in_chunks(name: str | None) -> Iterator[bytes]:
    """The file is opened only when its first chunk is wanted."""
    with default_storage.open(str(name)) as file:
        yield from file.chunks(CHUNK_BYTES)


def delete_on_commit(names: Iterable[str]) -> None:
    if (held := _held_deletions.get()) is None:
        transaction.on_commit(partial(_delete, list(names)))
    else:
        held.extend(filter(None, names))


@contextmanager
def holding_deletions() -> Iterator[list[str]]:
    """Gives the names of the files that would be deleted inside, and leaves them to the caller."""
    names: list[str] = []
    token = _held_deletions.set(names)
    try:
        yield names
    finally:
        _held_deletions.reset(token)


def one(value: object) -> list[str]:
    """For a column that holds a single name."""
    return [str(value)]


def declare(model: type[models.Model], **columns: NamesIn) -> None:
    """These columns name stored files. A backup holds the declared files, and no others.

    It may be of a database that is yet to be upgraded, so keep a renamed column's old name declared too.
    """
    _declared.setdefault(model._meta.label_lower, {}).update(columns)


def names_in(label: str, row: Mapping[str, Any]) -> set[str]:
    """The stored files that a row of that model names, in whichever declared columns it has."""
    columns = _declared.get(label, {}).items()
    return {name for column, names in columns if column in row for name in names(row[column]) if name}


def delete_with_rows(model: type[models.Model], **columns: NamesIn) -> None:
    """Declare a row's files, and remove them when it is deleted, be it directly or along with its project."""
    declare(model, **columns)

    def row_deleted(instance: models.Model, **_: object) -> None:
        row = {column: getattr(instance, column) for column in columns}
        delete_on_commit(names_in(model._meta.label_lower, row))

    post_delete.connect(row_deleted, sender=model, weak=False)


def _delete(names: list[str]) -> None:
    for name in filter(None, names):
        try:
            default_storage.delete(name)
        except Exception:
            # Raised after a commit, this would make `storing` remove files that the new rows name.
            logger.exception("Could not delete the stored file %s. Delete it yourself.", name)
