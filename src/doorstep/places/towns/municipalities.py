"""Which listed places are districts of a city, and which are its neighbours, from `municipalities.txt`."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from doorstep.places.towns.world import Town, cities_around

FILE = Path(__file__).with_suffix(".txt")


class _Surroundings(NamedTuple):
    """The squeezed names of the places within a city's outskirts. One that is in neither set is in doubt."""

    districts: frozenset[str]
    neighbours: frozenset[str]


def city_of(district: Town) -> Town | None:
    """The city that a listed place is known to be a district of."""
    cities = cities_around(district)
    return next((city for city in cities if district.names[0] in _surroundings(city).districts), None)


def neighbour_among(namesakes: Sequence[Town], city: Town) -> Town | None:
    """The namesake that is a separate town beside the city. None if another may be in the city."""
    near = [town for town in namesakes if city.may_hold(town)]
    return near[0] if near and all(town.names[0] in _surroundings(city).neighbours for town in near) else None


def heading(city: Town) -> str:
    """What a city's line starts with."""
    return f"{city.country} {city.names[0]} {city.centre[0]:.1f},{city.centre[1]:.1f}"


@lru_cache(maxsize=256)
def _surroundings(city: Town) -> _Surroundings:
    content, head = _content(), f"\n{heading(city)}:".encode()
    start = content.find(head)
    line = content[start + len(head) : content.find(b"\n", start + 1)].decode() if start >= 0 else ""
    districts, _, neighbours = line.partition("|")
    return _Surroundings(frozenset(districts.split()), frozenset(neighbours.split()))


@cache
def _content() -> bytes:
    return FILE.read_bytes()
