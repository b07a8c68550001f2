import asyncio
import logging
import signal
from contextlib import asynccontextmanager
from datetime import timedelta
from decimal import Decimal

import pytest
from selectolax.lexbor import LexborHTMLParser

from doorstep.alerts.searches import list_searches
from doorstep.demo.server import Simulator
from doorstep.jobs.pipeline import open_collector
from doorstep.jobs.watch import Watch, watch_searches
from doorstep.search.filters import Filters
from doorstep.store.schema.collect import runs
from doorstep.store.schema.history import listings
from doorstep.store.schema.work import work
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.needs import shared_data
from tests.support.portal import BLOCK_PAGE, QUICK, publish
from tests.support.server import Server
from tests.support.transport import local_transport
from tests.support.waiting import eventually

UNHURRIED = ("poll", "sweep", "check", "prune", "reports", "market", "estimates", "photos", "telegram_bots")


@pytest.fixture
def installation(make_installation):
    return make_installation(**QUICK)


@pytest.fixture
async def webhook():
    async with Server() as receiver:
        receiver.on("*", "ok")
        yield receiver


@asynccontextmanager
async def watching(
    installation, urls, webhook, transport=None, details=True, path="/hook", every=0.3, **filters
):
    """Yields what it has printed, once the first crawl is done."""
    shown = []
    every, notify = timedelta(seconds=every), [webhook.url + path]
    wanted = Watch(urls=urls, filters=Filters(**filters), notify=notify, every=every, details=details)
    async with open_collector(installation, transport=transport) as collector:
        task = asyncio.create_task(watch_searches(collector, wanted, shown.append))
        try:
            await polled(installation, len(urls))
            yield shown
        finally:
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task


async def polled(installation, feeds=1):
    """Until each feed has had a whole new poll, and all that it led to is done."""
    fresh = (runs.c.kind == "poll", runs.c.started_at > installation.now(), runs.c.ended_at.is_not(None))
    await eventually(lambda: len({run.feed_id for run in rows(installation, runs, *fresh)}) == feeds)
    await eventually(lambda: not rows(installation, work, work.c.kind.not_in(UNHURRIED)))


def told(webhook):
    return [request.body.decode() for request in webhook.received]


async def test_real_pages_reach_the_database_and_a_new_listing_reaches_the_webhook_once(
    installation, server, webhook
):
    pages = shared_data("pages")
    searches = {
        "https://www.pararius.nl/huurwoningen/delft": "pararius/search-delft-rent-2026-07.html",
        "https://www.funda.nl/zoeken/koop": "funda/search-sale-p1-2026-05.html",
        "https://www.bayut.com/to-rent/property/dubai/": "bayut/search-dubai-rent-2023-07.html",
    }
    for url, file in searches.items():
        server.on(url.removeprefix("https://"), (pages / file).read_bytes())
    delft, whole = "www.pararius.nl/huurwoningen/delft", (pages / next(iter(searches.values()))).read_bytes()
    earlier = LexborHTMLParser(whole)
    card = earlier.css("section.listing-search-item")[5]
    latecomer = "https://www.pararius.nl" + card.css_first("a[href]").attrs["href"]
    card.decompose()
    server.on(delft, earlier.html)
    transport = local_transport({url.split("/")[2]: server.url for url in searches})

    async with watching(installation, list(searches), webhook, transport) as shown:
        assert (len(rows(installation, listings)), told(webhook)) == (29 + 15 + 24, [])
        await eventually(lambda: shown)
        server.on(delft, whole)
        await polled(installation, 3)
        await polled(installation, 3)
    [message] = told(webhook)
    assert latecomer in message
    assert latecomer in shown[-1].text()


async def test_a_new_home_is_told_once_if_it_suits_however_many_portals_carry_it(installation, webhook):
    async with Simulator(size=12) as portals:
        urls = [site.search_url("rent") for site in portals.sites.values()]
        async with watching(installation, urls, webhook, max_price=Decimal(1800)):
            portals.advance(seconds=2)
            portals.add("canalside", price=2500)
            suitable = portals.add("keyring", price=1500)
            await polled(installation, 3)
            portals.advance(seconds=2)
            portals.add("canalside", same_property_as=suitable)
            await polled(installation, 3)
        [message] = told(webhook)
        assert portals.url_of(suitable) in message


