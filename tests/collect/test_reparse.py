from decimal import Decimal

import pytest

from doorstep.collect import collector
from doorstep.collect.reparse import reparse
from doorstep.demo.server import Simulator
from doorstep.history.events import ALERT, HELD_ALERT
from doorstep.jobs.prune import prune
from doorstep.model import UsageError
from doorstep.store.schema.collect import documents, feed_listings, runs, sources
from doorstep.store.schema.history import events, listings, properties
from doorstep.store.schema.work import work
from tests.support.board import Board, Flat
from tests.support.clock import Clock
from tests.support.listings import history, rows
from tests.support.marks import sqlite_only
from tests.support.misreading import misreading
from tests.support.portal import QUICK, check, crawl, detail_page, path_of, publish, search_page
from tests.support.server import Reply


def first(installation):
    return rows(installation, listings)[0]


def kinds(installation):
    return [event.kind for event in rows(installation, events, events.c.listing_id == first(installation).id)]


def stored(installation):
    return [rows(installation, table) for table in (listings, events, properties)]


@pytest.mark.parametrize("details", [False, True])
async def test_a_misread_price_is_corrected_silently_and_for_good(installation, server, clock, details):
    url = publish(server, [1, 2, 3])
    with misreading("search", "listing", price=Decimal(15), area_m2=5.0):
        await crawl(installation, url, details=details)
    before, asked = first(installation), len(server.received)
    clock.advance(hours=1)
    assert reparse(installation).counts["corrected"] == 3
    after, event = first(installation), rows(installation, events)[-1]
    assert (after.price, after.area_m2, rows(installation, properties)[0].price) == (1500, 51, 1500)
    assert (after.status, after.last_seen_at) == (before.status, before.last_seen_at)
    assert (event.kind, event.silent, event.old_price, event.new_price) == ("corrected", True, 15, 1500)
    assert len(server.received) == asked
    assert rows(installation, work, work.c.kind.in_((ALERT, HELD_ALERT))) == []

    once = stored(installation)
    assert (reparse(installation).counts["corrected"], stored(installation)) == (0, once)
    server.received.clear()
    await crawl(installation, url, details=details)
    assert server.paths == ["/search"]  # no card looks changed
    await check(installation)
    assert kinds(installation) == ["listed", "corrected"]


@sqlite_only
async def test_a_value_with_no_ground_is_erased_and_the_event_has_no_price(installation, server):
    with misreading("listing", floor=44, attributes={"Call us": "now"}):
        await crawl(installation, publish(server, [1, 2, 3]), details=True)
    reparse(installation)
    assert (first(installation).floor, first(installation).attributes, first(installation).bathrooms) == (
        None,
        {},
        1,
    )
    assert history(installation)[-1] == ("corrected", None, None)


@sqlite_only
async def test_a_page_that_could_not_be_read_before_has_its_whole_say_at_once(installation, server):
    url = publish(server, [1, 2, 3])
    with misreading("search", floor=44):
        await crawl(installation, url)
    with misreading(skipped=[1]):
        await check(installation)
    assert first(installation).bathrooms is None
    reparse(installation)
    assert (first(installation).bathrooms, first(installation).floor) == (1, None)
    assert reparse(installation).counts["corrected"] == 0


@sqlite_only
async def test_a_price_that_no_page_states_is_erased(installation, server):
    url = publish(server, [1, 2, 3])
    server.on("/search", search_page([1, 2, 3]).replace("£1,500 pcm", "Price on request", 1))
    server.on(path_of(1), detail_page(1).replace("£1,500 pcm", "Price on request"))
    with misreading("listing", price=Decimal(1500)):
        await crawl(installation, url, details=True)
    reparse(installation)
    assert (first(installation).price, first(installation).wordings) == (None, {})
    assert history(installation)[-1] == ("corrected", 1500, None)


@sqlite_only
async def test_only_the_latest_page_speaks_but_an_earlier_one_still_supports(installation, server, clock):
    await crawl(installation, publish(server, [1, 2, 3]), details=True)
    clock.advance(hours=1)
    server.on(path_of(1), detail_page(1, 1400).replace("<dt>Bathrooms</dt><dd>1</dd>", ""))
    await check(installation)
    assert reparse(installation).counts["corrected"] == 0
    assert (first(installation).price, first(installation).bathrooms) == (1400, 1)


@sqlite_only
async def test_a_card_never_overrules_its_page_even_once_that_is_pruned(
    make_installation, installation, server, clock
):
    url = publish(server, [1, 2, 3])
    server.on(path_of(1), detail_page(1, 1450).replace("51 m²", "48 m²"))
    await crawl(installation, url, details=True)
    assert reparse(installation).counts["corrected"] == 0
    clock.advance(days=31)
    await crawl(installation, url)
    prune(installation)
    assert reparse(installation).counts == {"pages": 1, "listings": 3}
    assert (first(installation).price, first(installation).area_m2, first(installation).bathrooms) == (
        1450,
        48,
        1,
    )


@sqlite_only
async def test_what_only_a_pruned_card_said_is_kept(installation, server, clock):
    url = publish(server, [1, 2, 3])
    server.on(path_of(1), detail_page(1).replace("<dt>Size</dt><dd>51 m²</dd>", ""))
    await crawl(installation, url, details=True)
    clock.advance(days=3)
    prune(installation)
    reparse(installation)
    assert first(installation).area_m2 == 51


