"""Doorstep's own exports, which are read literally so that they come back unchanged."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any, get_args

from doorstep.extract.tables.mapping import Column
from doorstep.extract.tables.notation import TWO_WAY_NUMBER
from doorstep.extract.tables.rows import Exact
from doorstep.extract.tables.values import Reading
from doorstep.model import Attribute, Availability, GeoPrecision, Period, PropertyType, Transaction
from doorstep.model.cells import from_cell, from_csv, unguarded
from doorstep.model.plain import LISTING_KEYS

ATTRIBUTE = "attributes."

_SIGNATURE = frozenset(["source", "external_id", "price_period", "geo_precision", "places", "bills_included"])
_OF_THE_STORE = ("property_id", "status", "first_seen_at", "last_seen_at", "on_market_since", "off_market_at")
_FIELDS = {name: name for name in LISTING_KEYS} | dict.fromkeys(("row", *_OF_THE_STORE), "ignore")


def is_export(headers: list[str]) -> bool:
    return _SIGNATURE.issubset(headers)


def export_columns(headers: list[str]) -> list[Column]:
    return [Column(name, _FIELDS.get(name)) for name in headers]


def export_reader(
    column: Column, lenient: Callable[[str], Reading], *, is_csv: bool
) -> Callable[[str], Reading]:
    """`lenient` reads a cell that a person has since rewritten in their own way."""
    field, convert = column.field, _LITERAL.get(column.field or "", str)

    def read(cell: str) -> Reading:
        if field is None:
            value = from_csv(None, cell) if is_csv else json.loads(cell) if type(cell) is Exact else cell
            return Reading({"attributes": {column.header.removeprefix(ATTRIBUTE): value}})
        try:
            return Reading({field: convert(unguarded(cell) if is_csv else cell)})
        except (ValueError, ArithmeticError, KeyError):
            return lenient(cell)

    return read


def _money(text: str) -> Any:
    if type(text) is not Exact and TWO_WAY_NUMBER.fullmatch(text) and "," in text:
        raise ValueError("a thousands mark, typed by hand")
    return from_cell("number", text)


def _attributes(text: str) -> dict[str, Attribute]:
    return {name: value for name, value in from_cell("mapping", text).items() if isinstance(value, Attribute)}


def _one_of(choices: Any) -> Callable[[str], str]:
    return {choice: choice for choice in get_args(choices)}.__getitem__


_LITERAL: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("price", "service_charge", "deposit"), _money),
    **dict.fromkeys(("bedrooms", "floor", "year_built"), int),
    **dict.fromkeys(("rooms", "bathrooms", "area_m2", "plot_m2", "latitude", "longitude"), float),
    **dict.fromkeys(("furnished", "bills_included"), partial(from_cell, "boolean")),
    **dict.fromkeys(("photos", "places"), partial(from_cell, "list")),
    "attributes": _attributes,
    "available_from": partial(from_cell, "date"),
    "listed_at": partial(from_cell, "time"),
    "price_period": _one_of(Period),
    "transaction": _one_of(Transaction),
    "property_type": _one_of(PropertyType),
    "availability": _one_of(Availability),
    "geo_precision": _one_of(GeoPrecision),
}
