"""Which feeds bring a search its homes, and whether any of them is working."""

from collections.abc import Collection
from datetime import datetime, timedelta

from sqlalchemy import Connection, func, select

from doorstep.alerts.searches import Search
from doorstep.search.checks import matching
from doorstep.search.filters import Filters
from doorstep.store.schema.collect import feed_listings, feeds, runs, sources
from doorstep.store.schema.history import listings

GRACE = timedelta(minutes=10)


def is_covered(connection: Connection, search: Search, now: datetime) -> bool:
    return is_fed_by(connection, search, healthy_feeds(connection, now))


def sources_lost(connection: Connection, search: Search) -> list[str]:
    """The names of the sources that are in trouble with a feed of this search."""
    troubled = (
        select(feeds.c.id, sources.c.name).join_from(feeds, sources).where(feeds.c.trouble.is_not(None))
    )
    rows = connection.execute(troubled).all()
    return sorted({name for feed_id, name in rows if is_fed_by(connection, search, [feed_id])})


def is_fed_by(connection: Connection, search: Search, feed_ids: Collection[int]) -> bool:
    """Whether it watches one of these feeds, or one has brought homes of its places, kind and sources."""
    if search.feed_ids is not None:
        return not set(search.feed_ids).isdisjoint(feed_ids)
    asked = search.filters
    market = Filters(transaction=asked.transaction, places=asked.places, sources=asked.sources, strict=True)
    area = Filters(near=asked.near, polygon=asked.polygon)
    query = (
        select(listings.c.id).join(feed_listings).where(matching(market, listings), matching(area, listings))
    )
    if search.property_id is not None:
        query = query.where(listings.c.property_id == search.property_id)
    return connection.scalar(query.where(feed_listings.c.feed_id.in_(feed_ids)).limit(1)) is not None


def healthy_feeds(connection: Connection, now: datetime) -> list[int]:
    """On a schedule and keeping to it, past the silent first sweep, and in no trouble."""
    scheduled = (feeds.c.every_seconds.is_not(None), feeds.c.primed_at.is_not(None))
    last_run = select(func.max(runs.c.started_at)).where(runs.c.feed_id == feeds.c.id).scalar_subquery()
    query = select(feeds.c.id, feeds.c.every_seconds, func.coalesce(last_run, feeds.c.primed_at))
    rows = connection.execute(query.where(*scheduled, feeds.c.trouble.is_(None)))
    return [n for n, seconds, read_at in rows if now - read_at <= 3 * timedelta(seconds=seconds) + GRACE]
