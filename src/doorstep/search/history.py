"""One home or advert with its past, and what has happened to all of them."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from doorstep.history.listings import LISTING_ROWS, listing_rows
from doorstep.history.properties import surviving_id
from doorstep.model.errors import NotFound
from doorstep.search.find import property_cards
from doorstep.store.batches import Row
from doorstep.store.cursors import ResultPage, newest_rows
from doorstep.store.schema.collect import sources
from doorstep.store.schema.history import events, listings

_EVENTS = (
    select(events, *listings.c["external_id", "property_id"], sources.c.name.label("source"))
    .join_from(events, listings)
    .join(sources, sources.c.id == listings.c.source_id)
)


@dataclass(frozen=True)
class PropertyHistory:
    card: Row  # its id differs from the one asked for, after a merge
    listings: list[Row]
    history: list[Row]  # every advert's events, the oldest first
    days_on_market: int  # of the latest spell, across re-posts and portals


def property_history(connection: Connection, property_id: int, now: datetime) -> PropertyHistory:
    survivor = surviving_id(connection, property_id)
    if survivor is None or not (cards := property_cards(connection, [survivor])):
        raise NotFound(f"There is no property {property_id}.")
    own, card = listings.c.property_id == survivor, cards[0]
    return PropertyHistory(
        card,
        list(connection.execute(LISTING_ROWS.where(own).order_by(listings.c.id)).mappings()),
        list(connection.execute(_EVENTS.where(own).order_by(events.c.at, events.c.id)).mappings()),
        max(((card["off_market_at"] or now) - card["on_market_since"]).days, 0),
    )


def get_listing(connection: Connection, listing_id: int) -> Row:
    if not (rows := listing_rows(connection, [listing_id])):
        raise NotFound(f"There is no listing {listing_id}.")
    return rows[0]


def listing_history(connection: Connection, listing_id: int) -> list[Row]:
    get_listing(connection, listing_id)
    query = _EVENTS.where(events.c.listing_id == listing_id).order_by(events.c.at, events.c.id)
    return list(connection.execute(query).mappings())


def list_events(
    connection: Connection,
    *,
    kinds: Collection[str] = (),
    source: str | None = None,
    since: datetime | None = None,
    cursor: str | None = None,
    limit: int = 50,
) -> ResultPage[Row]:
    """The last to be recorded comes first."""
    query = _EVENTS
    if kinds:
        query = query.where(events.c.kind.in_(kinds))
    if source:
        query = query.where(sources.c.name == source)
    if since:
        query = query.where(events.c.at >= since)
    return newest_rows(connection, query, events.c.id, cursor, limit)
