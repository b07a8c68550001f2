"""Whether a file is a later edition of earlier ones, and so ends the rows that it leaves out.

Unless a person says, it is one if it has their columns, gives most of their rows again, and is neither cut
short nor a window on other dates. This week's new cases, or one town's part of a roll, end nothing.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, Table, select

from doorstep.records.collect.contents import MOST_COMPARED, Contents, contents_of, keep_contents
from doorstep.records.collect.files import ROLL
from doorstep.records.queries import FileRow, get_file
from doorstep.store.batches import batches
from doorstep.store.schema.collect import rejects
from doorstep.store.schema.records import parcel_keys, parcels, record_files, signals

MOST_RETIRED = 0.1  # of a roll. Counties merge and split far fewer parcels than that in a year
NO_CHANCE = 10  # so many missing rows are not all the last, or all of other dates, by chance

_NAMED_BY = {
    parcels: ("parcel_id",),
    signals: ("stated_parcel_id", "address", "case_number", "external_id"),
}
AnyRow = Row[*tuple[Any, ...]]


class Edition(NamedTuple):
    """A file that has been read to its end."""

    file: FileRow
    headers: Collection[str]
    fields: Collection[str]
    parcels: set[int]  # the ids of those that it gives
    stated: set[int]  # the ids of its rows in the table that is compared
    rejected: set[str]  # the cells of the rows that couldn't be read, which are not missing


class Missing(NamedTuple):
    ended: set[int]
    doubtful: set[int]  # those of a file that it overlaps, but may not succeed


def left_out(connection: Connection, table: Table, new: Edition) -> Missing:
    """The parcels or signals of older files that this one ends by leaving them out, or may."""
    if new.file["holds"] != ROLL:
        return _missing_from(connection, table, new) if table is signals else Missing(set(), set())
    if table is signals:
        return Missing(_paid_up(connection, new) if "delinquency" in new.fields else set(), set())
    missing = _missing_from(connection, table, new)
    return missing._replace(ended=missing.ended | _replaced_stand_ins(connection, new))


def end_by_newer_files(connection: Connection, table: Table, file: FileRow, stated: set[int]) -> set[int]:
    """Have the newer files end those of an older file's rows that they leave out. Returns those rows."""
    county_id, its_kind = file["county_id"], record_files.c.holds == file["holds"]
    newer = list(
        contents_of(connection, table, county_id, its_kind, record_files.c.columns.is_not(None), after=file)
    )
    unmentioned = stated.difference(*(one.stated | one.ended for one in newer))
    ended = set[int]()
    for one in reversed(newer):
        if ended == unmentioned:
            break
        its_file = get_file(connection, one.file_id)
        may_succeed = one is newer[-1] or its_file["complete"] or one.holds == ROLL or one.stated & stated
        if may_succeed and one.is_known and its_file["outcome"] == "complete":
            [roll] = contents_of(connection, parcels, county_id, record_files.c.id == one.file_id)
            unread = select(rejects.c.raw_values).filter_by(
                document_id=its_file["document_id"], closed_at=None
            )
            rejected = cells_of(connection.scalars(unread))
            edition = Edition(its_file, one.used | one.unused, one.fields, roll.stated, one.stated, rejected)
            its_share = left_out(connection, table, edition).ended & unmentioned
            keep_contents(connection, table, one.file_id, one.stated, one.ended | its_share)
            ended |= its_share
    return ended


def cells_of(rows: Iterable[Mapping[str, object]]) -> set[str]:
    """The cells of rejected rows, spaced as a stored value is."""
    return {" ".join(str(cell).split()) for row in rows for cell in row.values()}


