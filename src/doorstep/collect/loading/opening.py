"""What kind of file this is, and its rows as records."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from doorstep.catalog.dumps.restoring import Past
from doorstep.collect.loading.landing import Report
from doorstep.collect.loading.load import Loaded, load_records
from doorstep.collect.loading.mending import is_rejects_export, mend
from doorstep.collect.loading.options import File, Placing
from doorstep.collect.loading.staging import Record
from doorstep.extract.page import read_page, stated_url
from doorstep.extract.tables import Column, RejectedRow, Table, is_table, open_cells, table_from
from doorstep.model import DoorstepError, Listing, Reject, UsageError
from doorstep.model.cells import from_cell
from doorstep.normalise import is_web_url
from doorstep.sources import load_profiles
from doorstep.store.home import Home

_UNNAMED = "(no source)"
_OF_THE_CRAWL = ("collected_from", "collected_at", "duplicate_of_source", "duplicate_of_id")
_ONLY_WRITTEN = (b"PAR1", b"SQLite format 3\0")


def import_file(
    home: Home,
    file: File,
    placing: Placing,
    show_columns: Callable[[Sequence[Column]], None] = lambda columns: None,
    report: Report = lambda done, total: None,
) -> Loaded:
    """A table of listings, a saved page, or one of Doorstep's exports of listings or rejects."""
    if file.content.startswith(_ONLY_WRITTEN):
        raise DoorstepError(
            "Parquet and GeoPackage can't be imported. Save the table as CSV, xlsx or GeoJSON."
        )
    if file.reading.url or not is_table(file.name, file.content[:4096]):
        return load_records(home, file, _page_records(home, file), placing, report)
    cells = open_cells(file.content, file.name, file.reading.table)
    if is_rejects_export(cells.headers):
        if placing.as_of or placing.complete:
            raise UsageError(
                "Fixed rejects join the import that they came from: drop --as-of and --complete."
            )
        return mend(home, file, cells, report)
    table = table_from(cells, file.name, file.reading.hints, file.reading.table)
    if not table.is_export:
        show_columns(table.columns)
    elif "listing_count" in cells.headers:
        raise UsageError(
            "Properties follow from their listings, so import an export of the listings instead."
        )
    return load_records(home, file, _table_records(table), placing, report)


def _table_records(table: Table) -> Iterator[Record]:
    dated = table.is_export and set(Past._fields) <= set(table.cells.headers)
    rows = table.cells.rows() if dated else None
    for read in replace(table, fallback_source=_UNNAMED).records():
        listing, reject = (read.listing, read) if isinstance(read, RejectedRow) else (read, None)
        past = None
        if listing.source == _UNNAMED:
            listing.source = None
        for name in _OF_THE_CRAWL if table.is_export else ():
            listing.attributes.pop(name, None)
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


def _page_records(home: Home, file: File) -> Iterator[Record]:
    url = file.reading.url or stated_url(file.content)
    if url is None:
        raise UsageError(
            f"{file.name} is no table, and doesn't say where it came from. For a page, add --url."
        )
    if not is_web_url(url):
        raise UsageError("--url must start with http:// or https://.")
    profiles = load_profiles(home.folder / "profiles")
    page = read_page(file.content, url, hints=file.reading.hints, profiles=profiles)
    if not page.listings and not page.rejects:
        why = f" ({page.evidence})" if page.evidence else ""
        raise DoorstepError(f"{file.name} shows no listings: the page is {page.kind}{why}.")
    found: list[Listing | Reject] = [*page.listings, *page.rejects]
    for row, one in enumerate(found, 1):
        one.row = row
        if isinstance(one, Listing):
            yield Record(one)
        else:
            yield Record(Listing(source=one.source, external_id=one.external_id or "", row=row), one)
