"""Which parcels and signals each file gives, and what follows from that.

The newest file that mentions a row decides whether it stands. A row that no file gives is removed.
Files count in the order of their loading, except where `dating` has found one to be older.
"""

import math
from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, select

from doorstep.records.collect.files import ROLL
from doorstep.records.collect.report import Age, stored_age
from doorstep.records.counties import EXTRACT, LISTS, ONLY, UNREAD
from doorstep.records.precedence import NewerFile, Precedence
from doorstep.records.queries import FileRow
from doorstep.records.read import columns
from doorstep.records.signals import close_lapsed, settle_cases
from doorstep.store import work
from doorstep.store.batches import batches, put_rows
from doorstep.store.schema.records import file_contents, parcels, record_files, signal_events, signals

MOST_COMPARED = 200  # files. A paged source lands one for each page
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
    fields: frozenset[str]
    age: Age


def contents_of(
    connection: Connection,
    table: Table,
    county_id: int,
    *which: ColumnElement[bool],
    before: FileRow | None = None,
    after: FileRow | None = None,
) -> Iterator[Contents]:
    """The contents of each file that is not undone, the newest first.

    `before` and `after` keep only those that are older, or newer, than that file.
    """
    standing = select(record_files).filter_by(county_id=county_id, undone_at=None).where(*which)
    lists = select(*file_contents.c["stated", "ended"]).filter_by(table_name=table.name)
    lowest = _place(after["id"], after["report"]) if after else ()
    highest = _place(before["id"], before["report"]) if before else (math.inf,)
    files = {_place(file.id, file.report): file for file in connection.execute(standing)}
    for file in (files[place] for place in sorted(files, reverse=True) if lowest < place < highest):
        kept = connection.execute(lists.filter_by(file_id=file.id)).first()
        stated, ended = kept or ((), ())
        if not kept and file.run_id and table is main_table(file.holds):
            its_own = select(table.c.id).filter_by(county_id=county_id, document_id=file.document_id)
            stated = connection.scalars(its_own).all()
        used, unused = frozenset(file.columns or ()), frozenset(file.report["unused"] if file.report else ())
        fields, age = frozenset((file.columns or {}).values()), stored_age(file.report)
        yield Contents(
            file.id,
            file.source_id,
            file.holds,
            used,
            unused,
            set(stated),
            set(ended),
            bool(kept),
            fields,
            age,
        )


def _place(file_id: int, report: Mapping[str, Any] | None) -> tuple[float, ...]:
    """A key that sorts files from the oldest to the newest."""
    return (*stored_age(report)["older_than"], file_id, math.inf)


def precedence_of(connection: Connection, table: Table, file: FileRow) -> Precedence:
    """Find which tables are newer than this file, and which were loaded later but are older."""
    is_table = record_files.c.columns.is_not(None)
    newer = [
        # A list that stands in for a roll keeps the columns of its signals, so it may have any field.
        NewerFile(one.stated, one.fields if one.holds == ROLL else columns.ROLL, one.used | one.unused)
        for one in islice(
            contents_of(connection, table, file["county_id"], is_table, after=file), MOST_COMPARED
        )
    ]
    since = select(*record_files.c["id", "document_id", "report"]).where(
        is_table, record_files.c.id > file["id"]
    )
    older = {
        one.document_id
        for one in connection.execute(since.filter_by(county_id=file["county_id"]))
        if _place(one.id, one.report) < _place(file["id"], file["report"])
    }
    return Precedence(file["document_id"], newer, older)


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
    """Queue the files that give these rows for another reading, which replaces the rows' values.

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
