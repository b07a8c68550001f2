"""Reads a GeoNames dump, such as `EE.txt` or `cities500.txt`: its towns, and the named parts of them."""

from collections import defaultdict
from collections.abc import Iterator
from io import StringIO
from itertools import product
from typing import NamedTuple
from unicodedata import normalize

from doorstep.model import DoorstepError
from doorstep.places.gazetteer import Gazetteer
from doorstep.places.place import Place, Point, kilometres, new_place
from doorstep.places.words import words

NEARBY_KM = 25
_COLUMNS = 15  # up to the population; a dump has 19
_PART_OF_A_TOWN = "PPLX"
_GONE = ("PPLH", "PPLQ", "PPLW", "PPLCH")  # historical, abandoned or destroyed


class Entry(NamedTuple):
    name: str
    aliases: tuple[str, ...]
    centre: Point
    code: str
    country: str
    population: int


def read_geonames(text: str, gazetteer: Gazetteer, country: str | None) -> list[Place]:
    """Read the towns of a GeoNames dump, and their named parts, as places.

    A city that the gazetteer has already gains only other names, and a centre if it had none.
    """
    entries = [entry for entry in _entries(text) if country in (None, entry.country.upper())]
    entries.sort(key=lambda entry: -entry.population)  # the largest of two namesakes gets the plain key
    names = {(entry.country, words(entry.name)) for entry in entries}
    found: dict[str, Place] = {}
    towns: dict[tuple[str, int, int], list[tuple[Entry, str]]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.code == _PART_OF_A_TOWN):
        known = _known(entry, gazetteer)
        parent_key = _town_around(entry, towns) if entry.code == _PART_OF_A_TOWN else entry.country
        if parent_key is None or (known and known.level != "city"):
            continue
        aliases = tuple(alias for alias in entry.aliases if (entry.country, words(alias)) not in names)
        place = new_place(parent_key, entry.name, aliases=aliases, centre=entry.centre)
        if known and place.level == "city" and known.key not in found:
            place = Place(known.key, known.name, known.level, aliases, known.centre or entry.centre)
        elif place.key in found or gazetteer.get(place.key):
            place = place.namesake_at(entry.centre)
        if found.setdefault(place.key, place) is place and place.level == "city":
            towns[_square(entry)].append((entry, place.key))
    return list(found.values())


def _entries(text: str) -> Iterator[Entry]:
    for number, line in enumerate(StringIO(text, newline=None), 1):
        cells = [cell.strip().strip('"') for cell in normalize("NFKC", line).split("\t")]
        if not any(cells) or cells[0].startswith("#") or cells[0].lower().replace(" ", "") == "geonameid":
            continue
        try:
            entry = _entry(cells)
        except ValueError:
            raise DoorstepError(
                f"Line {number} is not a GeoNames row: 19 columns with tabs between them, and the latitude "
                "and longitude in the fifth and sixth. Use the file as it was downloaded."
            ) from None
        # Hamlets with no population are legion, and share their names with districts of cities.
        inhabited = entry.population > 0 or entry.code.startswith(("PPLA", "PPLC", _PART_OF_A_TOWN))
        if entry.code.startswith("PPL") and entry.code not in _GONE and inhabited and words(entry.name):
            yield entry


def _entry(cells: list[str]) -> Entry:
    _, name, _, others, north, east, _, code, country, *_, population = (cells + [""] * _COLUMNS)[:_COLUMNS]
    latitude, longitude = (float(number.replace(",", ".")) for number in (north, east))
    is_town = code.upper().startswith("PPL")
    if not (abs(latitude) <= 90 and abs(longitude) <= 180) or (is_town and not country.isalpha()):
        raise ValueError
    # Among the other names are airport codes and machine transliterations, in capitals and in lower case.
    aliases = (alias.strip() for alias in others.split(","))
    kept = tuple(alias for alias in aliases if len(alias) > 3 and not (alias.isupper() or alias.islower()))
    return Entry(
        name,
        kept,
        (latitude, longitude),
        code.upper(),
        country.lower(),
        int(population.removesuffix(".0") or 0),
    )


def _known(entry: Entry, gazetteer: Gazetteer) -> Place | None:
    index = gazetteer.names(entry.country)
    for name in (entry.name, *entry.aliases):
        mention = index.named(words(name), fuzzy=False)
        for key in mention.keys if mention and not mention.generic else ():
            centre = gazetteer.centre(key)
            if centre is None or kilometres(centre, entry.centre) <= NEARBY_KM:
                return gazetteer.get(key)
    return None


def _town_around(part: Entry, towns: dict[tuple[str, int, int], list[tuple[Entry, str]]]) -> str | None:
    """The key of the town that a part most likely belongs to, by size and distance."""
    country, north, east = _square(part)
    pulls = [
        ((town.population + 1) / (distance + 1) ** 3, key)
        for up, right in product((-1, 0, 1), repeat=2)
        for town, key in towns.get((country, north + up, east + right), ())
        if (distance := kilometres(town.centre, part.centre)) <= NEARBY_KM
    ]
    return max(pulls)[1] if pulls else None


def _square(entry: Entry) -> tuple[str, int, int]:
    """The square that an entry lies in, of a grid whose squares are about `NEARBY_KM` across."""
    latitude, longitude = entry.centre
    return entry.country, round(latitude * 4), round(longitude * 2)
