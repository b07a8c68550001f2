"""A table's rows as records to stage."""

from collections.abc import Iterator
from dataclasses import replace

from doorstep.catalog.dumps.restoring import Past
from doorstep.collect.loading.staging import Record
from doorstep.extract.tables import RejectedRow, Table
from doorstep.model.cells import from_cell, typed

_UNNAMED = "(no source)"
_OF_THE_CRAWL = ("collected_from", "collected_at", "duplicate_of_source", "duplicate_of_id")


def table_records(table: Table) -> Iterator[Record]:
    dated = table.is_export and set(Past._fields) <= set(table.cells.headers)
    rows = table.cells.rows() if dated else None
    for read in replace(table, fallback_source=_UNNAMED).records():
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
        yield Record(listing, reject, past)


def _past(cells: dict[str, str]) -> Past | None:
    """None for a row that was added by hand."""
    status, *times = (cells[name].strip() for name in Past._fields)
    if not status and not any(times):
        return None
    first_seen, last_seen, since, ended = (from_cell("time", text) for text in times)
    on_market = status == "active" and last_seen and not ended
    if not (first_seen and since and (on_market or (status in ("stale", "removed") and ended))):
        raise ValueError(status)
    return Past(status, first_seen, last_seen, since, ended)
