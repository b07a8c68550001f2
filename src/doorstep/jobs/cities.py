"""Follow every known portal of a city, for a user who has no URL to paste."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection

from doorstep.catalog.cities import BUSY, pace_by_city
from doorstep.catalog.feeds import Feed, add_feed, schedule_feed
from doorstep.catalog.gazetteer import stored_gazetteer
from doorstep.collect.landing import Collector
from doorstep.model import Transaction, UsageError
from doorstep.model.text import fold
from doorstep.places.place import city_key
from doorstep.sources import search_urls


@dataclass(frozen=True)
class City:
    name: str
    transaction: Transaction
    country: str | None = None


def follow_city(
    connection: Connection,
    collector: Collector,
    city: City,
    every: timedelta | None = None,
    *,
    details: bool = True,
) -> list[Feed]:
    """Without `every`, the feeds are polled as often as the city turns out to be busy."""
    now = collector.home.now()
    name, country = _as_known(connection, city)
    found = search_urls(collector.profiles, name, country, city.transaction)
    if not found and country is None:
        raise UsageError(f"No city is called '{name}'. Give its country too, or the URL of a search.")
    if not found:
        raise UsageError(
            f"No portal is known for homes for {city.transaction} in {name} ({country}). "
            "Search on a portal, and give the URL of the results."
        )
    feeds = [add_feed(connection, one.url, one.source, now, trusted=False) for one in found]
    for feed in feeds:
        schedule_feed(connection, feed, every or BUSY, now, details=details)
    if every is None:
        pace_by_city(connection, f"{country}/{fold(name)}/{city.transaction}", feeds)
    return feeds


def _as_known(connection: Connection, city: City) -> tuple[str, str | None]:
    """Portals spell a city in their own language: The Hague is Den Haag."""
    gazetteer, name = stored_gazetteer(connection), " ".join(city.name.split())
    named = [
        place
        for place in gazetteer.find(name, city.country)
        # With a country, a name that is only like a known one is a town that the gazetteer lacks.
        if not city.country or fold(name) in map(fold, (place.name, *place.aliases))
    ]
    cities = [place for place in named if place.level == "city"]
    if len({place.country for place in cities}) > 1:
        raise UsageError(f"Several countries have a city called '{name}'. Give its country too.")
    if cities:
        return cities[0].name, cities[0].country
    if named and not city.country and (around := gazetteer.get(city_key(named[0].key))):
        raise UsageError(f"{named[0].name} is a part of {around.name}. Give the city, and filter by place.")
    return name, city.country
