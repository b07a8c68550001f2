"""The stored part of the gazetteer, and how well it covers the stored listings."""

import secrets
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from sqlalchemy import ColumnElement, Connection, func, select

from doorstep.installation import Installation
from doorstep.places import Gazetteer, Place
from doorstep.places.lookup import filter_keys, find_place, suggest_places
from doorstep.places.words import words
from doorstep.store.batches import batches, upsert
from doorstep.store.database import lock_catalog
from doorstep.store.schema.history import listings
from doorstep.store.schema.places import place_moves, places, places_edition

_EDITION = select(places_edition.c.token)
_kept: WeakKeyDictionary[Installation, tuple[str | None, Gazetteer]] = WeakKeyDictionary()


def stored_gazetteer(connection: Connection) -> Gazetteer:
    """The starter places with the stored ones. The caller has it to itself."""
    return Gazetteer(stored_places(connection), dict(connection.execute(select(place_moves)).all()))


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
def working_gazetteer(connection: Connection, installation: Installation) -> Iterator[Gazetteer]:
    """Give the gazetteer that is kept between transactions. Save what you add to it inside the block.

    After a rollback, or a change by another process, the edition differs and it is loaded again.
    """
    lock_catalog(connection)
    edition, gazetteer = _kept.pop(installation, (None, None))
    connection.info["places_edition"] = connection.scalar(_EDITION)
    if gazetteer is None or edition != connection.info["places_edition"]:
        gazetteer = stored_gazetteer(connection)
    yield gazetteer
    _kept[installation] = connection.info["places_edition"], gazetteer


def save_places(connection: Connection, given: Collection[Place], *, learned: bool) -> None:
    """Store places.

    A place that is stored already gains what it is given. Once the user has touched it, it is theirs.
    """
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
    token = connection.info["places_edition"] = secrets.token_hex(8)
    connection.execute(places_edition.insert().values(token=token))


def _row(place: Place) -> dict[str, object]:
    latitude, longitude = place.centre or (None, None)
    named = {"key": place.key, "name": place.name, "level": place.level, "aliases": list(place.aliases)}
    return named | {"latitude": latitude, "longitude": longitude, "boundary": place.boundary}


def place_keys(connection: Connection, names: Iterable[str]) -> tuple[str, ...]:
    """The keys for a filter, from names or keys as people type them."""
    gazetteer, homes = stored_gazetteer(connection), partial(listings_by_place, connection)
    return tuple(dict.fromkeys(key for name in names for key in filter_keys(gazetteer, name, homes)))


def stored_place(connection: Connection, name: str, country: str | None = None) -> Place:
    """The one place that a user means by a name or a key."""
    return find_place(stored_gazetteer(connection), name, country, partial(listings_by_place, connection))


def current_keys(connection: Connection, keys: Iterable[str]) -> list[str]:
    """The same keys, with the new one for each place that has been replaced."""
    moves = current_moves(connection)
    return [moves.get(key, key) for key in keys]


def current_moves(connection: Connection) -> dict[str, str]:
    replaced = select(place_moves).where(place_moves.c.old_key.not_in(select(places.c.key)))
    return dict(connection.execute(replaced).all())


def place_suggestions(connection: Connection, typed: str, most: int) -> list[str]:
    return suggest_places(stored_gazetteer(connection), typed, listings_by_place(connection), most)


class Unmatched(NamedTuple):
    listings: int
    text: str
    city: str | None
    country: str | None


def listings_by_place(connection: Connection) -> Counter[str]:
    """The number of listings by place key. A place counts the listings of every place in it."""
    query = select(listings.c.place_key, func.count()).where(listings.c.place_key.is_not(None))
    counts: Counter[str] = Counter()
    for key, count in connection.execute(query.group_by(listings.c.place_key)):
        while "/" in key:
            counts[key] += count
            key = key.rpartition("/")[0]
    return counts


def unmatched_texts(connection: Connection) -> Iterator[Unmatched]:
    """Text that gave no place, or only a city although it says more. The commonest first."""
    text = func.coalesce(listings.c.stated_neighbourhood, listings.c.address, listings.c.stated_city)
    placed = listings.c.place_key.is_not(None)
    query = (
        select(func.count(), text, listings.c.city, listings.c.country, func.count(listings.c.place_key))
        .where(text.is_not(None), ~placed | listings.c.place_key.not_like("%/%/%"))
        .where(~placed | text.is_distinct_from(listings.c.stated_city))
        .group_by(text, listings.c.city, listings.c.country)
        .order_by(func.count().desc(), text)
    )
    for count, written, city, country, in_a_city in connection.execute(query):
        if not in_a_city or words(written) != words(city):
            yield Unmatched(count, written, city, country)
