"""Only an advert that is new is told as new, and none that is new is missed."""

import asyncio
from datetime import timedelta
from hashlib import md5
from random import Random

import numpy as np
import pytest

from doorstep.collect.files.options import File, ImportOptions
from doorstep.collect.files.saved_pages import import_saved
from doorstep.jobs.pipeline import settle
from doorstep.market.batches import NEWS, load_batch
from doorstep.store.schema.alerts import deliveries
from tests.support.alerting import subscribe
from tests.support.board import Flat, document
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.portal import crawl
from tests.support.server import Reply

IN_2019 = "<dl><dt>Listed on</dt><dd>14 March 2019</dd></dl>"
UNDER_OFFER = '<span class="badge">Under offer</span>'
IDS = {
    "counted": lambda flat: f"/property/flat-{7001000 + flat.number}",
    "random": lambda flat: f"/property/a{md5(bytes([flat.number])).hexdigest()[:10]}1",
}
either_ids = pytest.mark.parametrize("ids", IDS)
either_total = pytest.mark.parametrize("states_total", [True, False])


def new_in_the_market(board):
    with board.installation.db.read() as connection:
        batch = load_batch(connection, np.array(sorted({row.property_id for row in board.stored})))
    return int((batch.events["learned"] == NEWS).sum())


@sqlite_only
@either_total
async def test_a_search_with_no_stable_order_is_read_until_it_is_known(board, states_total):
    dice, board.link, board.states_total, board.page_size = Random(1), IDS["random"], states_total, 10
    board.fill(30).order = lambda flats: dice.sample(flats, len(flats))
    await board.crawl()
    assert len(board.stored) == 30
    board.flats.append(Flat(40))
    while len(board.stored) < 31:
        await board.crawl()
    assert board.alerts == [("new", 2300)]


@sqlite_only
@either_total
@pytest.mark.parametrize(
    "hiccup", [Reply(status=404), document("Flats", "<p>No results found.</p>")], ids=["404", "empty"]
)
async def test_what_a_first_sweep_did_not_reach_is_no_news(board, server, hiccup, states_total):
    board.fill(15).states_total, board.link = states_total, IDS["random"]
    server.on("/to-rent?page=2", hiccup, board.results)
    await board.crawl()
    del board.flats[1:3]
    board.flats.insert(0, Flat(20))
    await board.crawl()
    assert (len(board.stored), board.alerts, new_in_the_market(board)) == (16, [("new", 1600)], 1)


@sqlite_only
async def test_a_first_sweep_that_was_told_of_no_results_at_all(board):
    await board.crawl()
    await board.fill(12).crawl()
    assert (len(board.stored), board.alerts) == (12, [])


@sqlite_only
@either_ids
@either_total
async def test_old_adverts_that_slide_onto_the_last_page_are_no_news(board, ids, states_total):
    board.fill(35).most_pages, board.link, board.states_total = 3, IDS[ids], states_total
    await board.crawl()
    for number, leaving in ((40, 3), (41, 9), (42, 2)):
        del board.flats[2 : 2 + leaving]
        board.flats.insert(0, Flat(number))
        await board.crawl()
    assert board.alerts == [("new", 2300), ("new", 2335), ("new", 2370)]
    assert (len(board.stored), new_in_the_market(board)) == (29, 3)


@sqlite_only
async def test_an_old_advert_bumped_from_beyond_the_last_page_is_known_by_its_id(board):
    board.fill(20).most_pages = 2
    await board.crawl()
    board.flats = [board.flats.pop(), Flat(30), *board.flats]
    await board.crawl()
    assert board.alerts == [("new", 1950)]


@pytest.mark.parametrize("where", ["note", "page_note"])
async def test_an_advert_that_says_it_is_old_is_no_news(board, where):
    await board.fill(3).crawl(details=True)
    board.flats[:0] = [Flat(10, **{where: IN_2019}), Flat(11)]
    await board.crawl(details=True)
    assert (board.alerts, new_in_the_market(board)) == ([("new", 1285)], 1)


@sqlite_only
async def test_an_advert_from_a_week_offline_is_still_news(board, clock):
    await board.fill(3).crawl()
    board.flats.insert(
        0, Flat(10, note=f"<dl><dt>Listed on</dt><dd>{clock.advance(days=1):%d %B %Y}</dd></dl>")
    )
    clock.advance(days=7)
    await board.crawl()
    assert (board.stored[-1].listed_at.day, board.alerts) == (3, [("new", 1250)])


