"""`doorstep import`: tables of listings, and saved pages."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from doorstep.cli import reading_options as reading
from doorstep.cli.console import note, progress, say
from doorstep.model import UsageError

if TYPE_CHECKING:
    from doorstep.collect.loading.load import Loaded
    from doorstep.extract.tables import Column

app = typer.Typer()

_SHARES = {
    "new": "new",
    "updated": "updated",
    "unchanged": "unchanged",
    "repeated": "repeating an earlier row",
    "left_out": "already off the market",
}
_EVENTS = {"price_changed": "changed price", "relisted": "relisted", "removed": "removed"}


def _read_moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise typer.BadParameter(f"write '{text}' as year-month-day, like 2026-03-01") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


@app.command("import")
def load(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Tables of listings, or saved pages.")
    ],
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: a `source` column, else the file's name.")
    ] = None,
    country: reading.Country = None,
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
    force: Annotated[bool, typer.Option("--force", help="Let --complete remove over half a source.")] = False,
) -> None:
    """Load listings from CSV, TSV, xlsx, JSON, JSON Lines, GeoJSON or saved pages."""
    import asyncio

    from doorstep.collect.loading.opening import import_file
    from doorstep.collect.loading.options import File, Placing, Reading
    from doorstep.extract.tables import table_options
    from doorstep.jobs.pipeline import settle
    from doorstep.store.home import open_home

    if complete and len(files) > 1:
        raise UsageError("--complete says that one file holds the whole source, so it takes one file.")
    if source is not None and not source.strip():
        raise UsageError("--source needs a name.")
    table = table_options(columns=columns, mapping=mapping, decimal=decimal, date_order=date_order)
    how = Reading(hints=reading.hints_from(country, currency, transaction), url=url, table=table)
    placing = Placing(source=source and source.strip(), as_of=as_of, complete=complete, force=force)
    with open_home() as home:
        for path in files:
            file = File(
                path.name, path if path.is_file() else path.read_bytes(), how
            )  # a pipe can be read once
            with progress(f"Importing {path.name}") as report:
                loaded = import_file(home, file, placing, _show_columns, report)
            _show_result(path.name, loaded)
            with progress("Matching") as report:
                asyncio.run(settle(home, report))


def _show_columns(columns: "Sequence[Column]") -> None:
    width = min(max(len(column.header) for column in columns), 40)
    note("Columns (correct one with --map HEADER=FIELD):")
    for column in columns:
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
        say(f"  row {reject.row}: {reject.reason}")
    if loaded.first_rejects:
        note("To fix them: doorstep export rejects --output rejects.csv, edit that file, and import it.")
