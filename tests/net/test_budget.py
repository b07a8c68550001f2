"""Times here are only ever least gaps, which a slow machine can't shorten."""

import asyncio
import sys
from itertools import groupby, pairwise
from time import monotonic

import pytest
from sqlalchemy import event

from doorstep.net import open_client
from doorstep.net.turns import Traffic, Turns
from doorstep.store.database import DatabaseUnavailable
from doorstep.store.schema.work import hosts
from tests.support.marks import sqlite_only
from tests.support.transport import local_transport

FETCHER = """
import asyncio, sys
from doorstep.net import open_client, turns
from doorstep.installation import open_installation

async def main(installation, url, count, delay, lease):
    turns.LEASE_SECONDS = float(lease)
    async with open_client(installation, trusted=[url], delay=float(delay)) as client:
        await asyncio.gather(*(client.get(url) for _ in range(int(count))))

with open_installation() as installation:
    asyncio.run(main(installation, *sys.argv[1:]))
"""


class Meter:
    """A handler that notes when requests arrive, and how many overlap."""

    def __init__(self, takes=0):
        self.takes, self.arrivals, self.open, self.most_open = takes, [], 0, 0
        self.reached = asyncio.Event()

    async def __call__(self, request):
        self.arrivals.append(monotonic())
        self.reached.set()
        self.open += 1
        self.most_open = max(self.most_open, self.open)
        try:
            await asyncio.sleep(self.takes)
        finally:
            self.open -= 1
        return "ok"

    @property
    def least_gap(self):
        return min(later - earlier for earlier, later in pairwise(self.arrivals))


async def fetcher(doorstep, url, count, delay, lease=6):
    words = map(str, (url, count, delay, lease))
    return await asyncio.create_subprocess_exec(
        sys.executable, "-c", FETCHER, *words, env=doorstep.environment
    )


@sqlite_only
@pytest.mark.parametrize(("delay", "robots"), [(0.1, ""), (0, "User-agent: *\nCrawl-delay: 0.1")])
async def test_requests_keep_the_delay_or_the_crawl_delay(connect, server, delay, robots):
    client, meter = await connect(delay=delay, concurrency=1), Meter()
    server.on("/robots.txt", robots)
    await asyncio.gather(*(client.get(server.on("/", meter)) for _ in range(4)))
    assert meter.least_gap >= 0.1


@sqlite_only
async def test_a_host_shares_its_cap_with_www_and_holds_up_no_other(connect, server):
    names = dict.fromkeys(["a.example", "www.a.example", "b.example"], server.url)
    client, stuck = await connect(concurrency=3, transport=local_transport(names)), Meter(takes=300)
    server.on("/stuck", stuck)
    urls = ["https://a.example/stuck", "http://www.a.example/stuck"] * 4
    waiting = [asyncio.create_task(client.get(url)) for url in urls]
    while stuck.open < 3:
        await asyncio.sleep(0.01)

    assert (await client.get("https://b.example/")).status == 404
    assert stuck.most_open == 3

    for task in waiting:
        task.cancel()
    assert (await client.get("https://a.example/")).status == 404  # their slots came back


@sqlite_only
async def test_urgent_requests_go_first_but_do_not_starve_the_rest(connect, server):
    client = await connect(concurrency=1)
    await client.get(server.url)
    await asyncio.gather(*(client.get(f"{server.url}/{kind}", urgent=kind == "u") for kind in "ooouuuuu"))
    assert "".join(server.paths).replace("/", "") == "uuuouuoo"


@sqlite_only
async def test_a_request_costs_no_write(installation, server):
    writes = []
    event.listen(installation.db._writer, "commit", writes.append)
    async with open_client(installation, trusted=[server.url], delay=0) as client:
        await asyncio.gather(*(client.get(server.url) for _ in range(300)))
    assert len(server.paths) == 300
    assert 2 <= len(writes) < 30


async def test_hosts_are_renewed_together_but_not_one_that_was_lost(installation):
    ours, theirs, names = Turns(installation.db), Turns(installation.db), ["idle", "resting", "lost"]
    assert all(ours.ask(name).ours for name in names)
    with installation.db.write() as connection:
        connection.execute(hosts.update().values(held_until=0))
    assert theirs.ask("lost").ours

    writes = []
    event.listen(installation.db._writer, "commit", writes.append)
    kept = await asyncio.gather(*(ours.keep(name, Traffic(0, 900 * (name == "resting"))) for name in names))

    assert [state.ours for state in kept] == [True, True, False]
    assert len(writes) <= 2  # PostgreSQL commits a read too
    assert [theirs.ask(name).traffic.rest_left > 0 for name in names] == [False, True, False]


@sqlite_only
async def test_no_request_is_made_without_the_database(installation, server, monkeypatch):
    def unavailable():
        raise DatabaseUnavailable("down")

    async with open_client(installation, trusted=[server.url], delay=0) as client:
        with monkeypatch.context() as outage, pytest.raises(DatabaseUnavailable):
            outage.setattr(installation.db, "write", unavailable)
            await client.get(server.url)
        assert server.received == []
        assert (await client.get(server.url)).status == 404


@pytest.mark.parametrize(("delay", "concurrency"), [(0.05, 1), (0, 2)])
async def test_two_processes_share_one_budget_and_take_turns(doorstep, connect, server, delay, concurrency):
    doorstep.environment["DOORSTEP_NETWORK__CONCURRENCY"] = str(concurrency)
    client, meter = await connect(delay=delay, concurrency=concurrency), Meter(takes=0.01)
    server.on("*", meter)

    async def keep_busy():
        while True:
            await client.get(f"{server.url}/here")

    backlog = [asyncio.create_task(keep_busy()) for _ in range(4)]
    while not server.paths:
        await asyncio.sleep(0.01)

    other = await fetcher(doorstep, f"{server.url}/there", 2, delay)
    assert await other.wait() == 0
    await client.get(f"{server.url}/here", urgent=True)
    for task in backlog:
        task.cancel()

    turns = [path for path, _ in groupby(server.paths)]
    assert turns[0] == turns[-1] == "/here"
    assert server.paths.count("/there") == 2
    assert meter.most_open == concurrency
    assert meter.least_gap >= delay


async def test_a_killed_process_does_not_keep_the_host(doorstep, client, server):
    stuck = Meter(takes=300)
    killed = await fetcher(doorstep, server.on("/stuck", stuck), 2, 0, lease=1)
    await stuck.reached.wait()
    killed.kill()
    await killed.wait()
    assert (await client.get(server.on("/", "ok"))).body == b"ok"
