"""Templates and corrections through real crawls, checks and commands."""

import pytest

from doorstep.collect import amendments
from doorstep.collect.amendments import Amendments
from doorstep.collect.crawl.preview import preview
from doorstep.collect.reparse import reparse
from doorstep.store.schema.collect import templates
from doorstep.store.schema.history import events, listings
from tests.support import agency, portal
from tests.support.agency import rent_of
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.portal import check, crawl
from tests.support.server import server_in_thread

PRICE = Amendments([("sum2", "price")])


def news(installation):
    ids = {row.id: int(row.external_id[-3:]) for row in rows(installation, listings)}
    return [
        (one.kind, ids[one.listing_id], one.new_price) for one in rows(installation, events, ~events.c.silent)
    ]


def prices(installation):
    return [row.price for row in rows(installation, listings, listings.c.status == "active")]


def redesigned(markup):
    return (
        markup.replace("<ul>", "<main><div>")
        .replace("</ul>", "</div></main>")
        .replace("<li class", "<article class")
        .replace("</li>", "</article>")
        .replace("<p>", "<div><span>")
        .replace("</p>", "</span></div>")
    )


@pytest.mark.parametrize("details", [False, True])
async def test_a_redesign_loses_no_alert_and_invents_none(installation, server, clock, details):
    url = portal.publish(server, range(1, 9))
    await crawl(installation, url, details=details)
    [before] = rows(installation, templates)
    for numbers in (range(1, 10), [10]):
        clock.advance(hours=1)
        server.on(
            "/search", redesigned(portal.search_page(numbers)).replace("£1,500", "£1,400", len(numbers) > 1)
        )
        for number in numbers:
            server.on(
                portal.path_of(number), redesigned(portal.detail_page(number, 1400 if number == 1 else 1500))
            )
        await crawl(installation, url, details=details)
    await check(installation)
    assert sorted(news(installation)) == [
        ("listed", 9, 1500),
        ("listed", 10, 1500),
        ("price_changed", 1, 1400),
    ]
    assert rows(installation, templates)[0].learned != before.learned


@sqlite_only
async def test_a_thin_last_page_is_read_by_a_crawl_and_by_reparse_unless_an_older_reader_taught(
    installation, server
):
    url = portal.publish(server, range(1, 6), [6])
    thin = (
        portal.search_page([6], price=None)
        .replace("2 bedrooms · 56 m²", "Ask us")
        .replace("2 bedroom flat", "Home")
    )
    server.on("/search?page=2", thin)
    assert (await crawl(installation, url)).counts["listings"] == 6
    assert reparse(installation).counts["listings"] == 6
    with installation.db.write() as connection:
        connection.execute(
            templates.update().values(reader="0.0.1", learned={"designs": "of another format"})
        )
    assert (await preview(installation, f"{url}?page=2", trusted=True)).listings == []
    assert (await crawl(installation, url)).counts["listings"] == 6
    assert rows(installation, templates)[0].reader != "0.0.1"


@pytest.mark.parametrize("details", [False, True])
async def test_a_correction_mends_stored_homes_silently_and_outlives_relearning(
    installation, server, clock, details
):
    url = agency.publish(server, range(5))
    await crawl(installation, url, details=details)
    misread = prices(installation)
    found = await preview(installation, url, trusted=True, amendments=PRICE)
    assert (
        misread
        != prices(installation)
        == [one["price"] for one in found.listings]
        == [700, 725, 750, 775, 800]
    )
    with installation.db.write() as connection:
        connection.execute(templates.delete())
    clock.advance(hours=1)
    await crawl(installation, agency.publish(server, range(6), rents={0: 650}, style="b"), details=details)
    await check(installation)
    assert sorted(news(installation)) == [("listed", 6, rent_of(5)), ("price_changed", 1, 650)]
    assert prices(installation) == [650, *map(rent_of, range(1, 6))]


@sqlite_only
async def test_a_correction_said_twice_is_one_and_undoing_it_is_no_news(installation, server, clock):
    url = agency.publish(server, range(5))
    await crawl(installation, url, details=True)
    misread = prices(installation)
    for said in (Amendments([("sum1", "price")]), PRICE, PRICE):
        found = await preview(installation, url, trusted=True, amendments=said)
    [correction] = found.corrections
    amendments.undo(installation, correction.id)
    clock.advance(hours=1)
    await crawl(installation, url, details=True)
    assert (prices(installation), news(installation)) == (misread, [])


@sqlite_only
async def test_a_correction_empties_values_of_homes_whose_own_pages_were_never_read(installation, server):
    def values():
        return [(row.price, row.bathrooms, row.area_m2) for row in rows(installation, listings)[:2]]

    cards = [agency.card(0).replace("£700", "Ask us"), *map(agency.card, range(1, 5))]
    url = server.on("/to-let", agency.results(cards))
    await crawl(installation, url, details=False)
    assert values() == [(2000, None, 40), (2050, None, 41)]
    with installation.db.write() as connection:
        connection.execute(listings.update().values(floor=3))  # as an alert e-mail may have said
    said = Amendments([("sum2", "price"), ("number1", "bathrooms"), ("area1", "nothing")])
    found = await preview(installation, url, trusted=True, amendments=said)
    assert values() == [(None, 1, None), (725, 2, None)]
    for correction in found.corrections:
        amendments.undo(installation, correction.id)
    assert values() == [(2000, None, 40), (2050, None, 41)]
    assert ({row.floor for row in rows(installation, listings)}, news(installation)) == ({3}, [])


async def test_what_is_not_a_home_leaves_silently_and_still_counts_towards_the_total(installation, server):
    cards = [*map(agency.card, range(5)), agency.LOAN]
    url = server.on("/to-let", agency.results(cards, above="<p>6 properties found</p>"))
    assert (await crawl(installation, url)).counts["listings"] == 6
    found = await preview(installation, url, trusted=True, amendments=Amendments(not_homes=["7700001"]))
    assert (len(found.listings), found.left_out, len(prices(installation))) == (5, 1, 5)
    run = await crawl(installation, url)
    assert (run.outcome, run.counts["listings"], news(installation)) == ("complete", 5, [])


@sqlite_only
def test_a_slot_is_corrected_listed_and_undone_in_a_terminal(doorstep):
    with server_in_thread() as server:
        url = agency.publish(server, range(5), more=[agency.LOAN])
        test = ("sources", "test", url, "--delay", 0)
        asked = doorstep(*test, "--correct", input="sum2=colour\nsum2=price\n6\n\n")
        assert "£700 | £725 | £750" in asked.stdout
        assert "sum2 can be: price" in asked.stderr
        assert "Left out as not homes: 1" in asked.stdout
        scripted = doorstep(*test, "--slot", "number1=bathrooms").stdout
        assert ["bathrooms", "5/5", "1", "1"] in [line.split() for line in scripted.splitlines()]
    assert "is the price" in doorstep("sources", "corrections", "--undo", 1).stdout
    listed = doorstep("sources", "corrections").stdout
    assert ("is the price" in listed, "is the bathrooms" in listed, "not a home" in listed) == (
        False,
        True,
        True,
    )
