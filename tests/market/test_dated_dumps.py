"""Three dated dumps. What is expected is worked out from their rows here, with none of Doorstep's code."""

import json
from datetime import UTC, date, datetime, timedelta
from math import comb
from random import Random
from statistics import mean, median
from typing import NamedTuple

import pytest
from selectolax.lexbor import LexborHTMLParser

from doorstep.market import freshness
from doorstep.undo.runs import undo_run, undoable_runs
from tests.support.api import answer
from tests.support.files import import_text, match_all
from tests.support.marks import sqlite_only
from tests.support.pages import Visitor

HEADER = "id,address,city,price,rooms,area_m2,listed_at"
MONTHLY = [date(2025, 1, 8), date(2025, 2, 5), date(2025, 3, 12)]
QUARTERLY = [date(2025, 1, 8), date(2025, 4, 9), date(2025, 7, 9)]


class Home(NamedTuple):
    id: int
    price: int
    rooms: int
    area: int
    listed: date
    cut: bool = False


def three_dumps(days):
    """A third leave between two dumps, some cut their price, and the newcomers ask more."""
    dice, homes, dumps = Random(3), [], []
    for turn, day in enumerate(days):
        homes = [home for home in homes if dice.random() > 1 / 3]
        homes = [
            home._replace(price=home.price - 50, cut=True) if dice.random() < 0.2 else home for home in homes
        ]
        for n in range(30 if turn else 70):
            rooms = dice.randint(1, 3)
            area = 20 * rooms + dice.randrange(25)
            price = round(area * dice.uniform(22, 28) * (1 + turn / 20))
            homes.append(
                Home(100 * turn + n, price, rooms, area, day - timedelta(days=dice.randrange(1, 25)))
            )
        dumps.append(list(homes))
    return dumps


def line(home):
    return f"{home.id},Tulpstraat {home.id + 1},Amsterdam,{home.price},{home.rooms},{home.area},{home.listed}"


def load(installation, homes, day):
    text = "\n".join([HEADER, *map(line, homes)])
    as_of = datetime(day.year, day.month, day.day, tzinfo=UTC)
    import_text(installation, text, source="agency", as_of=as_of, complete=True, force=True)
    match_all(installation)


def worked_out(dumps, days):
    """For the period of the last dump."""
    earlier, homes = dumps[-2:]
    gone = [home for home in earlier if home.id not in {one.id for one in homes}]
    week_ends, left = (
        days[-1] + timedelta(days=7 - days[-1].weekday()),
        min(days[-1], days[-2] + timedelta(45)),
    )
    stays = [(week_ends - home.listed).days for home in homes] + [(left - home.listed).days for home in gone]
    prices = sorted(home.price for home in homes)
    return {
        "active": len(homes),
        "new": len(homes) - len(earlier) + len(gone),
        "removed": len(gone),
        "median": median(prices),
        "median_per_m2": median(home.price / home.area for home in homes),
        "mean_days_on_market": mean(stays),
        "median_days_on_market": median(stays),
        "months_of_supply": len(homes) / (len(gone) / (days[-1] - days[-2]).days * 365.25 / 12),
        "price_cut_share": mean(home.cut for home in homes),
    }


def headlines(page):
    found = page.css(".stat, .headlines > div")
    return {
        one.css_first("dt").text(): one.css_first("dd")
        .text()
        .removesuffix(one.css_first("small").text())
        .strip()
        for one in found
    }


def as_shown(figures):
    return {
        "Median rent": f"€\xa0{round(figures['median']):,}".replace(",", "."),
        "Per m²": f"€\xa0{figures['median_per_m2']:.2f}".replace(".", ","),
        "On the market": str(figures["active"]),
        "Days on the market": str(round(figures["median_days_on_market"])),
        "Months of supply": f"{round(round(figures['months_of_supply'], 2), 1):g}",
        "Price cuts": f"{figures['price_cut_share']:.0%}",
    }


