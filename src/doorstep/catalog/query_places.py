"""The places that a user names, as the keys that filters hold."""

from collections.abc import Iterable

from sqlalchemy import Connection

from doorstep.catalog.gazetteer import stored_gazetteer


def place_keys(connection: Connection, names: Iterable[str]) -> tuple[str, ...]:
    gazetteer = stored_gazetteer(connection)
    return tuple(dict.fromkeys(gazetteer.find_one(name).key for name in names))
