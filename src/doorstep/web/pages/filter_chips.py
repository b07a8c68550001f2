"""Each filter that is set, in a few words, and the search without it."""

from typing import NamedTuple

from sqlalchemy import Connection

from doorstep.market import place_names
from doorstep.model.filters import Filters
from doorstep.web.pages.filter_form import Pairs, write_filters
from doorstep.web.pages.wording import number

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