@pytest.mark.parametrize(
    ("days", "span", "start", "name"),
    [
        (MONTHLY, "week", "2025-03-10", "the week from 10 Mar 2025"),
        (MONTHLY, "month", "2025-03-01", "March 2025"),
        (QUARTERLY, "quarter", "2025-07-01", "Q3 2025"),
    ],
)
async def test_page_command_api_and_report_agree_with_the_files(
    site, doorstep, tmp_path, days, span, start, name
):
    dumps, me, api = three_dumps(days), Visitor(site, "member"), site.person("admin")
    for turn in (2, 0, 1):
        load(site.installation, dumps[turn], days[turn])
        await me.open("/market")  # each import finds figures that it makes out of date
    expected = worked_out(dumps, days)

    page = await me.open(f"/market?span={span}")
    report = await me.open(f"/market/report?place=nl/amsterdam&period={span}")
    assert page.css_first(".lead").text() == f"Asking prices in {name}"
    assert headlines(page) == headlines(report)
    assert headlines(page).items() >= as_shown(expected).items()

    [from_api] = answer(await api.get("/market/places", params={"place": "NL", "period": span}))
    exported = doorstep(
        "market", "--place", "Amsterdam", "--period", span, "--at", start, "--format", "jsonl"
    )
    assert [json.loads(line) for line in exported.stdout.splitlines()] == [from_api]
    assert {key: from_api[key] for key in expected} == pytest.approx(expected, abs=0.006)
    doorstep("report", "--place", "Amsterdam", "--period", span, "--output", tmp_path / "report.html")
    assert headlines(LexborHTMLParser((tmp_path / "report.html").read_text("utf-8"))) == headlines(report)

    prices = sorted(home.price for home in dumps[-1])
    under, over = prices.index(from_api["median_low"]) + 1, prices.index(from_api["median_high"]) + 1
    assert 0.95 <= sum(comb(len(prices), k) for k in range(under, over)) / 2 ** len(prices) < 0.98
    rows = answer(await api.get("/market", params={"place": "NL", "period": span, "by_rooms": True}))
    assert {row["rooms"]: row["median"] for row in rows if row["week"] == start and row["rooms"]} == {
        rooms: median(home.price for home in dumps[-1] if home.rooms == rooms) for rooms in (1, 2, 3)
    }


@sqlite_only
async def test_the_page_offers_each_dump_and_draws_the_weeks_between_as_gaps(site):
    dumps, me = three_dumps(MONTHLY), Visitor(site, "member")
    for homes, day in zip(dumps, MONTHLY, strict=True):
        load(site.installation, homes, day)
    page = await me.open("/market")
    dates = {one.text(): one.attributes["value"] for one in page.css("[name=at] option")}
    assert list(dates) == ["Latest", "from 10 Mar 2025", "from 3 Feb 2025", "from 6 Jan 2025"]
    for canvas in page.css("canvas"):
        for drawn in json.loads(canvas.attributes["data-chart"])["lines"]:
            assert [value is None for _, value in drawn["points"]] == [False, True, False, True, False]

    february = await me.open(f"/market?at={dates['from 3 Feb 2025']}")
    assert headlines(february).items() >= as_shown(worked_out(dumps[:2], MONTHLY[:2])).items()
    assert "Change since the week from 6 Jan 2025" in headlines(february)
    [link] = (await me.open("/market?rooms=2")).css(".centred a")
    assert await me.texts(link.attributes["href"], ".chip") != []
    assert "min_rooms=2.0&max_rooms=2.0" in link.attributes["href"]

    report = await me.open("/market/report?place=Amsterdam&period=week")
    assert (len(report.css("figure")), report.css("polyline")) == (4, [])
    monthly = await me.open("/market/report?place=Amsterdam")
    assert len(monthly.css("polyline")) == 4


@sqlite_only
async def test_the_page_follows_an_import_and_its_undoing_at_once(site, clock, monkeypatch):
    monkeypatch.setattr(freshness, "SMALL", 0)  # as in a large catalog
    days = [clock().date() - timedelta(days=n) for n in (14, 7, 0)]
    me = Visitor(site, "member")
    shown = []
    for homes, day in zip(three_dumps(days), days, strict=True):
        load(site.installation, homes, day)
        shown.append(headlines(await me.open("/market")))
        assert shown[-1]["On the market"] == str(len(homes))
    with site.installation.db.write() as connection:
        undo_run(connection, site.installation, undoable_runs(connection)[0].id)
    assert headlines(await me.open("/market")) == shown[1]


@sqlite_only
async def test_one_file_that_holds_the_three_scrapes_gives_the_same(site):
    dumps = three_dumps(MONTHLY)
    lines = [f"{line(home)},{day}" for homes, day in zip(dumps, MONTHLY, strict=True) for home in homes]
    import_text(
        site.installation, "\n".join([f"{HEADER},scraped_at", *lines]), source="agency", complete=True
    )
    match_all(site.installation)
    page = await Visitor(site, "member").open("/market")
    assert headlines(page).items() >= as_shown(worked_out(dumps, MONTHLY)).items()
