"""A template carries thin pages, never overrules the reader, and gives way to a redesign."""

import random
from copy import deepcopy
from dataclasses import replace

import pytest

from doorstep.extract.page.dom.document import open_document
from doorstep.extract.page.reader import read_by_template, read_document, read_uncorrected
from doorstep.extract.page.template.amendments import columns_of, name_slot, rule_out
from doorstep.extract.page.template.corrections import correct
from doorstep.extract.page.template.learned import Learned, Template
from doorstep.extract.page.template.own_page import Known
from doorstep.model import Listing, UsageError
from tests.extract.page.test_mangled_pages import PAGES
from tests.support import agency
from tests.support.agency import STREETS, rent_of, results
from tests.support.portal import BLOCK_PAGE

SITE = "https://ely-lettings.example.co.uk"
URL = f"{SITE}/to-let"


def card(number, price=None, facts=None):
    return (
        f'<li><a href="{agency.path_of(number)}"><h2>{STREETS[number % 7]}</h2></a>'
        f"<p>{price or f'£{rent_of(number)} pcm'}</p><p>{facts or f'{1 + number % 3} bedroom flat'}</p></li>"
    )


def opened(markup, url=URL, status=200):
    return open_document(markup.encode(), url, status=status)


def read(markup, template, url=URL, status=200, known=None):
    return read_by_template(opened(markup, url, status), template, profiles=None, known=known)


def corrected(markup, *said):
    page = read_uncorrected(opened(markup), Template(), profiles=None).page
    return Template(corrections=[name_slot(page, *one) for one in said])


@pytest.fixture(scope="module")
def template():
    return Template(read(results(map(card, range(8))), Template()).learned)


def test_one_result_that_is_too_thin_alone_is_carried(template):
    thin = results([card(9, "Ask us", "Flat")])
    assert read(thin, Template()).page.kind != "search"
    page = read(thin, template).page
    assert (page.kind, [one.external_id for one in page.listings]) == ("search", ["4100010"])
    assert page.listings[0].price is None


@pytest.mark.parametrize(
    ("markup", "url", "status"),
    [
        (results([card(9)], above="<p>No results found for your search.</p>"), URL, 200),
        (results([card(9)], above="<p>No results found.</p><h2>Similar homes nearby</h2>"), URL, 200),
        (
            results(
                [card(8), card(9), card(10)],
                wrap="<ul>{}</ul><h2>Similar homes</h2><ul>" + card(11) + "</ul>",
            ),
            URL,
            200,
        ),
        (
            results([card(9)], above="<p>£900 pcm</p><p>2 bedrooms</p><p>55 m²</p>"),
            SITE + agency.path_of(3),
            200,
        ),
        (results([card(9)], above="<p>This property has been let.</p>"), SITE + agency.path_of(3), 200),
        (results([card(9)]), URL, 404),
        (results([card(9)]), URL, 403),
        (results([]), URL, 200),
        (results(['<li><a href="/about/4100009"><h2>About us</h2></a></li>']), URL, 200),
        (BLOCK_PAGE, URL, 200),
    ],
    ids=["empty", "padded", "suggested", "advert", "let", "404", "403", "bare", "menu", "blocked"],
)
def test_whatever_else_a_page_is_the_template_leaves_it_so(template, markup, url, status):
    assert read(markup, template, url, status).page == read_document(
        opened(markup, url, status), profiles=None
    )


@pytest.mark.parametrize("seed", range(25))
def test_a_stale_template_changes_nothing_that_the_reader_gives(template, seed):
    rng = random.Random(seed)
    parts = [
        "<p>£{rent} pcm</p>",
        "<p>Deposit £{deposit}</p>",
        "<p>{beds} bedroom flat</p>",
        "<p>New</p>",
        "<p>{beds}</p>",
    ]
    design = "".join(rng.sample(parts, rng.randint(2, 5)))
    cards = [
        f'<li><a href="{agency.path_of(n)}"><h2>{STREETS[n]}</h2></a>'
        f"{design.format(rent=rent_of(n), deposit=1500 + n, beds=n + 1)}</li>"
        for n in range(rng.randint(1, 6))
    ]
    markup = results(cards, wrap=rng.choice(["<ul>{}</ul>", "<div><ol>{}</ol></div>"]))
    alone, page = read_document(opened(markup), profiles=None), read(markup, template).page
    if alone.kind == "search":
        assert page == alone
    for n, listing in enumerate(page.listings if page.kind == "search" else ()):
        assert listing.price in (None, rent_of(n))


def test_no_page_loses_anything_to_a_template_and_every_slot_can_be_corrected():
    template, corrections, rng = Template(), 0, random.Random(1)
    for content, url in PAGES:
        alone = read_document(open_document(content, url), profiles=None)
        for _ in ("by the templates of other sites", "and by its own"):
            reading = read_by_template(open_document(content, url), template, profiles=None)
            template = Template(reading.learned)
            assert reading.page == alone, url
        page = read_uncorrected(open_document(content, url), Template(), profiles=None).page
        for column in columns_of(page):
            correct(copy_of(page), [name_slot(page, column.name, rng.choice([*column.choices]))])
            corrections += 1
    assert corrections > 100


def copy_of(page):
    cards = [(deepcopy(listing), box) for listing, box in page.cards[:1]]
    return replace(page, cards=cards, listings=[cards[0][0]], left_out=[])


