from decimal import Decimal

import pytest

from doorstep.collect.reparse import reparse
from doorstep.demo.server import Simulator
from doorstep.jobs.pruning import prune
from doorstep.model import UsageError
from doorstep.store.schema.catalog import events, listings, properties
from doorstep.store.schema.collection import documents, feed_listings
from doorstep.store.schema.work import work
from tests.support.listings import history, rows
from tests.support.marks import sqlite_only
from tests.support.misreading import misreading
from tests.support.portal import check, crawl, detail_page, path_of, publish, search_page
from tests.support.server import Reply


def first(home):
    return rows(home, listings)[0]


def kinds(home):
    return [event.kind for event in rows(home, events, events.c.listing_id == first(home).id)]


def stored(home):
    return [rows(home, table) for table in (listings, events, properties)]


@pytest.mark.parametrize("details", [False, True])
async def test_a_misread_price_is_corrected_silently_and_for_good(home, server, clock, details):
    url = publish(server, [1, 2, 3])
    with misreading("search", "listing", price=Decimal(15), area_m2=5.0):
        await crawl(home, url, details=details)
    before, asked = first(home), len(server.received)
    clock.advance(hours=1)
    assert reparse(home).counts["corrected"] == 3
    after, event = first(home), rows(home, events)[-1]
    assert (after.price, after.area_m2, rows(home, properties)[0].price) == (1500, 51, 1500)
    assert (after.status, after.last_seen_at) == (before.status, before.last_seen_at)
    assert (event.kind, event.silent, event.old_price, event.new_price) == ("corrected", True, 15, 1500)
    assert (len(server.received), rows(home, work, work.c.kind == "alert")) == (asked, [])

    once = stored(home)
    assert (reparse(home).counts["corrected"], stored(home)) == (0, once)
    server.received.clear()
    await crawl(home, url, details=details)
    assert server.paths == ["/search"]  # no card looks changed
    await check(home)
    assert kinds(home) == ["listed", "corrected"]


@sqlite_only
async def test_a_value_with_no_ground_is_erased_and_the_event_has_no_price(home, server):
    with misreading("listing", floor=44, attributes={"Call us": "now"}):
        await crawl(home, publish(server, [1, 2, 3]), details=True)
    reparse(home)
    assert (first(home).floor, first(home).attributes, first(home).bathrooms) == (None, {}, 1)
    assert history(home)[-1] == ("corrected", None, None)


@sqlite_only
async def test_a_page_that_could_not_be_read_before_has_its_whole_say_at_once(home, server):
    url = publish(server, [1, 2, 3])
    with misreading("search", floor=44):
        await crawl(home, url)
    with misreading(skipped=[1]):
        await check(home)
    assert first(home).bathrooms is None
    reparse(home)
    assert (first(home).bathrooms, first(home).floor) == (1, None)
    assert reparse(home).counts["corrected"] == 0


@sqlite_only
async def test_a_price_that_no_page_states_is_erased(home, server):
    url = publish(server, [1, 2, 3])
    server.on("/search", search_page([1, 2, 3]).replace("£1,500 pcm", "Price on request", 1))
    server.on(path_of(1), detail_page(1).replace("£1,500 pcm", "Price on request"))
    with misreading("listing", price=Decimal(1500)):
        await crawl(home, url, details=True)
    reparse(home)
    assert (first(home).price, first(home).wordings) == (None, {})
    assert history(home)[-1] == ("corrected", 1500, None)


@sqlite_only
async def test_only_the_latest_page_speaks_but_an_earlier_one_still_supports(home, server, clock):
    await crawl(home, publish(server, [1, 2, 3]), details=True)
    clock.advance(hours=1)
    server.on(path_of(1), detail_page(1, 1400).replace("<dt>Bathrooms</dt><dd>1</dd>", ""))
    await check(home)
    assert reparse(home).counts["corrected"] == 0
    assert (first(home).price, first(home).bathrooms) == (1400, 1)


