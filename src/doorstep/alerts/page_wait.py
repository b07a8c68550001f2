"""An alert that its card leaves in doubt waits for the advert's own page, while that is on its way."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from doorstep.history.events import ALERT
from doorstep.installation import Installation
from doorstep.stage import Commit, Stage
from doorstep.store import work
from doorstep.store.batches import batches
from doorstep.store.schema.history import events, listings
from doorstep.store.schema.work import work as work_rows

PAGE_WAIT = "page_wait"  # of an event, until it is planned again

PATIENCE = timedelta(minutes=15)
LOOK_AGAIN = timedelta(seconds=10)  # for a page that fails; one that lands announces its events itself

_PAGE = work_rows.c
_AWAITED = (
    select(events.c.id, events.c.recorded_at, _PAGE.due_at)
    .join_from(events, listings)
    .join(work_rows, (_PAGE.kind == "detail") & (_PAGE.subject == listings.c.id))
    .where(listings.c.detailed_at.is_(None), ~_PAGE.dead)
    .where(_PAGE.token.is_not(None) | (_PAGE.attempts < 2))  # one that has failed twice may never come
)


def wait_for_pages(connection: Connection, in_doubt: Mapping[int, bool], now: datetime) -> Collection[int]:
    """Hold back the events whose advert's page may yet settle a doubt.

    `in_doubt` says of each event whether a search lacks a value. Returns those whose doubts must wait.
    """
    waiting = {
        event.id
        for batch in batches([n for n, doubted in in_doubt.items() if doubted])
        for event in connection.execute(_AWAITED.where(events.c.id.in_(batch)))
        if max(now, event.due_at) < event.recorded_at + PATIENCE
    }
    work.take_over(connection, PAGE_WAIT, in_doubt.keys() - waiting)
    work.enqueue(connection, PAGE_WAIT, waiting, now + LOOK_AGAIN)
    return waiting


def page_wait_stage(installation: Installation) -> Stage:
    async def prepare(held: work.Claim) -> Commit:
        return lambda connection: work.enqueue(connection, ALERT, held.subjects, installation.now())

    return Stage(PAGE_WAIT, prepare, batch=500)
