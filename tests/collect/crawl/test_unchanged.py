"""Polls of pages that stay the same."""

from datetime import timedelta

import pytest

from doorstep.collect.feeds import schedule_feed
from doorstep.jobs.once import feeds_for
from doorstep.jobs.pipeline import open_collector
from doorstep.jobs.runner import one_turn_each
from doorstep.jobs.schedule import feed_stages
from doorstep.store.schema.history import events
from tests.support.listings import rows
from tests.support.portal import BLOCK_PAGE, search_page
from tests.support.server import Reply


@pytest.fixture
async def poll(installation, clock, server):
    """Of a search of two pages, which has been swept and polled twice."""
    server.on("/rent", search_page(range(6), next_url="/rent?page=2"))
    server.on("/rent?page=2", search_page(range(6, 9)))
    runs = []
    async with open_collector(installation, delay=0) as collector:
        [feed] = await installation.writing(feeds_for, collector, [f"{server.url}/rent"], None)
        await installation.writing(schedule_feed, feed, timedelta(minutes=5), clock(), details=False)

        async def turn():
            clock.advance(minutes=20 if runs and runs[-1].failed else 5)
            server.received.clear()
            await one_turn_each(installation, feed_stages(collector, lambda feed, run: runs.append(run)))
            return runs[-1]

        for _ in range(3):
            await turn()
        yield turn


async def test_unchanged_pages_are_read_ever_more_seldom(poll):
    runs = [await poll() for _ in range(12)]
    assert [n for n, run in enumerate(runs) if not run.counts["unchanged_pages"]] == [7]
    assert {(run.outcome, run.counts["listings"]) for run in runs} == {("complete", 9)}


async def test_a_change_on_a_later_page_is_found_with_no_further_request(installation, server, poll):
    assert (await poll()).counts["unchanged_pages"] == 2
    server.on("/rent?page=2", search_page([6, 20, 7, 8]))
    assert (await poll()).counts["new"] == 1
    assert server.paths == ["/rent", "/rent?page=2"]
    assert len(rows(installation, events, ~events.c.silent)) == 1


async def test_a_block_shows_and_is_not_remembered(server, poll):
    server.on("/rent", Reply(BLOCK_PAGE, 403))
    assert [(await poll()).outcome for _ in range(3)] == ["blocked"] * 3
    assert server.paths == ["/rent"]
