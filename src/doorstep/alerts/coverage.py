"""Whether anything is collecting the homes that a search waits for."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, func, select

from doorstep.alerts.searches import Search
from doorstep.catalog.query import matching
from doorstep.model.filters import Filters
from doorstep.store.schema.catalog import listings
from doorstep.store.schema.collection import feed_listings, feeds, runs, sources

GRACE = timedelta(minutes=10)


def is_covered(connection: Connection, search: Search, now: datetime) -> bool:
    """Whether a healthy feed has brought homes from the search's market: its places, kind and sources."""
    asked = search.filters
    market = Filters(transaction=asked.transaction, places=asked.places, sources=asked.sources, strict=True)
    area = Filters(near=asked.near, polygon=asked.polygon)
    query = (
        select(listings.c.id).join(feed_listings).where(matching(market, listings), matching(area, listings))
    )
    if search.property_id is not None:
        query = query.where(listings.c.property_id == search.property_id)
    healthy = [n for n in _healthy_feeds(connection, now) if search.feed_ids is None or n in search.feed_ids]
    return connection.scalar(query.where(feed_listings.c.feed_id.in_(healthy)).limit(1)) is not None


def _healthy_feeds(connection: Connection, now: datetime) -> list[int]:
    """On a schedule and keeping to it, past the silent first sweep, and with no trouble at the source."""
    scheduled = (feeds.c.every_seconds.is_not(None), feeds.c.primed_at.is_not(None))
    last_run = select(func.max(runs.c.started_at)).where(runs.c.feed_id == feeds.c.id).scalar_subquery()
    query = select(feeds.c.id, feeds.c.every_seconds, func.coalesce(last_run, feeds.c.primed_at))
    rows = connection.execute(query.join_from(feeds, sources).where(*scheduled, sources.c.trouble.is_(None)))
    return [n for n, seconds, read_at in rows if now - read_at <= 3 * timedelta(seconds=seconds) + GRACE]
