"""How much a transaction writes, which decides how long it holds SQLite's write lock."""

from contextlib import contextmanager

from django.db import connection, transaction


@contextmanager
def rows_written():
    """Gives a list that gains the number of rows of each transaction that commits inside."""
    committed, current = [], []

    def commit():
        committed.append(sum(current))
        current.clear()

    def count(execute, sql, parameters, many, context):
        result = execute(sql, parameters, many, context)
        if sql.startswith(("INSERT", "UPDATE", "DELETE")):
            # SQLite counts an insert's rows only once their ids have been fetched.
            current.append(sql.count("), (") + 1 if "RETURNING" in sql else context["cursor"].rowcount)
            if len(current) == 1:
                transaction.on_commit(commit)
        return result

    with connection.execute_wrapper(count):
        yield committed
