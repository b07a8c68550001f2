"""Notices that something is in trouble, and that it has recovered. Each destination gets each once.

A notice's topic names what is in trouble, such as `source 3`. It stays open until it is cleared.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, select

from doorstep.alerts.outbox import cancel, owe
from doorstep.store.database import lock_outbox
from doorstep.store.schema.alerts import deliveries, destinations

# A trouble that keeps coming and going is told only once it has lasted.
LATELY, OFTEN, LASTING = timedelta(hours=24), 2, timedelta(minutes=30)


class Notice(NamedTuple):
    text: str  # its first line is the title
    search_id: int | None = None  # whose quiet hours it keeps


def tell_of_trouble(connection: Connection, topic: str, notices: Mapping[int, Notice], now: datetime) -> None:
    """Queue the notices about a trouble.

    `notices` has one for each destination. Safe to repeat: only those who have yet to hear are told.
    """
    lock_outbox(connection)
    recent = deliveries.c.cleared_at.is_(None) | (deliveries.c.cleared_at > now - LATELY)
    query = select(*deliveries.c["destination_id", "cleared_at"]).filter_by(topic=topic)
    earlier = connection.execute(query.where(recent, deliveries.c.status != "cancelled")).all()
    aware = {row.destination_id for row in earlier if row.cleared_at is None}
    times = Counter(row.destination_id for row in earlier)
    common = {"kind": "notice", "topic": topic, "happened_at": now}
    owed = [
        common
        | notice._asdict()
        | {"destination_id": n, "due_at": now + LASTING if times[n] >= OFTEN else now}
        for n, notice in notices.items()
        if n not in aware
    ]
    owe(connection, owed, now)


def clear_trouble(connection: Connection, topic: str, text: str | None, now: datetime) -> None:
    """Close a trouble.

    Those who heard of it get `text`. A notice that has yet to go is cancelled, as it is no longer true.
    """
    lock_outbox(connection)
    is_open = (deliveries.c.topic == topic) & deliveries.c.cleared_at.is_(None)
    reached = (deliveries.c.status == "sent", destinations.c.status.in_(("active", "paused")))
    told = connection.execute(select(deliveries).join(destinations).where(is_open, *reached)).all()
    cancel(connection, is_open, "The trouble was over before this went.")
    connection.execute(deliveries.update().where(is_open).values(cleared_at=now))
    notice = {"kind": "notice", "text": text, "happened_at": now}
    owed = [
        notice | {"destination_id": row.destination_id, "search_id": row.search_id} for row in told if text
    ]
    owe(connection, owed, now)


def follow_up(connection: Connection, sent_ids: Collection[int], now: datetime) -> None:
    """Queue the word of recovery for notices whose trouble ended while they were being sent."""
    overtaken = select(deliveries).where(deliveries.c.id.in_(sent_ids), deliveries.c.cleared_at.is_not(None))
    owed = [
        {"destination_id": row.destination_id, "search_id": row.search_id}
        | {"kind": "notice", "text": f"This is over: {row.text.splitlines()[0]}", "happened_at": now}
        for row in connection.execute(overtaken)
    ]
    owe(connection, owed, now)
