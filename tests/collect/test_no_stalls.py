"""While a page is being read, the event loop goes on. No clock is involved: the reader waits for the loop."""

import asyncio
import threading

import pytest

from doorstep.collect import collector as landing
from doorstep.jobs.pipeline import open_collector
from doorstep.model import Hints
from doorstep.model.threads import LARGE
from tests.support.marks import sqlite_only
from tests.support.server import Reply

pytestmark = sqlite_only
PAGE = "<html><body><h1>Flats</h1><script></script>"


@pytest.fixture
def held_reader(monkeypatch):
    """A page that says `slow` is read only once `go` is set. On the event loop, that could never happen."""
    began, go, real = threading.Event(), threading.Event(), landing.open_document

    def open_document(content, *args, **options):
        if b"slow" in content and threading.current_thread() is not threading.main_thread():
            began.set()
            go.wait()
        return real(content[:100], *args, **options)

    monkeypatch.setattr(landing, "open_document", open_document)
    yield began, go
    go.set()


async def read(collector, url):
    return await landing.land(collector, url, await collector.client.get(url, source="test"), Hints())


@pytest.mark.parametrize(("path", "size"), [("/slow", 10), ("/slow", LARGE), ("/robots.txt", 10)])
async def test_other_work_goes_on_while_a_page_is_read(installation, server, held_reader, path, size):
    began, go = held_reader
    server.on("*", Reply(PAGE))
    server.on(path, Reply(f"{PAGE}slow{' ' * size}"))
    async with open_collector(installation, trusted=[server.url], delay=0) as collector:
        slow = asyncio.create_task(read(collector, f"{server.url}/slow"))
        while not (began.is_set() or slow.done()):
            await asyncio.sleep(0.005)
        if size == LARGE:
            assert (await read(collector, f"{server.url}/ordinary")).status == 200
        assert not slow.done()
        go.set()
        await asyncio.gather(slow, return_exceptions=True)
