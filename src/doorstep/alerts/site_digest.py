"""One message for all of a city's sites that are in trouble. Among hundreds, a few always are."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from sqlalchemy import Connection, func, select

from doorstep.alerts.outbox import UNSENT, cancel, owe
from doorstep.collect.feeds import IS_SITE
from doorstep.store.schema.alerts import deliveries
from doorstep.store.schema.collect import feeds, sources

TOPIC = "sites"
GATHER_FOR = timedelta(hours=1)
AT_MOST_EVERY = timedelta(hours=24)
MOST_NAMED = 20  # for each kind of trouble

_HEADINGS = {"blocked": "Refusing Doorstep", "failing": "Not answering", "unhealthy": "Probably changed"}


def update_digest(connection: Connection, audience: Mapping[int, int | None], now: datetime) -> None:
    """Keep the one notice that lists a city's troubled sites current.

    A digest that is waiting is brought up to date. Those in `audience` who have none are owed one. `audience`
    has destinations, each with the search whose quiet hours it keeps, if any.
    """
    text, is_digest = _text(connection), deliveries.c.topic == TOPIC
    connection.execute(deliveries.update().where(is_digest, ~UNSENT).values(cleared_at=now))  # to be pruned
    if text is None:
        cancel(connection, is_digest, "The trouble was over before this went.")
        return
    waiting = deliveries.update().where(is_digest, UNSENT).values(text=text)
    served = set(connection.scalars(waiting.returning(deliveries.c.destination_id)))
    sent = select(deliveries.c.destination_id, func.max(deliveries.c.sent_at).label("at")).where(is_digest)
    last = {
        row.destination_id: row.at for row in connection.execute(sent.group_by(deliveries.c.destination_id))
    }
    notice = {"kind": "notice", "topic": TOPIC, "text": text, "happened_at": now}
    owed = [
        notice
        | {"destination_id": n, "search_id": search_id}
        | {"due_at": max(now + GATHER_FOR, last[n] + AT_MOST_EVERY if last.get(n) else now)}
        for n, search_id in audience.items()
        if n not in served
    ]
    owe(connection, owed, now)


def _text(connection: Connection) -> str | None:
    query = select(sources.c.name, feeds.c.trouble).join_from(feeds, sources).order_by(sources.c.name)
    troubled = {
        row.name: row.trouble
        for row in connection.execute(query.where(feeds.c.trouble.is_not(None), IS_SITE))
    }
    if not troubled:
        return None
    lines = [f"{len(troubled)} sites are in trouble" if len(troubled) > 1 else "One site is in trouble"]
    for state, heading in _HEADINGS.items():
        if names := [name for name, trouble in troubled.items() if trouble == state]:
            more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
            lines.append(f"{heading}: {', '.join(names[:MOST_NAMED])}{more}")
    return "\n".join([*lines, "Doorstep keeps trying. Its list of sources says what to do about each."])
