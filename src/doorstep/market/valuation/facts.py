"""What a valuation knows of a home, one by one and as arrays."""

import math
import re
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from doorstep.market.periods import Array
from doorstep.market.terms import PROPERTY_TYPES
from doorstep.model import GeoPrecision, PropertyType
from doorstep.model.text import fold
from doorstep.places.address.parser import Address, parse_address
from doorstep.places.place import city_key

# How far, in log price, homes that share each of these tend to differ from those that don't: a variance.
_CITY, _AREA_OF_TOWN, _POSTCODE, _ADDRESS_PART, _BUILDING = 0.02, 0.006, 0.01, 0.01, 0.02
_MOST_PARTS = 6
_SEPARATOR = re.compile(r"[,;()|/\n،、]| - ")
_POSTCODE_DIGITS = re.compile(r"\b\d{4,6}\b")
_NUMBERED = re.compile(r"\S*\d\S*")
_KM_A_DEGREE = 111.2
_YEAR = 365.25 * 86400
# How far two adverts of one home may differ.
SIZE_SLIP, _PIN_SLIP = 0.5, 0.002  # m², degrees

Landmarks = tuple[tuple[str, float], ...]


class Facts(NamedTuple):
    seen_at: datetime  # when its price was last asked
    place_key: str  # a country's code if it has no place
    address: str | None = None
    postcode: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    geo_precision: GeoPrecision | None = None
    property_type: PropertyType | None = None
    area_m2: float | None = None
    plot_m2: float | None = None
    bedrooms: int | None = None
    rooms: float | None = None
    bathrooms: float | None = None
    floor: int | None = None
    year_built: int | None = None
    furnished: bool | None = None

    @property
    def size_m2(self) -> float | None:
        return self.plot_m2 if self.property_type == "land" else self.area_m2

    @property
    def is_pinned(self) -> bool:
        return self.latitude is not None and self.geo_precision in ("exact", "street", None)


class Traits(NamedTuple):
    """The facts of several homes as arrays. Unknown sizes and measures are filled in with the usual."""

    size: Array  # log area, about the mean
    sized: Array  # whether that was given
    measures: Array  # a column each, about the mean
    bedrooms: Array  # or else rooms; NaN if neither
    kind: Array
    city: Array
    years: Array
    position: Array  # kilometres north and east; NaN if unknown
    pinned: Array
    landmarks: Array  # a row of codes each, padded with 0
    weights: Array  # by code

    def take(self, chosen: Array) -> "Traits":
        return Traits._make([*(column[chosen] for column in self[:-1]), self.weights])


def traits_of(properties: Sequence[Facts]) -> Traits:
    def column(name: str) -> Array:
        return np.array([getattr(property, name) for property in properties], float)

    bedrooms, rooms = column("bedrooms"), column("rooms")
    count = np.where(np.isnan(bedrooms), rooms - 1, bedrooms)
    size = np.log(np.array([property.size_m2 or None for property in properties], float))
    kinds = [
        PROPERTY_TYPES.index(property.property_type) if property.property_type else -1
        for property in properties
    ]
    # Each is scaled so that one unit is about the most that it does to a price.
    measures = [
        np.log1p(np.clip(count, 0, 12)) * 2.5,
        np.log1p(np.minimum(column("bathrooms"), 12)) * 2,
        np.log1p(np.clip(column("floor"), 0, 60)) * 0.5,
        np.clip(column("year_built") - 1950, 0, 100) / 30,
        np.log1p(column("plot_m2")) * 0.5,
        column("furnished"),
    ]
    latitude, longitude = column("latitude"), column("longitude")
    east = math.cos(math.radians(_mean(latitude)))
    cities: dict[str, int] = {}
    return Traits(
        _centred(_filled(size, count)),
        ~np.isnan(size),
        np.stack([_centred(measure) for measure in measures], axis=1),
        count,
        np.array(kinds),
        np.array([cities.setdefault(city_key(property.place_key), len(cities)) for property in properties]),
        np.array([property.seen_at.timestamp() / _YEAR for property in properties]),
        np.stack([latitude, longitude * east], axis=1) * _KM_A_DEGREE,
        np.array([property.is_pinned for property in properties]),
        *_coded(
            [_landmarks(property.place_key, property.address, property.postcode) for property in properties]
        ),
    )


