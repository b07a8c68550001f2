import asyncio
import socket
from datetime import timedelta

import pytest
from typer.testing import CliRunner

from doorstep.alerts.destinations import add_destination
from doorstep.catalog.feeds import find_feeds, schedule_feed
from doorstep.cli.check import app
from doorstep.jobs import once
from doorstep.jobs.pipeline import open_collector
from doorstep.net import Transport
from doorstep.store.users import operator_id
from tests.support.marks import postgres_only, sqlite_only
from tests.support.portal import BLOCK_PAGE, publish
from tests.support.waiting import eventually


async def schedule(home, url):
    async with open_collector(home) as collector:
        [feed] = await home.writing(once.feeds_for, collector, [url], None)
    await home.writing(schedule_feed, feed, timedelta(minutes=2), home.now(), details=False)


async def run(home, transport=None):
    async with open_collector(home, transport=transport) as collector:
        return [
            (run.kind, run.outcome, run.counts["pages"]) for _, run in await once.whatever_is_due(collector)
        ]


def newest_first(home):
    with home.db.read() as connection:
        return find_feeds(connection)[0].newest_first


def pages(*numbers):
    return [numbers[start : start + 4] for start in range(0, len(numbers), 4)]


async def test_a_poll_stops_at_the_first_page_with_nothing_new(home, server, clock):
    await schedule(home, publish(server, *pages(*range(16, 0, -1))))
    assert await run(home) == [("sweep", "complete", 4), ("check", "complete", 0)]
    assert await run(home) == []
    publish(server, *pages(*range(20, 0, -1)))
    clock.advance(minutes=2)
    assert (await run(home), newest_first(home)) == ([("poll", "complete", 5)], True)
    publish(server, *pages(*range(24, 0, -1)))
    clock.advance(minutes=2)
    assert await run(home) == [("poll", "partial", 2)]


@sqlite_only
async def test_a_feed_in_another_order_is_noticed_and_read_further(home, server, clock, caplog):
    await schedule(home, publish(server, *pages(*range(1, 9))))
    await run(home)
    publish(server, *pages(*range(1, 11)))
    clock.advance(minutes=2)
    assert (await run(home), newest_first(home)) == ([("poll", "complete", 3)], False)
    assert "is not sorted newest first" in caplog.text


@sqlite_only
async def test_an_arrival_at_the_end_of_a_short_search_does_not_pass_for_newest_first(home, server, clock):
    await schedule(home, publish(server, [1, 2], [3]))
    await run(home)
    for later_pages in ([[3, 4]], [[3, 4], [5]]):
        publish(server, [1, 2], *later_pages)
        clock.advance(minutes=2)
        assert await run(home) == [("poll", "complete", 1 + len(later_pages))]


@sqlite_only
async def test_what_was_missed_in_a_long_sleep_is_done_once(home, server, clock):
    await schedule(home, publish(server, range(1, 5)))
    await run(home)
    clock.advance(days=9)
    assert sorted(kind for kind, *_ in await run(home)) == ["check", "sweep"]
    assert await run(home) == []


async def test_overlapping_invocations_do_not_double_up(home, server):
    await schedule(home, publish(server, range(1, 5)))
    await asyncio.gather(run(home), run(home), run(home))
    assert server.paths == ["/search"]


@sqlite_only
async def test_a_slow_source_delays_no_other(home, server):
    async def stall(request):
        await asyncio.Event().wait()

    async with type(server)() as slow:
        await schedule(home, slow.on("/search", stall))
        await schedule(home, publish(server, range(1, 5)))
        running = asyncio.create_task(run(home))
        assert await eventually(lambda: server.paths) == ["/search"]
        running.cancel()
        with pytest.raises(asyncio.CancelledError):
            await running


@sqlite_only
async def test_offline_is_tried_again_soon(home, clock):
    async def no_dns(host, port):
        raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")

    await schedule(home, "https://portal.example/search")
    for _ in range(2):
        assert await run(home, Transport(resolve=no_dns)) == [("sweep", "offline", 0)]
        clock.advance(seconds=30)


@sqlite_only
async def test_the_operator_is_told_once_of_trouble_and_once_of_recovery(home, server, clock):
    with home.db.write() as connection:
        owner_id = operator_id(connection, home.now())
        add_destination(
            connection, owner_id, server.on("/hook", "ok"), home.now(), trusted=True, notices=True
        )
    await schedule(home, publish(server, range(1, 5)))
    for blocked in (False, True, True, False, False):
        publish(server, range(1, 5))
        if blocked:
            server.on("/search", BLOCK_PAGE)
        await run(home)
        clock.advance(minutes=20)
    trouble, recovery = (request.body.decode() for request in server.received if request.path == "/hook")
    assert "is blocked" in trouble
    assert "has recovered" in recovery


@postgres_only
def test_wrong_credentials_are_an_error(doorstep, database_url):
    doorstep.environment["DOORSTEP_DATABASE_URL"] = database_url.replace("doorstep@", "nobody:hunter2@")
    [line] = doorstep("run", status=1).stderr.splitlines()
    assert "nobody" in line
    assert "hunter2" not in line


def test_a_database_host_that_does_not_resolve_is_one_line_and_no_failure(monkeypatch):
    def no_dns(*_, **__):
        raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")

    monkeypatch.setattr(socket, "getaddrinfo", no_dns)
    monkeypatch.setenv("DOORSTEP_DATABASE_URL", "postgres://doorstep@database.invalid/doorstep")
    result = CliRunner().invoke(app, ["run"])
    assert result.exit_code == 0
    assert result.stderr.startswith("Offline")
    assert len(result.stderr.splitlines()) == 1
