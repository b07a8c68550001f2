"""The world's towns, by name and by position. A country's are read when it is first asked about.

Its lines stay as bytes, and its indexes are arrays of offsets, as objects would fill several times as much.
"""

import re
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile
from zlib import crc32

from doorstep.model import DoorstepError
from doorstep.model.text import squeeze
from doorstep.places.place import Point, kilometres
from doorstep.places.towns.build import reach_km, shard_of, square_of
from doorstep.places.towns.regions import region_code

CLEAR_LEAD = 3  # times as many people as any namesake
CLEAR_LEAD_ABROAD = 10

_FILE = Path(__file__).with_name("towns.zip")
_LINE = re.compile(rb"[^\n]+")
_OFFSETS = 1 << 32  # an entry of an index of names is a name's hash times this, plus its line's offset


class Town(NamedTuple):
    """A town, or a part of one. `municipalities` tells which, where that is known."""

    name: str  # as GeoNames has it, which is in English for the best known
    country: str
    region: str  # its state's or province's usual code, such as `ME`; else GeoNames' number for it
    centre: Point
    population: int
    names: tuple[str, ...]  # squeezed, its own first
    core_km: float = 0  # whatever is this close to its centre is in it

    @property
    def outskirts_km(self) -> float:
        """The distance from its centre beyond which nothing is in it."""
        return 1.5 * reach_km(self.population) + 2

    def may_hold(self, other: "Town") -> bool:
        """Whether the other is small enough and near enough to be a part of it."""
        is_larger = self.population >= 2 * other.population and self != other
        return is_larger and kilometres(self.centre, other.centre) <= self.outskirts_km

    def holds(self, other: "Town") -> bool:
        """Whether the other is much smaller, and lies in its core."""
        is_part = self.region == other.region and self.population >= 4 * other.population
        return is_part and kilometres(self.centre, other.centre) < self.core_km

    def weight_of(self, name: str) -> float:
        """How likely a name is to mean it. Its other names include those of long ago, and count for less."""
        return (self.population + 500) / (1 if self.names[0] == squeeze(name) else 3)

    def spelt_as(self, written: str | None) -> str:
        """The town's name to show, given how a listing wrote it.

        `München` and `Thane` stay as they are, and `wroclaw` gets its capital and its stroke.
        """
        if not written or squeeze(written) not in self.names:
            return self.name
        if not (written.islower() or written.isupper()):
            return written
        return self.name if squeeze(written) == self.names[0] else written.title()


@lru_cache(maxsize=4096)
def towns_named(name: str, country: str | None = None, least: int = 0) -> tuple[Town, ...]:
    """The towns with this name, own or other, the likeliest first. `least` is the smallest population."""
    wanted = squeeze(name)
    countries = [country] if country else _listed(shard_of(wanted), wanted) if wanted else []
    towns = (_town(line, code) for code in countries for line in _lines_named(code, wanted, not country))
    large_enough = (town for town in towns if town.population >= least)
    return tuple(sorted(large_enough, key=lambda town: -town.weight_of(wanted)))


def clear_favourite(towns: Sequence[Town], name: str, lead: int = CLEAR_LEAD) -> Town | None:
    """Of towns that `towns_named` gave, the one that the name alone means."""
    if not towns:
        return None
    first = towns[0]
    rivals = (other for other in towns[1:] if not first.may_hold(other))
    needed = (
        other.weight_of(name) * (lead if other.country == first.country else CLEAR_LEAD_ABROAD)
        for other in rivals
    )
    return first if first.weight_of(name) >= max(needed, default=0) else None


def large_towns_starting(text: str) -> Iterable[Town]:
    """The large towns whose names start with this text, the largest first."""
    start = squeeze(text)
    for line in _content("large").decode().splitlines() if start else ():
        if line.startswith(start):
            yield towns_named(*line.split())[0]


def country_at(point: Point) -> str | None:
    """The country of the town nearest a point. Close to a border, that may be the neighbour."""
    towns = towns_near(point, None)
    return min(towns, key=lambda town: _remoteness(town, point)).country if towns else None


@lru_cache(maxsize=4096)
def town_at(point: Point, country: str | None = None) -> Town | None:
    """The town that a point lies in. None in open country, or at a city's edge, where it could be either."""
    near = [
        town for town in towns_near(point, country) if kilometres(town.centre, point) <= town.outskirts_km
    ]
    if not near:
        return None
    town = min(near, key=lambda town: _remoteness(town, point))
    cities = [city for city in near if city.core_km and city.may_hold(town)]
    sure = [city for city in cities if city.holds(town)]
    return max(sure, key=lambda city: city.population) if sure else None if cities else town