def test_a_design_is_learned_once_and_again_after_a_redesign(template):
    assert read(results(map(card, range(3, 12))), template).learned == template.learned
    wrap = "<div><ol>{}</ol></div>"
    relearned = Template(read(results(map(card, range(8)), wrap=wrap), template).learned)
    thin = results([card(9, "Ask us", "Flat")], wrap=wrap)
    assert (read(thin, template).page.kind, read(thin, relearned).page.kind) == ("unreadable", "search")


def test_a_short_page_gets_what_only_a_full_one_shows_of_a_slot():
    full = read(results(map(agency.card, range(8))), Template()).learned
    [design] = full.designs
    taught = replace(design, meanings=design.meanings | {"bathrooms": len(design.places) - 1})
    template = Template(Learned([taught]))
    assert read(results([agency.card(4)]), template).page.listings[0].bathrooms == 2
    assert read(results([agency.card(4, style="b")]), template).page.listings[0].bathrooms is None


@pytest.mark.parametrize("options", [{}, {"style": "b"}, {"badge": "New"}, {"badge": "New", "style": "b"}])
def test_a_correction_holds_for_other_cards_new_classes_and_badges(options):
    template = corrected(results(map(agency.card, range(5))), ("sum2", "price"), ("number1", "bathrooms"))
    page = read(
        results([agency.card(n, **options) for n in range(5, 9)], wrap="<div><ol>{}</ol></div>"), template
    ).page
    assert [(one.price, one.price_period, one.bathrooms) for one in page.listings] == [
        (rent_of(n), "month", 1 + n % 3) for n in range(5, 9)
    ]


def test_a_corrected_slot_that_is_missing_or_has_moved_gives_no_other_sum():
    template = corrected(results(map(agency.card, range(5))), ("sum2", "price"))
    deposit, rent = '<p class="a1">£2,300</p>', '<p class="a2">£850</p>'
    cards = [agency.card(5).replace("£825", "Ask us"), agency.card(6).replace(deposit + rent, rent + deposit)]
    cards += [agency.card(7).replace('<p class="a2">£875</p>', ""), agency.card(8)]
    prices = [one.price for one in read(results(cards), template).page.listings]
    assert prices[1] in (850, None)
    assert [prices[0], *prices[2:]] == [None, None, 900]


def test_naming_a_slot_that_stands_in_for_another_leaves_that_one_read():
    reduced = card(2).replace("<p>£750 pcm</p>", "<div><ins>£750 pcm</ins></div>")
    markup = results([card(0), card(1), reduced, card(3)])
    page = read(markup, corrected(markup, ("sum2", "price"))).page
    assert [one.price for one in page.listings] == [700, 725, 750, 775]


@pytest.mark.parametrize(("field", "title"), [("address", "Mill Lane"), ("agent", None)])
def test_a_heading_stays_the_title_only_if_it_is_said_to_be_a_place(field, title):
    markup = results(map(card, range(4)))
    listing = read(markup, corrected(markup, ("text1", field))).page.listings[0]
    assert (getattr(listing, field), listing.title) == ("Mill Lane", title)


def test_a_slot_can_be_said_to_be_nothing_and_a_badge_to_mark_no_home():
    markup = results([agency.card(n, badge="Partner" * (n == 2)) for n in range(5)])
    page = read(markup, corrected(markup, ("area1", "nothing"), ("text2", "not-a-home"))).page
    assert [one.area_m2 for one in page.listings] == [None] * 4
    assert [one.external_id for one in page.left_out] == ["4100003"]


def test_a_tile_with_an_odd_link_stands_for_its_like_and_a_home_only_for_itself():
    markup = results([*map(agency.card, range(6)), agency.LOAN])
    page = read(markup, Template()).page
    template = Template(corrections=[rule_out(page, "7700001"), rule_out(page, SITE + agency.path_of(1))])
    later = read(markup.replace("7700001", "7700002"), template).page
    assert [one.external_id for one in later.left_out] == ["4100002", "7700002"]
    assert len(later.listings) == 5


@pytest.mark.parametrize(
    ("said", "message"),
    [
        (("sum9", "price"), "no slot 'sum9'. It has: text1"),
        (("text1", "price"), "can't be 'price'"),
        (("sum1", "not-a-home"), "It can be: price"),
    ],
)
def test_a_correction_that_makes_no_sense_is_refused(said, message):
    with pytest.raises(UsageError, match=message):
        corrected(results(map(agency.card, range(5))), said)


def test_a_card_shows_where_its_page_has_the_price_and_finds_that_out_when_it_has_moved():
    template = corrected(results(map(agency.card, range(5))), ("sum2", "price"))

    def price(markup, card_price, *, is_fresh):
        nonlocal template
        known = Known(Listing(price=card_price), is_fresh)
        reading = read(markup, template, SITE + agency.path_of(1), known=known)
        template = replace(template, learned=reading.learned)
        return reading.page.listings[0].price

    assert price(agency.own_page(1), 725, is_fresh=False) is None
    assert price(agency.own_page(1), 725, is_fresh=True) == 725
    assert price(agency.own_page(1, 699), 725, is_fresh=False) == 699
    moved = agency.own_page(1).replace('"r"', '"x"').replace('"d"', '"r"')
    assert price(moved, 725, is_fresh=True) == 725
    assert price(moved.replace("£725", "£710"), 725, is_fresh=False) == 710
