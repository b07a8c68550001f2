"""An advert keeps its identity, whatever becomes of its URL."""

from hashlib import md5

import pytest

from doorstep.collect.reparse import reparse
from doorstep.store.schema.history import listing_aliases, listings
from tests.support.board import Flat
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.server import redirect


class Bare(Flat):
    facts = "<p>£1,234 pcm</p>"


def token(*parts):
    return md5(repr(parts).encode()).hexdigest()


def with_tokens(board, form):
    board.link = lambda flat: form.format(
        id=4000 + flat.number,
        visit=token(board.visits),
        click=token(board.visits, flat.number)[:10],
        time=1_770_000_000 + board.visits,
    )


@sqlite_only
@pytest.mark.parametrize(
    "form",
    [
        "/details.php?ref={id}&sid={visit}",
        "/details.php?ref={id}&t={time}&c={click}",
        "/property/flat-{id};s={visit}",
        "/s/{visit}/property/{id}",
        "/property/{id}/{visit}",
        "/out/{click}",
    ],
)
async def test_a_token_in_the_links_makes_no_listing_and_hides_no_news(board, form):
    with_tokens(board.fill(8), form)
    for _ in range(2):
        await board.crawl()
    board.flats[1].price = 800
    board.flats.insert(0, Flat(20))
    for _ in range(2):
        await board.crawl()
    assert (len(board.stored), sorted(board.alerts)) == (9, [("new", 1600), ("price_drop", 800)])


async def test_a_learnt_token_costs_no_rows_and_the_link_stays_fresh(board, installation):
    with_tokens(board.fill(4), "/details.php?ref={id}&sid={visit}")
    for _ in range(3):
        await board.crawl(details=True)
    assert len(rows(installation, listing_aliases)) == 4
    assert {row.url.partition("sid=")[2] for row in board.stored} == {token(3)}
    assert sum(path.startswith("/details") for path in board.server.paths) == 4
    assert (await board.check()).counts["live"] == 4
    assert (reparse(installation).counts["new"], len(board.stored), board.alerts) == (0, 4, [])


@sqlite_only
@pytest.mark.parametrize("form", ["/woning/{id}/{slug}", "/flats/{slug}-{short}", "/{short}/{slug}.html"])
async def test_an_edited_slug_is_the_same_advert_even_at_a_new_price(board, form):
    board.fill(4).link = lambda flat: form.format(
        id=710000 + flat.number, short=5100 + flat.number, slug=flat.slug
    )
    await board.crawl()
    board.flats[2].slug, board.flats[2].price = "price-reduced", 800
    await board.crawl()
    assert (len(board.stored), board.alerts) == (4, [("price_drop", 800)])
    assert "price-reduced" in board.stored[2].url


@sqlite_only
async def test_a_postcode_in_the_path_is_not_taken_for_an_id(board):
    board.fill(3).link = lambda flat: f"/flats/{560001 + flat.number % 20}/{flat.slug}"
    await board.crawl()
    board.flats[0].slug = "sunny-flat"
    await board.crawl()
    board.flats[0] = Flat(22, slug="another-flat")
    await board.crawl()
    assert (len(board.stored), board.alerts) == (4, [("new", 1670)])


@sqlite_only
async def test_the_twin_of_a_known_flat_is_an_advert_of_its_own(board):
    await board.fill(10).crawl()
    twin = Flat(30, price=board.flats[4].price)
    twin.address, twin.area, twin.bedrooms = (
        getattr(board.flats[4], n) for n in ("address", "area", "bedrooms")
    )
    board.flats.insert(0, twin)  # which pushes the other to the next page
    await board.crawl()
    assert len(board.stored) == 11


