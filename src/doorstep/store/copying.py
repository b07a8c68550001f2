"""Every table's rows, out of one database and into another of either kind."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, Table, column, func, inspect, select, table

from doorstep.store.batches import Values, batches
from doorstep.store.database import Database
from doorstep.store.schema import all_tables

BATCH = 1000


@contextmanager
def snapshot(database: Database) -> Iterator[Connection]:
    """Reads that all see one moment, while others go on writing."""
    with database.read() as connection:
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield connection


def tables_in_order() -> Sequence[Table]:
    """Each comes after those that it refers to."""
    return all_tables().sorted_tables


def schema_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(select(table("alembic_version", column("version_num"))))
    return revision


def read_rows(connection: Connection, source: Table) -> Iterator[Values]:
    query = select(source).order_by(*source.primary_key).execution_options(yield_per=BATCH)
    with connection.execute(query) as result:
        yield from map(dict, result.mappings())


def count_rows(connection: Connection, source: Table) -> int:
    return connection.scalar(select(func.count()).select_from(source)) or 0


def replace_rows(connection: Connection, rows_of: Callable[[Table], Iterable[Values]]) -> dict[str, int]:
    """Empty every table and fill it anew, ids included. Returns how many rows each then holds.

    To copy a database: `replace_rows(target, partial(read_rows, source))`.
    """
    tables = tables_in_order()
    _empty(connection, tables)
    for target in tables:
        for batch in batches(rows_of(target), BATCH):
            connection.execute(target.insert(), batch)
        _count_on_from_the_last_id(connection, target)
    return {target.name: count_rows(connection, target) for target in tables}


def _empty(connection: Connection, tables: Sequence[Table]) -> None:
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"TRUNCATE {', '.join(_quoted(connection, one) for one in tables)}")
    else:
        for one in reversed(tables):
            connection.execute(one.delete())


def _count_on_from_the_last_id(connection: Connection, target: Table) -> None:
    key: Any = target.autoincrement_column
    if key is not None and connection.dialect.name == "postgresql":
        sequence = func.pg_get_serial_sequence(_quoted(connection, target), key.name)
        connection.execute(select(func.setval(sequence, func.coalesce(func.max(key), 0) + 1, False)))


def _quoted(connection: Connection, one: Table) -> str:
    return connection.dialect.identifier_preparer.format_table(one)