@lru_cache(maxsize=4096)
def cities_around(town: Town) -> tuple[Town, ...]:
    """The cities that a town may be a part of, the largest first."""
    near = towns_near(town.centre, town.country)
    cities = (city for city in near if city.core_km and city.region == town.region and city.may_hold(town))
    return tuple(sorted(cities, key=lambda city: -city.population))


def is_country(code: str) -> bool:
    return len(code) == 2 and code in _members()


def _remoteness(town: Town, point: Point) -> float:
    return kilometres(town.centre, point) / (reach_km(town.population) + 1)


def towns_near(point: Point, country: str | None) -> list[Town]:
    """The towns within about half a degree of a point."""
    countries = [country] if country else _listed("squares", square_of(*point))
    cell = round(point[0] * 5) / 5, round(point[1] * 5) / 5
    return [town for code in countries for town in _around(code, cell)]


@lru_cache(maxsize=64)
def _around(country: str, cell: Point) -> list[Town]:
    if not is_country(country):
        return []
    content, starts = _content(country), _line_starts(country)

    def degrees(start: int, column: int = 0) -> float:
        return float(content[start : start + 24].split(b"\t")[column])

    south, north = (bisect_left(starts, cell[0] + step, key=degrees) for step in (-0.5, 0.5))
    in_band = (start for start in starts[south:north] if abs(degrees(start, 1) - cell[1]) < 0.7)
    return [_town(_line_at(content, start), country) for start in in_band]


def _town(line: bytes, country: str) -> Town:
    north, east, population, core, region, name, names = line.decode().split("\t")
    name = name or names.partition(" ")[0].capitalize()
    region, centre = region_code(country, region), (float(north), float(east))
    return Town(name, country, region, centre, int(population), tuple(names.split()), float(core or 0))


def _lines_named(country: str, wanted: str, once: bool) -> list[bytes]:
    """The lines of a country's towns that have this name.

    A name may be in thirty countries, and none of them is worth an index for one question.
    """
    if not is_country(country):
        return []
    content, name = _content(country), wanted.encode(errors="replace")
    places = _mentions(content, name) if once else _indexed(country, name)
    lines = dict.fromkeys(_line_at(content, place) for place in places)
    return [line for line in lines if name in _names_on(line)]


def _mentions(content: bytes, name: bytes) -> Iterator[int]:
    at = -1
    while (at := content.find(name, at + 1)) >= 0:
        yield at


def _indexed(country: str, name: bytes) -> Iterator[int]:
    """The offsets of the lines that have a name with this one's hash."""
    index, least = _name_index(country), crc32(name) * _OFFSETS
    entries = index[bisect_left(index, least) : bisect_left(index, least + _OFFSETS)]
    return (entry - least for entry in entries)


@lru_cache(maxsize=48)
def _name_index(country: str) -> Sequence[int]:
    lines = _LINE.finditer(_content(country))
    entries = (crc32(name) * _OFFSETS + line.start() for line in lines for name in _names_on(line[0]))
    return array("Q", sorted(entries))


@lru_cache(maxsize=48)
def _line_starts(country: str) -> Sequence[int]:
    return array("I", map(re.Match.start, _LINE.finditer(_content(country))))


def _line_at(content: bytes, place: int) -> bytes:
    end = content.find(b"\n", place)
    return content[content.rfind(b"\n", 0, place) + 1 : end if end >= 0 else None]


def _names_on(line: bytes) -> list[bytes]:
    return line.rpartition(b"\t")[2].split()


def _listed(member: str, entry: str) -> list[str]:
    """The countries on an entry's line of an index."""
    content, head = _content(member) if member in _members() else b"", f"{entry} ".encode(errors="replace")
    line = _line_at(content, 0 if content.startswith(head) else content.find(b"\n" + head) + 1)
    return line.decode().split()[1:] if line.startswith(head) else []


@lru_cache(maxsize=48)
def _content(member: str) -> bytes:
    with ZipFile(_FILE) as archive:  # not kept open, as a forked worker would share its position
        return archive.read(member)


@cache
def _members() -> frozenset[str]:
    if not _FILE.exists():
        raise DoorstepError("The list of towns is built when Doorstep is installed. In a checkout: uv sync")
    with ZipFile(_FILE) as archive:
        return frozenset(archive.namelist())