@sqlite_only
async def test_a_redesign_keeps_every_history_and_its_news_is_told(board):
    await board.fill(11).crawl(details=True)
    board.link = lambda flat: f"/homes/leeds/{token(flat.number)[:12]}"
    board.flats[1].price = 800
    board.flats.insert(0, Flat(20))
    await board.crawl(details=True)
    assert sorted(board.alerts) == [("new", 1600), ("price_drop", 800)]
    assert [(row.status, "/homes/" in row.url) for row in board.stored] == [("active", True)] * 12


@sqlite_only
async def test_a_flood_that_resembles_nothing_is_traced_by_its_redirects(board, server):
    board.fill(8).page_size = 8
    await board.crawl()
    old, board.link = board.link, lambda flat: f"/homes/{8002000 + flat.number}"
    for flat in board.flats:
        server.on(old(flat), redirect(board.link(flat), 301))
        server.on(board.link(flat), board.page_of(flat))
    board.cached = [Bare(flat.number) for flat in board.flats]
    await board.crawl()
    assert (len(board.stored), [kind for kind, _ in board.alerts if kind == "new"]) == (8, [])


@pytest.mark.parametrize("found_by", ["feed", "check", "both"])
async def test_a_repost_that_the_old_url_leads_to_is_one_home(board, server, found_by):
    await board.fill(5).crawl(details=True)
    flat, old = board.flats[3], board.link
    board.link = lambda one: f"/property/flat-{7009000 + one.number}" if one is flat else old(one)
    server.on(board.link(flat), board.page_of(flat))
    if found_by == "both":  # the copy is stored before the redirect is in place
        await board.crawl(details=True)
    server.on(old(flat), redirect(board.link(flat), 301))
    await (board.crawl(details=True) if found_by == "feed" else board.check())
    await board.crawl(details=True)
    active = [row for row in board.stored if row.status == "active"]
    assert (len(active), len({row.property_id for row in board.stored}), board.alerts) == (5, 5, [])
    assert server.url + board.link(flat) in {row.url for row in active}


@sqlite_only
@pytest.mark.parametrize(
    ("how", "status"), [("in place", "removed"), ("redirect", "removed"), ("unnamed", "active")]
)
async def test_a_url_that_serves_another_advert_overwrites_nothing(board, server, how, status):
    await board.fill(5).crawl(details=True)
    gone, other = board.flats.pop(0), board.flats[-1]
    reply = redirect(board.link(other)) if how == "redirect" else board.page_of(other, how == "in place")
    server.on(board.link(gone), reply)
    await board.check()
    row = board.stored[0]
    assert (row.status, row.price, row.area_m2, board.alerts) == (status, gone.price, gone.area, [])


@sqlite_only
async def test_an_id_that_is_given_to_another_home_starts_another_listing(board):
    board.fill(4).link = lambda flat: f"/property/flat-{7001000 + flat.number % 20}"
    await board.crawl()
    board.flats[0] = Flat(23, price=700)
    await board.crawl()
    old, *_, new = board.stored
    assert (old.status, old.price, new.external_id, board.alerts) == (
        "removed",
        1005,
        "7001003",
        [("new", 700)],
    )


@sqlite_only
async def test_listings_stored_under_an_earlier_id_rule_go_on(board, installation):
    await board.fill(2).crawl()
    with installation.db.write() as connection:
        connection.execute(listings.update().values(external_id="property/" + listings.c.external_id))
    board.flats[0].price, board.flats[1].price = 800, 700
    await board.crawl()
    assert (len(board.stored), sorted(board.alerts)) == (2, [("price_drop", 700), ("price_drop", 800)])


@sqlite_only
async def test_new_adverts_that_share_only_a_price_and_a_town_with_old_ones_are_new(board):
    class Vague(Flat):
        @property
        def facts(self):
            return f'<p class="address">Leeds</p><b>£{self.price:,} pcm</b><p>{self.bedrooms} bedrooms</p>'

    board.flats = [Vague(number) for number in range(5)]
    await board.crawl()
    board.flats[:0] = [Vague(flat.number + 20, price=flat.price) for flat in board.flats]
    await board.crawl()
    assert len(board.stored) == 10
