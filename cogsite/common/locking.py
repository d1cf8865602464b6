"""Sharing the database with other writers: SQLite has one write lock, and participants wait for it too."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from django.db import OperationalError, connection

T = TypeVar("T")

# PostgreSQL's serialization failure, deadlock and lock timeout.
LOCK_STATES = {"40001", "40P01", "55P03"}
# SQLite keeps no queue. A waiting writer looks again after at most as long as it has waited, up to 100 ms.
SHORTEST_PAUSE_S, LONGEST_PAUSE_S = 0.005, 0.11


def met_a_lock(error: BaseException) -> bool:
    """Whether a transaction was refused only because of another. Nothing of it was committed."""
    if not isinstance(error, OperationalError):
        return False
    # The low byte is the primary code.
    code = getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF
    state = getattr(error.__cause__, "sqlstate", "")
    return code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED) or state in LOCK_STATES


def in_batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """For a loop with a transaction in its body. After each batch it pauses, so that other writers get in."""
    rest = iter(items)
    while batch := list(islice(rest, size)):
        started = time.monotonic()
        yield batch
        # After the last one too, as another loop may follow. In a transaction it would hold the lock.
        if not connection.in_atomic_block:
            time.sleep(min(SHORTEST_PAUSE_S + time.monotonic() - started, LONGEST_PAUSE_S))
