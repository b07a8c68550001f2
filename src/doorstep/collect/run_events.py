"""The events that one run added, in brief."""

from typing import NamedTuple

from sqlalchemy import Connection, func, select

from doorstep.store.schema.history import events, listings

SHOWN = 8

_WORDS = {"price_changed": "changed price", "stale": "went stale"}


class RunEvents(NamedTuple):
    total: int = 0
    news: int = 0  # those that saved searches hear of
    first: tuple[str, ...] = ()  # in words. New listings come last, as they say the least


def events_of_run(connection: Connection, run_id: int | None) -> RunEvents:
    if run_id is None:
        return RunEvents()
    own = events.c.run_id == run_id
    total, news = connection.execute(
        select(func.count(), func.count().filter(~events.c.silent)).where(own)
    ).one()
    query = select(events, *listings.c["external_id", "title"]).join_from(events, listings).where(own)
    lines = []
    for one in connection.execute(query.order_by(events.c.kind == "listed", events.c.id).limit(SHOWN)):
        prices = " to ".join(f"{price:,}" for price in (one.old_price, one.new_price) if price is not None)
        what = f"{prices} {one.currency or ''}" if prices else one.evidence if one.kind == "corrected" else ""
        name = f"{one.external_id} ({one.title[:60]})" if one.title else one.external_id
        lines.append(f"{one.at:%Y-%m-%d} {name} {_WORDS.get(one.kind, one.kind)}: {what}".rstrip(": "))
    return RunEvents(total, news, tuple(lines))
