"""Writes `municipalities.txt` from a GeoNames dump, whose codes the source of `towns.zip` leaves out.

python -m doorstep.places.towns.municipalities_build cities1000.txt
"""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from doorstep.model.text import squeeze
from doorstep.places.place import kilometres
from doorstep.places.towns.build import reach_km
from doorstep.places.towns.municipalities import FILE, heading
from doorstep.places.towns.world import Town, towns_named, towns_near

_HEADER = """\
# Derived from GeoNames (https://www.geonames.org/), under CC BY 4.0, by municipalities_build.py.
# A line is `city: its districts | its neighbours`. The dump's last change was on {date}.
"""
_SAME_PLACE_KM = 3  # between two editions of GeoNames
_ABSORBS_VILLAGES = 300_000  # people; the villages in a smaller town's municipality are places of their own
# The level of GeoNames' divisions that is the municipality, where a city is one municipality.
_MUNICIPAL_LEVEL = {
    **dict.fromkeys(("BG", "BR", "CO", "DK", "HR", "NL", "NO", "PR", "PT", "RO", "SE"), 2),
    **dict.fromkeys(("AT", "CA", "CH", "ES", "FI", "GB", "IT", "PL"), 3),
    **dict.fromkeys(("BE", "DE", "FR"), 4),
}
# Elsewhere, the deepest level that divides no city. The first, unless it is given here.
_UNDIVIDING_LEVEL = {"MX": 2, "US": 3}
# Regions that are one city, such as Brussels and Istanbul, whose divisions are its boroughs.
_CITY_REGIONS = {
    *("AR.07", "BE.BRU", "BR.07", "CZ.52", "HU.05", "ID.04", "KR.11"),
    *("MX.09", "RU.48", "RU.66", "TH.40", "TR.34", "UA.12"),
}


class Record(NamedTuple):
    divisions: tuple[str, ...]  # the codes of the four levels, the widest first; any may be empty
    is_section: bool  # of a town, though GeoNames does not say of which


def municipality_lines(rows: Iterable[list[str]]) -> Iterator[str]:
    """Yield a line for each city of a dump that has known districts or neighbours."""
    records = dict(_records(rows))
    districts: dict[Town, set[str]] = defaultdict(set)
    neighbours: dict[Town, set[str]] = defaultdict(set)
    for town in sorted(records, key=lambda town: (town.country, round(town.centre[0] * 5), town.centre[1])):
        near = towns_near(town.centre, town.country)  # in this order, nearly always from its cache
        cities = [city for city in near if city.core_km and city in records and city.may_hold(town)]
        owner = _owner(town, near, records) if cities else None
        if records[town].is_section and owner is None:  # a section is no town, so its codes are in doubt
            continue
        for city in cities:
            if city == owner:
                districts[city].add(town.names[0])
            elif _are_separate(town, city, records):
                neighbours[city].add(town.names[0])
    for city in sorted({*districts, *neighbours}, key=heading):
        inside, outside = districts[city] - neighbours[city], neighbours[city] - districts[city]
        yield " ".join((f"{heading(city)}:", *sorted(inside), "|", *sorted(outside)))


def _records(rows: Iterable[list[str]]) -> Iterator[tuple[Town, Record]]:
    """Yield each listed town that a row describes, with the row's codes."""
    for row in rows:
        centre = float(row[4]), float(row[5])
        namesakes = (town for town in towns_named(row[1], row[8]) if town.names[0] == squeeze(row[1]))
        town = min(namesakes, key=lambda town: kilometres(town.centre, centre), default=None)
        if town and kilometres(town.centre, centre) <= _SAME_PLACE_KM:
            yield town, Record(tuple(row[10:14]), row[7] == "PPLX")


def _municipal_level(city: Town, record: Record) -> int | None:
    is_region = f"{city.country}.{record.divisions[0]}" in _CITY_REGIONS
    return 1 if is_region else _MUNICIPAL_LEVEL.get(city.country)


def _are_separate(town: Town, city: Town, records: dict[Town, Record]) -> bool:
    """Whether the codes of a place put it outside a city."""
    level = _municipal_level(city, records[city])
    if records[town].is_section and city.country not in _MUNICIPAL_LEVEL:  # its codes are often wrong there
        return False
    if level and level > 1 and not records[city].divisions[1] and records[town].divisions[1]:
        return not records[town].is_section  # the city's own code is missing, as São Paulo's is
    pairs = list(zip(records[town].divisions, records[city].divisions, strict=True))
    depth = level or _UNDIVIDING_LEVEL.get(city.country, 1)
    return any(own and other and own != other for own, other in pairs[:depth])


def _owner(place: Town, near: list[Town], records: dict[Town, Record]) -> Town | None:
    """The town that a place is a district of, if the codes show one."""
    towns = [
        town
        for town in near
        if town.region == place.region and town != place and town in records and not records[town].is_section
    ]
    sharing = [town for town in towns if _is_in_municipality(place, town, records)]
    if seat := max(sharing, key=lambda town: town.population, default=None):
        is_near = kilometres(seat.centre, place.centre) <= reach_km(seat.population) + 2
        is_absorbed = is_near and seat.population >= _ABSORBS_VILLAGES
        is_its_section = records[place].is_section and seat.population > place.population
        return seat if is_absorbed or is_its_section else None
    if not records[place].is_section:
        return None
    # A large town reaches further than a small one.
    owner = max(
        towns,
        key=lambda town: town.population / (kilometres(town.centre, place.centre) + 1) ** 2,
        default=None,
    )
    return None if owner is None or _are_separate(place, owner, records) else owner


def _is_in_municipality(place: Town, town: Town, records: dict[Town, Record]) -> bool:
    """Whether a place has all the codes of a town's municipality. London has two, and its boroughs three."""
    level = _municipal_level(town, records[town])
    if level is None or not records[town].divisions[min(level, 2) - 1]:
        return False
    pairs = list(zip(records[place].divisions, records[town].divisions, strict=True))
    return all(own == other for own, other in pairs[:level] if other)


if __name__ == "__main__":
    with Path(sys.argv[1]).open(encoding="utf-8") as dump:
        table = [line.rstrip("\n").split("\t") for line in dump]
    header = _HEADER.format(date=max(row[18] for row in table))
    FILE.write_text(header + "".join(f"{line}\n" for line in municipality_lines(table)), encoding="utf-8")
