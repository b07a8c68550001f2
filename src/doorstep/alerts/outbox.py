"""Deliveries that are owed, and the work that gets them sent.

Work is about a destination, not a delivery. So one worker at a time, in any process, serves a
destination: it can keep the service's pace, and see a backlog whole.
"""

import uuid
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, bindparam, exists, func, select

from doorstep.store import work
from doorstep.store.batches import Values, batches, upsert
from doorstep.store.database import lock_outbox
from doorstep.store.schema.alerts import deliveries, destinations
from doorstep.store.schema.work import work as work_rows

TERMINAL = "terminal"
DELIVER = "deliver"  # a destination has something to send now
WAKE = "deliver_later"  # it will have, when this falls due
AILING_AFTER = 3  # failures in a row
SOON = timedelta(seconds=5)
CLOSED = ("unsubscribed", "suspended")  # nothing is owed to such a destination, and its owner can't resume it

UNSENT = deliveries.c.status.in_(("pending", "failed"))

_BLANK = dict.fromkeys(column.name for column in deliveries.c if not column.primary_key)
_FIRST_DUE = select(func.min(deliveries.c.due_at)).where(
    deliveries.c.destination_id == destinations.c.id, deliveries.c.status == "pending"
)
_NEXT_DUE = select(
    *destinations.c["id", "channel", "failures", "rests_until"], _FIRST_DUE.scalar_subquery().label("due_at")
).where(destinations.c.status == "active", destinations.c.id.in_(bindparam("ids")))


def print_kind(destination_id: int) -> str:
    """The kind of work that prints to one terminal. Each has its own, so only its `watch` takes it."""
    return f"print:{destination_id}"


def owe(connection: Connection, owed: Sequence[Values], now: datetime) -> None:
    if not owed:
        return
    lock_outbox(connection)
    fresh = _BLANK | {"status": "pending", "attempts": 0, "due_at": now, "created_at": now}
    rows = [fresh | {"key": uuid.uuid4().hex} | values for values in owed]
    connection.execute(upsert(connection, deliveries).on_conflict_do_nothing(), rows)
    schedule(connection, {row["destination_id"] for row in owed}, now)


def schedule(connection: Connection, destination_ids: Collection[int], now: datetime) -> datetime | None:
    """Ask for the work that these destinations' pending deliveries need next. Returns the first `WAKE`."""
    lock_outbox(connection)
    wanted = defaultdict(list)
    for batch in batches(destination_ids):
        for row in connection.execute(_NEXT_DUE, {"ids": batch}):
            if row.due_at is None:
                continue
            due_at = max(row.due_at, row.rests_until)
            if row.channel == TERMINAL and due_at <= now:
                wanted[print_kind(row.id), "", now].append(row.id)
            elif due_at <= now:
                # Destinations that fail wait in a lane of their own, where they hold up no sound one.
                wanted[DELIVER, f"{row.channel} retry" if row.failures else row.channel, now].append(row.id)
            else:
                wanted[WAKE, "", due_at].append(row.id)
    for (kind, lane, due_at), ids in wanted.items():
        work.enqueue(connection, kind, ids, due_at, lane=lane)
    return min((due_at for kind, _, due_at in wanted if kind == WAKE), default=None)


def cancelled(reason: str) -> Values:
    return {"status": "cancelled", "error": reason}


def cancel(connection: Connection, which: ColumnElement[bool], reason: str) -> None:
    """Cancel those of these deliveries that are unsent. They stay listed, with the reason."""
    lock_outbox(connection)
    connection.execute(deliveries.update().where(UNSENT, which).values(cancelled(reason)))


def reopen(connection: Connection, destination_ids: Collection[int], now: datetime) -> int:
    """Enable disabled destinations, and make their failed or retrying deliveries due. Returns how many.

    Each keeps its error until a message gets through.
    """
    lock_outbox(connection)  # so that no sender records an outcome in between
    chosen = destinations.update().where(
        destinations.c.id.in_(destination_ids), destinations.c.status.in_(("active", "disabled"))
    )
    revived = chosen.values(status="active", failures=0, rests_until=now)
    ids = connection.scalars(revived.returning(destinations.c.id)).all()
    stuck = deliveries.update().where(
        deliveries.c.destination_id.in_(ids),
        (deliveries.c.status == "failed")
        | ((deliveries.c.status == "pending") & (deliveries.c.attempts > 0)),
    )
    count = connection.execute(stuck.values(status="pending", attempts=0, due_at=now)).rowcount
    schedule(connection, ids, now)
    return count


def notify(connection: Connection, destination_ids: Collection[int], text: str, now: datetime) -> None:
    notice = {"kind": "notice", "text": text, "happened_at": now}
    owe(connection, [notice | {"destination_id": n} for n in destination_ids], now)


def notify_operator(connection: Connection, text: str, now: datetime) -> None:
    """Queue a text for the destinations that take notices. Its first line is the title."""
    lock_outbox(connection)
    flagged = select(destinations.c.id).where(destinations.c.notices, destinations.c.status == "active")
    notify(connection, connection.scalars(flagged).all(), text, now)


def deliveries_due_soon(connection: Connection, now: datetime) -> bool:
    """Whether a delivery is about to go, so that a command should wait before it exits.

    Those of a service that keeps failing don't count.
    """
    queued = exists().where(
        work_rows.c.kind.in_((DELIVER, WAKE)), work_rows.c.subject == destinations.c.id, ~work_rows.c.dead
    )
    owed = exists().where(
        deliveries.c.destination_id == destinations.c.id,
        deliveries.c.status == "pending",
        deliveries.c.due_at <= now + SOON,
        deliveries.c.attempts < AILING_AFTER,
    )
    ready = (
        destinations.c.status == "active",
        destinations.c.failures < AILING_AFTER,
        destinations.c.rests_until <= now + SOON,
    )
    query = select(destinations.c.id).where(destinations.c.channel != TERMINAL, *ready, queued, owed)
    return connection.scalar(query.limit(1)) is not None
