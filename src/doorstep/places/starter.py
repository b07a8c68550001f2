"""The gazetteers that ship with Doorstep, one text file a country.

A place is `Name = Alias = Alias @latitude,longitude`. A line holds one place, or several with
semicolons between them. Two more spaces of indent put a line inside the place above it.
"""

from functools import cache
from pathlib import Path

from doorstep.places.place import Place, new_place

_FOLDER = Path(__file__).with_name("data")


@cache
def starter_countries() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in _FOLDER.glob("*.txt")))


@cache
def starter_places(country: str) -> dict[str, Place]:
    """The places that ship for a country, by key, parents first. `country` is in lower case."""
    if country not in starter_countries():
        return {}
    places = {}
    ancestry = [country]
    for line in (_FOLDER / f"{country}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("#"):
            continue
        depth = (len(line) - len(line.lstrip())) // 2
        for entry in line.split(";"):
            place = _read_entry(entry, parent_key=ancestry[depth])
            places[place.key] = place
            ancestry[depth + 1 :] = [place.key]
    return places


def is_starter(key: str) -> bool:
    return key in starter_places(key.partition("/")[0])


def _read_entry(entry: str, parent_key: str) -> Place:
    names, centre = entry.split("@")
    name, *aliases = (name.strip() for name in names.split("="))
    latitude, longitude = map(float, centre.split(","))
    return new_place(parent_key, name, aliases=tuple(aliases), centre=(latitude, longitude))
