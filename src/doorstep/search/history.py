"""The past of one property or listing, and what has happened to all of them."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, select

from doorstep.history.listings import listing_rows
from doorstep.history.timeline import Life, Timeline, timeline
from doorstep.model.errors import NotFound
from doorstep.search.properties import get_property
from doorstep.store.cursors import ResultPage, newest_rows
from doorstep.store.rows import Facts, ListingEventRow, ListingRow, fetch
from doorstep.store.schema.collect import sources
from doorstep.store.schema.history import events, listings

_EVENTS = (
    select(events, *listings.c["external_id", "property_id"], sources.c.name.label("source"))
    .join_from(events, listings)
    .join(sources, sources.c.id == listings.c.source_id)
)
_LIVES = select(
    *(listings.c[name] for name in Life.__annotations__ if name != "source"), sources.c.name.label("source")
).join_from(listings, sources)


def property_history(connection: Connection, property_id: int) -> list[ListingEventRow]:
    """The events of all its listings, the oldest first."""
    return _history(connection, listings.c.property_id == get_property(connection, property_id).facts["id"])


def timelines(connection: Connection, property_ids: Collection[int]) -> dict[int, Timeline]:
    """The timeline of each of these properties, read in two queries."""
    theirs = listings.c.property_id.in_(property_ids)
    lives, happened = defaultdict(list), defaultdict(list)
    for life in fetch(connection, Life, _LIVES.where(theirs)):
        lives[life["property_id"]].append(life)
    for event in _history(connection, theirs):
        happened[event["property_id"]].append(event)
    return {n: timeline(lives[n], happened[n]) for n in property_ids}


def days_on_market(facts: Facts, now: datetime) -> int:
    """The length of the latest spell in days, across re-posts and portals."""
    return max(((facts["off_market_at"] or now) - facts["on_market_since"]).days, 0)


def get_listing(connection: Connection, listing_id: int) -> ListingRow:
    if not (rows := listing_rows(connection, [listing_id])):
        raise NotFound(f"There is no advert {listing_id}.")
    return rows[0]


def listing_history(connection: Connection, listing_id: int) -> list[ListingEventRow]:
    return _history(connection, events.c.listing_id == get_listing(connection, listing_id)["id"])


def _history(connection: Connection, whose: ColumnElement[bool]) -> list[ListingEventRow]:
    return fetch(connection, ListingEventRow, _EVENTS.where(whose).order_by(events.c.at, events.c.id))


def list_events(
    connection: Connection,
    *,
    kinds: Collection[str] = (),
    source: str | None = None,
    since: datetime | None = None,
    cursor: str | None = None,
    limit: int = 50,
) -> ResultPage[ListingEventRow]:
    """A page of events, the last recorded first."""
    query = _EVENTS
    if kinds:
        query = query.where(events.c.kind.in_(kinds))
    if source:
        query = query.where(sources.c.name == source)
    if since:
        query = query.where(events.c.at >= since)
    return newest_rows(connection, ListingEventRow, query, events.c.id, cursor, limit)