@sqlite_only
async def test_it_outlasts_an_outage_and_a_second_run_replaces_its_filters(installation, webhook):
    async with Simulator(size=0) as portals:
        site = portals["canalside"]
        async with watching(installation, [site.search_url("rent")], webhook, max_price=Decimal(3000)):
            site.fault = "outage"
            await polled(installation)
            during_outage = portals.add("canalside", price=2500)
            site.fault = None
            await polled(installation)
        portals.advance(seconds=2)
        portals.add("canalside", price=2400)
        while_stopped = portals.add("canalside", price=900)
        async with watching(installation, [site.search_url("rent")], webhook, max_price=Decimal(1000)):
            pass
        first, second = (text for text in told(webhook) if '"notice"' not in text)
        assert portals.url_of(during_outage) in first
        assert portals.url_of(while_stopped) in second


async def test_two_watches_of_one_url_both_work_and_each_replaces_its_own(installation, server, webhook):
    urls = [publish(server, [1, 2, 3])]
    async with (
        watching(installation, urls, webhook, path="/ada", max_price=Decimal(2000)) as ada,
        watching(installation, urls, webhook, path="/bob", every=3600, min_bedrooms=2) as bob,
    ):
        await eventually(lambda: len(ada) == len(bob) == 3)
        publish(server, [4, 1, 2, 3])
        await eventually(lambda: len(ada) == len(bob) == 4 and len(webhook.received) == 2)
        await polled(installation)
    assert {request.path for request in webhook.received} == {"/ada", "/bob"}
    async with watching(installation, urls, webhook, path="/bob", min_bedrooms=3):
        saved = await installation.reading(list_searches, 1)
    assert [one.filters for one in saved] == [Filters(max_price=Decimal(2000)), Filters(min_bedrooms=3)]


@sqlite_only
async def test_while_its_only_feed_is_blocked_it_says_so_and_claims_no_matches(
    installation, server, webhook, caplog
):
    caplog.set_level(logging.INFO, "doorstep")
    url, notify = server.on("/search", BLOCK_PAGE), [f"{webhook.url}/hook"]
    wanted = Watch(urls=[url], filters=Filters(), notify=notify, every=timedelta(seconds=0.1))
    async with open_collector(installation) as collector:
        task = asyncio.create_task(watch_searches(collector, wanted, lambda message: None))
        try:
            await eventually(lambda: webhook.received and "Nothing could be read" in caplog.text)
            assert "Matches now" not in caplog.text and "`doorstep import`" in caplog.text
            publish(server, [1, 2, 3])
            await eventually(lambda: len(webhook.received) == 2 and "Matches now: 3" in caplog.text)
        finally:
            task.cancel()
            await asyncio.wait([task])
    assert ["recovered" in text for text in told(webhook)] == [False, True]


@sqlite_only
async def test_the_command_prints_matches_and_stops_cleanly_on_ctrl_c(doorstep, installation, webhook):
    async with Simulator(size=0) as portals:
        current = portals.add("keyring", price=1200)
        url = portals["keyring"].search_url("rent")
        process = doorstep.start(
            "watch", url, "--every", "1s", "--delay", 0, "--notify", f"{webhook.url}/hook"
        )
        try:
            await polled(installation)
            portals.advance(seconds=2)
            new = portals.add("keyring", price=1700)
            await eventually(lambda: webhook.received)
            await polled(installation)
        finally:
            process.send_signal(signal.SIGINT)
            stdout, stderr = await asyncio.to_thread(process.communicate)
        assert [stdout.count(portals.url_of(listing)) for listing in (current, new)] == [1, 1]
    assert (process.returncode, stderr.splitlines()[-1]) == (0, "Stopped.")
    assert "every 30 seconds" in stderr
    assert rows(installation, work, work.c.token.is_not(None)) == []