def _missing_from(connection: Connection, table: Table, new: Edition) -> Missing:
    file, found, given_since = new.file, Missing(set(), set()), set(new.stated)
    is_first = True
    for earlier in _earlier(connection, table, file) if file["complete"] is not False else ():
        missing = earlier.stated - given_since
        given_since |= earlier.stated
        has_columns = earlier.used.issubset(new.headers)
        is_its_source = earlier.source_id == file["source_id"]
        if earlier.holds != file["holds"] or not earlier.used or not missing:
            continue
        if file["complete"] and (has_columns or is_its_source):
            found.ended.update(missing)
        elif has_columns:
            kept = len(earlier.stated & new.stated)
            if table is signals and is_first and kept <= len(missing):
                kept += _with_another_amount(connection, missing, new.stated)
            is_first = False
            is_most = 2 * kept + is_its_source > len(earlier.stated)
            if is_most and not _looks_partial(connection, table, new, earlier, missing):
                found.ended.update(missing)
            elif kept:
                found.doubtful.update(missing)
    if new.rejected:
        named = _rows(connection, table, found.ended, "id", *_NAMED_BY[table])
        found.ended.difference_update([row.id for row in named if not new.rejected.isdisjoint(row[1:])])
    return found


def _paid_up(connection: Connection, new: Edition) -> set[int]:
    """The delinquencies that earlier rolls gave this roll's parcels, and this roll doesn't."""
    rolls = (one for one in _earlier(connection, signals, new.file) if one.holds == ROLL)
    missing = set[int]().union(*(one.stated for one in rolls)) - new.stated
    parcel_ids = {one for (one,) in _rows(connection, parcels, new.parcels if missing else (), "parcel_id")}
    return {
        n
        for n, parcel_id in _rows(connection, signals, missing, "id", "stated_parcel_id")
        if parcel_id in parcel_ids
    }


def _replaced_stand_ins(connection: Connection, new: Edition) -> set[int]:
    """The parcels that were made from a list of signals, and that this roll has under another id."""
    earlier = _earlier(connection, parcels, new.file, most=None)
    stand_ins = set[int]().union(*(one.stated for one in earlier if one.holds != ROLL)) - new.stated
    its, other = parcel_keys.alias("its"), parcel_keys.alias("other")
    alike = select(its.c.parcel, other.c.parcel).where(
        its.c.county_id == new.file["county_id"],
        other.c.county_id == its.c.county_id,
        other.c.key == its.c.key,
    )
    pairs = (
        pair
        for batch in batches(stand_ins)
        for pair in connection.execute(alike.where(its.c.parcel.in_(batch)))
    )
    return {stand_in for stand_in, parcel in pairs if parcel in new.stated}


def _earlier(
    connection: Connection, table: Table, file: FileRow, most: int | None = MOST_COMPARED
) -> Iterator[Contents]:
    is_table = record_files.c.columns.is_not(None)
    return islice(contents_of(connection, table, file["county_id"], is_table, before=file), most)


def _with_another_amount(connection: Connection, missing: set[int], stated: set[int]) -> int:
    """Count the missing signals that the new file gives again with only another amount.

    A debt with no number of its own is another record once interest is added to it.
    """
    names = (*_NAMED_BY[signals], "date")
    given = set(_rows(connection, signals, stated, *names))
    return sum(row in given for row in _rows(connection, signals, missing, *names))


def _looks_partial(
    connection: Connection, table: Table, new: Edition, earlier: Contents, missing: set[int]
) -> bool:
    if table is parcels and len(missing) > max(2, MOST_RETIRED * len(earlier.stated)):
        return True
    if len(missing) < NO_CHANCE:
        return False
    ids_are_in_order = earlier.file_id < new.file["id"]
    if ids_are_in_order and new.stated < earlier.stated and max(new.stated) < min(missing):  # it broke off
        return True
    if table is parcels or new.file["holds"] == "foreclosure":  # a list of sales loses those that are past
        return False
    ours, theirs = (
        [day for (day,) in _rows(connection, signals, ids, "date") if day] for ids in (new.stated, missing)
    )
    return (
        bool(ours and theirs)
        and (max(theirs) <= min(ours) or min(theirs) >= max(ours))
        and min(ours) < max(ours)
    )


def _rows(connection: Connection, table: Table, ids: Collection[int], *names: str) -> Iterator[AnyRow]:
    for batch in batches(ids):
        yield from connection.execute(select(*table.c[names]).where(table.c.id.in_(batch))).all()
