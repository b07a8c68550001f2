"""Take a load back, and have files read again when their columns are corrected."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Connection, select

from doorstep.records.collect.contents import contents_of, read_afresh, settle
from doorstep.records.collect.files import ROLL
from doorstep.records.counties import EXTRACT, has_roll
from doorstep.records.queries import get_file
from doorstep.records.read.headers import bare
from doorstep.records.rolls import forget_survey, match_again
from doorstep.store import work
from doorstep.store.database import lock_catalog
from doorstep.store.schema.collect import documents, rejects
from doorstep.store.schema.records import parcels, record_files, signals


def undo_load(connection: Connection, file_id: int, now: datetime) -> Counter[str]:
    """Undo a load: remove what only it gave, and put the rest back to what the other files say.

    Any load can be undone, in any order. Returns how many `parcels` and `signals` were removed.
    """
    lock_catalog(connection)
    file, removed = get_file(connection, file_id), Counter[str]()
    if file["undone_at"]:
        return removed
    county_id = file["county_id"]
    its = {
        table: next(contents_of(connection, table, county_id, record_files.c.id == file_id))
        for table in (signals, parcels)
    }
    connection.execute(record_files.update().filter_by(id=file_id).values(undone_at=now, waiting=None))
    connection.execute(
        rejects.update().filter_by(run_id=file["run_id"] or 0, closed_at=None).values(closed_at=now)
    )
    for table, contents in its.items():
        its_rows = select(table.c.id).filter_by(county_id=county_id)
        changed = set(connection.scalars(its_rows.filter_by(document_id=file["document_id"])))
        orphans = settle(connection, table, county_id, contents.stated | contents.ended | changed, now)
        removed[table.name] = len(orphans & (contents.stated or changed))
        # A newer roll keeps the fields that it has no columns for.
        tainted = changed | contents.stated if table is parcels else changed
        read_afresh(connection, table, county_id, tainted - (orphans if contents.is_known else set()), now)
    if not has_roll(connection, county_id):
        forget_survey(connection, county_id)
        if file["holds"] == ROLL:
            _let_lists_stand_in(connection, county_id, now)
    match_again(connection, county_id, now)
    return removed


def undo_other_kinds(connection: Connection, county_id: int, digest: str, holds: str, now: datetime) -> None:
    """Undo the loads of these same bytes as another kind of signal, which the new load corrects."""
    same_bytes = select(record_files.c.id).filter_by(county_id=county_id, undone_at=None).join(documents)
    others = same_bytes.where(documents.c.hash == digest, record_files.c.holds.not_in((ROLL, holds)))
    for file_id in connection.scalars(others).all() if holds != ROLL else ():
        undo_load(connection, file_id, now)


def apply_corrections(
    connection: Connection, county_id: int, holds: str, headers: Collection[str], now: datetime
) -> None:
    """Queue the county's files that have these headers for another reading.

    A correction holds for the county, so last month's file must not keep the old reading of a record.
    """
    is_alike = (record_files.c.holds == ROLL) if holds == ROLL else (record_files.c.holds != ROLL)
    files = [
        file
        for file in contents_of(connection, parcels, county_id, is_alike, record_files.c.columns.is_not(None))
        if any(bare(header) in headers for header in file.used | file.unused) or not file.is_known
    ]
    work.enqueue(connection, EXTRACT, [file.file_id for file in files], now)
    read_afresh(connection, parcels, county_id, set[int]().union(*(file.stated for file in files)), now)


def _let_lists_stand_in(connection: Connection, county_id: int, now: datetime) -> None:
    """Queue the lists that name owners for another reading, so that they give parcels in place of a roll."""
    files = connection.execute(
        select(*record_files.c["id", "columns"]).filter_by(county_id=county_id, undone_at=None)
    )
    work.enqueue(
        connection, EXTRACT, [one.id for one in files if "owner" in (one.columns or {}).values()], now
    )
