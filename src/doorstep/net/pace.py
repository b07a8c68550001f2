"""When this process may start its next request to a host, and whose request that is."""

import asyncio
import random
from collections import deque
from time import monotonic

from doorstep.net.turns import Traffic

JITTER = 0.3  # only ever adds to the delay
LONGEST_REST = 30.0  # a longer one is a pause
URGENT_IN_A_ROW = 3  # so that a fast feed can't starve the backlog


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
