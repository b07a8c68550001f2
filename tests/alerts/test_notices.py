"""Who is told that a source or a destination is in trouble, and that it is over."""

from datetime import time, timedelta

import pytest

from doorstep.alerts.destinations import add_destination, list_destinations
from doorstep.alerts.notices import Notice, clear_trouble, tell_of_trouble
from doorstep.alerts.searches import save_search, set_time_zone
from doorstep.alerts.sender import send_test
from doorstep.alerts.timing import Timing
from doorstep.channels.contract import NotSent
from doorstep.collect.health import source_health
from doorstep.jobs.once import whatever_is_due
from doorstep.jobs.pipeline import open_collector
from doorstep.jobs.sources import schedule_feeds
from doorstep.net import open_client
from doorstep.search.filters import Filters
from doorstep.store.schema.alerts import destinations
from tests.support.alerting import member, see, send_due, subscribe
from tests.support.listings import make_listing
from tests.support.marks import sqlite_only
from tests.support.portal import BLOCK_PAGE, QUICK, publish, search_page
from tests.support.server import Reply, Server


@pytest.fixture
def installation(make_installation, clock):
    return make_installation(clock=clock, **QUICK)


async def follow(installation, *urls):
    async with open_collector(installation) as collector:
        feeds = await installation.writing(
            schedule_feeds, collector, urls, timedelta(minutes=2), details=False
        )
        await whatever_is_due(collector)
    return feeds


async def later(installation, clock, minutes=10):
    clock.advance(minutes=minutes)
    async with open_collector(installation) as collector:
        await whatever_is_due(collector)


def notices(receiver, path="/"):
    return [body["text"] for to, body in receiver.taken if to == path and body["type"] == "notice"]


def health(installation):
    with installation.db.read() as connection:
        return source_health(connection, installation.now())[0]


@sqlite_only
@pytest.mark.parametrize(
    ("answer", "cause", "words"),
    [
        (Reply(BLOCK_PAGE, 403), "refused", "turning automatic visitors away"),
        (Reply("Oops", 500), "down", "down or overloaded"),
        (Reply("<h1>Not found</h1>", 404), "moved", "moved"),
        (search_page([]), "fewer", "Far fewer adverts"),
        (search_page(range(1, 7)).replace(" m²", ""), "redesigned", "changed its layout"),
    ],
    ids=["block", "outage", "gone", "empty", "redesign"],
)
async def test_the_first_search_hears_once_of_each_trouble_and_once_of_its_end(
    installation, clock, server, receiver, answer, cause, words
):
    subscribe(installation, receiver.url)
    await follow(installation, publish(server, range(1, 7)))
    server.on("/search", answer)
    for _ in range(4):
        await later(installation, clock)
    [told] = notices(receiver)
    assert (health(installation).trouble.cause, words in told, "`" in told) == (cause, True, False)
    publish(server, range(1, 7))
    for _ in range(2):
        await later(installation, clock)
    assert ["has recovered" in text for text in notices(receiver)] == [False, True]
    assert health(installation).health == "healthy"


async def test_a_member_is_told_only_when_their_search_has_lost_its_last_feed(
    installation, clock, server, receiver
):
    owner = member(installation)
    with installation.db.write() as connection:
        for name, filters in (("rent", Filters(transaction="rent")), ("buy", Filters(transaction="sale"))):
            ids = add_destination(connection, owner, f"https://hooks.example/{name}", installation.now())
            here = {"url": f"{receiver.url}/{name}", "trusted": True}
            connection.execute(destinations.update().filter_by(id=ids[0]).values(here))
            save_search(connection, owner, name, filters, ids, now=installation.now())
    async with Server() as other:
        await follow(installation, publish(server, [1, 2, 3]), publish(other, [4, 5, 6]))
        for blocked, count in ((server, 0), (other, 1), (other, 1)):
            blocked.on("/search", Reply(BLOCK_PAGE, 403))
            await later(installation, clock)
            assert len(notices(receiver, "/rent")) == count
        publish(server, [1, 2, 3]), publish(other, [4, 5, 6])
        await later(installation, clock)
    lost, back = notices(receiver, "/rent")
    assert ("'rent' has no other feed" in lost, "recovered" in back) == (True, True)
    assert notices(receiver, "/buy") == []


@sqlite_only
async def test_a_watch_hears_of_its_own_feeds_only_and_of_a_block_that_began_before_it(
    installation, clock, server, receiver
):
    async with Server() as other:
        feeds = await follow(installation, server.on("/search", BLOCK_PAGE), publish(other, [4, 5, 6]))
        for feed, name in zip(feeds, ("blocked", "sound"), strict=True):
            subscribe(installation, f"{receiver.url}/{name}", name=name, feed_ids=[feed.id])
        await later(installation, clock)
    assert [path for path, _ in receiver.taken] == ["/blocked"]


