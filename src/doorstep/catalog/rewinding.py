"""Bring back to the present what was dated by a clock that ran ahead."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from doorstep.catalog.properties import refresh_properties
from doorstep.settings import Settings
from doorstep.store.batches import update_rows
from doorstep.store.schema.catalog import events, listings
from doorstep.store.schema.collection import documents, feed_listings, feeds, runs

_DATES = (
    *listings.c["first_seen_at", "on_market_since", "off_market_at"],
    *listings.c["detailed_at", "last_seen_at", "checked_at"],
    *events.c["at", "recorded_at"],
    *feeds.c["swept_at", "primed_at"],
    *feed_listings.c["first_seen_at", "last_seen_at"],
    *runs.c["started_at", "ended_at"],
    documents.c.landed_at,
)


def rewind_catalog(connection: Connection, settings: Settings, now: datetime) -> None:
    """Events of one moment go by their ids, so histories keep their order."""
    misdated = select(listings.c.property_id).join_from(events, listings).where(events.c.at > now)
    property_ids = set(connection.scalars(misdated)) - {None}
    _undo_going_stale(connection, now)
    _bring_checks_back(connection, settings, now)
    for column in _DATES:
        connection.execute(column.table.update().where(column > now).values({column: now}))
    refresh_properties(connection, property_ids)


def _undo_going_stale(connection: Connection, now: datetime) -> None:
    """The days that they went unconfirmed never passed."""
    too_soon = (listings.c.status == "stale") & (listings.c.off_market_at > now)
    theirs = events.c.listing_id.in_(select(listings.c.id).where(too_soon))
    connection.execute(events.delete().where(theirs, events.c.kind == "stale", events.c.at > now))
    connection.execute(listings.update().where(too_soon).values(status="active", off_market_at=None))


def _bring_checks_back(connection: Connection, settings: Settings, now: datetime) -> None:
    seen_ahead = select(*listings.c["id", "last_seen_at", "next_check_at"]).where(
        listings.c.last_seen_at > now, listings.c.next_check_at.is_not(None)
    )
    changes = {
        row.id: {"next_check_at": now + (row.next_check_at - row.last_seen_at)}
        for row in connection.execute(seen_ahead)
    }
    update_rows(connection, listings, changes)
    tables = (settings.checks.intervals, *(own.check_intervals or () for own in settings.sources.values()))
    longest = timedelta(days=max(row.every_days for table in tables for row in table))
    put_off = listings.update().where(listings.c.next_check_at > now + longest)
    connection.execute(put_off.values(next_check_at=now))
