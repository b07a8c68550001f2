"""Market rows, the price index and yields, as tables for the writers."""

from dataclasses import fields
from datetime import date

from sqlalchemy import Connection

from doorstep.exports.table import Column, Format, Table
from doorstep.market import (
    MarketRow,
    Span,
    Yield,
    every_row,
    last_collected,
    price_index,
    rental_yields,
    series,
)
from doorstep.market.figures import COUNTS, MEASURES
from doorstep.market.periods import first_day, number_of
from doorstep.model.cells import Kind
from doorstep.places import Place
from doorstep.places.stored import stored_gazetteer

MAPS = ("geojson", "gpkg")

_CHANGES = ("change_on_period", "change_on_year")
_KINDS: dict[str, Kind] = {
    "week": "date",
    **dict.fromkeys(("partial", "collected", *(f"{name}_significant" for name in _CHANGES)), "boolean"),
    "not_collected": "list",
    **dict.fromkeys(("bedrooms", "homes", "rents", "sales", *COUNTS), "integer"),
    **dict.fromkeys((name + end for name in _CHANGES for end in ("", "_low", "_high")), "number"),
    **dict.fromkeys(
        ("rooms", "median_per_ft2", "price_index", "gross_yield", "low", "high", *MEASURES), "number"
    ),
    **dict.fromkeys(("latitude", "longitude"), "number"),
}
_INDEX = ("week", "place", "transaction", "currency", "price_period", "price_index", "homes", "low", "high")
_FIGURES = tuple(one.name for one in fields(MarketRow))


def market_table(
    connection: Connection,
    place_key: str,
    span: Span,
    day: date | None,
    format: Format,
    *,
    inside: bool,
    by_rooms: bool = False,
) -> Table:
    """A table of market figures for every period, or for the one that holds `day`.

    A map has one period, by default the latest.
    """
    if format in MAPS:
        day = day or last_collected(connection, place_key, span)
    rows = (every_row if inside else series)(
        connection, place_key, span, since=day, split=True, by_rooms=by_rooms
    )
    only = day and first_day(span, number_of(span, day))
    wanted = (
        vars(row) | {"not_collected": list(row.not_collected)} for row in rows if only in (None, row.week)
    )
    if format not in (*MAPS, "parquet"):
        return Table("market", _columns(_FIGURES), wanted)
    gazetteer = stored_gazetteer(connection)
    placed = (row | _position(gazetteer.get(str(row["place_key"]))) for row in wanted)
    columns = _columns((*_FIGURES, "latitude", "longitude"))
    return Table("market", columns, placed, has_boundaries=format in MAPS)


def _position(place: Place | None) -> dict[str, object]:
    if place is None or place.centre is None:
        return {}
    return {"latitude": place.centre[0], "longitude": place.centre[1], "boundary": place.boundary}


def index_table(connection: Connection, place_key: str, span: Span) -> Table:
    names = {row.terms: row.place for row in series(connection, place_key, span)}
    rows = [
        {"place": name} | terms._asdict() | vars(point)
        for terms, name in names.items()
        for point in price_index(connection, place_key, terms, span)
    ]
    return Table("price_index", _columns(_INDEX), rows)


def yields_table(connection: Connection, place_key: str, span: Span, day: date | None) -> Table:
    """A table of rental yields for the period that holds `day`, by default the last with data."""
    day = day or last_collected(connection, place_key, span)
    found = rental_yields(connection, place_key, day, span) if day else []
    return Table("yields", _columns(tuple(one.name for one in fields(Yield))), [vars(one) for one in found])


def _columns(names: tuple[str, ...]) -> list[Column]:
    return [Column(name, _KINDS.get(name, "text")) for name in names]
