"""Set-based reads and writes that are the same on both databases."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, repeat
from typing import Any, TypeVar

from sqlalchemy import Connection, Insert, Table, Update, bindparam, func, select
from sqlalchemy.dialects import postgresql, sqlite

T = TypeVar("T")
Values = dict[str, Any]

MANY_ROWS = 100  # enough to repay compiling a statement afresh


def batches(items: Iterable[T], size: int = 2000) -> Iterator[list[T]]:
    """The default size keeps an IN list well under either database's limit on parameters."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that has `on_conflict_do_update` and `on_conflict_do_nothing`."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def execute_many(connection: Connection, statement: Insert | Update, rows: Sequence[Values]) -> None:
    """Run a statement once for each of some rows that have the same keys.

    SQLAlchemy converts values a row at a time, which takes longer than SQLite takes to store them.
    """
    dialect = connection.dialect
    if len(rows) < MANY_ROWS or dialect.name != "sqlite":
        if rows:
            connection.execute(statement, rows)
        return
    compiled = dialect.statement_compiler(dialect, statement, column_keys=list(rows[0]))
    if compiled.prefetch:  # columns with defaults, which only SQLAlchemy fills in
        connection.execute(statement, rows)
        return
    columns: list[Iterable[Any]] = []
    for name in compiled.positiontup or ():
        parameter = compiled.binds[name]
        values = [row[name] for row in rows] if name in rows[0] else repeat(parameter.value, len(rows))
        convert = parameter.type.dialect_impl(dialect).bind_processor(dialect)
        columns.append(map(convert, values) if convert else values)
    connection.exec_driver_sql(compiled.string, list(zip(*columns, strict=True)))


def insert_rows(connection: Connection, table: Table, rows: Sequence[Values]) -> list[int]:
    """Insert rows that have the same keys, and return their new ids in order."""
    if not rows:
        return []
    ids = _next_ids(connection, table, len(rows))
    names = list(rows[0])
    if len(rows) >= MANY_ROWS:  # a driver is slow to send a null, and most sources lack most fields
        names = [name for name in names if any(row[name] is not None for row in rows)]
    numbered = [{name: row[name] for name in names} | {"id": n} for n, row in zip(ids, rows, strict=True)]
    execute_many(connection, table.insert(), numbered)
    return ids


def _next_ids(connection: Connection, table: Table, count: int) -> list[int]:
    """To number rows beforehand is much quicker than to have their ids returned in order."""
    if connection.dialect.name == "postgresql":
        next_id = func.nextval(func.pg_get_serial_sequence(table.name, "id"))
        return sorted(connection.scalars(select(next_id).select_from(func.generate_series(1, count))))
    first = (connection.scalar(select(func.max(table.c.id))) or 0) + 1  # SQLite has no other writer
    return list(range(first, first + count))


def update_rows(connection: Connection, table: Table, changes: Mapping[int, Values]) -> None:
    """Give each id its new values, in one statement for each set of columns."""
    groups: dict[tuple[str, ...], list[Values]] = {}
    for row_id, values in sorted(changes.items()):
        if values:
            groups.setdefault(tuple(values), []).append({**values, "row_id": row_id})
    for rows in groups.values():
        execute_many(connection, table.update().where(table.c.id == bindparam("row_id")), rows)
