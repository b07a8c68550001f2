"""The places that a user names, as the keys that filters hold."""

from collections.abc import Iterable

from sqlalchemy import Connection

from doorstep.catalog.gazetteer import stored_gazetteer
from doorstep.model import UsageError
from doorstep.places import Gazetteer


def place_keys(connection: Connection, names: Iterable[str]) -> tuple[str, ...]:
    gazetteer = stored_gazetteer(connection)
    return tuple(dict.fromkeys(_key(gazetteer, name) for name in names))


def _key(gazetteer: Gazetteer, name: str) -> str:
    found = gazetteer.find(name)
    outermost = [place for place in found if not any(other.holds(place) for other in found if other != place)]
    if not outermost:
        raise UsageError(f"No place is called '{name}'. `doorstep places` lists and adds places.")
    if len(outermost) > 1:
        keys = ", ".join(place.key for place in outermost[:10])
        raise UsageError(f"Several places are called '{name}'. Give one of these instead: {keys}.")
    return outermost[0].key
