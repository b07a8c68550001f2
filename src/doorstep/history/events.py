"""A listing's history, and the work of telling people about it."""

from collections.abc import Collection, Container, Mapping, Sequence
from datetime import timedelta

from sqlalchemy import Connection, select

from doorstep.history.prices import in_terms_of
from doorstep.installation import Installation
from doorstep.model.money import Price
from doorstep.store import work
from doorstep.store.batches import Values, batches, insert_rows, update_rows
from doorstep.store.schema.history import events

STILL_NEWS = timedelta(days=1)


def append_events(
    connection: Connection,
    installation: Installation,
    happened: Sequence[Values],
    *,
    awaiting_details: Container[int] = (),
) -> None:
    """An event that isn't silent owes an alert, which waits a moment if its listing's page is on its way."""
    now = installation.now()
    ids = insert_rows(connection, events, [event | {"recorded_at": now} for event in happened])
    news = {n: event["listing_id"] for n, event in zip(ids, happened, strict=True) if not event["silent"]}
    patient = {n for n, listing_id in news.items() if listing_id in awaiting_details}
    work.enqueue(connection, "alert", news.keys() - patient, now)
    work.enqueue(connection, "alert", patient, now + installation.settings.schedule.detail_wait)


def announce_again(connection: Connection, installation: Installation, listing_ids: Collection[int]) -> None:
    """With more known about a listing, its alert need wait no longer, and may suit more searches."""
    now = installation.now()
    recent = select(events.c.id).where(
        events.c.listing_id.in_(listing_ids), ~events.c.silent, events.c.recorded_at > now - STILL_NEWS
    )
    work.enqueue(connection, "alert", connection.scalars(recent).all(), now)


def reword_latest_events(connection: Connection, prices: Mapping[int, Price]) -> None:
    """The same price, better put, is no new event. The event that brought it takes the new wording."""
    changes = {}
    for batch in batches(prices):
        priced = events.c.new_price.is_not(None) | events.c.kind.in_(("listed", "relisted"))
        history = (
            select(events).where(events.c.listing_id.in_(batch), priced).order_by(events.c.at, events.c.id)
        )
        for listing_id, latest in {row.listing_id: row for row in connection.execute(history)}.items():
            changes[latest.id] = reworded(latest._asdict(), prices[listing_id])
    update_rows(connection, events, changes)


def reworded(event: Values, price: Price) -> Values:
    old = event["old_price"] and Price(event["old_price"], event["currency"], event["price_period"])
    return {
        "old_price": in_terms_of(old or None, price),
        "new_price": price.amount,
        "currency": price.currency,
        "price_period": price.period,
    }