@sqlite_only
@either_ids
async def test_an_arrival_is_news_anywhere_in_a_search_that_is_known_whole(board, ids):
    board.fill(10).link, board.order = IDS[ids], lambda flats: sorted(flats, key=lambda flat: flat.price)
    await board.crawl()
    board.flats += [Flat(20, price=1010), Flat(21, price=5000)]
    await board.crawl()
    assert sorted(board.alerts) == [("new", 1010), ("new", 5000)]


@sqlite_only
async def test_a_flood_of_true_news_falls_due_at_one_moment(board, installation, clock):
    async def slowly(request):
        clock.advance(seconds=1)
        return await board.results(request)

    board.fill(4).page_size = 6
    await board.crawl()
    board.server.on("/to-rent", slowly)
    board.flats[:0] = [Flat(number) for number in range(25, 11, -1)]
    await board.crawl()
    assert (len(board.alerts), len({row.due_at for row in rows(installation, deliveries)})) == (14, 1)


@sqlite_only
@pytest.mark.parametrize("bumped", [5, 11])
async def test_a_poll_reads_on_past_bumped_adverts(board, bumped):
    board.fill(20).states_total = False
    await board.poll()
    board.flats.insert(0, Flat(30))
    await board.poll()
    assert await board.poll() == 1
    board.flats = [*board.flats[-bumped:], Flat(31), *board.flats[:-bumped]]
    await board.poll()
    assert (board.alerts, await board.poll()) == ([("new", 1950), ("new", 1985)], 1)


@sqlite_only
async def test_a_total_that_rose_sends_a_poll_further(board):
    await board.fill(15).poll()
    board.flats.insert(0, Flat(30))
    await board.poll()
    board.flats.insert(5, Flat(31))  # under a page of adverts that are always bumped
    await board.poll()
    assert board.alerts == [("new", 1950), ("new", 1985)]


@pytest.mark.parametrize("seen_first_by", ["saved results", "saved advert", "another feed"])
async def test_whoever_sees_news_first_does_not_swallow_it(board, server, installation, clock, seen_first_by):
    await board.fill(3).crawl()
    board.flats[0].price = 800
    board.flats.insert(0, Flat(10))
    clock.advance(minutes=1)
    pages = {server.url + board.link(flat): board.page_of(flat) for flat in board.flats[:2]}
    if seen_first_by == "another feed":
        await crawl(installation, f"{board.url}?beds=any")
        pages = {}
    elif seen_first_by == "saved results":
        pages = {board.url: await board.results(type("Request", (), {"query": {}}))}
    for url, page in pages.items():
        import_saved(installation, [File("This page", page.encode(), ImportOptions(url=url))], clock())
    await settle(installation)
    for _ in range(2):
        await board.crawl()
    assert sorted(board.alerts) == [("new", 1250), ("price_drop", 800)]


@sqlite_only
@pytest.mark.parametrize("details", [True, False])
async def test_a_cached_page_of_results_sends_no_price_drop(board, details):
    await board.fill(3).crawl(details=details)
    board.flats[0].price += 100
    for board.cached in (None, [Flat(number) for number in (2, 1, 0)], None):
        await board.crawl(details=details)
    assert (board.alerts, board.stored[0].price) == ([], 1070)


@sqlite_only
async def test_a_cards_drop_waits_for_the_adverts_own_page_to_agree(board):
    await board.fill(3).crawl(details=True)
    board.cached = [Flat(2, price=800), *board.flats[1:]]
    for _ in range(2):
        await board.crawl(details=True)
    assert board.alerts == []
    board.flats[0].price = 800
    for _ in range(2):
        await board.crawl(details=True)
    assert board.alerts == [("price_drop", 800)]


@sqlite_only
async def test_a_cards_drop_is_believed_when_the_page_does_not_answer(board, server):
    await board.fill(3).crawl(details=True)
    board.flats[0].price = 800
    server.on(board.link(board.flats[0]), Reply(status=403))
    for _ in range(2):
        await board.crawl(details=True)
    assert board.alerts == [("price_drop", 800)]


