"""Which feeds bring a search its homes, and whether any of them is working."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, exists, func, select

from doorstep.alerts.searches import Search
from doorstep.search.checks import matching
from doorstep.search.filters import Filters
from doorstep.store.schema.collect import feed_listings, feeds, runs, sources
from doorstep.store.schema.history import listings

GRACE = timedelta(minutes=10)


class Need(NamedTuple):
    """What a search asks of a feed. Many searches share one."""

    feed_ids: frozenset[int] | None
    market: Filters
    area: Filters
    property_id: int | None


def need_of(search: Search) -> Need:
    asked = search.filters
    return Need(
        None if search.feed_ids is None else frozenset(search.feed_ids),
        Filters(transaction=asked.transaction, places=asked.places, sources=asked.sources, strict=True),
        Filters(near=asked.near, polygon=asked.polygon),
        search.property_id,
    )


def is_covered(connection: Connection, search: Search, now: datetime) -> bool:
    return is_met_by(connection, need_of(search), healthy_feeds(connection, now))


def may_be_covered(connection: Connection, search: Search) -> bool:
    """Whether a scheduled feed in no trouble may serve a search, even before its first sweep ends."""
    followed = select(feeds.c.id).where(feeds.c.every_seconds.is_not(None), feeds.c.trouble.is_(None))
    return any(may_serve(connection, need_of(search), n) for n in connection.scalars(followed).all())


def sources_lost(connection: Connection, search: Search) -> list[str]:
    """The names of the sources that are in trouble with a feed of this search."""
    troubled = (
        select(feeds.c.id, sources.c.name).join_from(feeds, sources).where(feeds.c.trouble.is_not(None))
    )
    rows = connection.execute(troubled).all()
    return sorted({name for feed_id, name in rows if may_serve(connection, need_of(search), feed_id)})


def is_met_by(connection: Connection, need: Need, feed_ids: Collection[int]) -> bool:
    """Whether one of these feeds is watched, or has brought homes of the market."""
    if need.feed_ids is not None:
        return not need.feed_ids.isdisjoint(feed_ids)
    query = select(listings.c.id).join(feed_listings)
    query = query.where(matching(need.market, listings), matching(need.area, listings))
    if need.property_id is not None:
        query = query.where(listings.c.property_id == need.property_id)
    return connection.scalar(query.where(feed_listings.c.feed_id.in_(feed_ids)).limit(1)) is not None


def may_serve(connection: Connection, need: Need, feed_id: int) -> bool:
    """Whether this feed may bring the homes that a search needs.

    A feed that has yet to bring a home may be for any search in its country.
    """
    has_brought = connection.scalar(select(exists().where(feed_listings.c.feed_id == feed_id)))
    if has_brought or need.feed_ids is not None or need.property_id is not None:
        return is_met_by(connection, need, [feed_id])
    feed = connection.execute(select(*sources.c["country", "name"]).join(feeds).where(feeds.c.id == feed_id))
    country, source = feed.one()
    countries = {key.partition("/")[0].upper() for key in need.market.places}
    is_abroad = country and countries and country not in countries
    return not is_abroad and source in (need.market.sources or [source])


def healthy_feeds(connection: Connection, now: datetime) -> list[int]:
    """The ids of the feeds that keep to their schedule, are past their first sweep, and are in no trouble."""
    scheduled = (feeds.c.every_seconds.is_not(None), feeds.c.primed_at.is_not(None))
    last_run = select(func.max(runs.c.started_at)).where(runs.c.feed_id == feeds.c.id).scalar_subquery()
    query = select(feeds.c.id, feeds.c.every_seconds, func.coalesce(last_run, feeds.c.primed_at))
    rows = connection.execute(query.where(*scheduled, feeds.c.trouble.is_(None)))
    return [n for n, seconds, read_at in rows if now - read_at <= 3 * timedelta(seconds=seconds) + GRACE]
