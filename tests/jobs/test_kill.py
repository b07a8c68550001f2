"""`kill -9` at a chosen request, and the same command again."""

import asyncio
from collections import Counter

import pytest

from doorstep.collect.crawl.details import detail_stages
from doorstep.jobs.pipeline import open_collector
from doorstep.store import group_commit
from doorstep.store.schema.collect import runs
from doorstep.store.schema.history import listings
from doorstep.store.schema.work import work
from tests.support.alerting import run_due
from tests.support.listings import history, rows
from tests.support.marks import sqlite_only
from tests.support.portal import crawl, detail_page, path_of, publish, search_page
from tests.support.waiting import eventually


@pytest.fixture(autouse=True)
def short_leases(doorstep):
    doorstep.environment["DOORSTEP_SCHEDULE__LEASE"] = "2s"


async def killed_at(doorstep, server, path, then, *words):
    """Runs the command until it asks for `path`, kills it, and runs it again to its end."""
    reached = asyncio.Event()

    async def stall(request):
        reached.set()
        await asyncio.Event().wait()

    server.on(path, stall, then)
    process = doorstep.start(*words)
    await reached.wait()
    process.kill()
    process.communicate()
    await asyncio.to_thread(doorstep, *words)


async def test_a_killed_crawl_resumes_without_refetching_what_landed(doorstep, installation, server):
    url = publish(server, range(1, 5), range(5, 9), range(9, 13), total=12)
    last_page = search_page(range(9, 13), total=12)
    await killed_at(doorstep, server, "/search?page=3", last_page, "crawl", url, "--delay", 0)
    asked = Counter(server.paths)
    assert [asked["/search"], asked["/search?page=2"], asked["/search?page=3"]] == [1, 1, 2]
    in_flight = installation.settings.network.concurrency
    assert sum(asked[path_of(number)] for number in range(1, 13)) <= 12 + in_flight
    assert [(run.outcome, run.counts["listings"]) for run in rows(installation, runs)] == [("complete", 12)]
    assert all(row.description for row in rows(installation, listings))
    assert history(installation) == [("listed", None, 1500)] * 12


async def test_pages_that_were_fetched_but_not_committed_are_not_fetched_again(
    installation, server, monkeypatch
):
    hurry = group_commit.GroupCommit.hurry
    monkeypatch.setattr(group_commit, "GATHER_SECONDS", 3600)
    monkeypatch.setattr(group_commit.GroupCommit, "hurry", lambda group: None)
    url = publish(server, range(1, 9))
    crawling = asyncio.create_task(crawl(installation, url, details=True))
    await eventually(lambda: len(rows(installation, work, work.c.receipt.is_not(None))) == 8)
    crawling.cancel()
    await asyncio.wait([crawling])
    assert not any(row.description for row in rows(installation, listings))

    monkeypatch.setattr(group_commit.GroupCommit, "hurry", hurry)
    async with open_collector(installation, delay=0) as collector:
        await run_due(installation, [stage for stage in detail_stages(collector) if stage.kind == "detail"])
    assert [bool(row.description and row.detailed_at) for row in rows(installation, listings)] == [True] * 8
    assert [server.paths.count(path_of(number)) for number in range(1, 9)] == [1] * 8


@sqlite_only
async def test_a_killed_check_resumes_after_its_last_fifty(doorstep, installation, server):
    await crawl(installation, publish(server, range(1, 61)))
    server.received.clear()
    await killed_at(doorstep, server, path_of(55), detail_page(55), "check", "--all", "--delay", 0)
    asked = Counter(server.paths)
    assert [asked[path_of(number)] for number in range(1, 61)] == [1] * 50 + [2] * 5 + [1] * 5
    assert (rows(installation, runs)[-1].outcome, rows(installation, runs)[-1].counts["live"]) == (
        "complete",
        60,
    )
