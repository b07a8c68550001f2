"""One host's budget: requests wait here for this process's turn, and then for their own."""

import asyncio
import logging
import random
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import datetime, timedelta
from time import monotonic

from doorstep.installation import Installation
from doorstep.net.errors import Paused, Unreachable
from doorstep.net.turns import HostState, Traffic, Turns
from doorstep.store.database import DatabaseUnavailable

JITTER = 0.3  # only ever adds to the delay
LONGEST_REST = 30.0  # a longer one is a pause
URGENT_IN_A_ROW = 3  # so that a fast feed can't starve the backlog

log = logging.getLogger(__name__)

ASK_EVERY = 0.1  # seconds, while another process has the turn
CHECK_EVERY = 0.5  # while this one has it
KEEP_IDLE_TURN = 2.0
KEEP_BESIDE_OTHERS = 15.0  # while other hosts are in use, as one write renews them all
LONGEST_PAUSE = 24 * 3600


class Pace:
    def __init__(self, delay: float, concurrency: int) -> None:
        self.delay = delay
        self.crawl_delays: dict[str, float] = {}  # a host and its `www.` each have a robots.txt
        self.in_flight = 0
        self._concurrency = concurrency
        self._last_request = self._rests_until = 0.0
        self._stretch = 1.0

    @property
    def traffic(self) -> Traffic:
        now = monotonic()
        return Traffic(now - self._last_request, max(0, self._rests_until - now))

    def carry_on_from(self, traffic: Traffic) -> None:
        self._last_request = monotonic() - traffic.since_last_request
        self.rest(min(traffic.rest_left, LONGEST_REST))

    def rest(self, seconds: float) -> None:
        self._rests_until = max(self._rests_until, monotonic() + seconds)

    def seconds_to_wait(self) -> float:
        if self.in_flight >= self._concurrency:
            return float("inf")
        gap = max([self.delay * self._stretch, *self.crawl_delays.values()])
        return max(self._last_request + gap, self._rests_until) - monotonic()

    def started(self) -> None:
        self.in_flight += 1
        self._last_request = monotonic()
        self._stretch = 1 + JITTER * random.random()

    def finished(self) -> None:
        # The gap starts again here: a slow handshake must not bring two arrivals closer together.
        self.in_flight -= 1
        self._last_request = monotonic()


class Line:
    """Waiting requests, the urgent ones first."""

    def __init__(self) -> None:
        self._urgent: deque[asyncio.Future[None]] = deque()
        self._ordinary: deque[asyncio.Future[None]] = deque()
        self._urgent_in_a_row = 0

    def __bool__(self) -> bool:
        for waiting in (self._urgent, self._ordinary):
            while waiting and waiting[0].cancelled():
                waiting.popleft()
        return bool(self._urgent or self._ordinary)

    def join(self, *, urgent: bool) -> asyncio.Future[None]:
        place = asyncio.get_running_loop().create_future()
        (self._urgent if urgent else self._ordinary).append(place)
        return place

    def admit_one(self) -> None:
        is_urgent = self._urgent and not (self._ordinary and self._urgent_in_a_row >= URGENT_IN_A_ROW)
        self._urgent_in_a_row = self._urgent_in_a_row + 1 if is_urgent else 0
        (self._urgent if is_urgent else self._ordinary).popleft().set_result(None)

    def fail_all(self, error: Exception) -> None:
        while self:
            (self._urgent or self._ordinary).popleft().set_exception(error)


