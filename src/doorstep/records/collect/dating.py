"""Whether a table's own dates show that it is older than files that were loaded before it.

A part of a roll, or a few updates to old cases, has early dates too. So files are compared by the rows that
they share and lack, and where that shows nothing, the one that was loaded later is the newer.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import islice
from typing import NamedTuple
from urllib.parse import urlsplit

from sqlalchemy import ColumnElement, Connection, select

from doorstep.model.signal import Parcel, Signal
from doorstep.records.collect.contents import MOST_COMPARED, Contents, contents_of, main_table
from doorstep.records.collect.files import ROLL, SUFFIXES
from doorstep.records.collect.report import Age, kind_of
from doorstep.records.match.evidence import name_words
from doorstep.records.queries import FileRow
from doorstep.records.read.roll import read_parcels
from doorstep.records.read.sheet import Sheet
from doorstep.records.read.signals import read_signals
from doorstep.records.read.tax_year import tax_year
from doorstep.records.signals import keyed
from doorstep.store.batches import batches
from doorstep.store.schema.collect import documents
from doorstep.store.schema.records import parcels, record_files, signals

SAMPLE = 5000  # parcels, after which a roll that shows no sign of being older is taken for newer
SAME_SALE = timedelta(days=31)  # offices date one sale by its deed, its recording or its month
YEARS_AHEAD = 2  # any later date is a slip or a placeholder

_SALE_FIELDS = {"last_sale_date", "last_sale_month"}


class _Record(NamedTuple):
    day: date | None
    closes: bool


def age_of(connection: Connection, file: FileRow, sheet: Sheet, today: date) -> Age:
    """Work out a table's tax year, and its place among the files that were loaded before it."""
    year, newer = tax_year(sheet, today.year + YEARS_AHEAD), None
    earlier = (record_files.c.id < file["id"], record_files.c.columns.is_not(None))
    alike = (record_files.c.holds == file["holds"], *_other_downloads(file))
    every = contents_of(connection, main_table(file["holds"]), file["county_id"], *earlier, *alike)
    if others := list(islice(every, MOST_COMPARED)):
        find_newer = _newer_rolls if file["holds"] == ROLL else _newer_lists
        *_, newer = None, *find_newer(connection, file, sheet, others, year, today)
    older_than = [*newer.age["older_than"], newer.file_id] if newer else []
    return Age(older_than=older_than, tax_year=year, last_sale=None)


def _other_downloads(file: FileRow) -> list[ColumnElement[bool]]:
    """Conditions that leave out what the same URL gave earlier, and a paged source's other pages."""
    if not file["url"].startswith(("http://", "https://")):
        return []
    path = urlsplit(file["url"]).path.lower()
    if path.endswith(SUFFIXES) and not path.endswith("json"):
        return [record_files.c.document_id.not_in(select(documents.c.id).filter_by(url=file["url"]))]
    return [record_files.c.source_id != file["source_id"]]


def _newer_rolls(
    connection: Connection, file: FileRow, sheet: Sheet, others: list[Contents], year: int | None, today: date
) -> Iterator[Contents]:
    """The rolls that are newer than this one, the newest first: by their sales, or else their tax year."""
    with_sales = [one for one in others if _SALE_FIELDS & one.fields]
    leads: Counter[int] = Counter()  # by file: the later sales that it has, less those that this one has
    last_sale = None
    if with_sales and _SALE_FIELDS.intersection(sheet.columns.values()):
        found = (one for one in read_parcels(sheet) if isinstance(one, Parcel))
        for batch in batches(found, SAMPLE):
            days = (last_sale, *(one.last_sale_date for one in batch))
            last_sale = max((day for day in days if day and day <= today), default=None)
            for parcel, lead in _other_sales(connection, file, batch, last_sale, today):
                if source := next((one for one in with_sales if parcel in one.stated), None):
                    leads[source.file_id] += lead
            if not +leads:
                break
    is_older = False
    for other in others:
        lead = leads[other.file_id] or _years_ahead(other, year)
        if not lead and is_older and last_sale and (theirs := other.age["last_sale"]):
            lead = (date.fromisoformat(theirs) - last_sale).days  # its own sales are no longer stored
        if lead < 0:
            return
        if lead:
            is_older = True
            yield other


