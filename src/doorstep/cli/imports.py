"""`doorstep import`: tables of listings, saved pages and mail."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from doorstep.cli.shared import file_options as reading
from doorstep.cli.shared.console import complain, note, progress, say
from doorstep.cli.shared.previews import Previewing, conclude, open_or_rehearse
from doorstep.files import read_file
from doorstep.model import DoorstepError, UsageError
from doorstep.model.remedies import restated

if TYPE_CHECKING:
    from doorstep.collect.files.load import Loaded
    from doorstep.collect.files.options import File, ImportOptions, Placing
    from doorstep.collect.files.saved_pages import Taken
    from doorstep.extract.tables import Table
    from doorstep.installation import Installation


MOST_NAMED = 30  # of each kind

app = typer.Typer()

_SHARES = {
    "new": "new",
    "updated": "updated",
    "unchanged": "unchanged",
    "repeated": "repeating an earlier row",
    "left_out": "already off the market",
    "erased": "kept out by an erasure",
}
_EVENTS = {"price_changed": "changed price", "relisted": "relisted", "removed": "removed"}


def folder_files(folder: Path, how: "ImportOptions") -> "list[File]":
    from doorstep.collect.files.options import File
    from doorstep.collect.files.saved_pages import saved_in

    wanted, others = saved_in(folder)
    if not wanted:
        raise DoorstepError(f"{folder} holds no saved page and no mail. To import tables, name the files.")
    if others:
        names = ", ".join(path.name for path in others[:3]) + (", ..." if len(others) > 3 else "")
        note(f"Passed over, as not pages or mail: {len(others):,} ({names})")
    return [File(path.relative_to(folder).as_posix(), path, how) for path in wanted]


def import_pages(
    installation: "Installation", files: "Sequence[File]", as_of: datetime | None, preview: bool
) -> None:
    from doorstep.collect.files.saved_pages import import_saved

    with progress("Importing") as report:

        def one_by_one() -> "Iterator[File]":
            for done, file in enumerate(files):
                report(done, len(files))
                yield file

        taken = import_saved(installation, one_by_one(), as_of)
    _show_remarks(taken)
    if taken.gave_nothing:
        raise DoorstepError("No listing was found, so nothing was stored.")
    say(_summary(taken))
    conclude(installation, taken.run_id, preview)


def _show_remarks(taken: "Taken") -> None:
    from doorstep.extract.saved import GIVE_ADDRESS

    for kind in ("blocked", "gone", "empty", "unreadable"):
        remarks = sorted((one for one in taken.remarks if one.kind == kind), key=lambda one: one.name)
        for remark in remarks[:MOST_NAMED]:
            why = remark.why and restated(remark.why, "terminal", GIVE_ADDRESS)
            say(f"{kind}: {remark.name}" + (f" ({why})" if why else ""))
        if len(remarks) > MOST_NAMED:
            say(f"{kind}: {len(remarks) - MOST_NAMED:,} more")
    if taken.counts["other_mail"]:
        say(f"Messages that advertise no home, and were not stored: {taken.counts['other_mail']:,}")


def _summary(taken: "Taken") -> str:
    counts = taken.counts
    already = f"Already imported: {counts['already']:,}."
    if not counts["pages"]:
        return f"{already} Nothing changed."
    names = ("new", "updated", "unchanged", "removed")
    shares = ", ".join(f"{counts[name]:,} {name}" for name in names if counts[name])
    return (
        f"Pages and messages stored: {counts['pages']:,}. Listings: {counts['listings']:,}"
        + (f" ({shares})." if shares else ".")
        + (f" Rejected: {counts['rejects']:,}." if counts["rejects"] else "")
        + (f" {already}" if counts["already"] else "")
    )


def _read_moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise typer.BadParameter(f"write '{text}' as year-month-day, like 2026-03-01") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


@app.command("import")
def load(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="Tables of listings; saved pages and mail, or folders of them."
        ),
    ],
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: a `source` column, else the file's name.")
    ] = None,
    country: reading.Country = None,
    city: reading.City = None,
    currency: reading.Currency = None,
    transaction: reading.RentOrSale = None,
    columns: reading.Columns = None,
    mapping: reading.Mapping = None,
    decimal: reading.DecimalMark = None,
    date_order: reading.DateOrder = None,
    url: reading.Url = None,
    as_of: Annotated[
        datetime | None,
        typer.Option(parser=_read_moment, metavar="DATE", help="The day that the file describes."),
    ] = None,
    complete: Annotated[
        bool, typer.Option("--complete", help="The source's listings that the file lacks have been removed.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Trust --complete, though the file looks cut short.")
    ] = False,
    preview: Previewing = False,
) -> None:
    """Load listings from CSV, TSV, xlsx, JSON, JSON Lines, GeoJSON, XML, saved pages or mail."""
    from doorstep.collect.files.dating import as_series
    from doorstep.collect.files.importer import stands_alone
    from doorstep.collect.files.options import File, ImportOptions, Placing
    from doorstep.extract.tables import table_options
    from doorstep.jobs.clock import mind_the_clock

    if source is not None and not source.strip():
        raise UsageError("--source needs a name.")
    table = table_options(columns=columns, mapping=mapping, decimal=decimal, date_order=date_order, city=city)
    how = ImportOptions(hints=reading.hints_from(country, currency, transaction), url=url, table=table)
    placing = Placing(source=source and source.strip(), as_of=as_of, complete=complete, force=force)
    if (url or source or complete) and any(path.is_dir() for path in files):
        raise UsageError("--url, --source and --complete describe one file, and not a folder of pages.")
    series = as_series([path for path in files if not path.is_dir()], placing, date_order)
    with open_or_rehearse(preview) as installation:
        mind_the_clock(installation)
        pages = [one for path in files if path.is_dir() for one in folder_files(path, how)]
        failed = []
        for path, placing in series:
            try:
                file = File(
                    path.name, path if path.is_file() else read_file(path), how
                )  # a pipe is read once
                if stands_alone(file, placing):
                    pages.append(file)
                else:
                    _import_table(installation, file, placing, preview)
            except (DoorstepError, OSError) as error:
                if len(files) == 1:
                    raise
                complain(f"{path}: {error.worded('terminal') if isinstance(error, DoorstepError) else error}")
                failed.append(str(path))
        if pages:
            import_pages(installation, pages, as_of, preview)
    if failed:
        raise DoorstepError(f"{len(failed):,} of {len(files):,} files failed: {', '.join(failed)}.")


def _import_table(installation: "Installation", file: "File", placing: "Placing", preview: bool) -> None:
    from doorstep.collect.files.importer import import_file

    with progress(f"Importing {file.name}") as report:
        loaded = import_file(installation, file, placing, _show_columns, report)
    _show_result(file.name, loaded)
    conclude(installation, loaded.run_id, preview)


def _show_columns(table: "Table") -> None:
    width = min(max(len(column.header) for column in table.columns), 40)
    note("Columns (correct one with --map HEADER=FIELD):")
    for column in table.columns:
        note(f"  {column.header:<{width}}  {column.field or 'attributes'}")


def _show_result(name: str, loaded: "Loaded") -> None:
    counts, sources = loaded.counts, ", ".join(loaded.sources)
    if loaded.already:
        say(f"{name} is already imported into {sources}, so nothing changed.")
        return
    shares, events = (
        ", ".join(f"{counts[key]:,} {words}" for key, words in kinds.items() if counts[key])
        for kinds in (_SHARES, _EVENTS)
    )
    say(
        f"{name} into {sources}: {counts['rows']:,} {'row' if counts['rows'] == 1 else 'rows'}, "
        f"{counts['read']:,} read{f' ({shares})' if shares else ''}, {counts['rejects']:,} rejected."
        + (f" Listings: {events}." if events else "")
    )
    for reject in loaded.first_rejects:
        say(f"  row {reject.sheet_row or reject.row}: {reject.reason}")
    for remark in filter(None, (loaded.dates(), *loaded.warnings("terminal"))):
        note(remark)
    if loaded.first_rejects:
        note("To fix them: doorstep export rejects --output rejects.csv, edit that file, and import it.")
