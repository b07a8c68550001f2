"""`doorstep market` and `doorstep value`: what homes ask, and what one would."""

import math
from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from doorstep.cli.shared.console import Output, check_output, say, show_table, write_output
from doorstep.cli.shared.installation import open_installation
from doorstep.exports.formats import choose_format
from doorstep.model import DoorstepError, Listing, Period, PropertyType, Transaction, UsageError
from doorstep.search.values import read_amount

if TYPE_CHECKING:
    from doorstep.installation import Installation
    from doorstep.market.valuation import Valuation


app = typer.Typer()


@app.command()
def market(
    place: Annotated[str | None, typer.Option(help="A place or a country. Default: everywhere.")] = None,
    period: Annotated[Literal["week", "month", "quarter"], typer.Option(help="What a row covers.")] = "week",
    at: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"], help="Only the period that holds this day. Tables and maps: the latest."
        ),
    ] = None,
    inside: Annotated[bool, typer.Option("--inside", help="Give all the places inside --place too.")] = False,
    index: Annotated[bool, typer.Option("--index", help="Give the price index of --place.")] = False,
    yields: Annotated[
        bool, typer.Option("--yields", help="Give the gross rental yields of --place.")
    ] = False,
    by_rooms: Annotated[bool, typer.Option("--by-rooms", help="Export the rows by rooms too.")] = False,
    format: Annotated[
        Literal["table", "jsonl", "csv", "xlsx", "geojson", "gpkg", "parquet"] | None,
        typer.Option(help="Default: what --output's suffix says, else table."),
    ] = None,
    output: Output = None,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Work every period out again.")] = False,
) -> None:
    """Show or export market statistics, brought up to date first."""
    from doorstep.cli.market.tables import show_plainly, show_sections
    from doorstep.exports.market import MAPS, index_table, market_table, yields_table
    from doorstep.market import find_place_key, update_market
    from doorstep.market.overview import overview

    if format == "table" and output:
        raise UsageError("A table is for the terminal. Leave out --output, or choose another --format.")
    if index and (not place or at or inside):
        raise UsageError("--index needs --place, and takes neither --at nor --inside.")
    if yields and (not place or index):
        raise UsageError("--yields needs --place, and doesn't go with --index.")
    chosen = None if format == "table" or not (format or output) else choose_format(format, output)
    if (index or yields) and chosen in MAPS:
        raise UsageError("The price index and yields have no positions. Write jsonl, csv, xlsx or parquet.")
    if chosen:
        check_output(chosen, output)
    day = at.date() if at else None
    with open_installation() as installation:
        with installation.db.read() as connection:
            key = find_place_key(connection, place) if place else ""
        update_market(installation, [period], rebuild=rebuild)
        with installation.db.read() as connection:
            if index:
                table = index_table(connection, key, period)
            elif yields:
                table = yields_table(connection, key, period, day)
            elif chosen:
                inside = inside or not place
                table = market_table(connection, key, period, day, chosen, inside=inside, by_rooms=by_rooms)
            else:
                show_sections(overview(connection, key, period, day), every_place=inside)
                return
            if chosen:
                write_output(table, chosen, output)
            else:
                show_plainly(table)


