"""The single-process runner: every stage's due work, with lanes side by side."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import starmap
from math import inf
from time import monotonic

from sqlalchemy import Connection

from doorstep.installation import Installation
from doorstep.model import DoorstepError
from doorstep.stage import Stage, claim_due, see_through, work_once
from doorstep.store import work
from doorstep.store.database import DatabaseUnavailable

log = logging.getLogger(__name__)

POLL_SECONDS = 1.0  # for work that falls due, or that another process commits
BREATH_SECONDS = 0.01  # between full batches, so that other processes get to write
GATHER_SECONDS = 0.25  # after a short batch while adverts' pages come in, so that the next is fuller
REMIND_AFTER_SECONDS = 600

_EVERY_KIND = ("",)

Slot = tuple[str, str, int]  # kind, lane, worker


async def run_stages(
    installation: Installation, stages: Sequence[Stage], *, until: Callable[[], Awaitable[bool]] | None = None
) -> None:
    """Work until cancelled or, once nothing is due or running, `until()` is true.

    Without `until`, a database out of reach or a full disk is waited for; with it, that is an error.
    """
    bell = _Bell()
    with when_work_is_committed(installation, {stage.kind for stage in stages}, bell.ring):
        await _run(installation, stages, bell, until)


class _Bell:
    """Notes which kinds of work may have fallen due, so that a busy runner need not look in every lane."""

    def __init__(self) -> None:
        self._rung = asyncio.Event()
        self._kinds: set[str] = set()
        self._next_poll = -inf

    def ring(self, kind: str) -> None:
        self._kinds.add(kind)
        self._rung.set()

    def answer(self, *, is_idle: bool) -> Collection[str]:
        """Take the kinds that it rang for; or every kind, when there is time to spare or a poll is due."""
        kinds, self._kinds = self._kinds, set()
        self._rung.clear()
        if not is_idle and monotonic() < self._next_poll:
            return kinds
        self._next_poll = monotonic() + POLL_SECONDS
        return _EVERY_KIND

    async def wait(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(self._next_poll - monotonic()):
                await self._rung.wait()


@contextmanager
def when_work_is_committed(
    installation: Installation, kinds: Container[str], call: Callable[[str], None]
) -> Iterator[None]:
    """Run `call(kind)` on this event loop whenever a thread of this process commits work of these kinds."""
    loop = asyncio.get_running_loop()

    def wake(kind: str) -> None:
        if kind in kinds:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(call, kind)

    installation.db.wakers.add(wake)
    try:
        yield
    finally:
        installation.db.wakers.discard(wake)


async def _run(
    installation: Installation,
    stages: Sequence[Stage],
    bell: _Bell,
    until: Callable[[], Awaitable[bool]] | None,
) -> None:
    running: dict[Slot, asyncio.Task[None]] = {}
    said_at: dict[str, float] = {}

    async def drain(stage: Stage, lane: str) -> None:
        try:
            while claimed := await work_once(installation, stage, lane):
                if claimed == stage.batch > 1:
                    await asyncio.sleep(BREATH_SECONDS)
                elif stage.batch > 1 and any(kind == "detail" for kind, _, _ in running):
                    await asyncio.sleep(GATHER_SECONDS)
        finally:
            bell.ring(stage.kind)

    try:
        while True:
            kinds = bell.answer(is_idle=all(task.done() for task in running.values()))
            try:
                for slot in [slot for slot, task in running.items() if task.done()]:
                    if failure := running.pop(slot).exception():
                        # Or a full disk would have a portal asked for pages that can't be kept.
                        rest = installation.settings.schedule.lease.total_seconds()
                        running[slot] = asyncio.create_task(asyncio.sleep(rest))
                        raise failure
                for stage, lane in await installation.reading(_due, installation, stages, kinds):
                    for slot in {(stage.kind, lane, n) for n in range(stage.workers)} - running.keys():
                        running[slot] = asyncio.create_task(drain(stage, lane))
                if (
                    until
                    and not running
                    and await until()
                    and not await installation.reading(_due, installation, stages)
                ):
                    return
            except (DatabaseUnavailable, OSError) as error:
                if until:
                    raise
                _report_outage(error, said_at)
                await asyncio.sleep(POLL_SECONDS)
            await bell.wait()
    finally:
        for task in running.values():
            task.cancel()
        await asyncio.gather(*running.values(), return_exceptions=True)


def _report_outage(error: Exception, said_at: dict[str, float]) -> None:
    cause = f"{error.strerror}." if isinstance(error, OSError) and error.strerror else str(error)
    if monotonic() - said_at.get(cause, -inf) > REMIND_AFTER_SECONDS:
        said_at[cause] = monotonic()
        log.warning(
            "%s Work goes on by itself once that is mended.",
            error if isinstance(error, DoorstepError) else cause,
        )


async def one_turn_each(installation: Installation, stages: Sequence[Stage]) -> None:
    """Run each due lane of these stages once, side by side.

    For recurring work, which may be due again before the slowest lane has had its turn.
    """

    async def turn(stage: Stage, lane: str) -> Exception | None:
        held = await claim_due(installation, stage, lane)
        return await see_through(installation, stage, held) if held else None

    failures = await asyncio.gather(*starmap(turn, await installation.reading(_due, installation, stages)))
    if failure := next(filter(None, failures), None):
        raise failure


def _due(
    connection: Connection,
    installation: Installation,
    stages: Sequence[Stage],
    kinds: Collection[str] = _EVERY_KIND,
) -> list[tuple[Stage, str]]:
    due = [one for kind in kinds for one in work.due_lanes(connection, installation.now(), kind)]
    return [(stage, lane) for kind, lane in due for stage in stages if stage.serves(kind, lane)]
