"""Recovery from a system clock that ran ahead and was put right.

What was written meanwhile lies in the future: no work would fall due, and every sighting would seem outdated.
A clock that is now behind looks much the same, and must never be allowed to rewrite the history. So dates are
brought back unasked only where little can be lost, and otherwise the operator says which it is.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from doorstep.history.rewind import rewind_catalog
from doorstep.installation import Installation
from doorstep.model import DoorstepError
from doorstep.store.database import DatabaseUnavailable, lock_catalog
from doorstep.store.schema import all_tables
from doorstep.store.schema.alerts import deliveries, destinations
from doorstep.store.schema.collect import runs
from doorstep.store.schema.work import hosts, work

log = logging.getLogger(__name__)

LOOK_EVERY_SECONDS = 15.0
SKEW = timedelta(minutes=2)  # between the machines of a cluster; so small a step is simply waited out
SLIP = timedelta(hours=26)  # as much as a wrong time zone: whichever clock was right, little is lost


class ClockInDoubt(DoorstepError):
    def __init__(self, now: datetime, latest: datetime) -> None:
        super().__init__(
            f"The clock says {now:%Y-%m-%d %H:%M} UTC, but the latest run is dated {latest:%Y-%m-%d %H:%M}. "
            "If the clock is wrong, put it right. If it is right, run `doorstep rewind`."
        )


class _FutureRuns(NamedTuple):
    first_id: int
    first: datetime
    last: datetime


@asynccontextmanager
async def minding_the_clock(installation: Installation) -> AsyncIterator[None]:
    """Looks before any work starts, and then now and again."""
    await asyncio.to_thread(mind_the_clock, installation)
    looking = asyncio.create_task(_keep_looking(installation))
    try:
        yield
    finally:
        looking.cancel()


def mind_the_clock(installation: Installation) -> None:
    with installation.db.read() as connection:
        future = _future_runs(connection, now := installation.now())
        if future and not _is_safe_to_rewind(connection, future, now):
            raise ClockInDoubt(now, future.last)
    if future and (latest := rewind(installation)):
        log.warning("The clock has gone back from %s UTC. Later dates are now today's.", f"{latest:%F %R}")


def rewind(installation: Installation) -> datetime | None:
    """Believes the clock. Returns the date of the latest run, if that was in the future."""
    with installation.db.write() as connection:
        lock_catalog(connection)
        if not (future := _future_runs(connection, now := installation.now())):
            return None
        _rewind_alerts(connection, now)
        rewind_catalog(connection, installation.settings, now)
        _rewind_deadlines(connection, now, future.last - now, installation.settings.schedule.lease)
        return future.last


def settled_time(connection: Connection, now: datetime) -> datetime:
    """What to delete by: a leap of the clock counts only once it has stood for a day."""
    earlier: datetime | None = connection.scalar(
        select(func.max(runs.c.started_at)).where(runs.c.started_at <= now - SLIP)
    )
    return earlier + SLIP if earlier else now


async def _keep_looking(installation: Installation) -> None:
    """Under a clock that is behind nothing falls due, so the schedule can be left running."""
    in_doubt = False
    while True:
        await asyncio.sleep(LOOK_EVERY_SECONDS)
        try:
            with suppress(DatabaseUnavailable):  # the runner reports that
                await asyncio.to_thread(mind_the_clock, installation)
                in_doubt = False
        except ClockInDoubt as doubt:
            if not in_doubt:
                log.warning("%s Nothing is due until then.", doubt)
            in_doubt = True


def _future_runs(connection: Connection, now: datetime) -> _FutureRuns | None:
    bounds = select(func.min(runs.c.id), func.min(runs.c.started_at), func.max(runs.c.started_at))
    found = _FutureRuns(*connection.execute(bounds.where(runs.c.started_at > now + SKEW)).one())
    return found if found.first_id else None


def _is_safe_to_rewind(connection: Connection, future: _FutureRuns, now: datetime) -> bool:
    """A small step; or a short excursion, whose runs all fit between the one before them and now."""
    before: datetime | None = connection.scalar(
        select(runs.c.started_at).where(runs.c.id < future.first_id).order_by(runs.c.id.desc()).limit(1)
    )
    is_excursion = before is not None and future.last - future.first <= now - before <= SLIP
    return future.last - now <= SLIP or is_excursion


def _rewind_alerts(connection: Connection, now: datetime) -> None:
    misdated = (deliveries.c.created_at > now) | (deliveries.c.attempts > 0)
    waiting = deliveries.update().where(deliveries.c.status == "pending", deliveries.c.due_at > now, misdated)
    connection.execute(waiting.values(due_at=now))
    connection.execute(destinations.update().where(destinations.c.rests_until > now).values(rests_until=now))


def _rewind_deadlines(connection: Connection, now: datetime, step: timedelta, lease: timedelta) -> None:
    """Work that turns out not to be due, such as a digest, puts itself off again."""
    later = work.update().where(work.c.due_at > now)
    connection.execute(later.where(work.c.token.is_(None)).values(due_at=now))
    connection.execute(later.where(work.c.token.is_not(None)).values(due_at=now + lease))
    expiries = (table.c.expires_at for table in all_tables().sorted_tables if "expires_at" in table.c)
    for column in (hosts.c.paused_until, *expiries):
        for moment in connection.scalars(
            select(column).distinct().where(column > now + step).order_by(column)
        ).all():
            connection.execute(column.table.update().where(column == moment).values({column: moment - step}))
