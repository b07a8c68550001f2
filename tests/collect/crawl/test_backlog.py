import asyncio
import threading

from doorstep.collect.backlog import MOST_UNREAD
from doorstep.collect.crawl.fetch import fetch_page
from doorstep.jobs.pipeline import open_collector
from doorstep.model import Hints
from doorstep.model.threads import read_in_thread
from tests.support.marks import sqlite_only


@sqlite_only
async def test_routine_requests_wait_while_pages_are_unread_and_urgent_ones_do_not(installation, server):
    server.on("*", "<h1>Flat to rent</h1>")
    may_read = threading.Event()

    async def until(condition):
        while not condition():
            await asyncio.sleep(0.01)

    async with open_collector(installation, trusted=[server.url], delay=0) as collector:

        def fetch(path, **options):
            return asyncio.create_task(fetch_page(collector, server.url + path, "agent", Hints(), **options))

        tasks = [asyncio.create_task(read_in_thread(lambda _: may_read.wait(), b""))]
        try:
            tasks += [fetch(f"/{n}") for n in range(MOST_UNREAD)]
            await until(lambda: collector.backlog._unread == MOST_UNREAD)
            tasks.append(fetch("/routine"))
            await until(collector.backlog._line.locked)
            tasks.append(fetch("/urgent", urgent=True))
            await until(lambda: "/urgent" in server.paths)
            assert "/routine" not in server.paths
        finally:
            may_read.set()
        await asyncio.gather(*tasks)
    assert server.paths[-1] == "/routine"
