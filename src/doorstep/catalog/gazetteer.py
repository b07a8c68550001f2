"""The stored part of the gazetteer."""

import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

from sqlalchemy import ColumnElement, Connection, select

from doorstep.catalog.stored import lock_catalog
from doorstep.places import Gazetteer, Place
from doorstep.store.batches import batches, upsert
from doorstep.store.home import Home
from doorstep.store.schema.places import places, places_edition

_EDITION = select(places_edition.c.token)
_kept: WeakKeyDictionary[Home, tuple[str | None, Gazetteer]] = WeakKeyDictionary()


def stored_gazetteer(connection: Connection) -> Gazetteer:
    """The starter places with the stored ones. The caller has it to itself."""
    return Gazetteer(stored_places(connection))


def stored_places(connection: Connection, *conditions: ColumnElement[bool]) -> list[Place]:
    rows = connection.execute(select(places).where(*conditions).order_by(places.c.key))
    return [
        Place(
            key=row.key,
            name=row.name,
            level=row.level,
            aliases=tuple(row.aliases),
            centre=None if row.latitude is None else (row.latitude, row.longitude),
            boundary=row.boundary,
        )
        for row in rows
    ]


@contextmanager
def working_gazetteer(home: Home, connection: Connection) -> Iterator[Gazetteer]:
    """Kept between transactions, with its indexes. Whatever is added to it must be saved in the block.

    After a rollback, or a change by another process, the edition differs and it is loaded again.
    """
    lock_catalog(connection)
    edition, gazetteer = _kept.pop(home, (None, None))
    if gazetteer is None or edition != _edition(connection):
        gazetteer = stored_gazetteer(connection)
    yield gazetteer
    _kept[home] = _edition(connection), gazetteer


def save_places(connection: Connection, given: Collection[Place], *, learned: bool) -> None:
    """A place that is stored already gains what it is given. Once the user has touched it, it is theirs."""
    for batch in batches(given):
        known = stored_places(connection, places.c.key.in_([place.key for place in batch]))
        merged = {place.key: place for place in known}
        for place in batch:
            merged[place.key] = merged.get(place.key, place).enriched(place)
        insert = upsert(connection, places)
        changes = {name: insert.excluded[name] for name in ("aliases", "latitude", "longitude", "boundary")}
        still_learned = {"learned": places.c.learned & insert.excluded.learned}
        connection.execute(
            insert.on_conflict_do_update(index_elements=["key"], set_=changes | still_learned),
            [_row(place) | {"learned": learned} for place in merged.values()],
        )
    if given:
        new_edition(connection)


def new_edition(connection: Connection) -> None:
    connection.execute(places_edition.delete())
    connection.execute(places_edition.insert().values(token=secrets.token_hex(8)))


def _edition(connection: Connection) -> str | None:
    token: str | None = connection.scalar(_EDITION)
    return token


def _row(place: Place) -> dict[str, object]:
    latitude, longitude = place.centre or (None, None)
    named = {"key": place.key, "name": place.name, "level": place.level, "aliases": list(place.aliases)}
    return named | {"latitude": latitude, "longitude": longitude, "boundary": place.boundary}
