"""Wait for what another task or process will do. The patience only bounds a failure."""

import asyncio
import time

PATIENCE_SECONDS = 90


async def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        await asyncio.sleep(0.05)
    return result
