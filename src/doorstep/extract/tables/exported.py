"""Doorstep's own exports, which are read literally so that they come back unchanged."""

import json
from collections.abc import Callable
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any, get_args

from doorstep.extract.tables.mapping import Column
from doorstep.extract.tables.rows import Exact
from doorstep.extract.tables.values import Reading
from doorstep.model import Attribute, Availability, GeoPrecision, Period, PropertyType, Transaction
from doorstep.model.cells import unguarded
from doorstep.model.plain import LISTING_KEYS

ATTRIBUTE = "attributes."

_SIGNATURE = frozenset(["source", "external_id", "price_period", "geo_precision", "places", "bills_included"])
_OF_THE_STORE = (
    "row",
    "property_id",
    "status",
    "first_seen_at",
    "last_seen_at",
    "on_market_since",
    "off_market_at",
)


def is_export(headers: list[str]) -> bool:
    return _SIGNATURE.issubset(headers)


def export_columns(headers: list[str]) -> list[Column]:
    return [
        Column(name, "ignore" if name in _OF_THE_STORE else name if name in LISTING_KEYS else None)
        for name in headers
    ]


def export_reader(
    column: Column, lenient: Callable[[str], Reading], *, is_guarded: bool
) -> Callable[[str], Reading]:
    """`lenient` reads what a person or a spreadsheet has since rewritten."""
    field, convert = column.field, _LITERAL.get(column.field or "", str)

    def read(cell: str) -> Reading:
        text = unguarded(cell) if is_guarded and type(cell) is not Exact else cell
        if field is None:
            values = {"attributes": {column.header.removeprefix(ATTRIBUTE): _attribute(text)}} if text else {}
            return Reading(values)
        try:
            return Reading({field: convert(text)} if text else {})
        except (ValueError, ArithmeticError, KeyError, RecursionError):
            return lenient(cell)

    return read


def _attribute(text: str) -> Attribute:
    value: Attribute = json.loads(text) if type(text) is Exact else text
    return value


def _money(text: str) -> Decimal:
    if type(text) is not Exact and len(text.partition(".")[2]) == 3:
        raise ValueError("may be thousands")
    return Decimal(text)


def _moment(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _texts(text: str) -> list[str]:
    items = json.loads(text)
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise ValueError("not a list of texts")
    return items


def _mapping(text: str) -> dict[str, Attribute]:
    items = json.loads(text)
    if not isinstance(items, dict):
        raise ValueError("not an object")
    return {name: value for name, value in items.items() if isinstance(value, Attribute)}


def _one_of(choices: Any) -> Callable[[str], str]:
    return {choice: choice for choice in get_args(choices)}.__getitem__


_LITERAL: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("price", "service_charge", "deposit"), _money),
    **dict.fromkeys(("bedrooms", "floor", "year_built"), int),
    **dict.fromkeys(("rooms", "bathrooms", "area_m2", "plot_m2", "latitude", "longitude"), float),
    **dict.fromkeys(("furnished", "bills_included"), {"true": True, "false": False}.__getitem__),
    **dict.fromkeys(("photos", "places"), _texts),
    "attributes": _mapping,
    "available_from": date.fromisoformat,
    "listed_at": _moment,
    "price_period": _one_of(Period),
    "transaction": _one_of(Transaction),
    "property_type": _one_of(PropertyType),
    "availability": _one_of(Availability),
    "geo_precision": _one_of(GeoPrecision),
}
