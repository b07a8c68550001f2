"""How often a city's feeds are polled: each by how often it has news.

For a given number of requests, homes are found soonest when the interval goes by the square root of a poll's
cost over the rate of news.
"""

from dataclasses import replace
from datetime import datetime, timedelta
from math import sqrt

from sqlalchemy import Connection, func, select

from doorstep.collect.feeds import Feed, update_feed
from doorstep.settings.sections import TIERS
from doorstep.store.batches import upsert
from doorstep.store.schema.collect import city_feeds, feed_listings, feeds

FASTEST, SLOWEST = TIERS["fast"], TIERS["hourly"]
AT_ONE_A_DAY = timedelta(minutes=6)
MEMORY = timedelta(days=14)
UNSORTED_POLL_PAGES = 5
# Until it has been watched for a while, a feed is expected to renew its adverts in this many days.
TURNOVER_DAYS = 14
EXPECTATION_DAYS = 3  # what that is worth, in days of watching

_DAY = timedelta(days=1)


def interval_for(news: int, watched: timedelta, on_show: int, pages: int) -> timedelta:
    """How often to poll a list, from how often it has had news.

    `news` adverts arrived while it was `watched`, and one poll reads `pages`.
    """
    expected = max(on_show, 1) / TURNOVER_DAYS * EXPECTATION_DAYS
    a_day = (news + expected) / (watched / _DAY + EXPECTATION_DAYS)
    minutes = round(AT_ONE_A_DAY * sqrt(pages / a_day) / timedelta(minutes=1))
    return min(max(timedelta(minutes=minutes), FASTEST), SLOWEST)


def pace_of(connection: Connection, feed: Feed, now: datetime) -> timedelta:
    since = min(max(feed.primed_at or now, now - MEMORY), now)
    counted = select(
        func.count().filter(feed_listings.c.first_seen_at > since),
        func.count().filter(feed_listings.c.last_seen_at >= (feed.swept_at or now - _DAY)),
    )
    news, on_show = connection.execute(counted.where(feed_listings.c.feed_id == feed.id)).one()
    page_size = len(feed.front["ids"]) if feed.front else 0
    pages = 1 if feed.newest_first or not page_size else -(-on_show // page_size)
    return interval_for(news, now - since, on_show, min(max(pages, 1), UNSORTED_POLL_PAGES))


def start_pacing(connection: Connection, feed: Feed, city: str, every: timedelta) -> None:
    """Let the interval of a feed that was just scheduled at `every` follow its rate of news from now on."""
    values = {"city": city, "every_seconds": every.total_seconds()}
    insert = upsert(connection, city_feeds).values(feed_id=feed.id, **values)
    connection.execute(insert.on_conflict_do_update(index_elements=["feed_id"], set_=values))


def review_pace(connection: Connection, feed: Feed, now: datetime) -> Feed:
    """Fit a feed's interval to its recent news, unless somebody has chosen that interval."""
    as_paced = select(feeds.c.id).join(city_feeds).where(city_feeds.c.every_seconds == feeds.c.every_seconds)
    if not connection.scalar(as_paced.where(feeds.c.id == feed.id)):
        return feed
    seconds = pace_of(connection, feed, now).total_seconds()
    update_feed(connection, feed, every_seconds=seconds)
    connection.execute(city_feeds.update().filter_by(feed_id=feed.id).values(every_seconds=seconds))
    return replace(feed, every_seconds=seconds)
