"""Feeds, and the listings that each has shown."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from functools import cache
from typing import TypedDict

from sqlalchemy import ColumnElement, Connection, Insert, exists, select

from doorstep.history.events import announce_again
from doorstep.history.listings import source_ids
from doorstep.installation import Installation
from doorstep.store import work
from doorstep.store.batches import dialect_insert, upsert
from doorstep.store.bulk import among, execute_many
from doorstep.store.schema.cities import site_lists
from doorstep.store.schema.collect import feed_listings, feeds, sources
from doorstep.store.schema.history import listings

# A URL that the operator gave is theirs, and is read and reported on as any other, also if a city has it.
IS_SITE = ~feeds.c.trusted & exists().where(site_lists.c.url == feeds.c.url)

_SHOWN = select(*feed_listings.c["feed_id", "listing_id"]).where(among(feed_listings.c.listing_id, "ids"))
_FEEDS = select(feeds, sources.c.name.label("source"), sources.c.country, IS_SITE.label("is_site")).join_from(
    feeds, sources
)


class Front(TypedDict):
    """A feed's first page, as last read."""

    ids: list[str]
    total: int | None


@dataclass(frozen=True)
class Feed:
    id: int
    url: str
    source_id: int
    source: str
    country: str | None
    every_seconds: float | None
    trusted: bool
    details: bool
    newest_first: bool | None
    swept_at: datetime | None
    primed_at: datetime | None
    known_pages: int | None
    front: Front | None
    is_site: bool  # a list of one of a city's own sites

    @property
    def lane(self) -> str:
        return str(self.id)


def find_feeds(connection: Connection, *conditions: ColumnElement[bool]) -> list[Feed]:
    rows = connection.execute(_FEEDS.where(*conditions).order_by(feeds.c.id)).mappings()
    return [Feed(**{field.name: row[field.name] for field in fields(Feed)}) for row in rows]


def feed_at(connection: Connection, url: str) -> Feed | None:
    return next(iter(find_feeds(connection, feeds.c.url == url)), None)


def add_feed(
    connection: Connection, url: str, source: str, now: datetime, *, trusted: bool, country: str | None = None
) -> Feed:
    """The feed for a URL, made if it is new. It is read only when asked until it is scheduled."""
    source_id = source_ids(connection, [source], "portal", now)[source]
    if country:
        connection.execute(sources.update().filter_by(id=source_id).values(country=country))
    values = {"url": url, "source_id": source_id, "trusted": trusted, "details": True, "created_at": now}
    again = {"trusted": feeds.c.trusted | trusted, "source_id": source_id}
    insert = upsert(connection, feeds).values(values)
    connection.execute(insert.on_conflict_do_update(index_elements=["url"], set_=again))
    return find_feeds(connection, feeds.c.url == url)[0]


def schedule_feed(
    connection: Connection, feed: Feed, every: timedelta, now: datetime, *, details: bool = True
) -> None:
    """Put a feed on the schedule, or change its interval.

    It is read at once. If it was not on the schedule, what that first sweep finds is no news.
    """
    primed_at = feed.primed_at if feed.every_seconds else None
    update_feed(connection, feed, every_seconds=every.total_seconds(), details=details, primed_at=primed_at)
    work.enqueue(connection, "poll" if primed_at else "sweep", [feed.id], now, lane=feed.lane)


def remove_feed(connection: Connection, feed: Feed) -> None:
    """Delete a feed and its scheduled work. Its listings and their history stay."""
    for kind in ("poll", "sweep"):
        work.take_over(connection, kind, [feed.id])
    connection.execute(feeds.delete().filter_by(id=feed.id))


def update_feed(connection: Connection, feed: Feed, **values: object) -> None:
    connection.execute(feeds.update().filter_by(id=feed.id).values(values))


def shown_before(connection: Connection, feed: Feed, listing_ids: Collection[int]) -> set[int]:
    shown = connection.execute(_SHOWN, {"ids": listing_ids}) if listing_ids else ()
    return {row.listing_id for row in shown if row.feed_id == feed.id}


def is_followed(connection: Connection, listing_id: int) -> bool:
    """Whether a feed that is past its first sweep has shown this listing."""
    shown = select(feeds.c.id).join_from(feeds, feed_listings).where(feed_listings.c.listing_id == listing_id)
    return connection.scalar(shown.where(feeds.c.primed_at.is_not(None)).limit(1)) is not None


def note_shown(
    connection: Connection,
    installation: Installation,
    feed: Feed,
    listing_ids: Collection[int],
    now: datetime,
) -> None:
    if not listing_ids:
        return
    shown = connection.execute(_SHOWN, {"ids": listing_ids}).all()
    known = {row.listing_id for row in shown if row.feed_id == feed.id}
    if feed.primed_at and (met_elsewhere := {row.listing_id for row in shown} - known):
        announce_again(connection, installation, met_elsewhere)  # this feed's own searches have yet to hear
    seen = {"feed_id": feed.id, "first_seen_at": now, "last_seen_at": now}
    rows = [seen | {"listing_id": listing_id} for listing_id in set(listing_ids)]
    execute_many(connection, _showing(connection.dialect.name), rows)


@cache
def _showing(dialect: str) -> Insert:
    insert = dialect_insert(dialect, feed_listings)
    return insert.on_conflict_do_update(
        index_elements=["feed_id", "listing_id"], set_={"last_seen_at": insert.excluded.last_seen_at}
    )


def note_missing(connection: Connection, feed: Feed, sweep_started_at: datetime, now: datetime) -> int:
    """Bring forward the checks of listings that have dropped out since the sweep before. Returns how many."""
    dropped = select(feed_listings.c.listing_id).where(
        feed_listings.c.feed_id == feed.id, feed_listings.c.last_seen_at < sweep_started_at
    )
    if feed.swept_at:
        dropped = dropped.where(feed_listings.c.last_seen_at >= feed.swept_at)
    missing = listings.update().where(
        listings.c.id.in_(dropped),
        listings.c.status == "active",
        listings.c.last_seen_at < sweep_started_at,
        listings.c.next_check_at > now,
    )
    update_feed(connection, feed, swept_at=sweep_started_at)
    return connection.execute(missing.values(next_check_at=now)).rowcount
