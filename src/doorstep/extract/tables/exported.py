"""Doorstep's own exports, which are read literally so that they come back unchanged."""

import json
import re
from collections.abc import Callable
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any, get_args

from doorstep.extract.tables.columns import Column
from doorstep.extract.tables.rows import Exact
from doorstep.extract.tables.values import CellFields
from doorstep.model import FEATURES, Attribute, Availability, GeoPrecision, Period, PropertyType, Transaction
from doorstep.model.cells import unguarded
from doorstep.model.plain import LISTING_KEYS

ATTRIBUTE = "attributes."

_SIGNATURE = frozenset(["source", "external_id", "price_period", "geo_precision", "places", "bills_included"])
_OF_THE_STORE = ("property_id", "status", "first_seen_at", "last_seen_at", "on_market_since", "off_market_at")
_SPELT_AS_JSON = re.compile(r"true|false|0|-?[1-9]\d{0,14}|-?(?:0|[1-9]\d{0,8})\.\d{0,14}[1-9]", re.ASCII)
_TRUTHS = {"true": True, "false": False}
_IGNORED = ("row", "unknown", "warnings", *_OF_THE_STORE)
_FIELDS = {name: name for name in (*LISTING_KEYS, "has_page")} | dict.fromkeys(_IGNORED, "ignore")


def is_export(headers: list[str]) -> bool:
    return _SIGNATURE.issubset(headers)


def export_columns(headers: list[str]) -> list[Column]:
    return [Column(name, _FIELDS.get(name)) for name in headers]


def export_reader(
    column: Column, lenient: Callable[[str], CellFields], *, is_csv: bool
) -> Callable[[str], CellFields]:
    """A function that reads one column of Doorstep's own export literally.

    `lenient` reads a cell that a person has since rewritten in their own way.
    """
    field, convert = column.field, _LITERAL.get(column.field or "", str)
    mapping, _, name = column.header.partition(".")

    def read(cell: str) -> CellFields:
        text = unguarded(cell) if is_csv else str(cell)
        if field is None:
            is_typed = _SPELT_AS_JSON.fullmatch(cell) if is_csv else type(cell) is Exact
            if mapping == "features" and name in FEATURES and text.lower() in _TRUTHS:
                return CellFields({mapping: {name: _TRUTHS[text.lower()]}})
            if mapping == "feature_words":
                return CellFields({mapping: {name: text}})
            label = column.header.removeprefix(ATTRIBUTE)
            return CellFields({"attributes": {label: json.loads(text) if is_typed else text}})
        try:
            return CellFields({field: convert(text)})
        except (ValueError, ArithmeticError, KeyError, RecursionError):
            return lenient(cell)

    return read


def _moment(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _texts(text: str) -> list[str]:
    items = json.loads(text)
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise ValueError("not a list of texts")
    return items


def _attributes(text: str) -> dict[str, Attribute]:
    items = json.loads(text)
    if not isinstance(items, dict):
        raise ValueError("not an object")
    return {name: value for name, value in items.items() if isinstance(value, Attribute)}


def _features(text: str) -> dict[str, bool]:
    return {
        name: value
        for name, value in _attributes(text).items()
        if name in FEATURES and isinstance(value, bool)
    }


def _feature_words(text: str) -> dict[str, str]:
    return {name: str(value) for name, value in _attributes(text).items()}


def _one_of(choices: Any) -> Callable[[str], str]:
    return {choice: choice for choice in get_args(choices)}.__getitem__


_LITERAL: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("price", "service_charge", "total_cost", "deposit"), Decimal),
    **dict.fromkeys(("bedrooms", "floor", "year_built"), int),
    **dict.fromkeys(("rooms", "bathrooms", "area_m2", "plot_m2", "latitude", "longitude"), float),
    **dict.fromkeys(("furnished", "bills_included", "has_page"), _TRUTHS.__getitem__),
    **dict.fromkeys(("photos", "places"), _texts),
    "features": _features,
    "feature_words": _feature_words,
    "attributes": _attributes,
    **dict.fromkeys(("available_from", "available_until"), date.fromisoformat),
    "listed_at": _moment,
    "price_period": _one_of(Period),
    "transaction": _one_of(Transaction),
    "property_type": _one_of(PropertyType),
    "availability": _one_of(Availability),
    "geo_precision": _one_of(GeoPrecision),
}
