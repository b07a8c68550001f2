"""A file's rows, parked on disk: read in full before anything is stored, and never all in memory."""

import pickle
import sqlite3
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import orjson

from doorstep.collect.files.batches import Entry
from doorstep.extract.tables import RejectedRow, Row, Table
from doorstep.history.dumps.lookalikes import is_content_key, key_of, sparing_key
from doorstep.history.dumps.own_export import Past
from doorstep.history.dumps.sightings import describe, described
from doorstep.model import DoorstepError, Listing, Reject
from doorstep.model.cells import from_cell, typed
from doorstep.store.batches import batches

_OF_SHARE = "source = ? AND day BETWEEN ? AND ?"
_UNNAMED = "(no source)"
_OF_THE_CRAWL = ("collected_from", "collected_at", "duplicate_of_source", "duplicate_of_id")


class StagedRow(NamedTuple):
    """One row. A rejected row has its listing as far as that could be read."""

    listing: Listing
    reject: Reject | None = None
    past: Past | None = None
    day: datetime | None = None  # of its scrape
    sheet_row: int | None = None


class Share(NamedTuple):
    """A source's rows of these days, or its undated rows."""

    source: str
    since: datetime | None = None
    until: datetime | None = None

    def bounds(self) -> tuple[str, int, int]:
        return self.source, _number(self.since), _number(self.until)


def _number(day: datetime | None) -> int:
    return day.toordinal() if day else 0


class Staging:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._db.execute("CREATE TABLE good (source, day, key, row, description, past, sheet_row)")
        self._db.execute("CREATE TABLE bad (source, day, key, row, reject)")
        self.rows: Counter[str] = Counter()  # by source

    def add(self, records: Iterable[StagedRow]) -> None:
        """Park rows on disk. Each listing must have its source, its id and its row number by now."""
        for batch in batches(map(self._parked, records)):
            good = [row for is_good, row in batch if is_good]
            self._db.executemany("INSERT INTO good VALUES (?, ?, ?, ?, ?, ?, ?)", good)
            bad = [row for is_good, row in batch if not is_good]
            self._db.executemany("INSERT INTO bad VALUES (?, ?, ?, ?, ?)", bad)
        self._db.execute("CREATE INDEX IF NOT EXISTS by_key ON good (source, day, key, row)")

    def _parked(self, record: StagedRow) -> tuple[bool, tuple[object, ...]]:
        """Whether a row is good, and its values to stage. A batch holds only these, and no listings."""
        listing, reject, past, day, sheet_row = record
        self.rows[listing.source or ""] += 1
        # Look-alikes are numbered when they are stored, unless an export already did so.
        key = str(listing.external_id) if past else key_of(str(listing.external_id))
        if reject:
            return False, (listing.source, _number(day), sparing_key(key), listing.row, pickle.dumps(reject))
        place = listing.source, _number(day), key, listing.row
        return True, (*place, describe(listing), past and pickle.dumps(past), sheet_row)

    def days(self, source: str) -> list[datetime]:
        """The days on which a source's dated rows were scraped, in order."""
        query = "SELECT day FROM good WHERE source = :name UNION SELECT day FROM bad WHERE source = :name"
        numbers = sorted(day for (day,) in self._db.execute(query, {"name": source}) if day)
        return [datetime.fromordinal(number).replace(tzinfo=UTC) for number in numbers]

    def keys(self, share: Share) -> Iterator[tuple[str, int]]:
        query = f"SELECT key, count(*) FROM good WHERE {_OF_SHARE} GROUP BY key"
        return self._db.execute(query, share.bounds())

    def descriptions(self, source: str) -> Iterator[tuple[str, bytes]]:
        return self._db.execute("SELECT key, description FROM good WHERE source = ?", [source])

    def rejects(self, share: Share) -> Iterator[tuple[str, Reject]]:
        rows = self._db.execute(f"SELECT key, reject FROM bad WHERE {_OF_SHARE} ORDER BY row", share.bounds())
        return ((key, pickle.loads(reject)) for key, reject in rows)

    def groups(self, share: Share, size: int) -> Iterator[dict[str, list[Entry]]]:
        """Batches of about `size` rows, in the file's order, with the rows that share a key together."""
        rows = self._db.execute(
            f"""
            SELECT key, row, description, past, sheet_row FROM good WHERE {_OF_SHARE}
            ORDER BY min(row) OVER (PARTITION BY key), key, row
            """,
            share.bounds(),
        )
        batch, count = {}, 0
        for key, group in groupby(rows, itemgetter(0)):
            external_id = None if is_content_key(key) else key
            batch[key] = [
                Entry(
                    row,
                    described(orjson.loads(text), share.source, external_id),
                    text,
                    past and pickle.loads(past),
                    sheet_row,
                )
                for _, row, text, past, sheet_row in group
            ]
            count += len(batch[key])
            if count >= size:
                yield batch
                batch, count = {}, 0
        if batch:
            yield batch


@contextmanager
def open_staging() -> Iterator[Staging]:
    try:
        with closing(sqlite3.connect("")) as db:  # a private temporary file
            yield Staging(db)
    except sqlite3.OperationalError as error:
        raise DoorstepError(
            f"The rows can't be staged in the temporary folder ({error}). "
            "Free some space there, or set TMPDIR."
        ) from error


def rows_to_stage(table: Table) -> Iterator[StagedRow]:
    dated = table.is_export and set(Past._fields) <= set(table.cells.headers)
    rows = table.cells.rows() if dated else None
    sheet_rows: deque[int] = deque()

    def numbered() -> Iterator[Row]:
        for row in table.cells.rows():
            sheet_rows.append(row.line)
            yield row

    source = replace(table, fallback_source=_UNNAMED, cells=replace(table.cells, rows=numbered))
    for read, day in source.dated_records():
        sheet_row = sheet_rows.popleft()
        listing, reject = (read.listing, read) if isinstance(read, RejectedRow) else (read, None)
        past = None
        if listing.source == _UNNAMED:
            listing.source = None
        if table.is_export:
            for name in _OF_THE_CRAWL:
                listing.attributes.pop(name, None)
        else:  # as they would come back from an export in CSV
            listing.attributes = {name: typed(value) for name, value in listing.attributes.items()}
        if rows:
            cells = dict(zip(table.cells.headers, map(str, next(rows).cells), strict=False))
            try:
                past = None if reject else _past(cells)
            except ValueError:
                reason = "its status, or one of the times beside it, is not as it was exported"
                reject = RejectedRow(
                    row=listing.row, reason=reason, values=cells, external_id=listing.external_id
                )
        if reject:
            reject.sheet_row = sheet_row
        yield StagedRow(listing, reject, past, day, sheet_row)


def _past(cells: dict[str, str]) -> Past | None:
    """Read an exported row's status and times. None for a row that was added by hand."""
    status, *times = (cells[name].strip() for name in Past._fields)
    if not status and not any(times):
        return None
    first_seen, last_seen, since, ended = (from_cell("time", text) for text in times)
    on_market = status == "active" and last_seen and not ended
    if not (first_seen and since and (on_market or (status in ("stale", "removed") and ended))):
        raise ValueError(status)
    return Past(status, first_seen, last_seen, since, ended)