@sqlite_only
async def test_a_trouble_that_comes_and_goes_is_told_twice_and_then_only_if_it_lasts(
    installation, clock, server, receiver
):
    subscribe(installation, receiver.url)
    await follow(installation, publish(server, [1, 2, 3]))
    for page in [BLOCK_PAGE, search_page([1, 2, 3])] * 4:
        server.on("/search", page)
        await later(installation, clock)
    assert len(notices(receiver)) == 4
    server.on("/search", BLOCK_PAGE)
    for minutes in (10, 31):
        await later(installation, clock, minutes)
    assert len(notices(receiver)) == 5


@sqlite_only
async def test_a_trouble_that_is_over_by_the_end_of_quiet_hours_wakes_nobody(
    installation, clock, server, receiver
):
    search = subscribe(installation, receiver.url, timing=Timing(None, time(11), time(13)))
    await installation.writing(set_time_zone, search.owner_id, "UTC", installation.now())
    await follow(installation, server.on("/search", BLOCK_PAGE))
    publish(server, [1, 2, 3])
    for minutes in (10, 60):
        await later(installation, clock, minutes)
    assert receiver.taken == []


@sqlite_only
async def test_a_poll_ends_a_block_unless_sweeps_keep_meeting_one_further_on(installation, clock, server):
    await follow(installation, publish(server, *([n] for n in range(1, 8))))
    server.on("/search?page=7", BLOCK_PAGE)
    for minutes, after_poll in ((6 * 60, "healthy"), (60, "blocked")):
        await later(installation, clock, minutes)
        assert health(installation).health == "blocked"
        await later(installation, clock)
        assert health(installation).health == after_poll


async def test_a_failing_destination_is_shown_so_and_told_of_once(installation, clock, receiver):
    broken = receiver.on("/broken", Reply(status=500))
    owner = subscribe(installation, broken, f"{receiver.url}/phone").owner_id
    see(installation, make_listing())
    for count in (0, 0, 1, 1, 1):  # a hiccup is no news
        await send_due(installation)
        assert len(notices(receiver, "/phone")) == count
        clock.advance(minutes=1)
    assert [one.status for one in await installation.reading(list_destinations, owner)] == [
        "failing",
        "active",
    ]
    receiver.on("/broken", "ok")
    await send_due(installation)
    failing, over = notices(receiver, "/phone")
    assert ("answered 500" in failing, "work again" in over) == (True, True)
    assert {one.status for one in await installation.reading(list_destinations, owner)} == {"active"}


async def test_a_failed_test_is_remembered_and_one_that_passes_sends_what_was_missed(installation, receiver):
    search = subscribe(installation, receiver.on("/hook", Reply(status=500)), f"{receiver.url}/phone")
    owner, hook = search.owner_id, search.destination_ids[0]
    async with open_client(installation) as client:
        with pytest.raises(NotSent):
            await send_test(installation, client, owner, hook)
        assert (await installation.reading(list_destinations, owner))[0].status == "failing"
        receiver.on("/hook", Reply(status=410))
        see(installation, make_listing())
        await send_due(installation)
        receiver.on("/hook", "ok")
        await send_test(installation, client, owner, hook)
    await send_due(installation)
    sent = [request.json["type"] for request in receiver.received if request.path == "/hook"]
    assert (sent, len(notices(receiver, "/phone"))) == (["notice", "new", "notice", "new"], 2)


async def test_a_member_is_told_of_a_feed_that_was_blocked_from_the_start(installation, server, receiver):
    owner = member(installation)
    with installation.db.write() as connection:
        for name, filters in (("any", Filters()), ("other", Filters(sources=("elsewhere",)))):
            ids = add_destination(connection, owner, f"https://hooks.example/{name}", installation.now())
            here = {"url": f"{receiver.url}/{name}", "trusted": True}
            connection.execute(destinations.update().filter_by(id=ids[0]).values(here))
            save_search(connection, owner, name, filters, ids, now=installation.now())
    await follow(installation, server.on("/search", Reply(BLOCK_PAGE, 403)))
    assert ["has no other feed" in text for text in notices(receiver, "/any")] == [True]
    assert notices(receiver, "/other") == []


async def test_a_trouble_that_ends_while_its_notice_is_on_the_way_is_told_as_over(installation, server):
    async def recover_meanwhile(request):
        await installation.writing(clear_trouble, "source 1", "It has recovered.", installation.now())
        return "ok"

    [hook] = subscribe(installation, server.on("/hook", recover_meanwhile)).destination_ids
    blocked = {hook: Notice("portal is blocked\nWait.")}
    await installation.writing(tell_of_trouble, "source 1", blocked, installation.now())
    await send_due(installation)
    assert [request.json["text"].splitlines()[0] for request in server.received] == [
        "Doorstep: portal is blocked",
        "Doorstep: This is over: portal is blocked",
    ]
