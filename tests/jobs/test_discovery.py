"""Gathering, sharing and dropping a city's sites, and word of those in trouble."""

import asyncio
import json
from decimal import Decimal

import pytest

from doorstep.alerts.destinations import add_destination
from doorstep.alerts.searches import save_search
from doorstep.collect.city.addresses import Lead
from doorstep.collect.city.cities import add_city
from doorstep.collect.city.sites import sites_of
from doorstep.demo.town import READABLE, Town
from doorstep.jobs import watch
from doorstep.jobs.discovery import add_own_sites, finish_discovery, start_discovery
from doorstep.jobs.follow import City
from doorstep.jobs.pipeline import open_collector, settle
from doorstep.jobs.runner import one_turn_each
from doorstep.jobs.schedule import feed_stages
from doorstep.jobs.sources import remove_feeds
from doorstep.search.filters import Filters
from doorstep.store.schema.alerts import searches
from doorstep.store.schema.collect import feeds
from doorstep.store.users import operator_id
from tests.support.command import Command
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.transport import local_transport
from tests.support.waiting import eventually


@pytest.fixture
async def town():
    async with Town(["tiles", "table", "expats", "dead", "elsewhere"]) as served:
        yield served


@pytest.fixture
def installation(make_installation, clock, town):
    return make_installation(
        clock=clock,
        network={"delay": 0, "allow_private": town.hosts},
        discovery={"directories": ["openstreetmap"], "overpass_url": town.overpass_url},
    )


async def discover(installation, *own, again=False):
    async with open_collector(installation) as collector:
        city = await installation.writing(add_city, "Delft")
        await installation.writing(start_discovery, collector, city, ["rent"], again=again)
        await installation.writing(add_own_sites, collector, city, [Lead(url) for url in own])
        await finish_discovery(collector)
    return {site.host: site for site in await installation.reading(sites_of, city)}


async def test_answers_are_kept_and_sites_are_tried_once(installation, town, clock):
    def asked():
        return len(town.queries), [len(one.log) for one in town.agents]

    await discover(installation)
    assert sorted(feed.url.rpartition("/")[2] for feed in rows(installation, feeds)) == [
        *("aanbod", "rentals", "te-huur")
    ]
    before = asked()
    await discover(installation)
    assert asked() == before

    town.agents[3].kind = "tiles"
    clock.advance(minutes=1)
    sites = await discover(installation, again=True)
    assert sites[town.agents[3].host].is_followed
    assert (asked()[0], asked()[1][:3]) == (2, before[1][:3])


async def test_the_user_has_the_last_word(installation, town, clock):
    gone, far = town.agents[1], town.agents[4]
    await discover(installation)
    await installation.writing(remove_feeds, f"{gone.url}/aanbod", clock.advance(minutes=1))
    sites = await discover(installation, far.url, again=True)
    assert (sites[gone.host].why_not, sites[far.host].is_followed) == ("dropped", True)
    assert (await discover(installation, gone.url))[gone.host].is_followed


@sqlite_only
async def test_a_private_address_or_a_network_from_a_list_is_not_asked(installation, server):
    sites = await discover(installation, server.url, "https://www.facebook.com/eik")
    assert "private address" in sites[f"127.0.0.1:{server.port}"].why_not
    assert (sites["facebook.com"].reason, server.received) == ("not_its_own", [])


async def test_sites_in_trouble_make_one_digest_a_day(installation, town, clock, server):
    with installation.db.write() as connection:
        owner = operator_id(connection, clock())
        sent_to = add_destination(connection, owner, server.on("/hook", "ok"), clock(), trusted=True)
        save_search(connection, owner, "all", Filters(), sent_to, now=clock())

    async def after(**time):
        clock.advance(**time)
        async with open_collector(installation) as collector:
            await one_turn_each(installation, feed_stages(collector, lambda feed, run: None))
        await settle(installation)
        return [one.json["text"] for one in server.received]

    await discover(installation)
    first, second, _ = town.agents[:3]
    assert await after(seconds=1) == []
    first.kind = "blocked"
    assert await after(minutes=20) == []
    second.kind = "challenged"
    assert await after(minutes=20) == []
    digest, *others = await after(minutes=45)
    assert others == []
    assert "2 sites are in trouble" in digest and first.host in digest and second.host in digest

    first.kind = "tiles"
    await after(hours=1)
    first.kind, second.kind = "blocked", "table"
    await after(hours=1)
    assert await after(hours=2) == [digest]
    _, later = await after(hours=21)
    assert first.host in later and second.host not in later


