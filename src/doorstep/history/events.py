"""A listing's history, and the work of telling people about it."""

from collections import defaultdict
from collections.abc import Collection, Container, Mapping, Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection, Select, bindparam, select

from doorstep.history.prices import in_terms_of
from doorstep.history.properties import refresh_properties
from doorstep.installation import Installation
from doorstep.model.money import Price
from doorstep.store import work
from doorstep.store.batches import Values, batches, insert_rows, update_rows
from doorstep.store.bulk import among
from doorstep.store.schema.history import events, listings

MATCH = "match"  # of a listing that is new or has changed
HELD_ALERT = "held_alert"  # of an event, until its listing is matched; no stage claims it
ALERT = "alert"  # of an event whose deliveries are to be planned
ERASE = "erase"  # of a listing that has turned out to be an erased person's

STILL_NEWS = timedelta(days=1)

_NEWS = select(events.c.id, events.c.listing_id).where(among(events.c.listing_id, "ids"), ~events.c.silent)
_RECENT_NEWS = _NEWS.where(events.c.recorded_at > bindparam("since"))


def append_events(
    connection: Connection,
    installation: Installation,
    happened: Sequence[Values],
    *,
    awaiting_details: Container[int] = (),
) -> None:
    """Store events, and queue the alerts for them.

    An event that isn't silent owes an alert, which waits a moment if its listing's page is on its way. Ask
    for any matching first, so that the alert waits for that too.
    """
    now = installation.now()
    ids = insert_rows(connection, events, [event | {"recorded_at": now} for event in happened])
    news = {n: event["listing_id"] for n, event in zip(ids, happened, strict=True) if not event["silent"]}
    patient = {n: listing_id for n, listing_id in news.items() if listing_id in awaiting_details}
    _announce(connection, {n: news[n] for n in news.keys() - patient}, now, now)
    _announce(connection, patient, now, now + installation.settings.schedule.detail_wait)


def announce_again(connection: Connection, installation: Installation, listing_ids: Collection[int]) -> None:
    """Queue these listings' recent news for alerts again, due now.

    With more known about a listing, its alert need wait no longer, and may suit more searches.
    """
    now = installation.now()
    recent = connection.execute(_RECENT_NEWS, {"ids": listing_ids, "since": now - STILL_NEWS})
    _announce(connection, {row.id: row.listing_id for row in recent}, now, now)


def break_silence(connection: Connection, installation: Installation, event_ids: Select[int]) -> None:
    """Turn silent events into news, and queue their alerts."""
    if news := _set_silent(connection, event_ids, silent=False):
        now = installation.now()
        _announce(connection, news, now, now)


def silence(connection: Connection, event_ids: Select[int]) -> None:
    """Make events silent, and cancel their queued alerts. An alert that has gone stays sent."""
    cancel_alerts(connection, _set_silent(connection, event_ids, silent=True))


def _set_silent(connection: Connection, event_ids: Select[int], *, silent: bool) -> dict[int, int]:
    """Set the events' `silent` flag, and refresh their properties.

    Returns the listing of each event that changed. Market figures count only news as new.
    """
    query = select(events.c.id, events.c.listing_id, listings.c.property_id).join_from(events, listings)
    wanted = event_ids.where(events.c.silent != silent).correlate(None)
    rows = connection.execute(query.where(events.c.id.in_(wanted))).all()
    update_rows(connection, events, {row.id: {"silent": silent} for row in rows})
    refresh_properties(connection, {row.property_id for row in rows} - {None})
    return {row.id: row.listing_id for row in rows}


def _announce(connection: Connection, news: Mapping[int, int], now: datetime, due_at: datetime) -> None:
    """Queue alert work for events.

    `news` is each event's listing. One that awaits matching goes to the front, and its events are held.
    """
    barred = work.pending(connection, ERASE, set(news.values()))
    news = {n: listing_id for n, listing_id in news.items() if listing_id not in barred}
    unmatched = work.pending(connection, MATCH, set(news.values()))
    held = {n for n, listing_id in news.items() if listing_id in unmatched}
    work.enqueue(connection, MATCH, unmatched, now, priority=work.NEWS)
    work.enqueue(connection, HELD_ALERT, held, due_at)
    work.enqueue(connection, ALERT, news.keys() - held, due_at)


def release_events(connection: Connection, listing_ids: Collection[int]) -> None:
    """Pass the events that were held until these listings were matched on to the alert stage."""
    by_due = defaultdict(list)
    news = connection.scalars(_NEWS, {"ids": listing_ids}).all()
    for n, due_at in work.take_over(connection, HELD_ALERT, news).items():
        by_due[due_at].append(n)
    for due_at, event_ids in by_due.items():
        work.enqueue(connection, ALERT, event_ids, due_at)


def cancel_alerts(connection: Connection, event_ids: Collection[int]) -> None:
    """Drop the queued alert work of these events."""
    for kind in (HELD_ALERT, ALERT):
        work.take_over(connection, kind, event_ids)


def reword_latest_events(connection: Connection, prices: Mapping[int, Price]) -> None:
    """Restate each listing's latest price event with a better wording of the same price."""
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
