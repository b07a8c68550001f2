"""One kind of work, and how a claim of it is seen through. Every runner calls `work_once`."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Container, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count
from time import monotonic
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection

from doorstep.installation import Installation
from doorstep.model import DoorstepError
from doorstep.store import work
from doorstep.store.bulk import Values
from doorstep.store.database import DatabaseUnavailable
from doorstep.store.group_commit import GroupCommit

log = logging.getLogger(__name__)

T = TypeVar("T")

AFTER_A_FAULT = timedelta(seconds=30)
# A worker of a grouped stage takes so many pieces, or goes on so long, and then waits for their commits.
MOST_AHEAD, AHEAD_SECONDS = 100, 10

_RENEWING = ThreadPoolExecutor(1, "leases")  # the usual threads may all be waiting for the catalog

# It takes whatever lock its writes need. That of a recurring job returns when it is next due.
Commit = Callable[[Connection], object]


class Pending(NamedTuple):
    """What a stage returns when its result waits to be committed with a group."""

    committed: asyncio.Future[None]
    receipt: Values | None


@dataclass(frozen=True)
class Stage:
    kind: str
    # Does any network I/O, and returns the writes that commit together with the work's completion.
    prepare: Callable[[work.Claim], Awaitable[Commit | Pending]]
    batch: int = 1
    workers: int = 1  # in each lane
    recurring: bool = False  # however often it fails, it is tried again
    lanes: Container[str] | None = None  # all of them, unless given
    grace: float = 0  # seconds that work under way gets to end at a stop, where a repeat would be seen
    group: GroupCommit[Any] | None = None  # see `grouped_stage`

    def serves(self, kind: str, lane: str) -> bool:
        return kind == self.kind and (self.lanes is None or lane in self.lanes)


async def claim_due(installation: Installation, stage: Stage, lane: str) -> work.Claim | None:
    return await installation.writing(_claim, installation, stage, lane)


def _claim(
    connection: Connection,
    installation: Installation,
    stage: Stage,
    lane: str,
    last: work.Claim | None = None,
    receipt: Values | None = None,
) -> work.Claim | None:
    """Claim a stage's next due work in a lane.

    `last` is this worker's piece that waits for its group. Its receipt is noted in the same transaction.
    """
    if last and receipt:
        work.note_receipt(connection, last, receipt)
    now, lease, token = installation.now(), installation.settings.schedule.lease, last.token if last else None
    return work.claim(connection, stage.kind, now, lease, lane=lane, limit=stage.batch, token=token)


async def work_once(installation: Installation, stage: Stage, lane: str = "") -> int:
    """Claim what is due and do it. Returns how many rows were claimed."""
    if stage.group:
        return await _work_ahead(installation, stage, lane, stage.group)
    if held := await claim_due(installation, stage, lane):
        seeing = asyncio.ensure_future(see_through(installation, stage, held))
        try:
            await (asyncio.shield(seeing) if stage.grace else seeing)
        except asyncio.CancelledError:
            with suppress(TimeoutError):
                await asyncio.wait_for(seeing, stage.grace)
            raise
    return len(held.subjects) if held else 0


async def _work_ahead(installation: Installation, stage: Stage, lane: str, group: GroupCommit[Any]) -> int:
    """Claim and do piece after piece, while the earlier ones wait for their group. Returns how many."""
    pieces: list[asyncio.Task[Exception | None]] = []
    held, receipt, ends_at = None, None, monotonic() + AHEAD_SECONDS
    try:
        while held := await installation.writing(_claim, installation, stage, lane, held, receipt):
            prepared: asyncio.Future[Values | None] = asyncio.Future()
            pieces.append(asyncio.create_task(see_through(installation, stage, held, prepared.set_result)))
            either: list[asyncio.Future[Any]] = [pieces[-1], prepared]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            receipt = prepared.result() if prepared.done() else None
            has_failed = any(piece.done() and piece.exception() for piece in pieces)
            if has_failed or len(pieces) == MOST_AHEAD or monotonic() > ends_at:
                break
        group.hurry()
        if pieces:
            await asyncio.wait(pieces)
    finally:
        for piece in pieces:
            piece.cancel()
        await asyncio.gather(*pieces, return_exceptions=True)
    for piece in pieces:
        piece.result()
    return len(pieces)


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


async def see_through(
    installation: Installation,
    stage: Stage,
    held: work.Claim,
    on_prepared: Callable[[Values | None], object] = lambda receipt: None,
) -> Exception | None:
    """Do claimed work and commit it. If it fails, note that on its row and return the error.

    An error that any other work would meet too, such as a full disk, is raised.
    """
    try:
        async with _kept_alive(installation, held):
            commit = await stage.prepare(held)
            if isinstance(commit, Pending):
                on_prepared(commit.receipt)
                await commit.committed
            else:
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
    if isinstance(next_turn, datetime):
        work.renew(connection, held, next_turn)
        work.reschedule(connection, held, next_turn, installation.now())
    else:
        work.finish(connection, held, installation.now())


@asynccontextmanager
async def _kept_alive(installation: Installation, held: work.Claim) -> AsyncIterator[None]:
    """Keep renewing a claim's lease while the block runs, including its wait to commit.

    Leases are short, so that a crash is soon made good. If one lapsed, a sent message would be sent again.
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


def grouped_stage(
    installation: Installation,
    kind: str,
    fetch: Callable[[work.Claim], Awaitable[T]],
    keep: Callable[[Connection, Sequence[T]], object],
    receipt_of: Callable[[T], Values | None],
    **options: Any,
) -> Stage:
    """A stage that fetches each piece on its own, and has `keep` write many results at once.

    News is committed without waiting for others. After a crash, a piece that was fetched and not committed
    comes to `fetch` with its result's receipt.
    """

    def complete(connection: Connection, done: Sequence[tuple[work.Claim, T]]) -> None:
        keep(connection, [result for _, result in done])
        subjects: dict[str, list[int]] = defaultdict(list)
        for held, _ in done:
            subjects[held.token] += held.subjects
        for token, its_subjects in subjects.items():
            work.finish(connection, work.Claim(kind, its_subjects, token), installation.now())

    group = GroupCommit(installation.db, complete)

    async def prepare(held: work.Claim) -> Pending:
        result = await fetch(held)
        committed = group.add((held, result))
        if held.priority == work.NEWS:
            group.hurry()
        return Pending(committed, receipt_of(result))

    return Stage(kind, prepare, group=group, **options)


def recurring_stage(installation: Installation, kind: str, job: Callable[[], Awaitable[timedelta]]) -> Stage:
    """A stage that runs `job` again and again. `job` returns how long to wait before its next turn."""

    async def prepare(held: work.Claim) -> Commit:
        wait = await job()
        return lambda connection: installation.now() + wait

    return Stage(kind, prepare, recurring=True)