@sqlite_only
async def test_a_card_never_overrules_its_page_even_once_that_is_pruned(make_home, home, server, clock):
    url = publish(server, [1, 2, 3])
    server.on(path_of(1), detail_page(1, 1450).replace("51 m²", "48 m²"))
    await crawl(home, url, details=True)
    assert reparse(home).counts["corrected"] == 0
    clock.advance(days=31)
    await crawl(home, url)
    prune(home)
    assert reparse(home).counts == {"pages": 1, "listings": 3}
    assert (first(home).price, first(home).area_m2, first(home).bathrooms) == (1450, 48, 1)


@sqlite_only
async def test_what_only_a_pruned_card_said_is_kept(home, server, clock):
    url = publish(server, [1, 2, 3])
    server.on(path_of(1), detail_page(1).replace("<dt>Size</dt><dd>51 m²</dd>", ""))
    await crawl(home, url, details=True)
    clock.advance(days=3)
    prune(home)
    reparse(home)
    assert first(home).area_m2 == 51


@sqlite_only
async def test_a_real_cut_that_only_the_card_shows_is_not_undone(home, server, clock):
    url = publish(server, [1, 2, 3])
    await crawl(home, url, details=True)
    clock.advance(hours=1)
    server.on("/search", search_page([1, 2, 3], price=1300))
    await crawl(home, url)
    assert (reparse(home).counts["corrected"], first(home).price) == (0, 1300)


async def test_a_missed_listing_is_added_silently_at_its_documents_date(home, server, clock):
    url, crawled_at = publish(server, [1, 2, 3]), home.now()
    with misreading(skipped=[3]):
        await crawl(home, url)
    clock.advance(hours=5)
    assert reparse(home).counts["new"] == 1
    event = rows(home, events)[-1]
    assert (event.kind, event.silent, event.at) == ("listed", True, crawled_at)
    assert (rows(home, listings)[-1].last_seen_at, len(rows(home, feed_listings))) == (crawled_at, 3)
    assert reparse(home).counts == {"pages": 1, "listings": 3}


@sqlite_only
async def test_a_removed_listing_is_corrected_and_stays_removed(home, server, clock):
    with misreading("search", "listing", bedrooms=9):
        await crawl(home, publish(server, [1, 2, 3]), details=True)
    clock.advance(hours=1)
    server.on(path_of(1), Reply(status=404))
    await check(home)
    reparse(home)
    assert (first(home).status, first(home).bedrooms) == ("removed", 2)


@sqlite_only
async def test_a_damaged_page_is_counted_and_no_older_one_speaks_in_its_place(home, server, clock):
    url = publish(server, [1, 2, 3])
    await crawl(home, url)
    clock.advance(hours=1)
    server.on("/search", search_page([1, 2, 3], price=1300))
    await crawl(home, url)
    latest = rows(home, documents)[-1].hash
    next((home.folder / "raw").glob(f"*/{latest}.zst")).write_bytes(b"damaged")
    run = reparse(home)
    assert (run.outcome, run.counts["bad_pages"], first(home).price) == ("complete", 1, 1300)


@sqlite_only
async def test_an_unchanged_extractor_corrects_nothing_in_a_moving_market(home, clock):
    async with Simulator(size=45, page_size=10, clock=clock) as portals:
        for days in (0, 4, 4):
            clock.advance(days=days)
            for name in portals.sites:
                await crawl(home, portals[name].search_url("rent"), details=True)
            clock.advance(minutes=5)
            await check(home)
    before = stored(home)
    assert reparse(home).counts["listings"] == len(before[0]) > 10
    assert [event.evidence for event in rows(home, events, events.c.kind == "corrected")] == []
    assert stored(home) == before


@sqlite_only
async def test_the_command_takes_one_source_and_finishes_the_matching(home, server, doorstep):
    with misreading(skipped=[3]):
        await crawl(home, publish(server, [1, 2, 3]))
    with pytest.raises(UsageError, match="no source"):
        reparse(home, "nowhere")
    assert "1 added" in doorstep("reparse", "--source", f"127.0.0.1:{server.port}").stdout
    assert all(row.property_id for row in rows(home, listings))
