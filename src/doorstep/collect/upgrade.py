"""Read a source's latest pages again before its first request after an upgrade.

A better reader finds adverts that were missed and prices that were misread. In a crawl they would be news.
"""

import asyncio
import logging
import threading

from sqlalchemy import select

from doorstep.collect.collector import Collector
from doorstep.collect.reparse import reparse
from doorstep.installation import Installation
from doorstep.store.schema.collect import sources

log = logging.getLogger(__name__)


async def reread_after_upgrade(collector: Collector, source: str) -> bool:
    """Reparse a source's latest pages if an upgrade asks for it, and return whether it did.

    Polls, sweeps and checks of one source wait for one reading.
    """
    async with collector.reread_locks[source]:
        if source not in collector.were_reread:
            collector.were_reread[source] = await _reread_if_needed(collector.installation, source)
    return collector.were_reread[source]


async def _reread_if_needed(installation: Installation, source: str) -> bool:
    needed = select(sources.c.needs_reread).filter_by(name=source)
    if not await installation.reading(lambda connection: connection.scalar(needed)):
        return False
    log.warning("Reading the stored pages of %s again, once, as Doorstep was upgraded.", source)
    cancelled = threading.Event()

    def stop_if_cancelled(done: int, total: int | None) -> None:
        if cancelled.is_set():
            raise KeyboardInterrupt

    try:
        await asyncio.to_thread(reparse, installation, source, stop_if_cancelled, latest_only=True)
    finally:
        cancelled.set()
    return True
