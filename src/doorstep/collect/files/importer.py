"""What kind of file this is, and its rows as records."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import PurePath

from doorstep.collect.files.fixed_rejects import is_rejects_export, mend
from doorstep.collect.files.load import Loaded, Report, load_staged
from doorstep.collect.files.options import File, Placing
from doorstep.collect.files.staged_rows import StagedRow, rows_to_stage
from doorstep.collect.files.stored_ids import under_stored_ids
from doorstep.extract.saved import read_saved_file, saved_format, unpack
from doorstep.extract.tables import Table, is_table, open_cells, say_decisions, table_from
from doorstep.history.intake import without_past_states
from doorstep.installation import Installation
from doorstep.model import DoorstepError, Listing, Reject, Remedy, UsageError
from doorstep.profiles import load_profiles

_ONLY_WRITTEN = (b"PAR1", b"SQLite format 3\0")


def stands_alone(file: File, placing: Placing) -> bool:
    """Whether it is for `import_saved`: pages or mail that the user has not made one of a series of files."""
    start = file.read(4096)
    return not (
        placing.source or placing.complete or start.startswith(_ONLY_WRITTEN) or _is_table(file, start)
    )


def import_file(
    installation: Installation,
    file: File,
    placing: Placing,
    on_table: Callable[[Table], None] = lambda table: None,
    report: Report = lambda done, total: None,
) -> Loaded:
    """Import one file of a source: a table of listings, a saved page, or an export of listings or rejects."""
    if (start := file.read(4096)).startswith(_ONLY_WRITTEN):
        raise DoorstepError(
            "Parquet and GeoPackage can't be imported. Save the table as CSV, xlsx or GeoJSON."
        )
    if not _is_table(file, start):
        if placing.as_of is None and saved_format(file.name, start) != "xml":
            dates = (saved.at for saved in unpack(file.name, file.content) if saved.at)
            placing = replace(placing, as_of=min(dates, default=placing.named_day or file.saved_at))
        return load_staged(installation, file, _page_records(installation, file, placing), placing, report)
    cells = open_cells(file.content, file.name, file.reading.table)
    if is_rejects_export(cells.headers):
        if placing.as_of or placing.complete:
            raise UsageError(
                "Fixed rejects join the import that they came from.",
                Remedy(
                    "Give them no date, and don't call them complete.",
                    in_terminal="Drop --as-of and --complete.",
                    on_page="Clear “The day that it describes” and “It holds everything”.",
                ),
            )
        return mend(installation, file, cells, report)
    table = table_from(cells, file.name, file.reading.hints, file.reading.table)
    if not table.is_export:
        on_table(table)
        say_decisions(table)
    elif "listing_count" in cells.headers:
        raise UsageError(
            "Properties follow from their listings, so import an export of the listings instead."
        )
    today = placing.as_of or placing.named_day or installation.now()
    rows = rows_to_stage(replace(table, today=today, days=None if placing.as_of else table.days))
    if table.has_small_ids:
        rows = under_stored_ids(
            installation, rows, placing.source, placing.series or PurePath(file.name).stem
        )
    return load_staged(installation, file, rows, placing, report)


def _is_table(file: File, start: bytes) -> bool:
    return not (file.reading.url or saved_format(file.name, start)) and is_table(file.name, start)


def _page_records(installation: Installation, file: File, placing: Placing) -> Iterator[StagedRow]:
    profiles = load_profiles(installation.folder / "profiles")
    page = read_saved_file(file.name, file.content, file.reading.url, file.reading.hints, profiles)
    if not page.listings and not page.rejects:
        why = f" ({page.evidence})" if page.evidence else ""
        raise DoorstepError(
            f"{file.name} shows no listings: the page is {page.kind}{why}. Save a page that shows homes."
        )
    shown = [replace(one, source=placing.source or one.source) for one in page.listings]
    with installation.db.read() as connection:
        shown = without_past_states(connection, shown, placing.as_of or installation.now())
    found: list[Listing | Reject] = [*shown, *page.rejects]
    for row, one in enumerate(found, 1):
        one.row = row
        if isinstance(one, Listing):
            yield StagedRow(one)
        else:
            yield StagedRow(Listing(source=one.source, external_id=one.external_id or "", row=row), one)
