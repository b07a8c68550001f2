"""The world's towns, by name and by position. A country's are read when it is first asked about."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

from doorstep.model import DoorstepError
from doorstep.model.text import squeeze
from doorstep.places.place import Point, kilometres
from doorstep.places.towns.build import reach_km, shard_of, square_of
from doorstep.places.towns.regions import region_code

CLEAR_LEAD = 3  # times as many people as any namesake
CLEAR_LEAD_ABROAD = 10

_FILE = Path(__file__).with_name("towns.zip")


class Town(NamedTuple):
    """A town, or a part of one: the data does not say which."""

    name: str  # as GeoNames has it, which is in English for the best known
    country: str
    region: str  # its state's or province's usual code, such as `ME`; else GeoNames' number for it
    centre: Point
    population: int
    names: tuple[str, ...]  # squeezed, its own first
    core_km: float = 0  # whatever is this close to its centre is in it

    @property
    def outskirts_km(self) -> float:
        """Whatever is further from its centre is not in it."""
        return 1.5 * reach_km(self.population) + 2

    def may_hold(self, other: "Town") -> bool:
        is_larger = self.population >= 2 * other.population and self != other
        return is_larger and kilometres(self.centre, other.centre) <= self.outskirts_km

    def holds(self, other: "Town") -> bool:
        is_part = self.region == other.region and self.population >= 4 * other.population
        return is_part and kilometres(self.centre, other.centre) < self.core_km

    def weight_of(self, name: str) -> float:
        """How likely it is to be meant. Its other names include those of long ago, and count for less."""
        return (self.population + 500) / (1 if self.names[0] == squeeze(name) else 3)

    def spelt_as(self, written: str | None) -> str:
        """`München` and `Thane` stay as they are, and `wroclaw` gets its capital and its stroke."""
        if not written or squeeze(written) not in self.names:
            return self.name
        if not (written.islower() or written.isupper()):
            return written
        return self.name if squeeze(written) == self.names[0] else written.title()


@lru_cache(maxsize=4096)
def towns_named(name: str, country: str | None = None, least: int = 0) -> tuple[Town, ...]:
    """By its own name or another, the likeliest first. `least` is the smallest population wanted."""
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
    """The largest first."""
    start = squeeze(text)
    for line in _text("large").splitlines() if start else ():
        if line.startswith(start):
            yield towns_named(*line.split())[0]


def country_at(point: Point) -> str | None:
    """That of the nearest town, so within a few kilometres of a border it may be the neighbour's."""
    towns = _near(point, None)
    return min(towns, key=lambda town: _remoteness(town, point)).country if towns else None


@lru_cache(maxsize=4096)
def town_at(point: Point, country: str | None = None) -> Town | None:
    """None in open country, and at a city's edge, where a place may be its district or its neighbour."""
    near = [town for town in _near(point, country) if kilometres(town.centre, point) <= town.outskirts_km]
    if not near:
        return None
    town = min(near, key=lambda town: _remoteness(town, point))
    cities = [city for city in near if city.core_km and city.may_hold(town)]
    sure = [city for city in cities if city.holds(town)]
    return max(sure, key=lambda city: city.population) if sure else None if cities else town


@lru_cache(maxsize=4096)
def cities_around(town: Town) -> tuple[Town, ...]:
    """Those that it may be a part of, the largest first."""
    near = _near(town.centre, town.country)
    cities = (city for city in near if city.core_km and city.region == town.region and city.may_hold(town))
    return tuple(sorted(cities, key=lambda city: -city.population))


def is_country(code: str) -> bool:
    return len(code) == 2 and code in _members()


def _remoteness(town: Town, point: Point) -> float:
    return kilometres(town.centre, point) / (reach_km(town.population) + 1)


def _near(point: Point, country: str | None) -> list[Town]:
    countries = [country] if country else _listed("squares", square_of(*point))
    cell = round(point[0] * 5) / 5, round(point[1] * 5) / 5
    return [town for code in countries for town in _around(code, cell)]


@lru_cache(maxsize=64)
def _around(country: str, cell: Point) -> list[Town]:
    lines = _lines(country)
    south, north = (
        bisect_left(lines, cell[0] + step, key=lambda line: float(line.partition("\t")[0]))
        for step in (-0.5, 0.5)
    )
    in_band = (line for line in lines[south:north] if abs(float(line.split("\t", 2)[1]) - cell[1]) < 0.7)
    return [_town(line, country) for line in in_band]


def _town(line: str, country: str) -> Town:
    north, east, population, core, region, name, names = line.split("\t")
    name = name or names.partition(" ")[0].capitalize()
    region, centre = region_code(country, region), (float(north), float(east))
    return Town(name, country, region, centre, int(population), tuple(names.split()), float(core or 0))


def _lines_named(country: str, wanted: str, once: bool) -> list[str]:
    """A name may be in thirty countries, and none of them is worth an index for one question."""
    if once:
        lines = (line for line in _text(country).split("\n") if wanted in line)
        return [line for line in lines if wanted in line.rpartition("\t")[2].split()]
    return _by_name(country).get(wanted, [])


@lru_cache(maxsize=16)
def _by_name(country: str) -> dict[str, list[str]]:
    index = defaultdict(list)
    for line in _lines(country):
        for name in line.rpartition("\t")[2].split():
            index[name].append(line)
    return index


@lru_cache(maxsize=16)
def _lines(country: str) -> list[str]:
    return _text(country).split("\n") if is_country(country) else []


def _listed(member: str, entry: str) -> list[str]:
    """The countries on an entry's line of an index."""
    text = _text(member) if member in _members() else ""
    start = 0 if text.startswith(f"{entry} ") else text.find(f"\n{entry} ") + 1
    line = text[start : start + 1000].partition("\n")[0].split()
    return line[1:] if line[:1] == [entry] else []


@lru_cache(maxsize=48)
def _text(member: str) -> str:
    with ZipFile(_FILE) as archive:  # not kept open, as a forked worker would share its position
        return archive.read(member).decode()


@cache
def _members() -> frozenset[str]:
    if not _FILE.exists():
        raise DoorstepError("The list of towns is built when Doorstep is installed. In a checkout: uv sync")
    with ZipFile(_FILE) as archive:
        return frozenset(archive.namelist())
