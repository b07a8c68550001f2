"""Which parcels and signals each file gives, and what follows from that.

The latest file that mentions a row decides whether it stands. A row that no file gives is removed.
"""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, select

from doorstep.records.collect.files import ROLL
from doorstep.records.counties import EXTRACT, LISTS, ONLY, UNREAD
from doorstep.records.signals import close_lapsed, settle_cases
from doorstep.store import work
from doorstep.store.batches import batches, put_rows
from doorstep.store.schema.records import file_contents, parcels, record_files, signal_events, signals

GONE = {parcels: parcels.c.retired, signals: signals.c.dropped}


class Contents(NamedTuple):
    file_id: int
    source_id: int
    holds: str
    used: frozenset[str]  # headers
    unused: frozenset[str]
    stated: set[int]
    ended: set[int]
    is_known: bool  # a file that was read before contents were kept is known only by the rows it last changed


def contents_of(
    connection: Connection, table: Table, county_id: int, *which: ColumnElement[bool]
) -> Iterator[Contents]:
    """Of each file that is not undone, the latest first."""
    standing = select(record_files).filter_by(county_id=county_id, undone_at=None).where(*which)
    lists = select(*file_contents.c["stated", "ended"]).filter_by(table_name=table.name)
    for file in connection.execute(standing.order_by(record_files.c.id.desc())).all():
        kept = connection.execute(lists.filter_by(file_id=file.id)).first()
        stated, ended = kept or ((), ())
        if not kept and file.run_id and table is main_table(file.holds):
            its_own = select(table.c.id).filter_by(county_id=county_id, document_id=file.document_id)
            stated = connection.scalars(its_own).all()
        used, unused = frozenset(file.columns or ()), frozenset(file.report["unused"] if file.report else ())
        yield Contents(file.id, file.source_id, file.holds, used, unused, set(stated), set(ended), bool(kept))


def main_table(holds: str) -> Table:
    return parcels if holds == ROLL else signals


def keep_contents(
    connection: Connection, table: Table, file_id: int, stated: Collection[int], ended: Collection[int]
) -> None:
    row = {"file_id": file_id, "table_name": table.name, "stated": sorted(stated), "ended": sorted(ended)}
    put_rows(connection, file_contents, [row])


def gone_ids(connection: Connection, table: Table, county_id: int) -> set[int]:
    return set(connection.scalars(select(table.c.id).filter_by(county_id=county_id).where(GONE[table])))


def settle(connection: Connection, table: Table, county_id: int, ids: set[int], now: datetime) -> set[int]:
    """Work out afresh whether these rows stand. Returns those that no file gives, which are removed."""
    if not ids:
        return set()
    undecided, orphans, gone = set(ids), set(ids), set[int]()
    endings = []
    for file in contents_of(connection, table, county_id):
        gone |= undecided & file.ended
        undecided -= file.ended | file.stated
        orphans -= file.stated
        if file.ended & orphans:
            endings.append(file)
    for is_gone, some in ((True, gone | orphans), (False, ids - gone - orphans)):
        for batch in batches(some):
            connection.execute(table.update().where(table.c.id.in_(batch)).values({GONE[table]: is_gone}))
            if table is signals:
                close_lapsed(connection, signals.c.id.in_(batch))
    if table is signals:
        _delete_signals(connection, county_id, orphans)
        for file in endings:  # SQLite gives a deleted row's id to another
            keep_contents(connection, table, file.file_id, file.stated, file.ended - orphans)
    else:  # lists and exports refer to a parcel, so it keeps its row
        _mark_unread(connection, parcels, orphans)
    work.enqueue(connection, LISTS, [ONLY], now)
    return orphans


def read_afresh(connection: Connection, table: Table, county_id: int, ids: set[int], now: datetime) -> None:
    """Have these rows' values taken again from the files that give them.

    A signal is what its latest file says. A parcel gathers its fields from the latest roll of each layout.
    """
    _mark_unread(connection, table, ids)
    unmet: dict[object, set[int]] = {}
    needed = []
    for file in contents_of(connection, table, county_id) if ids else ():
        its_share = unmet.setdefault(file.used | file.unused if table is parcels else None, set(ids))
        may_give_more = not file.is_known and file.used and table is main_table(file.holds)
        if its_share & file.stated or may_give_more:
            needed.append(file.file_id)
            its_share -= file.stated
    work.enqueue(connection, EXTRACT, needed, now)


def _mark_unread(connection: Connection, table: Table, ids: Collection[int]) -> None:
    for batch in batches(ids):
        connection.execute(table.update().where(table.c.id.in_(batch)).values(digest=UNREAD))


def _delete_signals(connection: Connection, county_id: int, ids: Collection[int]) -> None:
    for batch in batches(ids):
        connection.execute(signal_events.delete().where(signal_events.c.signal_id.in_(batch)))
        cases = connection.scalars(
            signals.delete().where(signals.c.id.in_(batch)).returning(signals.c.case_key)
        )
        settle_cases(connection, county_id, set(filter(None, cases)))
