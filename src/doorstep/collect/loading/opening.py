"""What kind of file this is, and its rows as records."""

from collections.abc import Callable, Iterator, Sequence

from doorstep.collect.loading.landing import Report
from doorstep.collect.loading.load import Loaded, load_records
from doorstep.collect.loading.mending import is_rejects_export, mend
from doorstep.collect.loading.options import File, Placing
from doorstep.collect.loading.rows import table_records
from doorstep.collect.loading.staging import Record
from doorstep.extract.page import read_page, stated_url
from doorstep.extract.tables import Column, is_table, open_cells, table_from
from doorstep.model import DoorstepError, Listing, Reject, UsageError
from doorstep.normalise import is_web_url
from doorstep.sources import load_profiles
from doorstep.store.home import Home

_ONLY_WRITTEN = (b"PAR1", b"SQLite format 3\0")


def import_file(
    home: Home,
    file: File,
    placing: Placing,
    show_columns: Callable[[Sequence[Column]], None] = lambda columns: None,
    report: Report = lambda done, total: None,
) -> Loaded:
    """A table of listings, a saved page, or one of Doorstep's exports of listings or rejects."""
    if (start := file.read(4096)).startswith(_ONLY_WRITTEN):
        raise DoorstepError(
            "Parquet and GeoPackage can't be imported. Save the table as CSV, xlsx or GeoJSON."
        )
    if file.reading.url or not is_table(file.name, start):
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
    return load_records(home, file, table_records(table), placing, report)


def _page_records(home: Home, file: File) -> Iterator[Record]:
    content = file.read()
    url = file.reading.url or stated_url(content)
    if url is None:
        raise UsageError(
            f"{file.name} is no table, and doesn't say where it came from. For a page, add --url."
        )
    if not is_web_url(url):
        raise UsageError("--url must start with http:// or https://.")
    profiles = load_profiles(home.folder / "profiles")
    page = read_page(content, url, hints=file.reading.hints, profiles=profiles)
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
