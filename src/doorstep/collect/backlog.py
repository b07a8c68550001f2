"""Pages that are fetched and wait to be read. Many hosts together can send them faster than that."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

MOST_UNREAD = 4
PACE_SECONDS = 0.01  # between requests that had to wait, or their pages would all arrive at once


class Backlog:
    def __init__(self) -> None:
        self._unread = 0
        self._line = asyncio.Lock()

    @contextmanager
    def one_more(self) -> Iterator[None]:
        self._unread += 1
        try:
            yield
        finally:
            self._unread -= 1

    async def wait_for_room(self) -> None:
        """Wait until few fetched pages are unread.

        Call it before a request that is in no hurry, so that pages neither fill memory nor delay news.
        """
        if self._unread >= MOST_UNREAD or self._line.locked():
            async with self._line:
                await asyncio.sleep(PACE_SECONDS)
                while self._unread >= MOST_UNREAD:
                    await asyncio.sleep(PACE_SECONDS)
