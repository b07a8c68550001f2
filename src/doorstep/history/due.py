"""When a listing's own page is next worth a request."""

from collections.abc import Collection
from datetime import datetime, timedelta

from sqlalchemy import (
    BigInteger,
    Connection,
    Double,
    Select,
    cast,
    func,
    literal,
    literal_column,
    select,
    type_coerce,
)

from doorstep.settings import Settings
from doorstep.store.batches import update_rows
from doorstep.store.database import lock_catalog
from doorstep.store.schema.columns import EPOCH, MICROSECOND
from doorstep.store.schema.history import listings

# Not a bound parameter: a planner uses a partial index only where it can see the index's condition.
_ACTIVE = listings.c.status == literal_column("'active'")
HAS_PAGE = listings.c.url.is_not(None) & listings.c.has_page


def check_interval(settings: Settings, source: str, age: timedelta) -> timedelta:
    own = settings.sources.get(source)
    table = sorted((own and own.check_intervals) or settings.checks.intervals, key=lambda row: row.from_days)
    reached = [row for row in table if timedelta(days=row.from_days) <= age] or table[:1]
    return timedelta(days=reached[-1].every_days)


def next_check(settings: Settings, source: str, on_market_since: datetime, now: datetime) -> datetime:
    return now + check_interval(settings, source, now - on_market_since)


def due_query(now: datetime, limit: int) -> Select[int, int]:
    """Select the listings that are due a check.

    Most overdue first, as the time since it was confirmed over its interval, so no age group starves.
    """
    confirmed = type_coerce(listings.c.last_seen_at, BigInteger)
    waited = literal((now - EPOCH) // MICROSECOND, BigInteger) - confirmed
    interval = type_coerce(listings.c.next_check_at, BigInteger) - confirmed
    overdue = cast(waited + 1, Double) / cast(func.abs(interval) + 1, Double)
    due = select(listings.c.id, listings.c.source_id).where(_ACTIVE, listings.c.next_check_at <= now)
    return due.order_by(overdue.desc(), listings.c.id).limit(limit)


def due_listings(connection: Connection, now: datetime, limit: int) -> list[tuple[int, int]]:
    """The listings that are due a check, each as its id and its source's."""
    return [(row.id, row.source_id) for row in connection.execute(due_query(now, limit))]


def unchecked_since(connection: Connection, moment: datetime) -> list[tuple[int, int]]:
    """The active listings with a page and no check since `moment`, each as its id and its source's."""
    unchecked = listings.c.checked_at.is_(None) | (listings.c.checked_at < moment)
    query = select(listings.c.id, listings.c.source_id).where(_ACTIVE, HAS_PAGE, unchecked)
    return [(row.id, row.source_id) for row in connection.execute(query.order_by(listings.c.id))]


def put_off_checks(connection: Connection, listing_ids: Collection[int], until: datetime) -> None:
    lock_catalog(connection)
    update_rows(connection, listings, {listing_id: {"next_check_at": until} for listing_id in listing_ids})
