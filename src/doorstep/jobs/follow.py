"""Follow a search URL that an admin gives through the web, or a city's portals and sites."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection, select

from doorstep.alerts.searches import load_searches
from doorstep.collect.city.cities import KnownCity, add_city, start_following
from doorstep.collect.city.sites import Site, sites_of
from doorstep.collect.collector import Collector
from doorstep.collect.feeds import Feed, add_feed, find_feeds, schedule_feed
from doorstep.collect.pace import FASTEST, pace_of, start_pacing
from doorstep.extract.page.reader import source_name
from doorstep.model import Remedy, Transaction, UsageError
from doorstep.model.duration import read_duration
from doorstep.model.errors import NotFound
from doorstep.net import Refused
from doorstep.net.urls import read_url
from doorstep.normalise import clean_url
from doorstep.profiles import search_urls
from doorstep.settings.sections import TIERS
from doorstep.store.schema.alerts import searches
from doorstep.store.schema.collect import feeds

SHORTEST_GAP, LONGEST_GAP = timedelta(seconds=30), timedelta(days=365)
STARTED_TOGETHER, STARTS_APART = 10, timedelta(seconds=1)  # or hundreds of pages would be in memory at once


@dataclass(frozen=True)
class City:
    name: str
    transaction: Transaction
    country: str | None = None


def follow_city(
    connection: Connection,
    collector: Collector,
    wanted: City,
    every: timedelta | None = None,
    *,
    details: bool = True,
) -> list[Feed]:
    """Put a city's feeds on the schedule.

    Its known portals, and those of its sites that have been found to have homes. Each is read anew. Without
    `every`, each is polled as often as it has news.
    """
    city = add_city(connection, wanted.name, wanted.country)
    start_following(connection, city, [wanted.transaction])
    found = _portal_feeds(connection, collector, city, wanted.transaction)
    found += _site_feeds(connection, collector, city, [wanted.transaction], sites_of(connection, city))
    if not found:
        raise UsageError(
            f"No portal or site is known for homes for {wanted.transaction} in {city.name} ({city.country}).",
            Remedy(
                "Add an agent's site to the city, or follow the address of a search.",
                in_terminal="Add sites with `doorstep sources add --city`, or give the URL of a search.",
            ),
        )
    return _schedule(connection, collector, city, found, every, details=details)


def follow_portals(
    connection: Connection, collector: Collector, city: KnownCity, transaction: Transaction
) -> None:
    """Schedule a city's known portals. Those that are followed already stay as they are."""
    found = _portal_feeds(connection, collector, city, transaction)
    _schedule(connection, collector, city, [feed for feed in found if not feed.every_seconds])


def follow_sites(
    connection: Connection,
    collector: Collector,
    city: KnownCity,
    transactions: Collection[Transaction],
    only: Sequence[Site] | None = None,
) -> None:
    """Schedule the lists of a city's sites. Those that are followed already stay as they are."""
    found = _site_feeds(connection, collector, city, transactions, only or sites_of(connection, city))
    added = _schedule(connection, collector, city, [feed for feed in found if not feed.every_seconds])
    if added:
        _add_to_watches(connection, collector, city, added)


def _add_to_watches(
    connection: Connection, collector: Collector, city: KnownCity, added: Sequence[Feed]
) -> None:
    """Give the new lists to each `watch` that keeps to an area and had all of the city's others."""
    for search in load_searches(connection, searches.c.feed_ids.is_not(None)):
        wanted, transaction = search.filters, search.filters.transaction
        if not (transaction and (wanted.places or wanted.near or wanted.polygon)):
            continue
        urls = [one.url for one in search_urls(collector.profiles, city.name, city.country, transaction)]
        urls += _site_urls(sites_of(connection, city), [transaction])
        followed = select(feeds.c.id).where(feeds.c.url.in_(urls), feeds.c.every_seconds.is_not(None))
        every, own = set(connection.scalars(followed)), set(search.feed_ids or ())
        earlier = every - {feed.id for feed in added}
        if earlier and earlier <= own:
            connection.execute(searches.update().filter_by(id=search.id).values(feed_ids=sorted(own | every)))


def _portal_feeds(
    connection: Connection, collector: Collector, city: KnownCity, transaction: Transaction
) -> list[Feed]:
    found = search_urls(collector.profiles, city.name, city.country, transaction)
    return [
        add_feed(connection, one.url, one.source, collector.installation.now(), trusted=False)
        for one in found
    ]


def _site_feeds(
    connection: Connection,
    collector: Collector,
    city: KnownCity,
    transactions: Collection[Transaction],
    sites: Sequence[Site],
) -> list[Feed]:
    """Add a feed for each wanted list of these sites.

    None is trusted with a private address, as a directory or a shared list named it.
    """
    now = collector.installation.now()
    return [
        add_feed(
            connection, url, source_name(url, collector.profiles), now, trusted=False, country=city.country
        )
        for url in _site_urls(sites, transactions)
    ]


def _site_urls(sites: Sequence[Site], transactions: Collection[Transaction]) -> list[str]:
    wanted = {None, *transactions} if transactions else set()
    return [one.url for site in sites if site.is_good for one in site.lists if one.transaction in wanted]


def _schedule(
    connection: Connection,
    collector: Collector,
    city: KnownCity,
    found: Sequence[Feed],
    every: timedelta | None = None,
    *,
    details: bool = True,
) -> list[Feed]:
    now, found = collector.installation.now(), list({feed.id: feed for feed in found}.values())
    for turn, feed in enumerate(found):
        interval = every or (pace_of(connection, feed, now) if feed.primed_at else FASTEST)
        schedule_feed(
            connection, feed, interval, now + turn // STARTED_TOGETHER * STARTS_APART, details=details
        )
        if every is None:
            start_pacing(connection, feed, city.key, interval)
    return found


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