def may_be_one_property(one: Facts, other: Facts) -> bool:
    """Whether two homes share a size, a numbered address and a city, with no flat number to part them."""
    if not _have_one_size(one, other):
        return False
    own, others = (_address(property.address, property.place_key) for property in (one, other))
    doors = {address.suffix + address.unit for address in (own, others)} - {""}
    is_numbered = any(map(str.isdigit, own.name + own.number))
    is_one_building = is_numbered and (own.name, own.number) == (others.name, others.number)
    return is_one_building and len(doors) < 2 and city_key(one.place_key) == city_key(other.place_key)


def nothing_tells_apart(one: Facts, other: Facts) -> bool:
    """Whether two homes have one size and one place, and agree in all else that both state."""
    if not (_have_one_size(one, other) and one.place_key == other.place_key):
        return False
    if one.is_pinned and other.is_pinned:
        here, there = ((home.latitude or 0, home.longitude or 0) for home in (one, other))
        if math.dist(here, there) > _PIN_SLIP:
            return False
    own, others = (
        (home.property_type, home.bedrooms, home.floor, at.name, at.number, at.suffix + at.unit)
        for home in (one, other)
        for at in [_address(home.address, home.place_key)]
    )
    return all(a == b or {a, b} & {None, ""} for a, b in zip(own, others, strict=True))


def _have_one_size(one: Facts, other: Facts) -> bool:
    return bool(one.size_m2 and other.size_m2 and abs(one.size_m2 - other.size_m2) <= SIZE_SLIP)


@lru_cache(maxsize=20_000)
def _address(text: str | None, place_key: str) -> Address:
    country, *places = place_key.replace("-", " ").split("/")
    return parse_address(text, country.upper(), places)


def _mean(values: Array) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else 0.0


def _centred(values: Array) -> Array:
    centred: Array = np.nan_to_num(values - _mean(values))
    return centred


def _filled(size: Array, bedrooms: Array) -> Array:
    """Fill in missing log sizes from the homes with as many bedrooms, or else in step with the rooms."""
    by_rooms = np.log1p(np.clip(bedrooms, 0, 12))
    offset = _mean(size) - _mean(by_rooms)
    filled = np.where(np.isnan(size), by_rooms + offset, size)
    for count in np.unique(bedrooms[np.isnan(size) & ~np.isnan(bedrooms)]):
        if (alike := (bedrooms == count) & ~np.isnan(size)).any():
            filled[(bedrooms == count) & np.isnan(size)] = np.median(size[alike])
    return filled


@lru_cache(maxsize=20_000)
def _landmarks(place_key: str, address: str | None, postcode: str | None) -> Landmarks:
    """The weighted names that a home may share with neighbours: places, postcode, street and building."""
    levels, city, written = place_key.split("/"), city_key(place_key), fold(address or "")
    found = {"/".join(levels[:depth]): _AREA_OF_TOWN for depth in range(3, len(levels) + 1)} | {city: _CITY}
    code = re.sub(r"\W", "", fold(postcode or "")) or "".join(_POSTCODE_DIGITS.findall(written)[-1:])
    found |= {f"#{code[:length]}": _POSTCODE for length in (1, 2, 3, 4, 5) if code}
    for part in _SEPARATOR.split(written)[:_MOST_PARTS]:
        whole, name = (" ".join(text.split()) for text in (part, _NUMBERED.sub("", part)))
        if name and whole != name:
            found[f"{city} {whole}"] = _BUILDING
        if name and name.replace(" ", "-") not in levels:
            found[f"{city} {name}"] = _ADDRESS_PART
    return tuple(found.items())


def _coded(landmarks: Sequence[Landmarks]) -> tuple[Array, Array]:
    codes = {("", 0.0): 0}
    width = max(map(len, landmarks))
    rows = [
        [codes.setdefault(one, len(codes)) for one in own] + [0] * (width - len(own)) for own in landmarks
    ]
    return np.array(rows), np.array([weight for _, weight in codes])
