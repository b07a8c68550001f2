"""One number or text in a JSON record, as listing fields."""

import html
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from doorstep.extract.generic.reading import Reading
from doorstep.normalise import read_period
from doorstep.normalise.areas import usual_area_unit
from doorstep.normalise.labels import split_words

SHORTEST_DESCRIPTION, LONGEST_LINE = 25, 200

_TEXTS = ("address", "neighbourhood", "city", "locality", "title", "description", "agent")
_UNIT_CODES = {"MTK": "m2", "FTK": "sqft", "YDK": "sq yd", "ACR": "acre", "HAR": "ha"}
_TAG = re.compile(r"<(br|/p|/li|/div)\b[^<>]*>|</?[a-zA-Z][^<>]*>")
_MACHINE_NUMBER = re.compile(r"\d{1,15}\.(?:\d{1,2}|\d{4,9}|\d{1,15}E\d)")  # "950.000" may be thousands
_CHOICES = ("currency", "price_period", "transaction", "property_type", "availability", "country")

Values = Mapping[str, Any]


def readings_of(
    reading: Reading, field: str, item: Any, name: str, owner: Values
) -> Iterator[tuple[Values, float]]:
    """Each way to read the value of the key `name` in `owner`, with how far it can be trusted."""
    if field in _TEXTS:
        yield _text(field, item), 1
    elif field in _CHOICES:
        yield reading.field(field, str(item)), 1
    elif field == "price":
        yield _price(reading, item, name, owner), 1
    elif field in ("area_m2", "plot_m2"):
        yield from _areas(reading, field, item, _unit_in(reading, owner) or name)
    elif field != "floor" or item not in (0, "0"):  # as often "not given" as the ground floor
        yield reading.field(field, item, name), 1


def plain_text(text: str) -> str:
    """JSON often holds markup where it means text."""
    if "&" in text:
        text = html.unescape(text)
    if "<" in text:
        text = _TAG.sub(lambda tag: "\n" if tag[1] else "", text)
    return text.strip()


def _text(field: str, item: Any) -> Values:
    if not isinstance(item, str) or item.isdigit() or item.startswith(("http", "$", "/")):  # an id or a link
        return {}
    text = plain_text(item)
    if field == "description":
        return {field: text} if len(text) >= SHORTEST_DESCRIPTION else {}
    return {field: " ".join(text.split())} if 0 < len(text) <= LONGEST_LINE else {}


def _price(reading: Reading, item: Any, name: str, owner: Values) -> Values:
    if type(item) is int and name.endswith(("cents", "Cents")):
        item = Decimal(item) / 100
    is_number = isinstance(item, str) and _MACHINE_NUMBER.fullmatch(item)
    values = reading.field("price", float(item) if is_number else item, name)
    if values and (unit := _unit_in(reading, owner.get("referenceQuantity") or owner)):
        return {"price_period": reading.remembered(read_period, unit), **values}
    return values


def _areas(reading: Reading, field: str, item: Any, label: str) -> Iterator[tuple[Values, float]]:
    locale = reading.locale
    values = reading.field(field, item, label)
    is_metric = locale.country is not None and usual_area_unit(locale.country) == "m2"
    if is_metric or not values or reading.words.units.find(split_words(f"{label} {item}")):
        yield values, 1
    else:  # the unit is a guess, so the other reading may still confirm a visible figure
        trust = 0.4 if locale.country else 0.25
        yield reading.field(field, item, "m2"), trust / 2
        yield values, trust


def _unit_in(reading: Reading, owner: Any) -> str:
    if isinstance(owner, dict):
        for name, unit in owner.items():
            if type(unit) is str and reading.keys[name].is_unit:
                return _UNIT_CODES.get(unit, unit).replace("_", " ")
    return ""
