"""An alert in doubt waits for what is on its way: the advert's own page, and a bargain's photos."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from doorstep.alerts.changes import Change
from doorstep.history.events import ALERT, MATCH
from doorstep.installation import Installation
from doorstep.model.scams import CLONES_SHARE
from doorstep.search.estimates import over_estimate
from doorstep.stage import Commit, Stage
from doorstep.store import work
from doorstep.store.batches import batches
from doorstep.store.schema.history import events, listings
from doorstep.store.schema.work import work as work_rows

PAGE_WAIT = "page_wait"  # of an event, until it is planned again

PATIENCE = timedelta(minutes=15)
PATIENCE_FOR_A_BARGAIN = timedelta(minutes=2)  # a true one is the alert that can least wait
LOOK_AGAIN = timedelta(seconds=10)  # for a page that fails; one that lands announces its events itself

_PAGE = work_rows.c
_AWAITED = (
    select(events.c.id, events.c.recorded_at, _PAGE.due_at)
    .join_from(events, listings)
    .join(work_rows, (_PAGE.kind == "detail") & (_PAGE.subject == listings.c.id))
    .where(listings.c.detailed_at.is_(None), ~_PAGE.dead)
    .where(_PAGE.token.is_not(None) | (_PAGE.attempts < 2))  # one that has failed twice may never come
)
# Its page brings its words and its photos, and after each the advert is matched again.
_EVIDENCE_AWAITED = select(*_PAGE["kind", "subject", "lane", "token", "due_at"]).where(
    _PAGE.kind.in_(("detail", "photos", MATCH)), ~_PAGE.dead, _PAGE.token.is_not(None) | (_PAGE.attempts == 0)
)


def unvetted_bargains(connection: Connection, changes: Iterable[Change], now: datetime) -> set[int]:
    """Find the events whose page or photos may yet show a scam, and have those photos fetched first."""
    waiting = set()
    for event in (one.event for one in changes if _is_as_cheap_as_a_clone(one)):
        for row in connection.execute(_EVIDENCE_AWAITED.where(_PAGE.subject == event["listing_id"])).all():
            if max(now, row.due_at) < event["recorded_at"] + PATIENCE_FOR_A_BARGAIN:
                waiting.add(event["id"])
                if row.kind == "photos" and row.token is None:
                    work.enqueue(
                        connection, row.kind, [row.subject], row.due_at, lane=row.lane, priority=work.NEWS
                    )
    return waiting


def _is_as_cheap_as_a_clone(change: Change) -> bool:
    """Whether the price is as far under its estimate, or its earlier price, as a scam copy's would be."""
    price, before = change.now.facts["comparable_price"], change.before
    earlier = before and before.facts["comparable_price"]
    if price and earlier and price / earlier <= CLONES_SHARE:
        return True
    return change.kind != "removed" and 1 + (over_estimate(change.now.facts) or 0) / 100 <= CLONES_SHARE


def end_waits(connection: Connection, listing_ids: Collection[int], now: datetime) -> None:
    """Plan the waiting events of these listings again at once, as they have just been matched."""
    waits = select(events.c.id).join(work_rows, (_PAGE.kind == PAGE_WAIT) & (_PAGE.subject == events.c.id))
    for batch in batches(listing_ids):
        work.enqueue(connection, ALERT, connection.scalars(waits.where(events.c.listing_id.in_(batch))), now)


def wait_for_pages(
    connection: Connection, in_doubt: Mapping[int, bool], now: datetime, also: Collection[int] = ()
) -> Collection[int]:
    """Hold back the events whose advert's page may yet settle a doubt, and those in `also`.

    `in_doubt` says of each event whether a search lacks a value. Returns those whose doubts must wait.
    """
    waiting = {
        event.id
        for batch in batches([n for n, doubted in in_doubt.items() if doubted])
        for event in connection.execute(_AWAITED.where(events.c.id.in_(batch)))
        if max(now, event.due_at) < event.recorded_at + PATIENCE
    }
    work.take_over(connection, PAGE_WAIT, in_doubt.keys() - waiting.union(also))
    work.enqueue(connection, PAGE_WAIT, waiting.union(also), now + LOOK_AGAIN)
    return waiting


def page_wait_stage(installation: Installation) -> Stage:
    async def prepare(held: work.Claim) -> Commit:
        return lambda connection: work.enqueue(connection, ALERT, held.subjects, installation.now())

    return Stage(PAGE_WAIT, prepare, batch=500)
