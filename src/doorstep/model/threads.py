"""What comes from outside is read off the event loop, where it would hold up every request and alert."""

import asyncio
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

LARGE = 1_000_000  # bytes
TURN_SECONDS = 0.0005


def take_short_turns() -> None:
    """Make Python switch between threads more often.

    A query gives up the interpreter at every row, and then waits out a busy thread's turn.
    """
    sys.setswitchinterval(TURN_SECONDS)


# More threads would be no quicker, and each would hold a page's tree. A large page holds up no ordinary one.
_ORDINARY = ThreadPoolExecutor(1, "reader", take_short_turns)
_LARGE = ThreadPoolExecutor(1, "large-reader", take_short_turns)


async def read_in_thread(read: Callable[[bytes], T], content: bytes) -> T:
    """Run `read(content)` on a reading thread. It must wait for nothing, as others queue behind it."""
    threads = _LARGE if len(content) > LARGE else _ORDINARY
    return await asyncio.get_running_loop().run_in_executor(threads, read, content)