@sqlite_only
async def test_a_new_home_alerts_from_every_kind_of_site(make_installation, clock, server):
    async with Town(READABLE, homes_each=(2, 9)) as town:
        installation = make_installation(
            clock=clock, network={"delay": 0, "allow_private": town.hosts}, alerts={"digest_over": 50}
        )
        with installation.db.write() as connection:
            owner = operator_id(connection, clock())
            sent_to = add_destination(connection, owner, server.on("/hook", "ok"), clock(), trusted=True)
            save_search(connection, owner, "all", Filters(places=("nl/delft",)), sent_to, now=clock())
        await discover(installation, *(agent.url for agent in town.agents))
        await installation.writing(
            lambda connection: connection.execute(feeds.update().values(details=False))
        )
        for minutes in (1, 40):
            clock.advance(minutes=minutes)
            async with open_collector(installation) as collector:
                await one_turn_each(installation, feed_stages(collector, lambda feed, run: None))
            await settle(installation)
            for agent in town.agents:
                town.advertise(town.new_home(price=Decimal(1500)), agent)
    told = [one.body.decode() for one in server.received]
    alerts = {agent.kind: sum(f"{agent.url}/" in body for body in told) for agent in town.agents}
    assert alerts == dict.fromkeys(READABLE, 1)


async def test_a_running_watch_takes_up_a_site_that_is_added(make_installation, monkeypatch):
    monkeypatch.setattr(watch, "LOOK_FOR_SITES_SECONDS", 0.1)
    async with Town(["tiles", "table"]) as town:
        installation = make_installation(
            network={"delay": 0, "allow_private": town.hosts}, discovery={"directories": []}
        )
        first, added = town.agents

        def is_primed(agent):
            return any(one.primed_at and one.url.startswith(agent.url) for one in rows(installation, feeds))

        await discover(installation, first.url)
        filters, shown = Filters(transaction="rent"), []
        wanted = watch.Watch(city=City("Delft", "rent"), filters=filters, details=False)
        async with open_collector(installation, transport=local_transport({})) as collector:
            task = asyncio.create_task(watch.watch_searches(collector, wanted, shown.append))
            try:
                await eventually(lambda: is_primed(first))
                await discover(installation, added.url)
                await eventually(lambda: is_primed(added))
            finally:
                task.cancel()
                await asyncio.gather(task, return_exceptions=True)
    [search] = rows(installation, searches)
    assert search.feed_ids == [one.id for one in rows(installation, feeds)]


async def test_a_list_is_shared_from_one_installation_to_another(town, tmp_path):
    mine, theirs = Command(tmp_path / "mine"), Command(tmp_path / "theirs")
    for doorstep in (mine, theirs):
        doorstep.environment |= {
            "DOORSTEP_DISCOVERY__DIRECTORIES": '["openstreetmap"]',
            "DOORSTEP_DISCOVERY__OVERPASS_URL": town.overpass_url,
            "DOORSTEP_NETWORK__ALLOW_PRIVATE": json.dumps(town.hosts),
            "DOORSTEP_NETWORK__DELAY": "0",
        }
    found = await asyncio.to_thread(mine, "sources", "discover", "delft", "--rent")
    assert "3 of 5 sites" in found.stderr and "other places (Groningen)" in found.stdout
    await asyncio.to_thread(mine, "sources", "remove", town.agents[0].host)
    await asyncio.to_thread(mine, "sources", "export", "Delft", "--output", tmp_path / "delft.txt")
    assert "OpenStreetMap contributors" in (tmp_path / "delft.txt").read_text()

    added = await asyncio.to_thread(theirs, "sources", "add", tmp_path / "delft.txt")
    followed = [line for line in added.stdout.splitlines() if "followed" in line]
    assert sorted(line.split()[0] for line in followed) == sorted(one.host for one in town.agents[1:3])
    assert (town.agents[1].name in added.stdout, len(town.queries)) == (True, 1)
