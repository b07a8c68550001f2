import asyncio
import socket
from datetime import timedelta

import pytest
from typer.testing import CliRunner

from doorstep.alerts.destinations import add_destination
from doorstep.cli.crawl import app
from doorstep.collect.feeds import find_feeds, schedule_feed
from doorstep.jobs import once
from doorstep.jobs.pipeline import open_collector
from doorstep.net import Transport
from doorstep.store.users import operator_id
from tests.support.marks import postgres_only, sqlite_only
from tests.support.portal import BLOCK_PAGE, publish
from tests.support.waiting import eventually


async def schedule(installation, url):
    async with open_collector(installation) as collector:
        [feed] = await installation.writing(once.feeds_for, collector, [url], None)
    await installation.writing(schedule_feed, feed, timedelta(minutes=2), installation.now(), details=False)


async def run(installation, transport=None):
    async with open_collector(installation, transport=transport) as collector:
        return [
            (run.kind, run.outcome, run.counts["pages"]) for _, run in await once.whatever_is_due(collector)
        ]


def newest_first(installation):
    with installation.db.read() as connection:
        return find_feeds(connection)[0].newest_first


def pages(*numbers):
    return [numbers[start : start + 4] for start in range(0, len(numbers), 4)]


async def test_a_poll_stops_at_the_first_page_with_nothing_new(installation, server, clock):
    await schedule(installation, publish(server, *pages(*range(16, 0, -1))))
    assert await run(installation) == [("sweep", "complete", 4), ("check", "complete", 0)]
    assert await run(installation) == []
    publish(server, *pages(*range(20, 0, -1)))
    clock.advance(minutes=2)
    assert (await run(installation), newest_first(installation)) == ([("poll", "complete", 5)], True)
    publish(server, *pages(*range(24, 0, -1)))
    clock.advance(minutes=2)
    assert await run(installation) == [("poll", "partial", 2)]


@sqlite_only
async def test_a_feed_in_another_order_is_noticed_and_read_further(installation, server, clock, caplog):
    await schedule(installation, publish(server, *pages(*range(1, 9))))
    await run(installation)
    publish(server, *pages(*range(1, 11)))
    clock.advance(minutes=2)
    assert (await run(installation), newest_first(installation)) == ([("poll", "complete", 3)], False)
    assert "is not sorted newest first" in caplog.text


@sqlite_only
async def test_an_arrival_at_the_end_of_a_short_search_does_not_pass_for_newest_first(
    installation, server, clock
):
    await schedule(installation, publish(server, [1, 2], [3]))
    await run(installation)
    for later_pages in ([[3, 4]], [[3, 4], [5]]):
        publish(server, [1, 2], *later_pages)
        clock.advance(minutes=2)
        assert await run(installation) == [("poll", "complete", 1 + len(later_pages))]


@sqlite_only
async def test_what_was_missed_in_a_long_sleep_is_done_once(installation, server, clock):
    await schedule(installation, publish(server, range(1, 5)))
    await run(installation)
    clock.advance(days=9)
    assert sorted(kind for kind, *_ in await run(installation)) == ["check", "sweep"]
    assert await run(installation) == []


async def test_overlapping_invocations_do_not_double_up(installation, server):
    await schedule(installation, publish(server, range(1, 5)))
    await asyncio.gather(run(installation), run(installation), run(installation))
    assert server.paths == ["/search"]


@sqlite_only
async def test_a_slow_source_delays_no_other(installation, server):
    async def stall(request):
        await asyncio.Event().wait()

    async with type(server)() as slow:
        await schedule(installation, slow.on("/search", stall))
        await schedule(installation, publish(server, range(1, 5)))
        running = asyncio.create_task(run(installation))
        assert await eventually(lambda: server.paths) == ["/search"]
        running.cancel()
        with pytest.raises(asyncio.CancelledError):
            await running


@sqlite_only
async def test_offline_is_tried_again_soon(installation, clock):
    async def no_dns(host, port):
        raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")

    await schedule(installation, "https://portal.example/search")
    for _ in range(2):
        assert await run(installation, Transport(resolve=no_dns)) == [("sweep", "offline", 0)]
        clock.advance(seconds=30)


@sqlite_only
async def test_the_operator_is_told_once_of_trouble_and_once_of_recovery(installation, server, clock):
    with installation.db.write() as connection:
        owner_id = operator_id(connection, installation.now())
        add_destination(
            connection, owner_id, server.on("/hook", "ok"), installation.now(), trusted=True, notices=True
        )
    await schedule(installation, publish(server, range(1, 5)))
    for blocked in (False, True, True, False, False):
        publish(server, range(1, 5))
        if blocked:
            server.on("/search", BLOCK_PAGE)
        await run(installation)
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
