"""Follow a search URL that an admin gives through the web, or every known portal of a city."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection

from doorstep.collect.collector import Collector
from doorstep.collect.feeds import BUSY, Feed, add_feed, find_feeds, pace_by_city, schedule_feed
from doorstep.extract.page.reader import source_name
from doorstep.model import Transaction, UsageError
from doorstep.model.duration import read_duration
from doorstep.model.errors import NotFound
from doorstep.model.text import fold
from doorstep.net import Refused
from doorstep.net.urls import read_url
from doorstep.normalise import clean_url
from doorstep.places.lookup import find_places
from doorstep.places.place import city_key
from doorstep.places.stored import stored_gazetteer
from doorstep.profiles import search_urls
from doorstep.settings.sections import TIERS
from doorstep.store.schema.collect import feeds

SHORTEST_GAP, LONGEST_GAP = timedelta(seconds=30), timedelta(days=365)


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
    now = collector.installation.now()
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
    # With a country, a name that is only like a known one is a town that the gazetteer lacks.
    named = find_places(gazetteer, name, city.country, fuzzy=not city.country)
    cities = [place for place in named if place.level == "city"]
    if len({place.country for place in cities}) > 1:
        raise UsageError(f"Several countries have a city called '{name}'. Give its country too.")
    if cities:
        return cities[0].name, cities[0].country
    if named and not city.country and (around := gazetteer.get(city_key(named[0].key))):
        raise UsageError(f"{named[0].name} is a part of {around.name}. Give the city, and filter by place.")
    return name, city.country


def follow_feed(
    connection: Connection,
    collector: Collector,
    url: str,
    every: str = "normal",
    *,
    country: str | None = None,
    details: bool = True,
) -> Feed:
    """Put a search page on the schedule, or change how it is read. `every` is like `5m`, or names a tier."""
    url, now = url.strip(), collector.installation.now()
    try:
        read_url(url)
        gap = TIERS.get(every.strip().lower()) or read_duration(every)
    except (Refused, ValueError) as error:
        raise UsageError(str(error)) from None
    if not SHORTEST_GAP <= gap <= LONGEST_GAP:
        raise UsageError("A feed is read at most every 30 seconds, and at least once a year.")
    source = source_name(url, collector.profiles)
    feed = add_feed(connection, clean_url(url), source, now, trusted=False, country=country)
    schedule_feed(connection, feed, gap, now, details=details)
    return get_feed(connection, feed.id)


def get_feed(connection: Connection, feed_id: int) -> Feed:
    if not (found := find_feeds(connection, feeds.c.id == feed_id)):
        raise NotFound(f"There is no feed {feed_id}.")
    return found[0]
