"""What one destination should be sent next."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlalchemy import Connection, select

from doorstep.alerts.homes import load_properties
from doorstep.alerts.messages import describe_delivery
from doorstep.alerts.timing import Timing
from doorstep.catalog.stored import Row
from doorstep.channels.message import Message
from doorstep.store.schema.accounts import users
from doorstep.store.schema.alerts import deliveries, destinations, searches
from doorstep.store.schema.catalog import listings

PHOTO_ATTEMPTS = 2  # after these it goes without, in case the photo is the trouble

_DUE = (
    select(
        deliveries,
        listings.c.property_id,
        searches.c.name.label("search"),
        *searches.c["digest_at", "quiet_from", "quiet_until"],
    )
    .outerjoin(listings, listings.c.id == deliveries.c.listing_id)
    .outerjoin(searches, searches.c.id == deliveries.c.search_id)
    .where(deliveries.c.status == "pending")
    .order_by(deliveries.c.due_at, deliveries.c.id)
)


@dataclass
class Batch:
    deliveries: list[Row] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)  # several go as one digest
    hushed: dict[int, datetime] = field(default_factory=dict)  # deliveries that ran into quiet hours


def load_destination(connection: Connection, destination_id: int) -> Row | None:
    query = select(destinations, users.c.time_zone).join(users).where(destinations.c.id == destination_id)
    return connection.execute(query).mappings().first()


def next_batch(connection: Connection, destination: Row, now: datetime, *, most: int, over: int) -> Batch:
    """One delivery; or up to `most`, if they are a daily digest or more than `over` are due."""
    batch, due = Batch(), list[Row]()
    if destination["rests_until"] > now:
        return batch
    query = _DUE.where(deliveries.c.destination_id == destination["id"], deliveries.c.due_at <= now)
    for row in connection.execute(query.limit(max(most, over + 1))).mappings():
        allowed = Timing(None, row["quiet_from"], row["quiet_until"]).after_quiet(
            now, destination["time_zone"]
        )
        if allowed > now:
            batch.hushed[row["id"]] = allowed
        else:
            due.append(row)
    together = len(due) > over or (due and due[0]["digest_at"] is not None)
    batch.deliveries = due[: most if together else 1]
    homes = load_properties(connection, {row["property_id"] for row in batch.deliveries} - {None})
    # Homes that were merged while their alerts waited are told once.
    distinct = {
        (row["property_id"] or row["key"], row["kind"], row["price"]): row for row in batch.deliveries
    }
    for one in distinct.values():
        message = describe_delivery(one, homes.get(one["property_id"]))
        batch.messages.append(message if one["attempts"] < PHOTO_ATTEMPTS else replace(message, photo=None))
    return batch
