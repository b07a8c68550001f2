"""Feeds that an admin adds through the web. They are never trusted with a private address."""

from datetime import timedelta

from sqlalchemy import Connection

from doorstep.catalog.feeds import Feed, add_feed, find_feeds, schedule_feed
from doorstep.collect.landing import Collector
from doorstep.extract.page import source_name
from doorstep.model import UsageError
from doorstep.model.duration import read_duration
from doorstep.model.refusals import NotFound
from doorstep.net import Refused
from doorstep.net.urls import read_url
from doorstep.normalise import clean_url
from doorstep.settings.schedule import TIERS
from doorstep.store.schema.collection import feeds

SHORTEST_GAP, LONGEST_GAP = timedelta(seconds=30), timedelta(days=365)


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
    url, now = url.strip(), collector.home.now()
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
