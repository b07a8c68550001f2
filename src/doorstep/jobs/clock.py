"""Recovery from a system clock that ran ahead and was put right.

What was written meanwhile lies in the future: no work would fall due, and every sighting would seem outdated.
A clock that is now behind looks much the same, and must never be allowed to rewrite the history.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, func, select

from doorstep.catalog.rewinding import rewind_catalog
from doorstep.catalog.stored import lock_catalog
from doorstep.store.database import DatabaseUnavailable
from doorstep.store.home import Home
from doorstep.store.schema.alerts import deliveries, destinations, searches
from doorstep.store.schema.collection import runs
from doorstep.store.schema.hosts import hosts
from doorstep.store.schema.work import work

log = logging.getLogger(__name__)

LOOK_EVERY_SECONDS = 15.0
SKEW = timedelta(minutes=2)  # between the machines of a cluster; so small a step is simply waited out
SLIP = timedelta(hours=26)  # as much as a wrong time zone: whichever clock was right, little is lost
EARLIEST = datetime(2026, 1, 1, tzinfo=UTC)  # a clock that says less has lost its battery


@asynccontextmanager
async def minding_the_clock(home: Home) -> AsyncIterator[None]:
    """Looks before any work starts, and then now and again."""

    async def keep_looking(was_behind: bool) -> None:
        while True:
            await asyncio.sleep(LOOK_EVERY_SECONDS)
            with suppress(DatabaseUnavailable):  # the runner reports that
                was_behind = await _look(home, was_behind)

    looking = asyncio.create_task(keep_looking(await _look(home, was_behind=False)))
    try:
        yield
    finally:
        looking.cancel()


async def _look(home: Home, was_behind: bool) -> bool:
    """Returns whether the clock is behind."""
    if not await home.reading(_future_runs, home.now()):
        return False
    behind = not await home.writing(_recover, home)
    if behind and not was_behind:
        log.warning(
            "The clock says %s, which is long before the latest run. Nothing is due until it is put right.",
            f"{home.now():%Y-%m-%d %H:%M} UTC",
        )
    return behind


def _future_runs(connection: Connection, now: datetime) -> tuple[int, datetime, datetime] | None:
    """The first one's id, and when the first and the last started."""
    bounds = select(func.min(runs.c.id), func.min(runs.c.started_at), func.max(runs.c.started_at))
    first_id, first, last = connection.execute(bounds.where(runs.c.started_at > now + SKEW)).one()
    return (first_id, first, last) if first_id else None


def _recover(connection: Connection, home: Home) -> bool:
    lock_catalog(connection)
    now = home.now()
    if not (future := _future_runs(connection, now)):  # another process has seen to it
        return True
    first_id, first, last = future
    # If the clock is right, all those runs took place between the one before them and now.
    before = connection.scalar(
        select(runs.c.started_at).where(runs.c.id < first_id).order_by(runs.c.id.desc()).limit(1)
    )
    room = now - before if before else min(now - EARLIEST, SLIP)
    if last - now > SLIP and last - first > room:
        return False
    rewind_catalog(connection, home.settings, now)
    _rewind_alerts(connection, now)
    _rewind_schedule(connection, now, last - now, home.settings.schedule.lease)
    log.warning("The clock has gone back from %s. Later dates are now today's.", f"{last:%Y-%m-%d %H:%M} UTC")
    return True


def _rewind_alerts(connection: Connection, now: datetime) -> None:
    misdated = (deliveries.c.created_at > now) | (deliveries.c.attempts > 0)
    waiting = deliveries.update().where(deliveries.c.status == "pending", deliveries.c.due_at > now, misdated)
    connection.execute(waiting.values(due_at=now))
    dates = deliveries.c["happened_at", "created_at", "sent_at"]
    for column in (*dates, searches.c.created_at, destinations.c.rests_until):
        connection.execute(column.table.update().where(column > now).values({column: now}))


def _rewind_schedule(connection: Connection, now: datetime, step: timedelta, lease: timedelta) -> None:
    """Work that turns out not to be due, such as a digest, puts itself off again."""
    later = work.update().where(work.c.due_at > now)
    connection.execute(later.where(work.c.token.is_(None)).values(due_at=now))
    connection.execute(later.where(work.c.token.is_not(None)).values(due_at=now + lease))
    for host in connection.execute(select(hosts).where(hosts.c.paused_until > now + step)).all():
        connection.execute(
            hosts.update().filter_by(name=host.name).values(paused_until=host.paused_until - step)
        )
