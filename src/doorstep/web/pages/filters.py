"""Filters as a form sends them, a URL holds them and a chip shows them."""

import unicodedata
from collections.abc import Iterator
from dataclasses import fields
from decimal import Decimal
from typing import Any, NamedTuple

from sqlalchemy import Connection
from starlette.datastructures import ImmutableMultiDict

from doorstep.market import place_names
from doorstep.model import UsageError
from doorstep.normalise.numbers import NUMBER, to_decimal
from doorstep.places import Gazetteer
from doorstep.places.stored import stored_gazetteer
from doorstep.search.filters import MOST_ITEMS, Filters
from doorstep.search.scope import with_text
from doorstep.web.pages.formats import number

Pairs = list[tuple[str, str]]
Sent = ImmutableMultiDict[str, Any]

_NAMES = [field.name for field in fields(Filters) if not field.name.endswith("words")]
_LISTS = ("property_types", "attributes", "places", "sources")
_SCALES = {"k": 1000, "m": 1_000_000}

_WORDINGS = {
    "q": "“{}”",
    "transaction": "For {}",
    "min_price": "From {}",
    "max_price": "Up to {}",
    "min_price_per_m2": "From {} per m²",
    "max_price_per_m2": "Up to {} per m²",
    "max_monthly_cost": "Up to {} a month with service charge",
    "min_over_estimate": "At least {}% against the estimate",
    "max_over_estimate": "At most {}% against the estimate",
    "currency": "In {}",
    "period": "By the {}",
    "min_bedrooms": "{}+ bedrooms",
    "max_bedrooms": "At most {} bedrooms",
    "min_rooms": "{}+ rooms",
    "max_rooms": "At most {} rooms",
    "min_area": "From {} m²",
    "max_area": "Up to {} m²",
    "available_from": "Free from {}",
    "available_by": "Free by {}",
    "sources": "On {}",
    "polygon": "Area on the map",
    "strict": "Known values only",
}


def read_filters(connection: Connection, sent: Sent) -> Filters:
    """Places may be named as people name them."""
    values = {name: _read(name, texts) for name in _NAMES if (texts := _texts(sent, name))}
    if places := values.get("places"):
        gazetteer = stored_gazetteer(connection)
        keys = (_place_key(gazetteer, name) for name in places[: MOST_ITEMS + 1])
        values["places"] = list(dict.fromkeys(keys))
    return with_text(Filters.from_json(values), " ".join(_texts(sent, "q")))


def write_filters(filters: Filters) -> Pairs:
    """What `read_filters` reads back."""
    words = [*map(_quoted, filters.words), *(f"-{_quoted(word)}" for word in filters.without_words)]
    pairs = [("q", " ".join(words))] if words else []
    for name, value in filters.to_json().items():
        pairs += [(name, text) for text in _write(name, value)] if name in _NAMES else []
    return pairs


def read_amount(text: str, label: str) -> Decimal:
    """As people type it: `1500`, `€ 1.500`, `1,500` or `450k`."""
    plain = unicodedata.normalize("NFKC", text).lower().replace("−", "-")
    digits = "".join(letter for letter in plain if unicodedata.category(letter) != "Sc").strip()
    sign, digits = (-1, digits[1:]) if digits.startswith("-") else (1, digits)
    scale = _SCALES.get(digits[-1:], 1)
    digits = digits[:-1].strip() if scale > 1 else digits
    # 1.250m and 1,250m are a million and a quarter, and so is 1,250k.
    decimal_mark = digits[-4:-3] if scale == _SCALES["m"] else None
    if not NUMBER.fullmatch(digits) or (amount := to_decimal(digits, decimal_mark)) is None:
        raise UsageError(f"Write the {label} as a number, not '{text[:40]}'.")
    return sign * scale * amount


def _texts(sent: Sent, name: str) -> list[str]:
    return [text.strip() for text in sent.getlist(name) if isinstance(text, str) and text.strip()]


def _read(name: str, texts: list[str]) -> Any:
    text = texts[-1]
    if name in _LISTS:
        return list(dict.fromkeys(texts))
    if name.startswith(("min_", "max_")):
        label = name.replace("min_", "lowest ").replace("max_", "highest ").replace("_", " ")
        amount = read_amount(text, label)
        return int(amount) if name.endswith("bedrooms") and amount == int(amount) else str(amount)
    if name in ("furnished", "strict"):
        return {"yes": True, "no": False}.get(text, text)
    if name == "near":
        return text.split(",")
    if name == "polygon":
        return [corner.split(",") for corner in text.split("_")]
    return text.upper() if name == "currency" else text


def _write(name: str, value: Any) -> Iterator[str]:
    if name in _LISTS:
        yield from value
    elif isinstance(value, bool):
        yield "yes" if value else "no"
    elif name == "near":
        yield ",".join(map(str, value))
    elif name == "polygon":
        yield "_".join(f"{latitude},{longitude}" for latitude, longitude in value)
    elif name.startswith(("min_", "max_")):
        text = f"{Decimal(str(value)).normalize():f}"
        yield f"{text}0" if len(text.partition(".")[2]) == 3 else text  # 1.125 would read as 1,125
    else:
        yield value


def _quoted(words: str) -> str:
    return words if words.isalnum() else '"{}"'.format(words.replace('"', " "))


def full_name(gazetteer: Gazetteer, key: str) -> str:
    """With its city, so that it names one place."""
    chain = gazetteer.chain(key)
    return ", ".join(dict.fromkeys(place.name for place in (*chain[:1], *chain[-1:])))


def _place_key(gazetteer: Gazetteer, name: str) -> str:
    try:
        return gazetteer.find_one(name).key
    except UsageError:
        choices = "; ".join(full_name(gazetteer, place.key) for place in gazetteer.find(name)[:6])
        advice = f"Choose one of: {choices}." if choices else "Try a city or a neighbourhood."
        raise UsageError(
            f"{'Several places are' if choices else 'No place is'} called '{name}'. {advice}"
        ) from None


class Chip(NamedTuple):
    name: str
    value: str
    label: str
    others: Pairs


def chips_of(connection: Connection, filters: Filters) -> list[Chip]:
    pairs, names = write_filters(filters), place_names(connection, set(filters.places))
    return [
        Chip(name, value, _label(name, value, names), [pair for pair in pairs if pair != (name, value)])
        for name, value in pairs
    ]


def _label(name: str, value: str, places: dict[str, str]) -> str:
    if name == "places":
        return places[value]
    if name == "near":
        return f"Within {number(float(value.split(',')[2]))} km of a point"
    if name == "furnished":
        return "Furnished" if value == "yes" else "Unfurnished"
    if name == "property_types":
        return value.capitalize()
    return _WORDINGS.get(name, "{}").format(
        number(float(value)) if name.startswith(("min_", "max_")) else value
    )
