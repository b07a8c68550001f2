"""How well the gazetteer covers the stored listings."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from doorstep.places.wording import words
from doorstep.store.schema.catalog import listings


class Unmatched(NamedTuple):
    listings: int
    text: str
    city: str | None
    country: str | None


def listings_by_place(connection: Connection) -> Counter[str]:
    """By key. A place counts the listings of every place in it."""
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
