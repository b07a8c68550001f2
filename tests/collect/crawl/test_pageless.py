"""Homes that are only rows of a list: never fetched or checked, and removed by their list."""

import pytest

from doorstep.collect.amendments import Amendments
from doorstep.collect.crawl.preview import preview
from doorstep.collect.reparse import reparse
from doorstep.store.schema.history import events, listings
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.portal import BLOCK_PAGE, check, crawl
from tests.support.server import Reply

UNITS = ["1A", "2A", "3A", "4B", "5B", "6B"]


def building(units, *, onward=None, rents=None):
    lines = "".join(
        f"<tr><td>{unit}</td><td>{1 + ('B' in unit)}</td><td>1</td><td>{650 + 200 * ('B' in unit)} sq ft</td>"
        f"<td>${(rents or {}).get(unit, 1500 + 400 * ('B' in unit)):,}/mo</td>"
        "<td><button>Apply</button></td></tr>"
        for unit in units
    )
    pager = f'<nav><a rel="next" href="{onward}">Next</a></nav>' if onward else ""
    return (
        '<html lang="en-US"><title>Elm Court Apartments</title><h1>Available apartments</h1>'
        "<address>12 Elm St, Dayton, OH 45402</address>"
        "<table><thead><tr><th>Unit</th><th>Beds</th><th>Baths</th>"
        f"<th>Size</th><th>Rent</th><th></th></tr></thead><tbody>{lines}</tbody></table>{pager}</html>"
    )


def statuses(installation):
    return [row.status for row in rows(installation, listings)]


def news(installation):
    return [(one.kind, one.listing_id) for one in rows(installation, events, ~events.c.silent)]


async def test_units_stay_apart_are_never_fetched_and_leave_and_return_with_their_list(
    installation, server, clock
):
    url = server.on("/units", building(UNITS))
    await crawl(installation, url, details=True)
    assert len({row.property_id for row in rows(installation, listings)}) == len(UNITS)
    clock.advance(days=10)
    await check(installation)
    await check(installation, everything=False)
    assert (server.paths, statuses(installation)) == (["/units"], ["active"] * 6)
    server.on("/units", building(UNITS[1:], rents={"2A": 1450}))
    assert (await crawl(installation, url, details=True)).counts["removed"] == 1
    clock.advance(days=1)
    server.on("/units", building([*UNITS, "7B"], rents={"2A": 1450}))
    await crawl(installation, url, details=True)
    assert news(installation) == [("price_changed", 2), ("removed", 1), ("relisted", 1), ("listed", 7)]
    assert server.paths == ["/units"] * 3


@sqlite_only
@pytest.mark.parametrize(
    "reply", [Reply(BLOCK_PAGE, 403), Reply(status=500), Reply(status=404), Reply("<p>Hello</p>")]
)
async def test_a_sweep_that_is_not_sound_removes_none(installation, server, clock, reply):
    url = server.on("/units", building(UNITS[:3], onward="/units?page=2"))
    server.on("/units?page=2", building(UNITS[3:]))
    await crawl(installation, url)
    server.on("/units", reply)
    for _ in range(3):
        clock.advance(hours=6)
        await crawl(installation, url)
    assert statuses(installation) == ["active"] * 6


async def test_a_list_of_several_pages_must_lack_a_unit_twice(installation, server, clock):
    url = server.on("/units", building(UNITS[:3], onward="/units?page=2"))
    seen = []
    for second in ([*UNITS[3:], "7B"], UNITS[3:], UNITS[3:]):
        server.on("/units?page=2", building(second))
        await crawl(installation, url)
        clock.advance(hours=6)
        seen.append(statuses(installation)[-1])
    assert seen == ["active", "active", "removed"]


async def test_a_unit_stays_while_another_search_shows_it(installation, server, clock):
    urls = [server.on(path, building(UNITS)) for path in ("/units?max=2000", "/units?max=3000")]
    seen = []
    for url in urls:
        await crawl(installation, url)
    for url in urls:
        clock.advance(hours=1)
        server.on(url.removeprefix(server.url), building(UNITS[:-1]))
        await crawl(installation, url)
        seen.append(statuses(installation))
    assert seen == [["active"] * 6, ["active"] * 5 + ["removed"]]


@sqlite_only
async def test_a_preview_looks_for_no_page_of_a_unit(installation, server):
    found = await preview(installation, server.on("/units", building(UNITS)), trusted=True)
    assert (len(found.listings), found.detail_problem, server.paths) == (6, None, ["/units"])


@sqlite_only
async def test_the_last_unit_is_still_itself_and_the_units_slots_can_be_corrected(
    installation, server, clock
):
    url = server.on("/buildings/48213", building(UNITS[:4]))
    await crawl(installation, url)
    clock.advance(hours=1)
    server.on("/buildings/48213", building(["4B"]))
    await crawl(installation, url)
    assert statuses(installation) == ["removed"] * 3 + ["active"]
    found = await preview(installation, url, trusted=True, amendments=Amendments([("sum1", "deposit")]))
    assert [(one["price"], one["deposit"]) for one in found.listings] == [(None, 1900)]


def flats(*rents):
    lines = "".join(f"<tr><td>2</td><td>1</td><td>850 sq ft</td><td>${rent:,}/mo</td></tr>" for rent in rents)
    return (
        '<html lang="en-US"><title>Elm Court Apartments</title><h1>Available apartments</h1>'
        "<table><thead><tr><th>Beds</th><th>Baths</th><th>Size</th><th>Rent</th></tr></thead>"
        "<tbody><tr><td>1</td><td>1</td><td>600 sq ft</td><td>$900/mo</td></tr>"
        f"{lines}</tbody></table></html>"
    )


async def test_rows_that_differ_only_in_price_keep_their_ids_however_the_list_changes(
    installation, server, clock
):
    async def shown(*rents):
        clock.advance(hours=1)
        before = len(news(installation))
        await crawl(installation, server.on("/units", flats(*rents)))
        assert reparse(installation).counts["corrected"] == 0
        return news(installation)[before:]

    await shown(1800, 1500, 1200)
    assert await shown(1200, 1500, 1800) == []
    assert await shown(1500, 1200) == [("removed", 2)]
    assert await shown(1150, 1500) == [("price_changed", 4)]
    assert await shown(1150) == [("removed", 3)]
    assert [row.price for row in rows(installation, listings)] == [900, 1800, 1500, 1150]
