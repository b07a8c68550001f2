"""Several processes on one PostgreSQL, through a pooler. Each installation has connections of its own."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from sqlalchemy import select

from doorstep.alerts.destinations import remove_destination
from doorstep.alerts.planner import alert_stage
from doorstep.collect.crawl.details import detail_stages
from doorstep.demo.server import Simulator
from doorstep.installation import open_installation
from doorstep.jobs.pipeline import alert_stages, open_collector
from doorstep.jobs.schedule import feed_stages
from doorstep.model import UsageError
from doorstep.settings import Settings
from doorstep.stage import Stage, work_once
from doorstep.store import work
from doorstep.store.copy import read_rows, snapshot
from doorstep.store.database import DatabaseUnavailable, lock_catalog
from doorstep.store.engines import default_options, read_postgres_url
from doorstep.store.schema.alerts import deliveries, destinations
from doorstep.store.schema.history import listings
from doorstep.store.schema.work import work as work_rows
from tests.support.alerting import owed, run_due, see, send_due, subscribe
from tests.support.cluster import read_now
from tests.support.listings import make_listing, rows, store
from tests.support.properties import flat, grouped, prose
from tests.support.services import pooled
from tests.support.waiting import eventually
from tests.support.webhooks import Receiver

LEASE = timedelta(seconds=15)


@pytest.fixture
def database_url(postgres):
    with postgres.database(template="migrated") as direct, pooled(postgres, direct) as url:
        yield url


def enqueue(installation, *subjects):
    with installation.db.write() as connection:
        work.enqueue(connection, "job", subjects, installation.now())


def test_a_claim_passes_over_rows_that_another_is_claiming(installation):
    enqueue(installation, 1, 2, 3)
    with installation.db.write() as one, installation.db.write() as other:
        assert work.claim(one, "job", installation.now(), LEASE, limit=2).subjects == [1, 2]
        assert work.claim(other, "job", installation.now(), LEASE, limit=2).subjects == [3]


async def test_a_worker_whose_work_was_taken_over_commits_nothing(installation, clock):
    enqueue(installation, 1)

    async def quick(held):
        return lambda connection: work.enqueue(connection, "quick", [1], clock())

    async def stalled(held):
        clock.advance(seconds=16)
        await work_once(installation, Stage("job", quick))
        return lambda connection: work.enqueue(connection, "stalled", [1], clock())

    await work_once(installation, Stage("job", stalled))
    assert [row.kind for row in rows(installation, work_rows)] == ["quick"]


async def test_a_lease_is_renewed_while_its_worker_queues_for_the_catalog(make_installation, clock):
    installation = make_installation(clock=clock, schedule={"lease": timedelta(seconds=0.3)})
    enqueue(installation, 1)
    sent = asyncio.Event()

    async def send(held):
        sent.set()
        return lock_catalog

    with installation.db.write() as bulk_import:
        lock_catalog(bulk_import)
        sending = asyncio.create_task(work_once(installation, Stage("job", send)))
        await sent.wait()
        clock.advance(minutes=1)
        await eventually(lambda: rows(installation, work_rows)[0].due_at > installation.now())
    await sending
    assert not rows(installation, work_rows)


async def test_a_send_commits_while_the_catalog_is_locked(installation):
    async with Receiver() as receiver:
        subscribe(installation, receiver.url)
        see(installation, make_listing())
        with installation.db.write() as bulk_import:
            lock_catalog(bulk_import)
            await asyncio.wait_for(send_due(installation), 30)
            assert [row.status for row in rows(installation, deliveries)] == ["sent"]


def waits_for_a_lock(installation):
    with installation.db.read() as connection:
        here = "database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        return connection.exec_driver_sql(
            f"SELECT count(*) FROM pg_locks WHERE NOT granted AND {here}"
        ).scalar()


async def test_work_can_be_asked_for_again_by_the_holder_of_a_lock_that_it_waits_for(installation):
    enqueue(installation, 1)

    async def prepare(held):
        return lock_catalog

    with installation.db.write() as holder:
        lock_catalog(holder)
        working = asyncio.create_task(work_once(installation, Stage("job", prepare)))
        await eventually(lambda: waits_for_a_lock(installation))
        work.enqueue(holder, "job", [1], installation.now())
    await working
    assert [(row.token, row.error) for row in rows(installation, work_rows)] == [(None, None)]


async def test_planning_waits_for_a_destination_that_is_being_removed(installation):
    subscribe(installation)
    store(installation, make_listing())
    [destination] = rows(installation, destinations)
    with installation.db.write() as removing:
        remove_destination(removing, destination.owner_id, destination.id, installation.now())
        planning = asyncio.create_task(work_once(installation, alert_stage(installation)))
        await eventually(lambda: waits_for_a_lock(installation))
    assert await planning == 1
    assert rows(installation, work_rows) == owed(installation) == []


def test_a_lane_is_announced_once_whichever_priority_is_due(installation):
    enqueue(installation, 1)
    now = installation.now()
    with installation.db.write() as connection:
        for due_at in (now + LEASE, now):
            work.enqueue(connection, "job", [2], due_at, priority=work.NEWS)
            assert work.lanes_in_want(connection, {"job": 1}, now, LEASE) == [("job", "")]


def test_a_heartbeat_waits_for_no_row(installation):
    enqueue(installation, 1, 2)
    with installation.db.write() as connection:
        held = work.claim(connection, "job", installation.now(), LEASE, limit=2)
    with installation.db.write() as other, installation.db.write() as connection:
        work.enqueue(other, "job", [1], installation.now())
        work.prolong(connection, held, installation.now() + 2 * LEASE)
    assert [row.due_at - installation.now() for row in rows(installation, work_rows)] == [LEASE, 2 * LEASE]


async def test_the_victim_of_a_deadlock_is_tried_again_however_often(installation, clock):
    enqueue(installation, 1)

    async def prepare(held):
        return lambda connection: connection.exec_driver_sql("DO $$ BEGIN RAISE deadlock_detected; END $$")

    for _ in range(work.MOST_ATTEMPTS + 1):
        with pytest.raises(DatabaseUnavailable):
            await work_once(installation, Stage("job", prepare))
        clock.advance(seconds=16)
    assert [row.dead for row in rows(installation, work_rows)] == [False]


def test_only_the_holder_of_the_catalog_is_dropped_for_silence(installation):
    limit = "SHOW idle_in_transaction_session_timeout"
    with installation.db.write() as connection:
        assert connection.exec_driver_sql(limit).scalar() == "0"
        lock_catalog(connection)
        assert connection.exec_driver_sql(limit).scalar() == "5min"


def test_two_adverts_of_one_home_at_the_same_moment_are_one_property_and_one_alert(make_installation):
    properties, together = [make_installation(), make_installation()], Barrier(2, timeout=90)
    subscribe(properties[0])

    async def ingest(installation, source):
        async with open_collector(installation) as collector:
            match, alert, *_ = alert_stages(collector)
            for n in range(8):
                together.wait()
                facts = {"address": f"Oude Delft {n + 1}", "description": prose(n), "area_m2": 40.0 + 9 * n}
                store(installation, flat(source, n, price=1000 + 200 * n, **facts), via="detail", match=False)
                await work_once(installation, match)
                await work_once(installation, alert)
            await run_due(installation, [match, alert])

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(asyncio.run, map(ingest, properties, ("funda", "pararius"))))
    assert grouped(properties[0]) == [[n, n + 1] for n in range(1, 17, 2)]
    assert sorted(owed(properties[0])) == [("new", 1000 + 200 * n) for n in range(8)]


async def test_details_of_a_private_feed_are_fetched_by_a_process_that_never_read_it(make_installation):
    installation = make_installation(network={"delay": 0})
    async with Simulator(size=0) as portals:
        portals.add("canalside")
        read_now(installation, {"canalside": portals["canalside"].url})
        async with open_collector(installation) as one:
            await run_due(installation, feed_stages(one, lambda feed, run: None))
        async with open_collector(installation) as other:
            await run_due(installation, detail_stages(other))
    assert [row.detailed_at is not None for row in rows(installation, listings)] == [True]


def test_a_new_database_is_set_up_and_streamed_through_the_pooler(postgres, folder):
    with (
        postgres.database() as direct,
        pooled(postgres, direct) as url,
        open_installation(folder, settings=Settings(database_url=url)) as installation,
    ):
        enqueue(installation, *range(2500))
        for _ in range(10):  # psycopg would prepare a statement that it has run five times
            with installation.db.read() as connection:
                connection.execute(select(work_rows).filter_by(subject=1)).one()
        with snapshot(installation.db) as connection:
            assert len(list(read_rows(connection, work_rows))) == 2500


@pytest.mark.parametrize(
    ("query", "options"),
    [
        ("sslmode=require&channel_binding=require", {"sslmode": "require", "channel_binding": "require"}),
        ("options=endpoint%3Dep-cool-1", {"options": "endpoint=ep-cool-1"}),
        ("sslmode=require&supa=base-pooler.x", {"sslmode": "require"}),
        ("pgbouncer=true&connection_limit=1&schema=public\n", {}),
        ("ssl=true", {"sslmode": "require"}),
        ("ssl=true&sslmode=verify-full", {"sslmode": "verify-full"}),
    ],
)
def test_a_hosts_url_is_taken_as_it_is_handed_out(query, options):
    url = read_postgres_url(f"postgres://me.ref:p%40ss@db.example:6543/homes?{query}")
    assert (url.username, url.password, url.port, dict(url.query)) == ("me.ref", "p@ss", 6543, options)


def test_a_urls_own_timeout_stands():
    assert "connect_timeout" not in default_options(read_postgres_url("postgres://db/x?connect_timeout=30"))


@pytest.mark.parametrize(
    ("url", "complaint"),
    [
        ("postgres://db.example/x?sslmod=require", "'sslmod'"),
        ("postgres://db.example/x?schema=other", "'schema'"),
        ("postgres://me:se@cret@db.example/x", "%40"),
        ("mysql://db.example/x", "must look like"),
    ],
)
def test_an_unsound_url_is_refused_with_its_cause(url, complaint):
    with pytest.raises(UsageError, match=complaint):
        read_postgres_url(url)
