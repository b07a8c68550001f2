"""Places in the market: those of the gazetteer, and above them countries."""

from contextlib import suppress
from functools import cache

from babel import Locale
from sqlalchemy import ColumnElement, Connection, select

from doorstep.market.terms import country_of
from doorstep.model import UsageError
from doorstep.model.text import fold
from doorstep.places.listed import place_with_key
from doorstep.places.place import NO_COUNTRY
from doorstep.places.starter import starter_places
from doorstep.places.stored import stored_gazetteer, stored_place, stored_places
from doorstep.store.batches import batches
from doorstep.store.schema.market import market_figures
from doorstep.store.schema.places import places

_LEVELS = ("country", "city", "district", "neighbourhood")


def place_names(connection: Connection, keys: set[str]) -> dict[str, str]:
    names = {
        place.key: place.name
        for batch in batches(keys)
        for place in stored_places(connection, places.c.key.in_(batch))
    }
    for code in {key.partition("/")[0] for key in keys}:
        names[code] = _countries().get(code.upper(), code.upper()) if country_of(code) else "Unknown country"
        names |= {key: place.name for key, place in starter_places(code).items() if key in keys}
    names |= {key: place.name for key in keys - names.keys() if (place := place_with_key(key))}
    return {key: names.get(key, key) for key in keys}


def level_of(key: str) -> str:
    return _LEVELS[min(key.count("/"), len(_LEVELS) - 1)]


def find_place_key(connection: Connection, name: str) -> str:
    """Find a place's key from its name, alias or key, or from a country's English name or code."""
    countries = {fold(said): code.lower() for code, known in _countries().items() for said in (code, known)}
    country = (countries | {"unknown country": NO_COUNTRY}).get(fold(name.strip()))
    try:
        place = stored_place(connection, name)
    except UsageError:
        if country:
            return country
        raise
    # A known place of a country's name is meant, as Luxembourg is. A village called Poland is not.
    is_known = stored_gazetteer(connection).get(place.key) and fold(place.name) == fold(name.strip())
    return country if country and not is_known else place.key


def full_names(connection: Connection, keys: set[str]) -> dict[str, str]:
    """Name each place with those around it: "Jordaan, Centrum, Amsterdam, Netherlands"."""
    chains = {key: [key.rsplit("/", depth)[0] for depth in range(key.count("/") + 1)] for key in keys}
    names = place_names(connection, {key for chain in chains.values() for key in chain})
    return {key: ", ".join(map(names.__getitem__, chain)) for key, chain in chains.items()}


def places_like(connection: Connection, typed: str) -> dict[str, str]:
    """The full names, by key, of the places with figures that best fit what was typed, the larger first."""
    query = select(market_figures.c.place_key).filter_by(period="quarter").distinct()
    names, (own, *around) = full_names(connection, set(connection.scalars(query))), _parts(typed)
    parts = {key: _parts(names[key]) for key in sorted(names, key=lambda key: (key.count("/"), names[key]))}
    near = [key for key, (name, *others) in parts.items() if own in name and set(around) <= set(others)]
    keys = [key for key in near if parts[key] == [own, *around]] or [
        key for key in near if parts[key][0] == own
    ]
    if own and not keys:
        with suppress(UsageError):  # an alias, or a country's code
            keys = [key for key in [find_place_key(connection, typed)] if key in names]
    return {key: names[key] for key in keys or near}


def _parts(name: str) -> list[str]:
    return [fold(part).strip() for part in name.split(",")]


def within(column: ColumnElement[str], key: str) -> ColumnElement[bool]:
    """The condition that a column holds this place's key, or that of a place inside it.

    It is a range of text: "0" is the character after "/".
    """
    return (column == key) | ((column > key + "/") & (column < key + "0"))


@cache
def _countries() -> dict[str, str]:
    return {code: name for code, name in Locale("en").territories.items() if code.isalpha()}
