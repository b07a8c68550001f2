"""Word of a trouble and of its end. Each destination hears of each once.

A notice's topic names what is in trouble, such as `source 3`. It stays open until it is cleared.
"""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from doorstep.alerts.outbox import UNSENT, cancel, owe
from doorstep.store.database import lock_outbox
from doorstep.store.schema.alerts import deliveries

# A trouble that keeps coming and going is told only once it has lasted.
LATELY, OFTEN, LASTING = timedelta(hours=24), 2, timedelta(minutes=30)

# Each destination, with the search whose quiet hours its notice keeps, if any.
Audience = Mapping[int, int | None]


def tell_of_trouble(connection: Connection, topic: str, audience: Audience, text: str, now: datetime) -> None:
    """Safe to repeat: only those who have yet to hear of it are told. The first line is the title."""
    lock_outbox(connection)
    recent = deliveries.c.cleared_at.is_(None) | (deliveries.c.cleared_at > now - LATELY)
    query = select(*deliveries.c["destination_id", "cleared_at"]).filter_by(topic=topic)
    earlier = connection.execute(query.where(recent, deliveries.c.status != "cancelled")).all()
    aware = {row.destination_id for row in earlier if row.cleared_at is None}
    times = Counter(row.destination_id for row in earlier)
    notice = {"kind": "notice", "topic": topic, "text": text, "happened_at": now}
    owed = [
        notice
        | {"destination_id": n, "search_id": search_id, "due_at": now + LASTING if times[n] >= OFTEN else now}
        for n, search_id in audience.items()
        if n not in aware
    ]
    owe(connection, owed, now)


def clear_trouble(connection: Connection, topic: str, text: str | None, now: datetime) -> None:
    """Those who heard of it get `text`. A notice that has yet to go is cancelled, as it is no longer true."""
    lock_outbox(connection)
    is_open = (deliveries.c.topic == topic) & deliveries.c.cleared_at.is_(None)
    told = connection.execute(select(deliveries).where(is_open, ~UNSENT)).all()
    cancel(connection, is_open, "The trouble was over before this went.")
    connection.execute(deliveries.update().where(is_open).values(cleared_at=now))
    notice = {"kind": "notice", "text": text, "happened_at": now}
    owed = [
        notice | {"destination_id": row.destination_id, "search_id": row.search_id}
        for row in told
        if text and row.status == "sent"
    ]
    owe(connection, owed, now)
