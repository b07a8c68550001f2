"""What is done when the system clock goes back, so that stored dates lie in the future.

Either clock may have been the wrong one, so history changes only when the operator says `doorstep rewind`.
After a small step the schedule is brought forward, and work goes on. After a large one it waits.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Column, Connection, func, select

from doorstep.history.rewind import columns_of_type, rewind_catalog
from doorstep.history.sightings import SKEW
from doorstep.installation import Installation
from doorstep.model import DoorstepError, Remedy
from doorstep.store.batches import upsert
from doorstep.store.database import DatabaseUnavailable, hold_catalog_still, lock_catalog, lock_outbox
from doorstep.store.schema.alerts import deliveries, destinations
from doorstep.store.schema.collect import runs
from doorstep.store.schema.columns import Expiry
from doorstep.store.schema.work import clock_steps, hosts, work

log = logging.getLogger(__name__)

LOOK_EVERY_SECONDS = 15.0
SLIP = timedelta(hours=26)  # as much as a wrong time zone


class ClockInDoubt(DoorstepError):
    def __init__(self, now: datetime, latest: datetime) -> None:
        super().__init__(
            f"The clock says {now:%Y-%m-%d %H:%M} UTC, but the latest run is dated {latest:%Y-%m-%d %H:%M}.",
            Remedy(
                "If the clock is wrong, put it right. If it is right, the stored dates need a rewind.",
                in_terminal="If the clock is wrong, put it right. If it is right, run `doorstep rewind`.",
            ),
        )


class _FutureRun(NamedTuple):
    id: int
    started_at: datetime


@asynccontextmanager
async def minding_the_clock(installation: Installation) -> AsyncIterator[None]:
    """Check the clock for a step back on entry, and then at intervals until exit."""
    await asyncio.to_thread(mind_the_clock, installation)
    looking = asyncio.create_task(_keep_looking(installation))
    try:
        yield
    finally:
        looking.cancel()


def mind_the_clock(installation: Installation) -> None:
    with installation.db.read() as connection:
        if not (future := _last_future_run(connection, now := installation.now())):
            return
        if future.started_at - now > SLIP:
            raise ClockInDoubt(now, future.started_at)
        if connection.scalar(select(clock_steps).filter_by(run_id=future.id)):
            return  # once for each step, or every look would have every feed polled
    with installation.db.write() as connection:
        hold_catalog_still(connection)  # its writers hold many work rows
        lock_outbox(connection)
        connection.execute(upsert(connection, clock_steps).values(run_id=future.id).on_conflict_do_nothing())
        _bring_schedule_forward(connection, now, installation.settings.schedule.lease)
        _move_expiries(connection, [hosts.c.paused_until], now, future.started_at - now)
    log.warning(
        "The clock has gone back from %s UTC. Work goes on, and no date is changed.",
        f"{future.started_at:%F %R}",
    )


def rewind(installation: Installation) -> datetime | None:
    """Take the clock to be right, and bring dates in the future back to now.

    Returns the date of the latest run, if that was in the future.
    """
    with installation.db.write() as connection:
        lock_catalog(connection)
        lock_outbox(connection)
        if not (future := _last_future_run(connection, now := installation.now())):
            return None
        _bring_schedule_forward(connection, now, installation.settings.schedule.lease)
        _move_expiries(connection, columns_of_type(Expiry), now, future.started_at - now)
        rewind_catalog(connection, installation.settings, now)
        return future.started_at


def settled_time(connection: Connection, now: datetime) -> datetime:
    """The time to measure retention from: now, unless the clock may have just leapt forward.

    A leap counts only once it has stood for a day, so that a wrong clock deletes nothing.
    """
    earlier: datetime | None = connection.scalar(
        select(func.max(runs.c.started_at)).where(runs.c.started_at <= now - SLIP)
    )
    return earlier + SLIP if earlier else now


async def _keep_looking(installation: Installation) -> None:
    """Check the clock at intervals, and warn once if it is behind.

    Under a clock that is behind nothing falls due, so the schedule can be left running.
    """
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


def _last_future_run(connection: Connection, now: datetime) -> _FutureRun | None:
    last = select(func.max(runs.c.id), func.max(runs.c.started_at)).where(runs.c.started_at > now + SKEW)
    found = _FutureRun(*connection.execute(last).one())
    return found if found.id else None


def _bring_schedule_forward(connection: Connection, now: datetime, lease: timedelta) -> None:
    """Make all waiting work due now.

    Work that turns out not to be due, such as a digest, puts itself off again.
    """
    misdated = (deliveries.c.created_at > now) | (deliveries.c.attempts > 0)
    waiting = deliveries.update().where(deliveries.c.status == "pending", deliveries.c.due_at > now, misdated)
    connection.execute(waiting.values(due_at=now))
    connection.execute(destinations.update().where(destinations.c.rests_until > now).values(rests_until=now))
    later = work.update().where(work.c.due_at > now)
    connection.execute(later.where(work.c.token.is_(None)).values(due_at=now))
    connection.execute(later.where(work.c.token.is_not(None)).values(due_at=now + lease))


def _move_expiries(
    connection: Connection, columns: list[Column[datetime]], now: datetime, step: timedelta
) -> None:
    for column in columns:
        for moment in connection.scalars(
            select(column).distinct().where(column > now + step).order_by(column)
        ).all():
            connection.execute(column.table.update().where(column == moment).values({column: moment - step}))
