"""A user's deliveries: what was sent, what waits, and what failed and can be tried again."""

from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import Connection, func, select

from doorstep.alerts.destinations import owned_destinations
from doorstep.alerts.outbox import TERMINAL, schedule
from doorstep.store.database import lock_outbox
from doorstep.store.schema.alerts import deliveries, destinations
from doorstep.store.schema.history import listings

Status = Literal["pending", "sent", "failed"]


class Delivery(NamedTuple):
    id: int
    destination_id: int
    kind: str
    status: Status
    attempts: int
    error: str | None
    created_at: datetime
    destination: str
    about: str | None
    property_id: int | None


def list_deliveries(
    connection: Connection,
    owner_id: int,
    *,
    destination_id: int | None = None,
    status: Status | None = None,
    limit: int = 50,
) -> list[Delivery]:
    """The newest first."""
    about = func.coalesce(deliveries.c.text, listings.c.title, listings.c.url)
    query = (
        select(*deliveries.c[Delivery._fields[:7]], destinations.c.label, about, listings.c.property_id)
        .select_from(deliveries.join(destinations).outerjoin(listings))
        .where(destinations.c.owner_id == owner_id, destinations.c.channel != TERMINAL)
    )
    if destination_id is not None:
        owned_destinations(connection, owner_id, [destination_id])
        query = query.where(destinations.c.id == destination_id)
    if status:
        query = query.where(deliveries.c.status == status)
    return [
        Delivery._make(row) for row in connection.execute(query.order_by(deliveries.c.id.desc()).limit(limit))
    ]


def retry_deliveries(
    connection: Connection, owner_id: int, now: datetime, *, destination_id: int | None = None
) -> int:
    """Enable what was disabled, and make what failed or is backing off due now. Returns how many."""
    lock_outbox(connection)  # so that no sender records an outcome in between
    chosen = destinations.update().filter_by(owner_id=owner_id).where(destinations.c.status != "unsubscribed")
    if destination_id is not None:
        owned_destinations(connection, owner_id, [destination_id])
        chosen = chosen.filter_by(id=destination_id)
    revived = chosen.values(status="active", failures=0, error=None, rests_until=now)
    ids = connection.scalars(revived.returning(destinations.c.id)).all()
    stuck = deliveries.update().where(
        deliveries.c.destination_id.in_(ids),
        (deliveries.c.status == "failed")
        | ((deliveries.c.status == "pending") & (deliveries.c.attempts > 0)),
    )
    count = connection.execute(stuck.values(status="pending", attempts=0, due_at=now)).rowcount
    schedule(connection, ids, now)
    return count
