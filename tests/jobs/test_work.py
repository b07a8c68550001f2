import asyncio
from contextlib import suppress
from datetime import timedelta

import pytest

from doorstep.jobs import runner
from doorstep.jobs.pipeline import alert_stages, open_collector
from doorstep.jobs.runner import run_stages
from doorstep.stage import Stage, work_once
from doorstep.store import work
from doorstep.store.schema.accounts import users
from doorstep.store.schema.history import listings
from doorstep.store.schema.work import work as work_rows
from tests.support.alerting import owed, subscribe
from tests.support.listings import make_listing, rows, store

LEASE = timedelta(seconds=15)


async def run_due(installation, stages):
    await run_stages(installation, stages, until=lambda: asyncio.sleep(0, True))


def enqueue(installation, *subjects, lane=""):
    with installation.db.write() as connection:
        work.enqueue(connection, "job", subjects, installation.now(), lane=lane)


def claim(installation):
    with installation.db.write() as connection:
        return work.claim(connection, "job", installation.now(), LEASE, limit=10)


def adding_users(installation, before=None):
    """A stage whose result is a row for each subject."""

    async def prepare(held):
        if before:
            await before(held)
        added = [{"email": str(n), "role": "member", "created_at": installation.now()} for n in held.subjects]
        return lambda connection: connection.execute(users.insert(), added)

    return prepare


def test_claimed_work_is_due_again_only_when_its_lease_ends(installation, clock):
    enqueue(installation, 1, 2, 2)
    assert claim(installation).subjects == [1, 2]
    assert claim(installation) is None
    clock.advance(seconds=16)
    assert claim(installation).subjects == [1, 2]


def test_work_asked_for_again_while_claimed_is_repeated(installation):
    enqueue(installation, 1, 2)
    held = claim(installation)
    enqueue(installation, 2)
    with installation.db.write() as connection:
        work.finish(connection, held, installation.now())
    assert claim(installation).subjects == [2]


async def test_a_worker_that_lost_its_lease_commits_nothing(installation, clock):
    async def stall(held):
        clock.advance(seconds=16)
        claim(installation)

    enqueue(installation, 1)
    await work_once(installation, Stage("job", adding_users(installation, stall)))
    assert rows(installation, users) == []
    assert len(rows(installation, work_rows)) == 1


async def test_one_bad_record_dies_alone(installation, clock):
    async def choke(held):
        if 3 in held.subjects:
            raise ValueError("indigestible")

    enqueue(installation, *range(1, 6))
    for _ in range(work.MOST_ATTEMPTS):
        await run_due(installation, [Stage("job", adding_users(installation, choke), batch=10)])
        clock.advance(days=1)
    assert sorted(user.email for user in rows(installation, users)) == ["1", "2", "4", "5"]
    [dead] = rows(installation, work_rows)
    assert (dead.subject, dead.dead, dead.error) == (3, True, "ValueError: indigestible")


@pytest.mark.parametrize(
    ("error", "recurring"), [(ValueError(), True), (OSError(28, "No space left"), False)]
)
async def test_recurring_work_and_work_on_a_full_disk_never_die(installation, clock, error, recurring):
    async def choke(held):
        raise error

    enqueue(installation, 1)
    for _ in range(work.MOST_ATTEMPTS + 1):
        with suppress(OSError):
            await work_once(installation, Stage("job", choke, recurring=recurring))
        clock.advance(minutes=1)
    assert [(row.dead, row.attempts) for row in rows(installation, work_rows)] == [(False, 0)]


@pytest.mark.parametrize("is_asked_for", [False, True])
async def test_recurring_work_that_is_asked_for_while_it_runs_has_another_turn(
    installation, clock, is_asked_for
):
    async def daily(held):
        if is_asked_for:
            enqueue(installation, 1)
        return lambda connection: clock() + timedelta(days=1)

    enqueue(installation, 1)
    await work_once(installation, Stage("job", daily, recurring=True))

    wait = timedelta() if is_asked_for else timedelta(days=1)
    assert [(row.due_at, row.again) for row in rows(installation, work_rows)] == [(clock() + wait, False)]


async def test_a_stalled_lane_delays_no_other_and_hands_its_work_back_when_stopped(installation):
    stalled, quick_done = asyncio.Event(), asyncio.Event()

    async def stall(held):
        if held.subjects == [1]:
            stalled.set()
            await asyncio.Event().wait()
        await stalled.wait()
        quick_done.set()

    enqueue(installation, 1, lane="slow")
    enqueue(installation, 2, lane="quick")
    running = asyncio.create_task(run_due(installation, [Stage("job", adding_users(installation, stall))]))
    await quick_done.wait()
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    slow = rows(installation, work_rows)[0]
    assert (slow.subject, slow.token, slow.attempts, slow.due_at) == (1, None, 0, installation.now())


def test_news_overtakes_a_backlog_and_shares_no_claim_with_it(installation, clock):
    enqueue(installation, *range(1, 16))
    clock.advance(seconds=1)
    with installation.db.write() as connection:
        work.enqueue(connection, "job", [15, 99], clock(), priority=work.NEWS)
        work.enqueue(connection, "job", [99], clock())  # being asked for again demotes nothing
        work.enqueue(connection, "job", [100], clock() + LEASE, priority=work.NEWS)
    assert claim(installation).subjects == [15, 99]
    with installation.db.read() as connection:  # news that is not due hides nothing behind it
        assert work.due_lanes(connection, clock()) == [("job", "")]
    assert claim(installation).subjects == list(range(1, 11))


@pytest.mark.parametrize("is_announced", [True, False])
async def test_a_busy_runner_finds_other_work_when_told_and_by_polling(
    installation, clock, monkeypatch, is_announced
):
    monkeypatch.setattr(runner, "POLL_SECONDS", 3600 if is_announced else 0.05)
    found = asyncio.Event()

    async def keep_busy(held):
        await installation.writing(work.enqueue, "other", [2], clock() + LEASE / 3 * (not is_announced))
        await asyncio.sleep(0.02)
        clock.advance(seconds=5)
        while not found.is_set():
            installation.db.wake("job")
            await asyncio.sleep(0.01)

    async def find(held):
        found.set()

    enqueue(installation, 1)
    stages = [
        Stage("job", adding_users(installation, keep_busy)),
        Stage("other", adding_users(installation, find)),
    ]
    await run_due(installation, stages)
    assert [row.email for row in rows(installation, users)] in (["1", "2"], ["2", "1"])


async def test_news_is_matched_and_planned_once_each_ahead_of_a_bulk_import(installation):
    subscribe(installation)
    store(installation, *map(make_listing, range(30)), match=False, silent=True)
    [news] = store(installation, make_listing("news", 900), match=False)
    async with open_collector(installation) as collector:
        match, alert, *_ = alert_stages(collector)
        assert await work_once(installation, alert) == 0
        assert await work_once(installation, match) == 1
        assert [row.id for row in rows(installation, listings) if row.property_id] == [news]
        assert await work_once(installation, alert) == 1
        assert owed(installation) == [("new", 900)]
        assert await work_once(installation, match) == 30
        assert await work_once(installation, match) == await work_once(installation, alert) == 0


async def test_an_alert_that_is_due_waits_for_the_match_of_a_page_that_has_landed(installation):
    subscribe(installation)
    store(installation, make_listing())
    store(installation, make_listing(bedrooms=2), via="detail", match=False)
    async with open_collector(installation) as collector:
        match, alert, *_ = alert_stages(collector)
        await work_once(installation, alert)
        assert owed(installation) == []
        await run_due(installation, [match, alert])
    assert owed(installation) == [("new", 1500)]
