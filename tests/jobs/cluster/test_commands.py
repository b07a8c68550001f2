"""`serve` and `worker` with a broker."""

import asyncio
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from limits import parse

from doorstep.jobs.pipeline import open_collector
from doorstep.settings import Settings
from doorstep.store.schema.alerts import deliveries
from doorstep.store.schema.work import work
from doorstep.web.limits import Counter
from doorstep.web.server import serve
from tests.support.alerting import subscribe
from tests.support.cluster import workers
from tests.support.command import Command
from tests.support.listings import make_listing, rows, store
from tests.support.waiting import eventually
from tests.support.webhooks import Receiver


@pytest.fixture
async def start_server(make_installation, redis):
    started = []

    async def start(**sections):
        async def run():
            async with open_collector(installation) as collector:
                await serve(collector, "127.0.0.1", 0, ready.set_result)

        installation, ready = make_installation(broker_url=redis.url, **sections), asyncio.Future()
        started.append(asyncio.create_task(run()))
        return installation, await ready

    yield start
    for server in started:
        server.cancel()
    await asyncio.wait(started)


async def test_serve_announces_and_each_worker_keeps_to_its_queues(start_server, database_url, redis):
    installation, _ = await start_server()
    environment = {"DOORSTEP_DATABASE_URL": database_url, "DOORSTEP_BROKER_URL": redis.url}
    async with Receiver() as receiver:
        subscribe(installation, f"{receiver.url}/alerts")
        store(installation, make_listing(), via="detail", match=False)
        await eventually(lambda: redis.client.llen("doorstep.match") > 4)
        assert {row.attempts for row in rows(installation, work)} == {0}

        with workers(installation, environment, 1, "--queues", "match,webhook") as [worker]:
            await eventually(lambda: rows(installation, deliveries, deliveries.c.status == "sent"))
            redis.stop()
            redis.start()
            store(installation, make_listing(2, price=900, city="Delft"), via="detail", match=False)
            await eventually(lambda: len(receiver.taken) == 2)
            worker.terminate()
            assert await asyncio.to_thread(worker.wait) == 0
    await eventually(lambda: redis.client.llen("doorstep.upkeep"))
    assert rows(installation, work, work.c.kind == "prune")[0].due_at < installation.now()


async def test_two_servers_share_one_rate_limit(start_server):
    def status(url):
        try:
            with urlopen(f"{url}/api/v1/properties") as reply:
                return reply.status
        except HTTPError as refusal:
            return refusal.code

    urls = [(await start_server(web={"anonymous_limit": "3/day"}))[1] for _ in range(2)]
    assert [await asyncio.to_thread(status, url) for url in urls * 2] == [401, 401, 401, 429]


def test_without_redis_a_server_still_limits_by_itself(redis):
    counter = Counter(Settings(broker_url=redis.url))
    redis.stop()
    assert [bool(counter.hit(parse("2/day"), "somebody")) for _ in range(3)] == [False, False, True]


@pytest.mark.parametrize("words", [["worker"], ["serve", "--port", 0]])
def test_a_broker_on_sqlite_is_one_clear_error(folder, redis, words):
    doorstep = Command(folder)
    doorstep.environment["DOORSTEP_BROKER_URL"] = redis.url
    assert doorstep(*words, status=2).stderr.startswith("error: A broker needs PostgreSQL")
