import asyncio
from contextlib import suppress
from datetime import timedelta

import pytest

from doorstep.jobs.runner import run_stages
from doorstep.jobs.stage import Stage, work_once
from doorstep.store import work
from doorstep.store.schema.accounts import users
from doorstep.store.schema.work import work as work_rows
from tests.support.listings import rows

LEASE = timedelta(seconds=15)


async def run_due(home, stages):
    await run_stages(home, stages, until=lambda: asyncio.sleep(0, True))


def enqueue(home, *subjects, lane=""):
    with home.db.write() as connection:
        work.enqueue(connection, "job", subjects, home.now(), lane=lane)


def claim(home):
    with home.db.write() as connection:
        return work.claim(connection, "job", home.now(), LEASE, limit=10)


def adding_users(home, before=None):
    """A stage whose result is a row for each subject."""

    async def prepare(held):
        if before:
            await before(held)
        added = [{"email": str(n), "role": "member", "created_at": home.now()} for n in held.subjects]
        return lambda connection: connection.execute(users.insert(), added)

    return prepare


def test_claimed_work_is_due_again_only_when_its_lease_ends(home, clock):
    enqueue(home, 1, 2, 2)
    assert claim(home).subjects == [1, 2]
    assert claim(home) is None
    clock.advance(seconds=16)
    assert claim(home).subjects == [1, 2]


def test_work_asked_for_again_while_claimed_is_repeated(home):
    enqueue(home, 1, 2)
    held = claim(home)
    enqueue(home, 2)
    with home.db.write() as connection:
        work.finish(connection, held, home.now())
    assert claim(home).subjects == [2]


async def test_a_worker_that_lost_its_lease_commits_nothing(home, clock):
    async def stall(held):
        clock.advance(seconds=16)
        claim(home)

    enqueue(home, 1)
    await work_once(home, Stage("job", adding_users(home, stall)))
    assert rows(home, users) == []
    assert len(rows(home, work_rows)) == 1


async def test_one_bad_record_dies_alone(home, clock):
    async def choke(held):
        if 3 in held.subjects:
            raise ValueError("indigestible")

    enqueue(home, *range(1, 6))
    for _ in range(work.MOST_ATTEMPTS):
        await run_due(home, [Stage("job", adding_users(home, choke), batch=10)])
        clock.advance(days=1)
    assert sorted(user.email for user in rows(home, users)) == ["1", "2", "4", "5"]
    [dead] = rows(home, work_rows)
    assert (dead.subject, dead.dead, dead.error) == (3, True, "ValueError: indigestible")


@pytest.mark.parametrize(
    ("error", "recurring"), [(ValueError(), True), (OSError(28, "No space left"), False)]
)
async def test_recurring_work_and_work_on_a_full_disk_never_die(home, clock, error, recurring):
    async def choke(held):
        raise error

    enqueue(home, 1)
    for _ in range(work.MOST_ATTEMPTS + 1):
        with suppress(OSError):
            await work_once(home, Stage("job", choke, recurring=recurring))
        clock.advance(minutes=1)
    assert [(row.dead, row.attempts) for row in rows(home, work_rows)] == [(False, 0)]


async def test_a_stalled_lane_delays_no_other_and_hands_its_work_back_when_stopped(home):
    stalled, quick_done = asyncio.Event(), asyncio.Event()

    async def stall(held):
        if held.subjects == [1]:
            stalled.set()
            await asyncio.Event().wait()
        await stalled.wait()
        quick_done.set()

    enqueue(home, 1, lane="slow")
    enqueue(home, 2, lane="quick")
    running = asyncio.create_task(run_due(home, [Stage("job", adding_users(home, stall))]))
    await quick_done.wait()
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    slow = rows(home, work_rows)[0]
    assert (slow.subject, slow.token, slow.attempts, slow.due_at) == (1, None, 0, home.now())
