"""A user's deliveries: what was sent, what waits and why, and what failed and can be tried again."""

from datetime import datetime, time
from typing import Literal, NamedTuple

from sqlalchemy import Connection, func, select

from doorstep.alerts.destinations import SHOWN_LABEL, owned_destinations
from doorstep.alerts.outbox import TERMINAL, reopen
from doorstep.alerts.timing import Timing
from doorstep.store.cursors import ResultPage, newest_rows
from doorstep.store.rows import DeliveryRow
from doorstep.store.schema.accounts import users
from doorstep.store.schema.alerts import deliveries, destinations, searches
from doorstep.store.schema.history import listings

Status = Literal["pending", "sent", "failed", "cancelled"]
Reason = Literal["paused", "quiet_hours", "digest", "lasting", "retry", "turn"]

WAITS: dict[Reason, str] = {
    "paused": "Waits until its destination is resumed",
    "quiet_hours": "Waits for quiet hours to end",
    "digest": "Waits for the daily digest",
    "lasting": "Waits to see whether the trouble lasts",
    "retry": "Waits for the next try",
    "turn": "Waits for its turn",
}


class Delivery(NamedTuple):
    id: int
    destination_id: int
    kind: str
    status: Status
    attempts: int
    error: str | None  # or why it was cancelled
    created_at: datetime
    sent_at: datetime | None
    destination: str
    about: str | None
    property_id: int | None
    waits_for: Reason | None
    waits_until: datetime | None


class _Row(DeliveryRow):
    destination: str
    destination_status: str
    destination_error: str | None
    rests_until: datetime
    about: str | None
    property_id: int | None
    digest_at: time | None
    quiet_from: time | None
    quiet_until: time | None
    time_zone: str | None


_ROWS = (
    select(deliveries, listings.c.property_id, users.c.time_zone, destinations.c.rests_until)
    .add_columns(SHOWN_LABEL.label("destination"), destinations.c.status.label("destination_status"))
    .add_columns(destinations.c.error.label("destination_error"))
    .add_columns(func.coalesce(deliveries.c.text, listings.c.title, listings.c.url).label("about"))
    .add_columns(*searches.c["digest_at", "quiet_from", "quiet_until"])
    .select_from(deliveries.join(destinations).join(users).outerjoin(listings))
    .outerjoin(searches, searches.c.id == deliveries.c.search_id)
)


def delivery_page(
    connection: Connection,
    owner_id: int,
    now: datetime,
    *,
    destination_id: int | None = None,
    status: Status | None = None,
    cursor: str | None = None,
    limit: int = 50,
) -> ResultPage[Delivery]:
    """A page of a user's deliveries, the newest first."""
    query = _ROWS.where(destinations.c.owner_id == owner_id, destinations.c.channel != TERMINAL)
    if destination_id is not None:
        query = query.where(destinations.c.id == destination_id)
    if status:
        query = query.where(deliveries.c.status == status)
    page = newest_rows(connection, _Row, query, deliveries.c.id, cursor, limit)
    return ResultPage([_delivery(row, now) for row in page.items], page.next_cursor)


def retry_deliveries(
    connection: Connection, owner_id: int, now: datetime, *, destination_id: int | None = None
) -> int:
    """Enable what was disabled, and make what failed or is backing off due now. Returns how many."""
    chosen = select(destinations.c.id).filter_by(owner_id=owner_id)
    if destination_id is not None:
        owned_destinations(connection, owner_id, [destination_id])
        chosen = chosen.filter_by(id=destination_id)
    return reopen(connection, connection.scalars(chosen).all(), now)


def _delivery(row: _Row, now: datetime) -> Delivery:
    reason, until = _wait(row, now) if row["status"] == "pending" else (None, None)
    return Delivery(
        id=row["id"],
        destination_id=row["destination_id"],
        kind=row["kind"],
        status=row["status"],
        attempts=row["attempts"],
        error=row["error"] or (row["destination_error"] if reason == "retry" else None),
        created_at=row["created_at"],
        sent_at=row["sent_at"],
        destination=row["destination"],
        about=row["about"],
        property_id=row["property_id"],
        waits_for=reason,
        waits_until=until,
    )


def _wait(row: _Row, now: datetime) -> tuple[Reason, datetime | None]:
    if row["destination_status"] == "paused":
        return "paused", None
    timing, zone = Timing(row["digest_at"], row["quiet_from"], row["quiet_until"]), row["time_zone"]
    ready_at = max(row["due_at"], row["rests_until"], now)
    until = timing.after_quiet(ready_at, zone)
    if until > ready_at or (until > now and timing.ends_quiet(until, zone)):
        return "quiet_hours", until
    if row["due_at"] > now and not row["attempts"]:
        return "lasting" if row["topic"] else "digest", until
    is_retry = row["attempts"] or row["destination_error"]
    return "retry" if is_retry else "turn", until if until > now else None
