"""Delete rows and all that hangs on them, in a number of queries that does not grow with how many they are.

Django's own `delete` loads every trial of a study to find its answer, and deletes them a hundred at a time.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from operator import or_
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import connection, transaction
from django.db.models import CASCADE, SET_NULL, ManyToOneRel, Model, QuerySet
from django.db.models.signals import post_delete, pre_delete
from django.dispatch import Signal

from cogsite.common.locking import in_batches

# So many plain rows are deleted in a few tens of milliseconds.
BATCH_ROWS = 2000

# Sent with `rows`, a selection of the sender's that is about to go, for work that is too slow row by row.
pre_bulk_delete = Signal()


@transaction.atomic
def delete_in_bulk(rows: QuerySet[Any]) -> None:
    """The deletion signals are sent as usual. A restricting key is enforced by the database, on commit."""
    steps = list(_steps(rows))
    doomed = [each for each, unlinked in steps if not unlinked]
    for instance in _watched_by(pre_delete, doomed):
        pre_delete.send(type(instance), instance=instance, using=rows.db, origin=rows)
    if connection.features.has_select_for_update:
        # From the top down, so that nothing, such as an answer, can be added under a row that is to go.
        for each in reversed(doomed):
            if _relations_to(each.model):
                list(each.select_for_update(of=["self"]).order_by("pk").values_list("pk"))
    # Read only now: until that signal stopped their jobs, workers could still add rows.
    instances = _watched_by(post_delete, doomed)
    for each in doomed:
        pre_bulk_delete.send(each.model, rows=each)
    for each, unlinked in steps:
        if unlinked:
            each.update(**{unlinked: None})
        else:
            _delete_plainly(each)
    for instance in instances:
        post_delete.send(type(instance), instance=instance, using=rows.db, origin=rows)


def fits_one_batch(rows: QuerySet[Any]) -> bool:
    room = BATCH_ROWS
    # From the top down, which spares counting a large study's answers.
    for each in reversed(going_with(rows)):
        room -= _weight(each.model) * each.order_by()[: room + 1].count()
        if room < 0:
            return False
    return True


def batches_of(rows: QuerySet[Any]) -> Iterator[QuerySet[Any]]:
    """The rows and all that hangs on them, dependants first. Delete each batch before taking the next."""
    for each in going_with(rows):
        keys = list(each.order_by("pk").values_list("pk", flat=True))
        for batch in in_batches(keys, max(BATCH_ROWS // _weight(each.model), 1)):
            yield each.model._base_manager.filter(pk__in=batch)


def going_with(rows: QuerySet[Any]) -> list[QuerySet[Any]]:
    """What deleting the rows would delete, ending with themselves."""
    return [each for each, unlinked in _steps(rows) if not unlinked]


def dependants_of(rows: QuerySet[Any]) -> Iterator[tuple[QuerySet[Any], str, object]]:
    """For each key that can name these rows: the rows in which it does, its name and its `on_delete`."""
    for relation in _relations_to(rows.model):
        name = relation.field.name
        dependants = relation.related_model._base_manager.filter(**{f"{name}__in": rows})
        yield dependants, name, relation.on_delete


def _relations_to(model: type[Model]) -> list[ManyToOneRel]:
    """The foreign keys and one-to-one fields that name it, also those with no reverse accessor."""
    return [each for each in model._meta.get_fields(include_hidden=True) if isinstance(each, ManyToOneRel)]


def _delete_plainly(rows: QuerySet[Any]) -> None:
    """With no signals, and no search for dependants."""
    if not _relations_to(rows.model) and _weight(rows.model) == 1:
        # Django has neither to see to, and its one query spares the subquery below.
        rows.delete()
        return
    meta = rows.model._meta
    table, key = map(connection.ops.quote_name, (meta.db_table, meta.pk.column))
    # A selection that can match nothing has no SQL.
    with suppress(EmptyResultSet), connection.cursor() as cursor:
        selection, values = rows.order_by().values("pk").query.sql_with_params()
        cursor.execute(f"DELETE FROM {table} WHERE {key} IN ({selection})", values)


def _watched_by(signal: Signal, selections: list[QuerySet[Any]]) -> list[Model]:
    by_model: dict[type[Model], list[QuerySet[Any]]] = defaultdict(list)
    for each in selections:
        if signal.has_listeners(each.model):
            by_model[each.model].append(each)
    return [instance for alike in by_model.values() for instance in reduce(or_, alike).order_by()]


def _weight(model: type[Model]) -> int:
    """What deleting a row costs, in plain rows. A signal loads it, and `pre_delete` makes queries for it."""
    return 50 if pre_delete.has_listeners(model) else 10 if post_delete.has_listeners(model) else 1


def _steps(rows: QuerySet[Any]) -> Iterator[tuple[QuerySet[Any], str]]:
    """Rows to delete, or with a field's name to unlink. Each is found through those after it."""
    for dependants, name, on_delete in dependants_of(rows):
        if on_delete is CASCADE:
            yield from _steps(dependants)
        elif on_delete is SET_NULL:
            yield dependants, name
    yield rows, ""
