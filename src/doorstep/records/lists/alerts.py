"""Tell a list's destinations of the parcels that have joined it."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, select

from doorstep.alerts.outbox import notify
from doorstep.channels.message import clip
from doorstep.records.lists.rows import rows_of
from doorstep.records.lists.saved import SavedList
from doorstep.store.schema.alerts import destinations
from doorstep.store.schema.records import list_destinations

MOST_NAMED = 8


def tell_of_joins(connection: Connection, saved: SavedList, parcel_ids: Sequence[int], now: datetime) -> None:
    """One message, however many join. It passes through other people's servers, so it names no owner."""
    active = select(destinations.c.id).join(list_destinations).where(destinations.c.status == "active")
    destination_ids = connection.scalars(active.where(list_destinations.c.list_id == saved["id"])).all()
    if not parcel_ids or not destination_ids:
        return
    count = len(parcel_ids)
    lines = [f"{count:,} {'property' if count == 1 else 'properties'} joined {saved['name']}"]
    for row in rows_of(connection, saved, parcel_ids[:MOST_NAMED], now, owners=False):
        place = f"{row['address'] or 'No address'} ({row['county']}, parcel {row['parcel_id']})"
        lines.append(clip(f"{place}: {'; '.join(row['why'])}", 220))
    if count > MOST_NAMED:
        lines.append(f"And {count - MOST_NAMED:,} more.")
    notify(connection, destination_ids, "\n".join(lines), now)
