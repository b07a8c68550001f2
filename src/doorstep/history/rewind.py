"""Bring back to the present what was dated by a clock that ran ahead."""

from datetime import datetime, timedelta

from sqlalchemy import Column, Connection, bindparam, select

from doorstep.history.properties import refresh_properties
from doorstep.settings import Settings
from doorstep.store.batches import update_rows
from doorstep.store.schema import all_tables
from doorstep.store.schema.columns import MICROSECOND, Moment
from doorstep.store.schema.dumps import dumps, sightings
from doorstep.store.schema.history import events, listings


def rewind_catalog(connection: Connection, settings: Settings, now: datetime) -> None:
    """Bring every stored moment that lies in the future back to now.

    Events of one moment go by their ids, so histories keep their order.
    """
    misdated = select(listings.c.property_id).join_from(events, listings).where(events.c.at > now)
    property_ids = set(connection.scalars(misdated)) - {None}
    _undo_going_stale(connection, now)
    _bring_checks_back(connection, settings, now)
    _bring_files_back(connection, now)
    for column in columns_of_type(Moment):
        if column.table not in (dumps, sightings):
            connection.execute(column.table.update().where(column > now).values({column: now}))
    refresh_properties(connection, property_ids)


def columns_of_type(kind: type[Moment]) -> list[Column[datetime]]:
    """Every column of exactly this type, and not of one derived from it."""
    return [column for table in all_tables().sorted_tables for column in table.c if type(column.type) is kind]


def _bring_files_back(connection: Connection, now: datetime) -> None:
    """Move dumps that are dated in the future to now, a microsecond apart so that they keep their order."""
    ahead = [select(table.c.at).where(table.c.at > now).distinct() for table in (dumps, sightings)]
    moments = sorted({at for query in ahead for at in connection.scalars(query)})
    moved = {at: now + place * MICROSECOND for place, at in enumerate(moments)}
    for table in (dumps, sightings):
        keys = connection.execute(
            select(*{*table.primary_key, table.c.at}).where(table.c.at > now)
        ).mappings()
        changes = [{f"its_{name}": row[name] for name in row} | {"at": moved[row["at"]]} for row in keys]
        if changes:
            found = (column == bindparam(f"its_{column.name}") for column in table.primary_key)
            connection.execute(table.update().where(*found), changes)


def _undo_going_stale(connection: Connection, now: datetime) -> None:
    """Make active again the listings that went stale only because the clock ran ahead."""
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
