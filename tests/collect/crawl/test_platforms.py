import json
from dataclasses import replace
from decimal import Decimal

import pytest
from aiohttp.test_utils import TestServer

from doorstep import parse
from doorstep.collect.crawl.site import find_searches
from doorstep.demo.platforms import PLATFORMS, platform_site
from doorstep.jobs.pipeline import open_collector
from doorstep.model import Listing, UsageError
from doorstep.places import locate
from doorstep.profiles import load_profiles
from doorstep.store.schema.history import listings
from tests.support.agency import card, results
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.portal import crawl

HOME = Listing(
    external_id="7100001",
    address="Oude Delft 12",
    postcode="2611 CD",
    city="Delft",
    price=Decimal(1450),
    currency="EUR",
    transaction="rent",
    bedrooms=2,
    area_m2=70,
)


def homes(count):
    return [
        replace(HOME, external_id=str(7100001 + n), address=f"Oude Delft {12 + n}", price=Decimal(1450 + n))
        for n in range(count)
    ]


def facts(home):
    locate(home)
    return home.price, home.currency, home.transaction, home.bedrooms, round(home.area_m2), home.city


@sqlite_only
@pytest.mark.parametrize("name", PLATFORMS)
async def test_each_platforms_site_is_read_from_its_home_page_without_a_browser(make_installation, name):
    installation = make_installation(network={"delay": 0, "chromium": "/no/such/chromium"})
    offered = homes(1)
    async with TestServer(platform_site(name, lambda: offered)) as site:
        async with open_collector(installation) as collector:
            collector.client.trust(url := str(site.make_url("/")))
            [search] = (await find_searches(collector, url)).searches
        assert list(map(facts, search.listings)) == [(1450, "EUR", "rent", 2, 70, "Delft")]
        assert search.listings[0].source == f"127.0.0.1:{site.port}"

        offered[:] = homes(4)
        run = await crawl(installation, search.url, details=True)
        assert (run.outcome, run.counts["listings"]) == ("complete", 4)
        stored = {(row.price, row.price_period) for row in rows(installation, listings)}
        assert stored == {(home.price, "month") for home in offered}


async def test_a_platforms_page_is_asked_for_only_now_and_then(make_installation, server, clock):
    installation = make_installation(clock=clock, network={"delay": 0})
    url = server.on("/aanbod", '<div data-url="/realtime-listings/consumer"></div>')
    server.on("/realtime-listings/consumer", json.dumps(PLATFORMS["ogonline"].data(homes(2))))
    for days in (0, 1, 7):
        clock.advance(days=days)
        assert (await crawl(installation, url)).counts["listings"] == 2
    assert [path == "/aanbod" for path in server.paths] == [True, False, False, True, False]


def test_a_page_that_only_mentions_a_platform_is_read_as_any_other():
    page = results(map(card, range(4)), above="<!-- aanbodEntry zig365.nl -->")
    assert {one.country for one in parse(page.encode(), "https://agent.example/to-let").listings} == {"GB"}


PROFILE = """
hosts = ["127.0.0.1"]
listing_urls = ['^/home/(\\d+)']
endpoint = {{ page = '^/rent$', url = "/api", post = {post} }}
empty = {{ json = "homes == `[]`" }}
[[search]]
cards = {{ json = "homes" }}
paging = {{ parameter = "page", size = 1 }}
fields = {{ url = {{ json = "id", format = "/home/{{}}" }}, price = {{ json = "rent" }} }}
"""


@sqlite_only
@pytest.mark.parametrize(
    ("post", "body", "kind"),
    [('"kind=rent"', b"kind=rent", "form"), ("{ rent = true }", b'{"rent": true}', "json")],
)
async def test_a_profile_asks_its_endpoint_by_post(installation, server, post, body, kind):
    (folder := installation.folder / "profiles").mkdir()
    (folder / "mine.toml").write_text(PROFILE.format(post=post))
    server.on("/api?city=ely", '{"homes": [{"id": 1, "rent": 900}]}')
    server.on("/api?city=ely&page=2", '{"homes": []}')

    run = await crawl(installation, f"{server.url}/rent?city=ely")

    assert (run.outcome, run.counts["listings"]) == ("complete", 1)
    asked = [one for one in server.received if one.path.startswith("/api")]
    assert [(one.method, one.body) for one in asked] == [("POST", body)] * 2
    assert kind in asked[0].headers["Content-Type"]


def test_a_post_that_is_no_form_and_no_table_is_named(tmp_path):
    (tmp_path / "mine.toml").write_text(PROFILE.format(post="true"))
    with pytest.raises(UsageError, match=r"endpoint\.post: must be a form"):
        load_profiles(tmp_path)
