"""One kind of work, and how a claim of it is seen through. Every runner calls `work_once`."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from sqlalchemy import Connection

from doorstep.catalog.stored import lock_catalog
from doorstep.model import DoorstepError
from doorstep.store import work
from doorstep.store.database import DatabaseUnavailable
from doorstep.store.home import Home

log = logging.getLogger(__name__)

Commit = Callable[[Connection], object]


@dataclass(frozen=True)
class Stage:
    kind: str
    # Does any network I/O, and returns the writes that commit together with the work's completion.
    prepare: Callable[[work.Claim], Awaitable[Commit]]
    batch: int = 1
    workers: int = 1  # in each lane


async def work_once(home: Home, stage: Stage, lane: str = "", subject: int | None = None) -> int:
    """Claim what is due and do it. Returns how many rows were claimed."""
    lease = home.settings.schedule.lease
    held = await home.writing(
        lambda connection: work.claim(
            connection, stage.kind, home.now(), lease, lane=lane, limit=stage.batch, subject=subject
        )
    )
    if held is None:
        return 0
    try:
        async with _kept_alive(home, held):
            commit = await stage.prepare(held)
        await home.writing(_complete, home, held, commit)
    except work.LeaseLost:
        log.debug("%s work went to another worker", stage.kind)
    except work.Later as later:
        await home.writing(work.postpone, held, later.until, str(later))
    except asyncio.CancelledError:
        await asyncio.shield(home.writing(work.postpone, held, home.now()))
        raise
    except DatabaseUnavailable:
        raise  # the lease runs out, and the work is due again
    except Exception as error:
        reason = str(error) if isinstance(error, DoorstepError) else f"{type(error).__name__}: {error}"[:300]
        log.log(
            logging.DEBUG if isinstance(error, DoorstepError) else logging.WARNING,
            "%s: %s",
            stage.kind,
            reason,
        )
        log.debug("Traceback:", exc_info=True)
        await home.writing(work.fail, held, home.now(), reason)
    return len(held.subjects)


def _complete(connection: Connection, home: Home, held: work.Claim, commit: Commit) -> None:
    # Always this lock, then work rows: one order for everybody, so no deadlock.
    lock_catalog(connection)
    work.renew(connection, held, home.now() + home.settings.schedule.lease)
    commit(connection)
    work.finish(connection, held, home.now())


@asynccontextmanager
async def _kept_alive(home: Home, held: work.Claim) -> AsyncIterator[None]:
    """Leases are short, so that a crash is soon made good; a live worker keeps renewing its own."""
    lease = home.settings.schedule.lease

    async def renew() -> None:
        while True:
            await asyncio.sleep(lease.total_seconds() / 3)
            try:
                await home.writing(lambda connection: work.renew(connection, held, home.now() + lease))
            except (work.LeaseLost, DatabaseUnavailable) as error:
                log.debug("Could not renew a lease on %s work: %r", held.kind, error)

    renewing = asyncio.create_task(renew())
    try:
        yield
    finally:
        renewing.cancel()
