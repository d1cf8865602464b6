"""Queries that the ORM makes slow: those that every visit repeats, and counts of related rows."""

from collections.abc import Callable
from functools import cached_property
from inspect import signature
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import Count, Expression, Field, Model, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

Row = TypeVar("Row", bound=Model)


class _Argument(Expression):
    def __init__(self, position: int) -> None:
        super().__init__(output_field=Field())
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any]]:
        return "%s", (self,)


class Prepared(Generic[Row]):
    """Decorates a function that filters one model's whole rows by its arguments, which are numbers or text.

    The function runs once, on stand-ins for them: the ORM takes five times as long to write such a
    query as to run it.
    """

    def __init__(self, build: Callable[..., QuerySet[Row]]) -> None:
        self.build = build

    def __call__(self, *arguments: int | str) -> list[Row]:
        compiler, sql, values, converters, names = self._compiled
        with connection.cursor() as cursor:
            cursor.execute(sql, [arguments[v.position] if isinstance(v, _Argument) else v for v in values])
            rows = compiler.apply_converters(cursor.fetchall(), converters)
        return [compiler.query.model.from_db(DEFAULT_DB_ALIAS, names, row) for row in rows]

    @cached_property
    def _compiled(self) -> tuple[Any, str, Any, Any, list[str]]:
        rows = self.build(*map(_Argument, range(len(signature(self.build).parameters))))
        compiler: Any = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        sql, values = compiler.as_sql()
        columns = [column for column, *_ in compiler.select]
        return compiler, sql, values, compiler.get_converters(columns), [c.target.attname for c in columns]


def count_of(rows: QuerySet[Any], owner: str) -> Coalesce:
    """An annotation: how many of `rows` point at each row. Unlike joins, several of these do not multiply."""
    own = rows.filter(**{owner: OuterRef("pk")}).order_by().values(owner)
    return Coalesce(Subquery(own.annotate(count=Count("pk")).values("count")), 0)
