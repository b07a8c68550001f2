"""Set-based reads and writes that are the same on both databases."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import Connection, Table, bindparam, func, select
from sqlalchemy.dialects import postgresql, sqlite

T = TypeVar("T")
Values = dict[str, Any]


def batches(items: Iterable[T], size: int = 2000) -> Iterator[list[T]]:
    """The default size keeps an IN list well under either database's limit on parameters."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that has `on_conflict_do_update` and `on_conflict_do_nothing`."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def insert_rows(connection: Connection, table: Table, rows: Sequence[Values]) -> list[int]:
    """Insert rows that have the same keys, and return their new ids in order."""
    if not rows:
        return []
    if connection.dialect.name == "postgresql":
        statement = table.insert().returning(table.c.id, sort_by_parameter_order=True)
        return list(connection.scalars(statement, rows))
    # Asked for ids in order, SQLite takes a statement a row. As the only writer, we can number them.
    first = (connection.scalar(select(func.max(table.c.id))) or 0) + 1
    connection.execute(table.insert(), [{**row, "id": first + n} for n, row in enumerate(rows)])
    return list(range(first, first + len(rows)))


def update_rows(connection: Connection, table: Table, changes: Mapping[int, Values]) -> None:
    """Give each id its new values, in one statement for each set of columns."""
    groups: dict[tuple[str, ...], list[Values]] = {}
    for row_id, values in sorted(changes.items()):
        if values:
            groups.setdefault(tuple(values), []).append({**values, "row_id": row_id})
    for rows in groups.values():
        connection.execute(table.update().where(table.c.id == bindparam("row_id")), rows)
