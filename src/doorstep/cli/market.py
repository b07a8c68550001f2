"""`doorstep market`: what homes ask, and how that moves."""

from datetime import datetime
from typing import Annotated, Literal

import typer

from doorstep.cli.output import Output, check_output, write_output
from doorstep.exports.formats import choose_format
from doorstep.model import UsageError

app = typer.Typer()


@app.command()
def market(
    place: Annotated[str | None, typer.Option(help="A place or a country. Default: everywhere.")] = None,
    period: Annotated[Literal["week", "month", "quarter"], typer.Option(help="What a row covers.")] = "week",
    at: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"],
            help="Only the period that holds this day. Tables and maps: the latest.",
        ),
    ] = None,
    inside: Annotated[bool, typer.Option("--inside", help="Give all the places inside --place too.")] = False,
    index: Annotated[bool, typer.Option("--index", help="Give the price index of --place.")] = False,
    format: Annotated[
        Literal["table", "jsonl", "csv", "xlsx", "geojson", "gpkg", "parquet"] | None,
        typer.Option(help="Default: what --output's suffix says, else table."),
    ] = None,
    output: Output = None,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Work every period out again.")] = False,
) -> None:
    """Show or export market statistics, brought up to date first."""
    from doorstep.cli.market_tables import show_plainly, show_sections
    from doorstep.exports.market import MAPS, index_table, market_table
    from doorstep.market import find_place_key, update_market
    from doorstep.market.overview import overview
    from doorstep.store.home import open_home

    if format == "table" and output:
        raise UsageError("A table is for the terminal. Leave out --output, or choose another --format.")
    if index and (not place or at or inside):
        raise UsageError("--index needs --place, and takes neither --at nor --inside.")
    chosen = None if format == "table" or not (format or output) else choose_format(format, output)
    if index and chosen in MAPS:
        raise UsageError("The price index has no positions. Write jsonl, csv, xlsx or parquet.")
    if chosen:
        check_output(chosen, output)
    day = at.date() if at else None
    with open_home() as home:
        with home.db.read() as connection:
            key = find_place_key(connection, place) if place else ""
        update_market(home, [period], rebuild=rebuild)
        with home.db.read() as connection:
            if index and not chosen:
                show_plainly(index_table(connection, key, period))
            elif index and chosen:
                write_output(index_table(connection, key, period), chosen, output)
            elif chosen:
                table = market_table(connection, key, period, day, chosen, inside=inside or not place)
                write_output(table, chosen, output)
            else:
                show_sections(overview(connection, key, period, day), every_place=inside)