@sqlite_only
async def test_a_real_cut_that_only_the_card_shows_is_not_undone(installation, server, clock):
    url = publish(server, [1, 2, 3])
    await crawl(installation, url, details=True)
    clock.advance(hours=1)
    server.on("/search", search_page([1, 2, 3], price=1300))
    await crawl(installation, url)
    assert (reparse(installation).counts["corrected"], first(installation).price) == (0, 1300)


async def test_a_missed_listing_is_added_silently_at_its_documents_date(installation, server, clock):
    url, crawled_at = publish(server, [1, 2, 3]), installation.now()
    with misreading(skipped=[3]):
        await crawl(installation, url)
    clock.advance(hours=5)
    assert reparse(installation).counts["new"] == 1
    event = rows(installation, events)[-1]
    assert (event.kind, event.silent, event.at) == ("listed", True, crawled_at)
    assert (rows(installation, listings)[-1].last_seen_at, len(rows(installation, feed_listings))) == (
        crawled_at,
        3,
    )
    assert reparse(installation).counts == {"pages": 1, "listings": 3}


@sqlite_only
async def test_a_removed_listing_is_corrected_and_stays_removed(installation, server, clock):
    with misreading("search", "listing", bedrooms=9):
        await crawl(installation, publish(server, [1, 2, 3]), details=True)
    clock.advance(hours=1)
    server.on(path_of(1), Reply(status=404))
    await check(installation)
    reparse(installation)
    assert (first(installation).status, first(installation).bedrooms) == ("removed", 2)


@sqlite_only
async def test_a_damaged_page_is_counted_and_no_older_one_speaks_in_its_place(installation, server, clock):
    url = publish(server, [1, 2, 3])
    await crawl(installation, url)
    clock.advance(hours=1)
    server.on("/search", search_page([1, 2, 3], price=1300))
    await crawl(installation, url)
    latest = rows(installation, documents)[-1].hash
    next((installation.folder / "raw").glob(f"*/{latest}.zst")).write_bytes(b"damaged")
    run = reparse(installation)
    assert (run.outcome, run.counts["bad_pages"], first(installation).price) == ("complete", 1, 1300)


@sqlite_only
async def test_an_unchanged_extractor_corrects_nothing_in_a_moving_market(installation, clock):
    async with Simulator(size=45, page_size=10, clock=clock) as portals:
        for days in (0, 4, 4):
            clock.advance(days=days)
            for name in portals.sites:
                await crawl(installation, portals[name].search_url("rent"), details=True)
            clock.advance(minutes=5)
            await check(installation)
    before = stored(installation)
    assert reparse(installation).counts["listings"] == len(before[0]) > 10
    assert [event.evidence for event in rows(installation, events, events.c.kind == "corrected")] == []
    assert stored(installation) == before


@sqlite_only
async def test_the_command_takes_one_source_and_finishes_the_matching(installation, server, doorstep):
    with misreading(skipped=[3]):
        await crawl(installation, publish(server, [1, 2, 3]))
    with pytest.raises(UsageError, match="no source"):
        reparse(installation, "nowhere")
    assert "1 added" in doorstep("reparse", "--source", f"127.0.0.1:{server.port}").stdout
    assert all(row.property_id for row in rows(installation, listings))


def as_upgraded(installation):
    with installation.db.write() as connection:
        connection.execute(sources.update().values(needs_reread=True))


@pytest.fixture
def board(make_installation, server):
    """On a clock that runs, as a page and its cards must share one moment."""
    clock = Clock()
    return Board(make_installation(clock=lambda: clock.advance(microseconds=1), **QUICK), server, clock)


@pytest.mark.parametrize(("details", "then"), [(False, "crawl"), (True, "crawl"), (True, "check")])
async def test_a_price_that_an_earlier_release_misread_is_no_drop(board, details, then):
    with misreading("search", "listing", price=Decimal(85000)):
        await board.fill(3).crawl(details=details)
    as_upgraded(board.installation)
    await (board.crawl(details=details) if then == "crawl" else board.check())
    assert (board.alerts, [row.price for row in board.stored]) == ([], [970, 935, 900])
    assert [row.needs_reread for row in rows(board.installation, sources)] == [None]


async def test_a_fact_that_an_earlier_release_made_up_is_not_missed(board):
    with misreading("search", "listing", rooms=7):
        await board.fill(6).crawl()
    as_upgraded(board.installation)
    await board.crawl()
    assert [row.outcome for row in rows(board.installation, runs, runs.c.kind == "sweep")] == ["complete"] * 2


@sqlite_only
async def test_adverts_that_an_earlier_release_missed_are_no_news(board, monkeypatch):
    read_landed = collector.read_landed

    def first_card_only(*arguments, **options):
        reading = read_landed(*arguments, **options)
        reading.page.listings, reading.page.next_url = reading.page.listings[:1], None
        return reading

    board.fill(12).states_total = False
    with monkeypatch.context() as earlier:
        earlier.setattr(collector, "read_landed", first_card_only)
        await board.crawl()
    assert len(board.stored) == 1
    as_upgraded(board.installation)
    board.flats.insert(0, Flat(20))
    await board.crawl()
    assert (len(board.stored), board.alerts) == (13, [("new", 1600)])
