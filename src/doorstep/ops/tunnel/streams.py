"""Passing bytes along."""

import asyncio
from asyncio import StreamReader, StreamWriter
from collections.abc import Callable

IDLE_SECONDS = 120


async def copy(reader: StreamReader, writer: StreamWriter, moved: Callable[[], None] = lambda: None) -> None:
    while chunk := await reader.read(65_536):
        moved()
        writer.write(chunk)
        await writer.drain()


async def splice(*directions: tuple[StreamReader, StreamWriter]) -> None:
    """Copies in each direction, until one ends or all have been idle for too long."""
    loop = asyncio.get_running_loop()
    async with asyncio.timeout(IDLE_SECONDS) as idle:

        def moved() -> None:
            if not idle.expired():
                idle.reschedule(loop.time() + IDLE_SECONDS)

        copies = [asyncio.create_task(copy(reader, writer, moved)) for reader, writer in directions]
        try:
            await asyncio.wait(copies, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for each in copies:
                each.cancel()
            await asyncio.gather(*copies, return_exceptions=True)
