"""A grouped stage commits many pieces together, and each still succeeds or fails on its own."""

import asyncio
from datetime import timedelta

import pytest

from doorstep.stage import grouped_stage, work_once
from doorstep.store import group_commit, work
from doorstep.store.schema.accounts import users
from doorstep.store.schema.work import work as work_rows
from tests.support.listings import rows

LEASE = timedelta(seconds=15)


@pytest.fixture(autouse=True)
def endless_patience(monkeypatch):
    monkeypatch.setattr(group_commit, "GATHER_SECONDS", 3600)


def enqueue(installation, *subjects, priority=work.ROUTINE):
    with installation.db.write() as connection:
        work.enqueue(connection, "job", subjects, installation.now(), priority=priority)


def adding_users(installation, groups, before=None, unwritable=None):
    async def fetch(held):
        [subject] = held.subjects
        if before:
            await before(subject)
        return subject

    def keep(connection, subjects):
        added = [{"email": str(n), "role": "member", "created_at": installation.now()} for n in subjects]
        connection.execute(users.insert(), added)
        if unwritable in subjects:
            raise ValueError("unwritable")
        groups.append(list(subjects))

    return grouped_stage(installation, "job", fetch, keep, lambda subject: {"fetched": subject})


def stored(installation):
    return sorted(int(row.email) for row in rows(installation, users))


def left(installation):
    return {row.subject: (row.attempts, row.token, row.error) for row in rows(installation, work_rows)}


async def test_pieces_share_a_transaction_and_count_as_one_worker(installation):
    groups, claims = [], []

    async def count(subject):
        claims.append(await installation.reading(work.claims_in, "job", "", installation.now(), LEASE))

    enqueue(installation, 1, 2, 3)
    assert await work_once(installation, adding_users(installation, groups, count)) == 3
    assert (groups, claims) == ([[1, 2, 3]], [1, 1, 1])
    assert (stored(installation), left(installation)) == ([1, 2, 3], {})


async def test_news_is_committed_while_the_next_piece_is_still_being_fetched(installation):
    async def wait_for_the_news(subject):
        while subject == 1 and stored(installation) != [2]:
            await asyncio.sleep(0.01)

    enqueue(installation, 1)
    enqueue(installation, 2, priority=work.NEWS)
    await work_once(installation, adding_users(installation, groups := [], wait_for_the_news))
    assert groups == [[2], [1]]


async def test_a_piece_that_cannot_be_fetched_or_written_fails_alone(installation):
    async def choke(subject):
        if subject == 2:
            raise ValueError("unreadable")

    enqueue(installation, 1, 2, 3, 4)
    await work_once(installation, adding_users(installation, [], choke, unwritable=3))
    assert stored(installation) == [1, 4]
    assert left(installation) == {
        2: (1, None, "ValueError: unreadable"),
        3: (1, None, "ValueError: unwritable"),
    }


async def test_a_piece_whose_lease_was_lost_commits_nothing_and_the_rest_do(installation, clock):
    async def take_the_first(subject):
        if subject == 2:
            later = installation.now() + timedelta(hours=1)
            await installation.writing(work.claim, "job", later, LEASE, subject=1)

    enqueue(installation, 1, 2)
    await work_once(installation, adding_users(installation, [], take_the_first))
    assert (stored(installation), list(left(installation))) == ([2], [1])


async def test_a_stop_hands_back_what_was_not_committed(installation):
    reached = asyncio.Event()

    async def hang(subject):
        if subject == 2:
            reached.set()
            await asyncio.Event().wait()

    enqueue(installation, 1, 2)
    working = asyncio.create_task(work_once(installation, adding_users(installation, [], hang)))
    await reached.wait()
    working.cancel()
    await asyncio.wait([working])
    assert (stored(installation), left(installation)) == ([], {1: (0, None, None), 2: (0, None, None)})


@pytest.mark.parametrize(("asked_anew", "receipt"), [(False, {"fetched": 1}), (True, None)])
def test_a_receipt_outlives_its_claim_unless_the_work_is_asked_for_anew(
    installation, clock, asked_anew, receipt
):
    enqueue(installation, 1)
    with installation.db.write() as connection:
        work.note_receipt(
            connection, work.claim(connection, "job", installation.now(), LEASE), {"fetched": 1}
        )
    if asked_anew:
        enqueue(installation, 1)
    clock.advance(seconds=16)
    with installation.db.write() as connection:
        assert work.claim(connection, "job", installation.now(), LEASE).receipt == receipt
