"""One kind of work, and how a claim of it is seen through. Every runner calls `work_once`."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Container
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count

from sqlalchemy import Connection

from doorstep.installation import Installation
from doorstep.model import DoorstepError
from doorstep.store import work
from doorstep.store.database import DatabaseUnavailable

log = logging.getLogger(__name__)

AFTER_A_FAULT = timedelta(seconds=30)

_RENEWING = ThreadPoolExecutor(1, "leases")  # the usual threads may all be waiting for the catalog

# It takes whatever lock its writes need. That of a recurring job returns when it is next due.
Commit = Callable[[Connection], object]


@dataclass(frozen=True)
class Stage:
    kind: str
    # Does any network I/O, and returns the writes that commit together with the work's completion.
    prepare: Callable[[work.Claim], Awaitable[Commit]]
    batch: int = 1
    workers: int = 1  # in each lane
    recurring: bool = False  # however often it fails, it is tried again
    lanes: Container[str] | None = None  # all of them, unless given
    grace: float = 0  # seconds that work under way gets to end at a stop, where a repeat would be seen

    def serves(self, kind: str, lane: str) -> bool:
        return kind == self.kind and (self.lanes is None or lane in self.lanes)


async def claim_due(installation: Installation, stage: Stage, lane: str) -> work.Claim | None:
    lease = installation.settings.schedule.lease
    return await installation.writing(
        lambda db: work.claim(db, stage.kind, installation.now(), lease, lane=lane, limit=stage.batch)
    )


async def work_once(installation: Installation, stage: Stage, lane: str = "") -> int:
    """Claim what is due and do it. Returns how many rows were claimed."""
    if held := await claim_due(installation, stage, lane):
        seeing = asyncio.ensure_future(see_through(installation, stage, held))
        try:
            await (asyncio.shield(seeing) if stage.grace else seeing)
        except asyncio.CancelledError:
            with suppress(TimeoutError):
                await asyncio.wait_for(seeing, stage.grace)
            raise
    return len(held.subjects) if held else 0


async def work_now(installation: Installation, stage: Stage, subject: int, lane: str = "") -> None:
    """Do one piece of work whether it is due or not, once nobody else is doing it."""
    lease = installation.settings.schedule.lease
    for tries in count():
        if held := await installation.writing(
            lambda db: work.seize(db, stage.kind, subject, installation.now(), lease, lane=lane)
        ):
            if failure := await see_through(installation, stage, held):
                raise failure
            return
        if not tries:
            log.info(
                "Another process holds this %s. Waiting for it to finish, or to be given up for dead.",
                stage.kind,
            )
        await asyncio.sleep(0.25)


async def see_through(installation: Installation, stage: Stage, held: work.Claim) -> Exception | None:
    """Returns what went wrong, once that is on the work's row. Raises what any other work would meet too."""
    try:
        async with _kept_alive(installation, held):
            commit = await stage.prepare(held)
            await installation.writing(_complete, installation, held, commit)
    except work.LeaseLost:
        log.debug("%s work went to another worker", stage.kind)
        return DoorstepError(f"Another process has taken over this {stage.kind}.")
    except work.Later as later:
        await installation.writing(work.postpone, held, later.until, str(later))
    except asyncio.CancelledError:
        await asyncio.shield(installation.writing(work.postpone, held, installation.now()))
        raise
    except DatabaseUnavailable:
        raise  # the lease runs out, and the work is due again
    except OSError as error:  # a full disk is no fault of this record's
        await installation.writing(
            work.postpone, held, installation.now() + installation.settings.schedule.lease, str(error)
        )
        raise
    except Exception as error:
        reason = str(error) if isinstance(error, DoorstepError) else f"{type(error).__name__}: {error}"[:300]
        routine = isinstance(error, DoorstepError) and not stage.recurring
        log.log(logging.DEBUG if routine else logging.WARNING, "A %s failed: %s", stage.kind, reason)
        log.debug("Traceback:", exc_info=True)
        if stage.recurring:
            await installation.writing(work.postpone, held, installation.now() + AFTER_A_FAULT, reason)
        else:
            await installation.writing(work.fail, held, installation.now(), reason)
        return error
    return None


def _complete(connection: Connection, installation: Installation, held: work.Claim, commit: Commit) -> None:
    next_turn = commit(connection)
    # The fence comes last: whoever holds a lock that `commit` waits for may be asking for this very work.
    work.renew(connection, held, installation.now() + installation.settings.schedule.lease)
    if isinstance(next_turn, datetime):
        work.reschedule(connection, held, next_turn)
    else:
        work.finish(connection, held, installation.now())


@asynccontextmanager
async def _kept_alive(installation: Installation, held: work.Claim) -> AsyncIterator[None]:
    """Leases are short, so that a crash is soon made good; a live worker keeps renewing its own.

    Also while it queues to commit, or a message that it has sent would be sent again.
    """
    lease = installation.settings.schedule.lease

    def prolong() -> None:
        with installation.db.write() as connection:
            work.prolong(connection, held, installation.now() + lease)

    async def renew() -> None:
        while True:
            await asyncio.sleep(lease.total_seconds() / 3)
            try:
                await asyncio.get_running_loop().run_in_executor(_RENEWING, prolong)
            except DatabaseUnavailable as error:
                log.debug("Could not renew a lease on %s work: %r", held.kind, error)

    renewing = asyncio.create_task(renew())
    try:
        yield
    finally:
        renewing.cancel()


def recurring_stage(installation: Installation, kind: str, job: Callable[[], Awaitable[timedelta]]) -> Stage:
    """`job` returns how long to wait before its next turn."""

    async def prepare(held: work.Claim) -> Commit:
        wait = await job()
        return lambda connection: installation.now() + wait

    return Stage(kind, prepare, recurring=True)
