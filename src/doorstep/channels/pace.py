"""A service's limit over all of its chats together."""

import asyncio
import time


class Pace:
    """Spaces this process's requests. Between processes, the service's own 429 does it."""

    def __init__(self, per_second: float) -> None:
        self._gap, self._free_at = 1 / per_second, 0.0

    async def turn(self) -> None:
        now = time.monotonic()
        start = max(now, self._free_at)
        self._free_at = start + self._gap
        await asyncio.sleep(start - now)
