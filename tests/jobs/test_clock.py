"""A system clock that is wrong for a while."""

import asyncio
from datetime import timedelta

import pytest

from doorstep.installation import system_time
from doorstep.jobs import clock as minding
from doorstep.jobs.pipeline import open_collector
from doorstep.jobs.server import keep_running
from doorstep.store.schema.collect import documents, runs
from doorstep.store.schema.history import events, listings, properties
from tests.collect.files.test_import import CUT, FLATS
from tests.jobs.test_schedule import run, schedule
from tests.support.alerting import subscribe, take_down
from tests.support.files import import_text
from tests.support.listings import make_listing, rows, store
from tests.support.marks import sqlite_only
from tests.support.portal import crawl, path_of, publish, search_page
from tests.support.waiting import eventually
from tests.support.webhooks import Receiver


@pytest.mark.parametrize("jump", [timedelta(hours=2), timedelta(days=3650)])
async def test_polls_and_alerts_go_on_after_a_rewind(installation, server, clock, jump):
    async with Receiver() as receiver:
        subscribe(installation, receiver.url)
        await schedule(installation, publish(server, [1]))
        await run(installation)
        clock.time += jump
        publish(server, [2, 1])
        await run(installation)
        clock.time -= jump - timedelta(minutes=5)
        server.on("/search", search_page([3, 2, 1], price=1200))
        assert minding.rewind(installation)
        await run(installation)
        told = sorted((body["url"].removeprefix(server.url), body["type"]) for body in receiver.bodies)
    expected = [(1, "price_drop"), (2, "new"), (2, "price_drop"), (3, "new")]
    assert told == [(path_of(number), kind) for number, kind in expected]
    assert {row.last_seen_at for row in rows(installation, listings)} == {clock()}
    assert max(row.next_check_at for row in rows(installation, listings)) < clock() + timedelta(days=14)
    assert max(row.on_market_since for row in rows(installation, properties)) <= clock()
    clock.advance(minutes=2)
    assert await run(installation) == [("poll", "complete", 1)]


@pytest.mark.parametrize("step", [timedelta(minutes=20), timedelta(hours=25)])
async def test_a_small_step_back_stops_nothing_and_changes_no_date(installation, server, clock, step):
    async with Receiver() as receiver:
        subscribe(installation, receiver.url)
        await schedule(installation, publish(server, [1]))
        await run(installation)
        past = rows(installation, events), rows(installation, runs)
        clock.time -= step
        server.on("/search", search_page([2, 1], price=1200))
        await run(installation)
        told = sorted((body["url"].removeprefix(server.url), body["type"]) for body in receiver.bodies)
    assert told == [(path_of(1), "price_drop"), (path_of(2), "new")]
    for before, table in zip(past, (events, runs), strict=True):
        assert rows(installation, table)[: len(before)] == before
    listed, cut = rows(installation, events, events.c.listing_id == 1)
    assert listed.at <= cut.at
    assert await run(installation) == []  # the step is made up for once, not at every look
    clock.advance(minutes=2)
    assert await run(installation) == [("poll", "complete", 1)]


def test_a_removal_counts_after_a_small_step_back(installation, clock):
    [listing_id] = store(installation, make_listing())
    clock.advance(hours=-3)
    take_down(installation, listing_id)
    listed, removed = rows(installation, events)
    assert (removed.kind, removed.at) == ("removed", listed.at)


def test_a_rewind_keeps_what_a_portal_stated(installation, clock):
    clock.advance(days=100)
    stated = clock() - timedelta(days=1)
    import_text(installation, FLATS)
    [listing_id] = store(installation, make_listing(listed_at=stated))
    clock.advance(days=-100)
    assert minding.rewind(installation)
    [row] = rows(installation, listings, listings.c.id == listing_id)
    assert (row.listed_at, row.first_seen_at) == (stated, clock())


async def test_days_that_never_passed_make_nothing_stale(installation, clock):
    store(installation, make_listing(url=None))
    await run(installation)
    clock.advance(days=365)
    await run(installation)
    assert [row.status for row in rows(installation, properties)] == ["stale"]
    clock.advance(days=-365)
    assert minding.rewind(installation)
    await run(installation)
    assert [row.status for row in rows(installation, properties)] == ["active"]
    assert [row.kind for row in rows(installation, events)] == ["listed"]


@sqlite_only
@pytest.mark.parametrize("days_behind", [4.5, 20, 20_000])
async def test_a_clock_that_is_behind_rewrites_no_history(installation, server, clock, days_behind):
    await schedule(installation, publish(server, [0]))
    for day in range(1, 8):
        clock.advance(days=1)
        publish(server, range(day, -1, -1))
        await run(installation)
    history = rows(installation, events), rows(installation, listings)
    clock.advance(days=-days_behind)
    with pytest.raises(minding.ClockInDoubt, match="put it right"):
        await run(installation)
    assert (rows(installation, events), rows(installation, listings)) == history


@sqlite_only
@pytest.mark.parametrize("used_before", [False, True])
async def test_a_clock_that_falls_back_into_a_pause_rewrites_no_history(installation, clock, used_before):
    if used_before:
        import_text(installation, FLATS)
    clock.advance(days=300)
    import_text(installation, CUT)
    history = rows(installation, events)
    clock.advance(days=-150)
    with pytest.raises(minding.ClockInDoubt):
        await run(installation)
    assert rows(installation, events) == history


async def test_files_that_were_imported_under_a_wrong_clock_do_not_outrank_later_ones(installation, clock):
    clock.advance(days=3650)
    import_text(installation, FLATS)
    import_text(installation, CUT)
    clock.advance(days=-3650)
    assert minding.rewind(installation)
    clock.advance(hours=1)
    import_text(installation, FLATS.replace("1500", "1300"))
    assert [event.new_price for event in rows(installation, events) if event.old_price] == [1400, 1300]
    assert max(row.last_seen_at for row in rows(installation, listings)) == clock()


@sqlite_only
def test_the_command_says_what_to_do_and_rewind_does_it(installation, clock, doorstep):
    clock.time = system_time() + timedelta(days=3650)
    import_text(installation, FLATS)
    assert "`doorstep rewind`" in doorstep("run", status=1).stderr
    assert "are now today's" in doorstep("rewind").stdout
    assert max(event.at for event in rows(installation, events)) <= system_time()


@sqlite_only
async def test_a_leap_ahead_prunes_nothing_until_it_has_stood_for_a_day(installation, server, clock):
    await crawl(installation, publish(server, [1]))
    clock.advance(days=3650)
    await run(installation)
    assert [row.role for row in rows(installation, documents)].count("search") == 1
    clock.advance(hours=27)
    await run(installation)
    assert [row.role for row in rows(installation, documents)].count("search") == 0


@sqlite_only
async def test_a_running_schedule_recovers_without_a_restart(installation, server, clock, monkeypatch):
    monkeypatch.setattr(minding, "LOOK_EVERY_SECONDS", 0.05)
    await schedule(installation, publish(server, [1]))
    await run(installation)
    clock.advance(hours=20)
    await run(installation)
    async with open_collector(installation) as collector:
        running = asyncio.create_task(keep_running(collector))
        publish(server, [2, 1])
        clock.advance(hours=-20)
        await eventually(lambda: len(rows(installation, listings)) == 2)
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)