@sqlite_only
@pytest.mark.parametrize("details", [True, False])
async def test_a_home_that_was_under_offer_and_is_available_again_is_told_once(board, details):
    await board.fill(3).crawl(details=details)
    for note in (UNDER_OFFER, "") * 2:
        board.flats[0].note = note
        await board.crawl(details=details)
    assert (board.alerts, board.stored[0].availability) == ([("back", 970)], "available")


@sqlite_only
async def test_a_cached_card_does_not_put_a_home_back_under_offer(board, clock):
    await board.fill(3).crawl(details=True)
    for board.flats[0].note in (UNDER_OFFER, ""):
        await board.crawl(details=True)
    clock.advance(days=3)
    for cached in ([Flat(2, note=UNDER_OFFER), *board.flats[1:]], None):
        board.cached = cached
        await board.crawl(details=True)
    assert board.alerts == [("back", 970)]


@sqlite_only
async def test_a_page_that_never_showed_the_badge_does_not_lift_an_offer(board, server):
    await board.fill(3).crawl(details=True)
    server.on(board.link(board.flats[0]), board.page_of(board.flats[0]))
    board.flats[0].note = UNDER_OFFER
    await board.crawl(details=True)
    assert (board.alerts, board.stored[0].availability) == ([], "under_offer")


@sqlite_only
async def test_a_drop_into_the_limit_soon_after_listing_has_its_old_price(board, installation):
    subscribe(installation, board.hook, filters={"max_price": 1200})
    await board.fill(3).crawl(details=True)
    board.flats.insert(0, Flat(10))
    await board.crawl(details=True)
    board.flats[0].price = 1190
    await board.crawl(details=True)
    assert [(row.kind, row.old_price) for row in rows(installation, deliveries)] == [("price_drop", 1250)]


@sqlite_only
async def test_an_advert_that_a_tie_kept_off_both_pages_is_found_by_the_first_sweep(board):
    board.fill(15).link = IDS["random"]
    board.order = lambda flats: [*flats[:10], flats[9], *flats[11:]] if board.visits == 1 else flats
    await board.crawl()
    assert (len(board.stored), board.visits) == (15, 2)


@sqlite_only
async def test_a_flood_is_told_even_if_its_poll_is_killed(board, server, clock):
    async def kill(request):
        polling.cancel()
        return "Too late."

    board.fill(4).page_size = 6
    await board.poll()
    board.flats[:0] = [Flat(number) for number in range(17, 11, -1)]
    server.on("/to-rent?page=2", kill, board.results)
    polling = asyncio.create_task(board.poll())
    with pytest.raises(asyncio.CancelledError):
        await polling
    assert (len(board.stored), board.alerts) == (10, [])
    await board.poll()
    assert len(board.alerts) == 6


@sqlite_only
async def test_a_date_from_the_future_makes_no_news_of_a_first_sweep(board, clock):
    tomorrow = f"<dl><dt>Listed on</dt><dd>{clock() + timedelta(days=1):%d %B %Y}</dd></dl>"
    board.flats = [Flat(number, page_note=tomorrow) for number in range(3)]
    await board.crawl(details=True)
    assert (board.stored[0].listed_at > clock(), board.alerts) == (True, [])


@pytest.mark.parametrize("where", ["note", "page_note"])
async def test_an_old_advert_whose_price_falls_under_the_portals_limit_is_news(board, where):
    board.url += "?maxPrice=1200"
    await board.fill(3).crawl(details=True)
    board.flats[1:1] = [Flat(10, 1175, **{where: IN_2019}), Flat(11, 700, **{where: IN_2019})]
    await board.crawl(details=True)
    assert board.alerts == [("new", 1175)]


@sqlite_only
@pytest.mark.parametrize(
    ("shown", "alerts"),
    [((1070, 1170, 970, 1170), []), ((1070, 970, 970), []), ((1070, 900, 900), [("price_drop", 900)])],
    ids=["two prices back", "a dearer card from before we looked", "a true drop"],
)
async def test_cards_alone_send_no_drop_to_a_price_of_the_last_day(board, clock, shown, alerts):
    await board.fill(3).crawl()
    for board.flats[0].price in shown:
        await board.crawl()
    clock.advance(days=1)
    await board.crawl()
    assert (board.alerts, board.stored[0].price) == (alerts, shown[-1])
