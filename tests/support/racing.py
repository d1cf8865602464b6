"""Races that happen on every run: one action is stopped between two of its statements for another."""

from concurrent.futures import ThreadPoolExecutor, wait
from itertools import count

from django.db import connection

# Time enough to finish, or to come to a lock that the stopped action holds.
TURN_SECONDS = 0.08


def started_beside(action, for_seconds=TURN_SECONDS):
    """The future of an action on a connection of its own, once it has had its turn."""

    def run():
        try:
            return action()
        finally:
            connection.close()

    future = ThreadPoolExecutor(1).submit(run)
    wait([future], for_seconds)
    return future


def interrupted(action, other, *, before):
    """Start `other` ahead of that statement of `action`, and let both end. False if it has fewer."""
    started, statements = [], count()

    def watch(execute, *arguments):
        if next(statements) == before:
            started.append(started_beside(other))
        return execute(*arguments)

    try:
        with connection.execute_wrapper(watch):
            action()
    finally:
        for future in started:
            future.result()
    return bool(started)
