"""Set-based reads and writes that are the same on both databases."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice, repeat
from operator import is_not, itemgetter
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import (
    BigInteger,
    Connection,
    Insert,
    LargeBinary,
    Select,
    Table,
    TableClause,
    Update,
    bindparam,
    func,
    select,
    sql,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.types import TypeDecorator, TypeEngine

from doorstep.store.bulk import Values as Values
from doorstep.store.bulk import execute_many

T = TypeVar("T")

MANY_ROWS = 100  # enough to repay compiling a statement afresh

# The highest id that each table has ever had.
SQLITE_SEQUENCE = sql.table("sqlite_sequence", sql.column("name"), sql.column("seq"))


class _Statements(NamedTuple):
    insert: Insert
    update: Update
    last_id: Select[Any]
    next_ids: Select[Any]


def batches(items: Iterable[T], size: int = 2000) -> Iterator[list[T]]:
    """Yield the items in lists of `size`. The default keeps an IN list well under either database's limit."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that has `on_conflict_do_update` and `on_conflict_do_nothing`."""
    return dialect_insert(connection.dialect.name, table)


def dialect_insert(dialect: str, table: Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


def put_rows(connection: Connection, table: Table, rows: Sequence[Values]) -> None:
    """Insert whole rows, each in place of any that has its primary key."""
    execute_many(connection, _replacement(connection.dialect.name, table), rows)


def add_missing_rows(connection: Connection, table: Table, rows: Sequence[Values]) -> None:
    """Insert those whose key no row has yet."""
    execute_many(connection, _addition(connection.dialect.name, table), rows)


@cache
def _addition(dialect: str, table: Table) -> Insert:
    return dialect_insert(dialect, table).on_conflict_do_nothing()


@cache
def _replacement(dialect: str, table: Table) -> Insert:
    insert = dialect_insert(dialect, table)
    others = {
        column.name: column for column in insert.excluded if column.name not in table.primary_key.columns
    }
    return insert.on_conflict_do_update(index_elements=table.primary_key, set_=others)


@cache
def _statements(table: Table) -> _Statements:
    last_id = select(SQLITE_SEQUENCE.c.seq).filter_by(name=table.name)
    next_id = func.nextval(func.pg_get_serial_sequence(table.name, "id"))
    next_ids = select(next_id).select_from(func.generate_series(1, bindparam("count", type_=BigInteger)))
    return _Statements(table.insert(), table.update(), last_id, next_ids)


def insert_rows(connection: Connection, table: Table, rows: Sequence[Values]) -> list[int]:
    """Insert rows that have the same keys, and return their new ids in order."""
    if not rows:
        return []
    ids = _next_ids(connection, table, len(rows))
    names = list(rows[0])
    if len(rows) >= MANY_ROWS:  # a driver is slow to send a null, and most sources lack most fields
        names = [name for name in names if any(map(is_not, map(itemgetter(name), rows), repeat(None)))]
    numbered = [{name: row[name] for name in names} | {"id": n} for n, row in zip(ids, rows, strict=True)]
    execute_many(connection, _statements(table).insert, numbered)
    return ids


def _next_ids(connection: Connection, table: Table, count: int) -> list[int]:
    """The ids for a table's next `count` rows. This is much quicker than having an INSERT return them."""
    if connection.dialect.name == "postgresql":
        return sorted(connection.scalars(_statements(table).next_ids, {"count": count}))
    first = (connection.scalar(_statements(table).last_id) or 0) + 1  # SQLite has no other writer
    return list(range(first, first + count))


def as_stored(source: Table) -> TableClause:
    """The table with times, money and the like as the integers or bytes that are stored."""

    def stored(kind: TypeEngine[Any]) -> TypeEngine[Any]:
        plain = kind.impl_instance if isinstance(kind, TypeDecorator) else kind
        return plain if isinstance(plain, BigInteger | LargeBinary) else kind

    return sql.table(source.name, *(sql.column(one.name, stored(one.type)) for one in source.c))


def update_rows(connection: Connection, table: Table, changes: Mapping[int, Values]) -> None:
    """Give each id its new values, in one statement for each set of columns."""
    groups: dict[tuple[str, ...], list[Values]] = {}
    for row_id, values in sorted(changes.items()):
        if values:
            groups.setdefault(tuple(values), []).append({**values, "row_id": row_id})
    for rows in groups.values():
        execute_many(connection, _statements(table).update, rows)