@app.command()
def value(
    home: Annotated[
        str | None,
        typer.Argument(help="A stored property's id, or a listing's URL. Leave it out to describe a home."),
    ] = None,
    transaction: Annotated[Transaction | None, typer.Option(help="Needed for a described home.")] = None,
    place: Annotated[str | None, typer.Option(help="Its neighbourhood, city or country.")] = None,
    address: Annotated[str | None, typer.Option(help="Its building or street, as adverts write it.")] = None,
    position: Annotated[str | None, typer.Option(metavar="LAT,LON", help="Where exactly it is.")] = None,
    property_type: Annotated[PropertyType | None, typer.Option("--type")] = None,
    area: Annotated[float | None, typer.Option(min=1, help="In m²; for land, the plot's.")] = None,
    bedrooms: Annotated[int | None, typer.Option(min=0)] = None,
    rooms: Annotated[float | None, typer.Option(min=1)] = None,
    bathrooms: Annotated[float | None, typer.Option(min=0)] = None,
    floor: Annotated[int | None, typer.Option()] = None,
    year_built: Annotated[int | None, typer.Option()] = None,
    furnished: Annotated[bool | None, typer.Option("--furnished/--unfurnished")] = None,
    price: Annotated[
        Decimal | None,
        typer.Option(
            parser=read_amount, metavar="AMOUNT", help="What it asks, to compare with the estimate."
        ),
    ] = None,
    currency: Annotated[str | None, typer.Option(help="Default: its country's.")] = None,
    per: Annotated[
        Period | None, typer.Option(help="A rent's period. Default: its country's usual one.")
    ] = None,
    format: Annotated[Literal["table", "json"], typer.Option()] = "table",
) -> None:
    """Estimate a home's asking price or rent, with an 80% range and its comparables."""
    described = Listing(
        transaction=transaction or ("rent" if per else None),
        address=address,
        property_type=property_type,
        area_m2=None if property_type == "land" else area,
        plot_m2=area if property_type == "land" else None,
        bedrooms=bedrooms,
        rooms=rooms,
        bathrooms=bathrooms,
        floor=floor,
        year_built=year_built,
        furnished=furnished,
        price=price or None,
        currency=currency and currency.upper(),
        price_period=per,
    )
    if position:
        (described.latitude, described.longitude), described.geo_precision = _point(position), "exact"
    if home and (place or described != Listing()):
        raise UsageError("Give either a stored home or a description, not both.")
    if not home and not (described.transaction and place):
        raise UsageError(
            "Give a property's id, or describe a home: --transaction rent --place NAME --area 60"
        )
    if transaction == "sale" and per:
        raise UsageError("A rent period doesn't apply to a sale.")
    with open_installation() as opened:
        found = _of_stored(opened, home) if home else _of_described(opened, described, place or "")
    (_print_json if format == "json" else _show)(found)


def _of_stored(installation: "Installation", named: str) -> "Valuation":
    from doorstep.history.properties import surviving_id
    from doorstep.market.valuation import property_at, refresh_estimates, value_property

    is_id = named.isascii() and named.isdecimal() and len(named) < 19
    with installation.db.read() as connection:
        property_id = surviving_id(connection, int(named)) if is_id else property_at(connection, named)
    if property_id:
        refresh_estimates(installation, among=[property_id])
        with installation.db.read() as connection:
            if valuation := value_property(connection, property_id):
                return valuation
    raise DoorstepError(f"No stored home has the id or URL '{named}'. See: doorstep export properties")


def _of_described(installation: "Installation", property: Listing, place: str) -> "Valuation":
    from doorstep.market import find_place_key
    from doorstep.market.valuation import value_described
    from doorstep.normalise import problem_with

    if problem := problem_with(property):
        raise UsageError(f"The {problem}.")
    with installation.db.read() as connection:
        return value_described(connection, property, find_place_key(connection, place))


def _print_json(valuation: "Valuation") -> None:
    import orjson

    figures = ("price", "estimate", "low", "high", "over_estimate", "as_of", "based_on", "shortage")
    comparables = [
        {"property_id": one.property_id, "price": one.price, "status": one.status} | one.facts._asdict()
        for one in valuation.comparables
    ]
    fields: dict[str, Any] = valuation.terms._asdict() | {name: getattr(valuation, name) for name in figures}
    say(orjson.dumps(fields | {"comparables": comparables}, default=float).decode())


def _show(valuation: "Valuation") -> None:
    from doorstep.search.estimates import against_estimate

    if valuation.estimate is None or valuation.low is None or valuation.high is None:
        say(f"Too little to go on ({valuation.terms.describe()}): {valuation.shortage}.")
        return
    say(f"Estimate: {valuation.estimate:,.0f} ({valuation.terms.describe()}), as of {valuation.as_of}")
    say(f"80% range: {valuation.low:,.0f} to {valuation.high:,.0f}")
    if valuation.price:
        say(f"Asking: {valuation.price:,.0f}, {against_estimate(valuation.price, valuation.estimate)}")
    rows = (
        (
            *(property_id, f"{price:,.0f}", facts.size_m2 and f"{facts.size_m2:,.0f}", facts.bedrooms),
            *(facts.property_type, facts.address or facts.place_key, status, facts.seen_at.date()),
        )
        for property_id, price, status, facts in valuation.comparables
    )
    title = f"The {len(valuation.comparables)} most alike of {valuation.based_on} comparables"
    say("")
    show_table(("id", "price", "m²", "bedrooms", "type", "where", "status", "last seen"), rows, title=title)


def _point(text: str) -> tuple[float, float]:
    try:
        latitude, longitude = map(float, text.split(","))
    except ValueError:
        latitude = longitude = math.nan
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise UsageError(f"'{text}' is not a latitude and a longitude, such as 52.37,4.89.")
    return latitude, longitude
