"""`doorstep market`: what homes ask, and how that moves."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from doorstep.cli.console import note
from doorstep.exports.formats import FORMATS, choose_format, save_table, write_table
from doorstep.model import UsageError

app = typer.Typer()


@app.command()
def market(
    place: Annotated[str | None, typer.Option(help="A place or a country. Default: everywhere.")] = None,
    period: Annotated[Literal["week", "month", "quarter"], typer.Option(help="What a row covers.")] = "week",
    at: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"], help="Only the period that holds this day. A table's default: the latest."
        ),
    ] = None,
    inside: Annotated[bool, typer.Option("--inside", help="Export the places inside --place too.")] = False,
    index: Annotated[bool, typer.Option("--index", help="Give the price index of --place.")] = False,
    format: Annotated[
        Literal["table", "jsonl", "csv", "xlsx", "parquet"] | None,
        typer.Option(help="Default: what --output's suffix says, else table."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="Default: standard output.")
    ] = None,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Work every period out again.")] = False,
) -> None:
    """Show or export market statistics, brought up to date first."""
    from doorstep.cli.market_tables import show_plainly, show_section
    from doorstep.exports.market import index_table, market_table
    from doorstep.market import find_place_key, update_market
    from doorstep.market.overview import overview
    from doorstep.store.home import open_home

    if format == "table" and output:
        raise UsageError("A table is for the terminal. Leave out --output, or choose another --format.")
    if index and (not place or at or inside):
        raise UsageError("--index needs --place, and takes neither --at nor --inside.")
    chosen = None if format == "table" or not (format or output) else choose_format(format, output)
    if chosen in ("geojson", "gpkg"):
        raise UsageError("Market rows have no positions. Write jsonl, csv, xlsx or parquet.")
    if chosen and not output and FORMATS[chosen].binary and sys.stdout.isatty():
        raise UsageError(f"A terminal can't show {chosen}. Add --output FILE.")
    day = at.date() if at else None
    with open_home() as home:
        with home.db.read() as connection:
            key = find_place_key(connection, place) if place else ""
        update_market(home, [period], rebuild=rebuild)
        with home.db.read() as connection:
            if not chosen and not index:
                for section in (sections := overview(connection, key, period, day)):
                    show_section(section)
                if not sections:
                    note("No homes were on the market there and then. See: doorstep crawl, doorstep import")
                return
            if index:
                table = index_table(connection, key, period)
            else:
                table = market_table(connection, key, period, day, inside=inside or not place)
            if not chosen:
                show_plainly(table)
            elif output:
                note(f"Wrote {save_table(table, chosen, output):,} rows to {output}.")
            else:
                write_table(table, chosen, sys.stdout.buffer)
                sys.stdout.buffer.flush()
