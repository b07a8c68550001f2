"""The files of one source, each at its own moment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, exists, select

from doorstep.store.batches import insert_rows
from doorstep.store.schema.collect import sources
from doorstep.store.schema.columns import MICROSECOND
from doorstep.store.schema.dumps import dumps


@dataclass(frozen=True)
class Dump:
    id: int
    source_id: int
    source: str
    hash: str
    reading: dict[str, Any]
    at: datetime
    silent: bool
    complete: bool
    finished: bool


def find_dumps(connection: Connection, *conditions: ColumnElement[bool]) -> list[Dump]:
    query = select(dumps, sources.c.name.label("source")).join_from(dumps, sources).where(*conditions)
    return [Dump(**row) for row in connection.execute(query.order_by(dumps.c.id)).mappings()]


def dumps_of(connection: Connection, source: str) -> list[Dump]:
    return find_dumps(connection, sources.c.name == source)


def after_the_others(series: Sequence[Dump], now: datetime) -> datetime:
    return max([now, *(dump.at + MICROSECOND for dump in series)])


def same_file(connection: Connection, source: str, digest: str, as_of: datetime | None) -> list[Dump]:
    """Earlier imports of these bytes, for this date. With no date, an import at any date is the same."""
    conditions = [sources.c.name == source, dumps.c.hash == digest]
    found = find_dumps(connection, *conditions, *([dumps.c.at == as_of] if as_of else []))
    latest = max((dump.at for dump in found), default=None)
    return [dump for dump in found if dump.at == latest]


def open_dump(
    connection: Connection,
    source_id: int,
    source: str,
    digest: str,
    reading: Mapping[str, Any],
    as_of: datetime | None,
    now: datetime,
    *,
    is_news: bool = False,
) -> Dump:
    """Find or create the dump for a file.

    A file that was met before keeps its moment, so it can never overrule a later one.
    """
    earlier = same_file(connection, source, digest, as_of)
    if earlier and earlier[-1].reading == reading:
        mark(connection, earlier[-1], finished=False)
        return earlier[-1]
    series = find_dumps(connection, dumps.c.source_id == source_id)
    at = earlier[-1].at if earlier else as_of or after_the_others(series, now)
    silent = bool((as_of and not is_news) or earlier) or not any(dump.finished for dump in series)
    values = {"source_id": source_id, "hash": digest, "reading": dict(reading), "at": at, "silent": silent}
    flags = {"complete": False, "finished": False}
    [dump_id] = insert_rows(connection, dumps, [values | flags])
    return find_dumps(connection, dumps.c.id == dump_id)[0]


def is_newest(connection: Connection, dump: Dump) -> bool:
    others = (dumps.c.source_id == dump.source_id) & (dumps.c.id != dump.id) & (dumps.c.at >= dump.at)
    return not connection.scalar(select(exists().where(others)))


def mark(connection: Connection, dump: Dump, **flags: bool) -> None:
    connection.execute(dumps.update().filter_by(id=dump.id).values(flags))