def _next_check() -> float:
    """The time of the next check, on a fixed beat so that the checks of all hosts are made together."""
    return (monotonic() // CHECK_EVERY + 1) * CHECK_EVERY


class Budget:
    def __init__(
        self, installation: Installation, host: str, delay: float, turns: Turns | None = None
    ) -> None:
        """Set up a host's budget. The hosts of one client share its `turns`."""
        self.host = host
        self.pace = Pace(delay, installation.settings.network.concurrency)
        self._now = installation.now
        self._turns = turns or Turns(installation.db)
        self._line = Line()
        self._paused_until: datetime | None = None
        self._changed = asyncio.Event()
        self._closing = False
        self._server: asyncio.Task[None] | None = None
        self._writes: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def slot(self, *, urgent: bool = False) -> AsyncIterator[None]:
        if paused := self._paused():
            raise paused
        place = self._line.join(urgent=urgent)
        if self._server is None or self._server.done():
            self._server = asyncio.create_task(self._serve())
        self._changed.set()
        try:
            await place
            yield
        finally:
            # A request that is cancelled just as it is admitted has a slot to give back too.
            if place.done() and not place.cancelled() and place.exception() is None:
                self.pace.finished()
                self._changed.set()

    def pause(self, seconds: float) -> Paused:
        """Pause requests to the host, and return the error to raise.

        It holds here at once, and in other processes as soon as it is written.
        """
        until = self._now() + timedelta(seconds=min(seconds, LONGEST_PAUSE))
        self._paused_until = until = max(until, self._paused_until or until)
        self._changed.set()
        write = asyncio.create_task(self._share_pause(until))
        self._writes.add(write)
        write.add_done_callback(self._writes.discard)
        return Paused(self.host, until)

    async def close(self) -> None:
        self._closing = True
        self._changed.set()
        await asyncio.gather(*self._writes, *filter(None, [self._server]))

    async def _serve(self) -> None:
        try:
            while self._has_work():
                standing = self._heed(await asyncio.to_thread(self._turns.ask, self.host))
                if standing.ours:
                    self.pace.carry_on_from(standing.traffic)
                    await self._use_turn()
                    await asyncio.gather(*self._writes)  # the next holder must see a pause
                    await asyncio.to_thread(self._turns.give_up, self.host, self.pace.traffic)
                else:
                    await asyncio.sleep(ASK_EVERY)
        except Exception as error:  # the database's: nobody awaits this task, so the requests are told
            self._line.fail_all(error)

    async def _use_turn(self) -> None:
        """Admit waiting requests at the host's pace, until the turn is idle, lost or wanted elsewhere.

        A turn is good for at least one request.
        """
        check_at, wanted, served = _next_check(), False, False
        while not self._closing:
            if monotonic() >= check_at:
                standing = self._heed(await self._turns.keep(self.host, self.pace.traffic))
                if not standing.ours:
                    return
                check_at, wanted = _next_check(), standing.wanted
            if self._has_work() and not (wanted and served):
                wait = self.pace.seconds_to_wait()
                if wait <= 0:
                    served = True
                    self.pace.started()
                    self._turns.used_at = monotonic()
                    self._line.admit_one()
                else:
                    await self._wait_for_change(min(wait, check_at - monotonic()))
            elif self.pace.in_flight or not (wanted or self._is_idle()):
                await self._wait_for_change(check_at - monotonic())
            else:
                return

    def _is_idle(self) -> bool:
        are_others_busy = monotonic() - self._turns.used_at < KEEP_IDLE_TURN
        longest = KEEP_BESIDE_OTHERS if are_others_busy else KEEP_IDLE_TURN
        return self.pace.traffic.since_last_request > longest

    def _has_work(self) -> bool:
        """Whether a request is waiting. All are failed first if the host is paused or this is closing."""
        if self._closing:
            self._line.fail_all(
                Unreachable(f"The request to {self.host} was dropped, as Doorstep is stopping.")
            )
        elif paused := self._paused():
            self._line.fail_all(paused)
        return bool(self._line)

    def _paused(self) -> Paused | None:
        until = self._paused_until
        return Paused(self.host, until) if until and until > self._now() else None

    def _heed(self, standing: HostState) -> HostState:
        self._paused_until = max(filter(None, (self._paused_until, standing.paused_until)), default=None)
        return standing

    async def _wait_for_change(self, seconds: float) -> None:
        self._changed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._changed.wait()

    async def _share_pause(self, until: datetime) -> None:
        try:
            await asyncio.to_thread(self._turns.pause, self.host, until)
        except DatabaseUnavailable as error:
            log.warning("Other processes were not told that %s is paused. %s", self.host, error)
