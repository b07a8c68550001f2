"""Watching a city, with its portals' hosts mapped to a local server."""

import asyncio
from datetime import timedelta

import pytest

from doorstep.collect.feeds import schedule_feed
from doorstep.collect.pace import interval_for
from doorstep.jobs.follow import City, follow_city
from doorstep.jobs.pipeline import open_collector
from doorstep.jobs.watch import Watch, watch_searches
from doorstep.model import UsageError
from doorstep.search.filters import Filters
from doorstep.store.schema.collect import feeds, runs
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.portal import QUICK, crawl
from tests.support.transport import local_transport
from tests.support.waiting import eventually

HOST = "www.huurwoningen.nl"


def results(count):
    cards = "".join(
        f'<li><a href="/huren/amsterdam/{0xA0000000 + n:08x}/straat/"><h2>Appartement Straat {n}</h2></a>'
        f"<p>€ {1700 + 100 * n} per maand</p><p>{50 + n} m² · 2 kamers</p></li>"
        for n in range(count)
    )
    return f'<html lang="nl"><h1>Huurwoningen in Amsterdam</h1><ul>{cards}</ul>'


async def follow(installation, *city):
    async with open_collector(installation, transport=local_transport({})) as collector:
        return await installation.writing(follow_city, collector, City(*city))


@sqlite_only
async def test_a_watch_with_no_url_shows_the_citys_matches(make_installation, server):
    installation, shown = make_installation(**QUICK), []
    server.on(f"{HOST}/in/amsterdam/", results(4))
    filters = Filters.from_json({"transaction": "rent", "max_price": 1800})
    wanted = Watch(city=City("amsterdam", "rent"), filters=filters, details=False)
    async with open_collector(installation, transport=local_transport({HOST: server.url})) as collector:
        watching = asyncio.create_task(watch_searches(collector, wanted, shown.append))
        await eventually(lambda: watching.done() or len(shown) == 2)
        watching.cancel()
        await asyncio.gather(watching, return_exceptions=True)
    assert sorted("1.800" in one.text() or "1,800" in one.text() for one in shown) == [False, True]
    assert (
        len({one.source_id for one in rows(installation, runs, runs.c.kind == "sweep")})
        == len(rows(installation, feeds))
        >= 4
    )


async def test_a_small_feed_slows_down_and_a_large_one_speeds_up(installation, server):
    made = await follow(installation, "Amsterdam", "rent")
    [swept] = [feed for feed in made if HOST in feed.url]

    async def sweep(count):
        server.on(f"{HOST}/in/amsterdam/", results(count))
        await crawl(installation, swept.url, transport=local_transport({HOST: server.url}))
        [feed] = rows(installation, feeds, feeds.c.id == swept.id)
        return feed.every_seconds / 60

    assert [await sweep(5), await sweep(130)] == [10, 2]
    await installation.writing(schedule_feed, swept, timedelta(minutes=7), installation.now())
    assert await sweep(130) == 7


@pytest.mark.parametrize(
    ("news", "days", "on_show", "pages", "minutes"),
    [
        (0, 0, 10, 1, 7),
        (0, 14, 10, 1, 17),
        (0, 14, 0, 1, 53),
        (15, 14, 10, 1, 6),
        (15, 14, 10, 4, 12),
        (900, 3, 5, 1, 2),
    ],
)
def test_the_interval_goes_by_the_news_and_the_cost_of_a_poll(news, days, on_show, pages, minutes):
    assert interval_for(news, timedelta(days=days), on_show, pages) == timedelta(minutes=minutes)


@sqlite_only
@pytest.mark.parametrize(
    ("name", "country", "part"),
    [
        ("The Hague", None, "den-haag"),
        ("Heemskerk", None, "heemskerk"),
        ("Nergenshuizen", "NL", "nergenshuizen"),
    ],
)
async def test_a_city_is_spelt_as_its_portals_spell_it(installation, name, country, part):
    made = await follow(installation, name, "rent", country)
    assert {part in feed.url for feed in made} == {True}


@sqlite_only
@pytest.mark.parametrize(
    ("name", "country", "advice"),
    [
        ("Nergenshuizen", None, "country too"),
        ("Jordaan", None, "part of Amsterdam"),
        ("Lyon", "FR", "follow the address of a search"),
    ],
)
async def test_a_place_that_cant_be_followed_says_why(installation, name, country, advice):
    with pytest.raises(UsageError, match=advice):
        await follow(installation, name, "rent", country)
    assert rows(installation, feeds) == []
