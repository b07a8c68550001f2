import json
from datetime import timedelta

from doorstep.alerts.destinations import add_destination
from doorstep.alerts.outbox import owe
from doorstep.jobs import once
from doorstep.jobs.pipeline import open_collector
from doorstep.jobs.sources import schedule_feeds
from doorstep.ops.status import Queue, read_status
from doorstep.store.schema.history import properties
from doorstep.store.schema.work import work
from doorstep.store.users import operator_id
from doorstep.store.work import claim, fail, requeue_dead_work
from tests.support.listings import make_listing, rows, store
from tests.support.marks import sqlite_only
from tests.support.portal import BLOCK_PAGE, QUICK, check, crawl, publish
from tests.support.server import Reply


def kill_work(installation):
    with installation.db.write() as connection:
        connection.execute(work.update().values(dead=True, attempts=6, error="the disk is full"))


async def test_a_sources_health_follows_its_runs(installation, server, clock):
    def health():
        return read_status(installation).sources[0].health

    url = publish(server, [1, 2, 3])
    async with open_collector(installation) as collector:
        await installation.writing(schedule_feeds, collector, [url], timedelta(hours=1), details=False)
        assert health() == "waiting"
        await once.whatever_is_due(collector)
        status = read_status(installation)
        assert (health(), status.sources[0].active, status.storage.documents) == ("healthy", 3, 1)
        assert min(status.storage.raw_bytes, status.storage.database_bytes) > 0
        clock.advance(hours=4)
        assert health() == "stalled"
        server.on("/search", Reply(BLOCK_PAGE, 403))
        await once.whatever_is_due(collector)
    assert health() == "blocked"
    assert "refused" in read_status(installation).sources[0].last_run.message


async def test_it_says_when_the_checks_are_outgrowing_their_cap(make_installation, server, clock):
    installation = make_installation(clock=clock, checks={"most_per_run": 2}, **QUICK)
    await crawl(installation, publish(server, [1, 2, 3]))
    clock.advance(days=2)
    for due, outgrowing in [(3, True), (1, True), (0, False)]:
        checks = read_status(installation).checks
        assert (checks.due, checks.outgrowing) == (due, outgrowing)
        await check(installation, everything=False)


def test_dead_work_is_shown_until_it_is_requeued(installation):
    store(installation, make_listing(), match=False, silent=True)
    kill_work(installation)
    assert read_status(installation).queues == [Queue("match", 0, 0, 1, "the disk is full")]
    with installation.db.write() as connection:
        assert requeue_dead_work(connection, installation.now()) == 1
    assert read_status(installation).queues == [Queue("match", 1, 0, 0, None)]
    with installation.db.write() as connection:
        fail(
            connection,
            claim(connection, "match", installation.now(), timedelta(minutes=1)),
            installation.now(),
            "again",
        )
    assert read_status(installation).queues == [Queue("match", 0, 1, 0, "again")]


@sqlite_only
def test_the_commands_show_what_failed_without_secrets_and_finish_it(installation, doorstep):
    store(installation, make_listing(), match=False, silent=True)
    with installation.db.write() as connection:
        now = installation.now()
        [to] = add_destination(connection, operator_id(connection, now), "https://hooks.example/hush", now)
        failed = {"destination_id": to, "kind": "new", "happened_at": now, "status": "failed"}
        owe(connection, [failed | {"error": "HTTP 500"}], now)
    kill_work(installation)
    shown = doorstep("status").stdout
    assert "1 match: the disk is full" in shown
    assert "HTTP 500" in shown
    assert "hush" not in shown
    assert "requeued: 1" in doorstep("retry").stdout
    assert len(rows(installation, properties)) == 1
    assert json.loads(doorstep("status", "--json").stdout)["queues"] == []
