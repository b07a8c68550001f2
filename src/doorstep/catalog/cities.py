"""The feeds that were made for a city, which are polled as often as its market is busy."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from sqlalchemy import Connection, distinct, func, select

from doorstep.catalog.feeds import Feed, find_feeds, update_feed
from doorstep.settings.schedule import TIERS
from doorstep.store import work
from doorstep.store.batches import upsert
from doorstep.store.schema.collection import feed_listings, feeds
from doorstep.store.schema.inlets import city_feeds

BUSY, QUIET = TIERS["fast"], TIERS["hourly"]
BUSY_FROM = 50  # adverts on show, over all of the city's portals
LATELY = timedelta(days=2)


def pace_by_city(connection: Connection, city: str, paced: Iterable[Feed]) -> None:
    """For feeds that have just been scheduled as `BUSY`, which a city is until its first sweep."""
    values = {"city": city, "every_seconds": BUSY.total_seconds()}
    for feed in paced:
        insert = upsert(connection, city_feeds).values(feed_id=feed.id, **values)
        connection.execute(insert.on_conflict_do_update(index_elements=["feed_id"], set_=values))


def review_pace(connection: Connection, swept: Feed, now: datetime) -> None:
    """After a sweep. A feed whose interval somebody has changed since is left as they chose."""
    city = connection.scalar(select(city_feeds.c.city).filter_by(feed_id=swept.id))
    if city is None:
        return
    of_city = select(city_feeds.c.feed_id).filter_by(city=city)
    on_show = select(func.count(distinct(feed_listings.c.listing_id))).where(
        feed_listings.c.feed_id.in_(of_city), feed_listings.c.last_seen_at > now - LATELY
    )
    every = BUSY if (connection.scalar(on_show) or 0) >= BUSY_FROM else QUIET
    seconds = every.total_seconds()
    as_paced = of_city.where(city_feeds.c.every_seconds == feeds.c.every_seconds).correlate(feeds)
    for feed in find_feeds(connection, feeds.c.id.in_(as_paced), feeds.c.every_seconds != seconds):
        update_feed(connection, feed, every_seconds=seconds)
        connection.execute(city_feeds.update().filter_by(feed_id=feed.id).values(every_seconds=seconds))
        if feed.primed_at and every == BUSY:
            work.enqueue(connection, "poll", [feed.id], now + every, lane=feed.lane)