def _other_sales(
    connection: Connection, file: FileRow, found: Sequence[Parcel], last_sale: date | None, today: date
) -> Iterator[tuple[int, int]]:
    """Each stored parcel whose sale is another than this roll's, with 1 if it is later and -1 if earlier."""
    by_id = {one.parcel_id: one for one in reversed(found)}
    query = select(*parcels.c["id", "parcel_id", "owner", "last_sale_date", "document_id"])
    for batch in batches(by_id):
        wanted = query.filter_by(county_id=file["county_id"]).where(parcels.c.parcel_id.in_(batch))
        for stored in connection.execute(wanted).all():
            ours, theirs = by_id[stored.parcel_id].last_sale_date, stored.last_sale_date
            if ours == theirs or max(ours or date.min, theirs or date.min) > today:
                continue
            owner = name_words([by_id[stored.parcel_id].owner])
            if owner and owner == name_words([stored.owner]) and stored.document_id != file["document_id"]:
                continue  # a corrected date, or a deed that only one office counts as a sale
            if ours and theirs:
                if abs(theirs - ours) > SAME_SALE:
                    yield stored.id, 1 if theirs > ours else -1
            elif ours:
                yield stored.id, -1
            elif last_sale and theirs > last_sale:
                yield stored.id, 1


def _years_ahead(other: Contents, year: int | None) -> int:
    theirs = other.age["tax_year"]
    return theirs - year if theirs and year else 0


def _newer_lists(
    connection: Connection, file: FileRow, sheet: Sheet, others: list[Contents], year: int | None, today: date
) -> Iterator[Contents]:
    """The tables of signals that are newer than this one, the newest first, down to one that it updates."""
    horizon = today + timedelta(days=365 * YEARS_AHEAD)

    def record(day: date | None, closes: bool) -> _Record:
        return _Record(day if day and day <= horizon else None, closes)

    found = (one for one in read_signals(sheet, kind_of(file["holds"])) if isinstance(one, Signal))
    ours = {key: record(one.date, one.closes) for key, one in keyed(found)}
    query = select(*signals.c["key", "date", "closes"])
    for other in others if ours else ():
        rows = (connection.execute(query.where(signals.c.id.in_(ids))).all() for ids in batches(other.stated))
        theirs = {row.key: record(row.date, row.closes) for batch in rows for row in batch}
        is_shared = not ours.keys().isdisjoint(theirs)
        if not is_shared and not other.used.issubset(sheet.cells.headers):
            continue  # another office's
        if _is_older_list(file, ours, theirs, _years_ahead(other, year)):
            yield other
        elif is_shared and _reopened(ours, theirs) <= 0:
            return


def _is_older_list(file: FileRow, ours: dict[str, _Record], theirs: dict[str, _Record], years: int) -> bool:
    """Whether `ours` is the list as it stood earlier. `years` is by how much their tax year is ahead."""
    shared, reopened = ours.keys() & theirs.keys(), _reopened(ours, theirs)
    if reopened < 0 or years < 0:
        return False
    if years and 4 * len(ours) >= len(theirs):  # and so no mere update on some old debts
        return True
    if not (last := max((one.day for one in ours.values() if one.day), default=None)):
        return False
    later = {key for key, one in theirs.items() if one.day and one.day > last}
    lacking = len(theirs.keys() - shared - later)  # which an older list would have had
    only_ours = len(ours) - len(shared)
    put_off = len(later & shared) if file["holds"] == "foreclosure" else 0  # other dates move by correction
    if not later or lacking > len(shared) or (file["complete"] and not only_ours + reopened + put_off):
        return False
    return len(later) + only_ours + reopened + put_off - lacking >= 2  # one sign may be chance


def _reopened(ours: dict[str, _Record], theirs: dict[str, _Record]) -> int:
    """How many of their closed records are open in ours, less the reverse. A record ends more often."""
    pairs = ((ours[key], theirs[key]) for key in ours.keys() & theirs.keys())
    return sum(its.closes - one.closes for one, its in pairs if its.closes or one.day == its.day)
