"""Finding and comparing places, and what the report holds."""

import json
from datetime import UTC, datetime

from doorstep.alerts.destinations import add_destination
from tests.support.alerting import NOWHERE
from tests.support.files import load_rows, match_all, row
from tests.support.marks import sqlite_only
from tests.support.pages import Visitor

DUBAI = {"country": "AE", "city": "Dubai", "currency": "AED", "price_period": "year", "area_m2": 92.90304}


def load(site, rent, source, as_of=None, **facts):
    homes = [row(f"{source}{n}", rent + n, **facts) for n in range(-3, 4)]
    load_rows(site.installation, homes, source, as_of=as_of)
    match_all(site.installation)


async def test_a_country_of_old_dumps_is_found_and_compared_in_its_own_units(site):
    me = Visitor(site, "member")
    load(site, 1000, "new", country="NL", city="Amsterdam", neighbourhood="Jordaan", bedrooms=2)
    load(site, 90_000, "old", datetime(2019, 5, 6, tzinfo=UTC), **DUBAI)
    assert await me.texts("/market", "h1") == ["Amsterdam"]
    assert await me.texts("/market?place=nl", ".trail a") == ["United Arab Emirates"]
    offered = (await me.open("/market/suggestions?typed=dub")).css("option")
    assert [one.attributes["value"] for one in offered] == ["Dubai, United Arab Emirates"]
    for typed, place in (("dubai", "Dubai"), (" jordaan, Amsterdam", "Jordaan"), ("NL", "Netherlands")):
        assert await me.texts(f"/market/find?typed={typed}", "h1") == [place]
    assert len(await me.texts("/market/find?typed=", ".rows a")) == 6
    assert await me.texts("/market/find?typed=<b>Oz", ".empty h2") == ["No figures for “<b>Oz”"]

    stats = await me.texts("/market?place=ae/dubai", ".stat")
    assert stats[1].startswith("Per ft²AED90Median")
    [link] = (await me.open("/market?place=ae/dubai")).css(".centred a")
    assert link.attributes["href"].endswith("show=any")
    assert await me.texts("/market/report?place=ae/dubai", "h1") == ["Dubai"]
    for odd in ("at=1970-01-01&rooms=nan", "at=2200-01-01&bedrooms=-1&compare=&compare=zz&terms=sale"):
        assert await me.texts(f"/market?{odd}", "h1") == ["Amsterdam"]
    both = "/market/find?typed=Dubai&adding=true&place=nl/amsterdam"
    assert await me.texts(both, "[aria-label='Side by side'] td:first-child") == [
        "Amsterdam Rent per month, EUR · the week from 2 Mar 2026",
        "Dubai Rent per year, AED · the week from 6 May 2019",
    ]
    prices, _, active, *_ = (
        json.loads(one.attributes["data-chart"]) for one in (await me.open(both)).css("canvas")
    )
    assert [[len(line["points"]) for line in chart["lines"]] for chart in (prices, active)] == [
        [1, 0],
        [1, 1],
    ]
    [link] = (await me.open("/market?bedrooms=2&at=")).css(".centred a")
    assert "min_bedrooms=2&max_bedrooms=2" in link.attributes["href"]


@sqlite_only
async def test_the_report_needs_no_other_file_and_names_nobody(site):
    me = Visitor(site, "member")
    private = {
        "title": "Flat of Zqx",
        "agent": "Zqx Lettings",
        "address": "Zqxstraat 1",
        "url": "https://zqx.example/1",
    }
    load(site, 1000, "<i>mail</i> zqx@example.com", country="NL", city="Amsterdam", **private)
    response = await me.client.get("/market/report?place=nl/amsterdam")
    assert response.headers["content-disposition"] == 'attachment; filename="amsterdam-2026-03-01.html"'
    assert "zqx" not in response.text.lower() and "member@" not in response.text
    report = await me.open("/market/report?place=nl/amsterdam")
    assert report.css("script, link, img, a, i, [src], [href]") == [] and "url(" not in response.text
    assert "<i>mail</i> a mailbox" in report.text()
    await me.open("/market/report?place=nl/amsterdam&day=2020-01-01", 404)


@sqlite_only
async def test_the_page_starts_and_stops_a_monthly_report(site):
    me, other = Visitor(site, "admin"), Visitor(site, "member")
    load(site, 1000, "agency", country="NL", city="Amsterdam")
    with site.installation.db.write() as connection:
        [mine] = add_destination(connection, me.user.id, NOWHERE, site.installation.now(), trusted=True)
    asked = {"place": "nl/amsterdam", "destination": mine}
    assert await me.texts("/market", "[name=destination] option") == ["Webhook at 127.0.0.1:9"]
    await me.send("/market/monthly", **asked)
    await other.send("/market/monthly", 422, **asked)
    await other.send("/market/monthly/stop", **asked)
    assert await me.texts("/market", ".rows .grow") == ["Sent to Webhook at 127.0.0.1:9"]
    assert await other.texts("/market", ".rows .grow") == []
    await me.send("/market/monthly/stop", **asked)
    assert await me.texts("/market", ".rows .grow") == []
