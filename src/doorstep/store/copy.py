"""Every table's rows and every document, out of one installation and into another of either kind."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Connection, Table, cast, func, select
from sqlalchemy.dialects.postgresql import REGCLASS

from doorstep.store.batches import SQLITE_SEQUENCE, Values, as_stored, batches
from doorstep.store.database import Database
from doorstep.store.schema import all_tables
from doorstep.store.schema.collect import documents

T = TypeVar("T")
Report = Callable[[int, int | None], None]  # done, of how many

BATCH = 1000
THREADS = 8
MOST_IN_HAND, MOST_BYTES_IN_HAND = 64, 32_000_000  # of documents

_HOUSEKEEPING = ("work", "hosts", "identity")  # any command may leave rows here


@contextmanager
def snapshot(database: Database) -> Iterator[Connection]:
    """Yield a connection whose reads all see one moment, while others go on writing."""
    with database.read() as connection:
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield connection


def tables_in_order() -> Sequence[Table]:
    """All the tables, each after those that it refers to."""
    return all_tables().sorted_tables


def counted(tables: Sequence[Table], report: Report) -> Iterator[Table]:
    for done, one in enumerate(tables):
        report(done, len(tables))
        yield one


def holds_data(connection: Connection) -> bool:
    tables = (one for one in tables_in_order() if one.name not in _HOUSEKEEPING)
    return any(connection.scalar(select(one.select().exists())) for one in tables)


def read_rows(connection: Connection, source: Table) -> Iterator[Values]:
    """Yield a table's rows in key order, with values as stored, which any later release can restore."""
    stored = as_stored(source)
    query = select(stored).order_by(*(stored.c[key.name] for key in source.primary_key))
    with connection.execute(query.execution_options(yield_per=BATCH)) as result:
        names = list(result.keys())
        yield from (dict(zip(names, row, strict=True)) for row in result)


def last_ids(connection: Connection) -> dict[str, int]:
    """The highest id that each table has given out. Its row may have been deleted since."""
    if connection.dialect.name == "sqlite":
        return dict(connection.execute(select(SQLITE_SEQUENCE)).all())
    return {
        one.name: connection.scalar(select(func.pg_sequence_last_value(_sequence(connection, one)))) or 0
        for one in tables_in_order()
        if one.autoincrement_column is not None
    }


def replace_rows(
    connection: Connection,
    tables: Sequence[Table],
    rows_of: Callable[[Table], Iterable[Values]],
    last: Mapping[str, int],
    report: Report,
) -> int:
    """Empty every table and fill it anew, ids included. Returns how many rows that took.

    `rows_of` is like `read_rows`, and `last` is from `last_ids`. Ids given out here stay spent.
    """
    spent = last_ids(connection)
    last = {name: max(spent.get(name, 0), last.get(name, 0)) for name in {*spent, *last}}
    is_sqlite = connection.dialect.name == "sqlite"
    if is_sqlite:
        for one in (*reversed(tables), SQLITE_SEQUENCE):
            connection.execute(one.delete())
        for name, last_id in last.items():
            connection.execute(SQLITE_SEQUENCE.insert().values(name=name, seq=last_id))
    else:
        connection.exec_driver_sql(f"TRUNCATE {', '.join(_quoted(connection, one) for one in tables)}")
    count = 0
    for target in counted(tables, report):
        insert = as_stored(target).insert()
        for batch in batches(rows_of(target), BATCH):
            connection.execute(insert, batch)
            count += len(batch)
        if not is_sqlite:
            _count_on(connection, target, last.get(target.name, 0))
            # Now, or the next table's foreign keys are checked by the plan for an empty one.
            connection.exec_driver_sql(f"ANALYZE {_quoted(connection, target)}")
    return count


def copy_rows(source: Connection, target: Connection, report: Report) -> int:
    return replace_rows(target, tables_in_order(), partial(read_rows, source), last_ids(source), report)


def _count_on(connection: Connection, target: Table, last_id: int) -> None:
    if (key := target.autoincrement_column) is not None:
        last_id = max(last_id, connection.scalar(select(func.max(key))) or 0)
        connection.execute(select(func.setval(_sequence(connection, target), last_id or 1, last_id > 0)))


def _sequence(connection: Connection, owner: Table) -> Any:
    key: Any = owner.autoincrement_column
    return cast(func.pg_get_serial_sequence(_quoted(connection, owner), key.name), REGCLASS)


def _quoted(connection: Connection, one: Table) -> str:
    return connection.dialect.identifier_preparer.format_table(one)


def document_sizes(connection: Connection) -> dict[str, int]:
    """The size of each stored document, by its hash."""
    query = select(documents.c.hash, func.max(documents.c.size)).group_by(documents.c.hash)
    return dict(connection.execute(query).all())


def side_by_side(handle: Callable[[str], T], sizes: Mapping[str, int], report: Report) -> Iterator[T]:
    """Yields `handle(name)` for each name in `sizes`, in order. Each waits for a disk or a bucket."""
    done = 0
    with ThreadPoolExecutor(THREADS) as threads:
        for group in _groups(sizes):
            report(done, len(sizes))
            yield from threads.map(handle, group)
            done += len(group)


def _groups(sizes: Mapping[str, int]) -> Iterator[list[str]]:
    group: list[str] = []
    held = 0
    for name, size in sizes.items():
        if len(group) == MOST_IN_HAND or held + size > MOST_BYTES_IN_HAND:
            yield group
            group, held = [], 0
        group.append(name)
        held += size
    yield group
