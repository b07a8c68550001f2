"""What a page's own style sheets hide gives no status and no price, and tabs keep their facts."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import doorstep
from doorstep.extract.page.dom.document import open_document
from doorstep.extract.page.template.profile_rules import Scope, marker
from doorstep.profiles import load_profiles

FACTS = "<ul><li>3 bedrooms</li><li>96 m²</li></ul>"
BADGE = '<span id="b" class="badge x1">Sold</span>'


def parse(css, body, url="https://www.example.co.uk/homes/7100777"):
    sheet = css if css.startswith("<") else f"<style>{css}</style>"
    page = f'<html lang="en" class="no-js"><head><title>Homes</title>{sheet}</head><body>{body}'
    return doorstep.parse(page.encode(), url)


def read(css, body, heading="House for sale in Leeds"):
    (listing,) = parse(css, f'<main class="ad"><h1>{heading}</h1>{body}{FACTS}</main>').listings
    return listing


@pytest.mark.parametrize(
    "css",
    [
        ".x1{display:none}",
        "#b { color: red; display : none !important }",
        "p, .ad span.x1, a {visibility:hidden}",
        ".ad > span{display:none}",
        ".ad:not(.is-sold) .x1{display:none}",
        ".badge{display:block}.x1{display:none}",
        ".x1{display:none}.is-sold .x1{display:block}",
        ".x1{display:none}span{display:block}",
        "@import 'a.css';/* } */@media print{a{display:none}}\n/* sold, { */.x1{display:none}",
    ],
)
def test_a_hidden_badge_gives_no_status(css):
    assert read(css, f"{BADGE}<p>£340,000</p>").availability != "gone"


@pytest.mark.parametrize(
    "css",
    [
        "",
        "/* .x1{display:none} */",
        ".x1::after{display:none}.x1:empty{display:none}.x1:hover{display:none}",
        ".other .x1{display:none}",
        ".x1{--display:none}",
        ".no-js .x1{display:none}",
        ".x1:unknown({display:none}",
        ".x1{display:none}.badge{display:block}",
        ".ad .x1{display:block}.x1{display:none}",
        ".x1{display:none}@media (min-width:600px){.x1{display:block}}",
        "@media (max-width:600px){a{color:red}.x1{display:none}}",
        '<style media="print">.x1{display:none}</style>',
        "<noscript><style>.x1{display:none}</style></noscript>",
    ],
)
def test_a_badge_that_some_screen_shows_counts(css):
    assert read(css, f"{BADGE}<p>£340,000</p>").availability == "gone"


@pytest.mark.parametrize(
    "badge",
    [
        '<span class="x1" style="display:block">Sold</span>',
        '<span class="x1 is-active">Sold</span>',
        '<div class="x1" role="tabpanel"><p>Status: Sold</p></div>',
    ],
)
def test_a_badge_that_is_switched_on_or_under_a_tab_counts(badge):
    assert read(".x1{display:none}", f"{badge}<p>£340,000</p>").availability == "gone"


@pytest.mark.parametrize(
    ("heading", "body"),
    [
        ('House for sale <span class="x1">SOLD</span>', ""),
        ("House for sale", '<div class="x1"><b>Status:</b> <i>Sold</i></div>'),
        ("House for sale", '<p>Status: <i class="x1">Sold</i> <i>Available</i></p>'),
        ("House for sale", '<p>Status: <i>Available</i> <i class="x1">Sold</i></p>'),
        ("House for sale", '<div class="x1"><p>This property has been sold.</p></div>'),
    ],
)
def test_a_hidden_status_is_ignored_wherever_it_stands(heading, body):
    assert read(".x1{display:none}", f"{body}<p>£340,000</p>", heading).availability != "gone"


@pytest.mark.parametrize("css", [".x1{display:none}", ".x1{text-decoration:line-through}"])
@pytest.mark.parametrize(
    ("body", "price"),
    [
        ('<p class="x1">£495,000</p><p>£340,000</p>', 340000),
        ('<p class="x1">£300,000</p><p>Offers over £340,000</p>', 340000),
        ('<p>£340,000</p><p class="x1">Price: £495,000</p>', 340000),
        ('<p>Price: <span class="x1">£495,000</span> <span>£340,000</span></p>', 340000),
        (
            '<div class="x1"><b>Price</b><i>£495,000</i></div><p>POA</p><p>Floor: 2</p><p>Bathrooms: 2</p>',
            None,
        ),
    ],
)
def test_an_old_price_gives_way_to_what_is_shown(css, body, price):
    assert read(css, body).price == price


def test_a_labelled_price_that_is_hidden_inline_gives_way_too():
    assert read("", "<p hidden>Price: £495,000</p><p>£340,000</p>").price == 340000


def test_tabs_and_accordions_keep_their_facts():
    prose = (
        "A bright flat over two floors, a short walk from the station, with a balcony and no pets allowed."
    )
    body = f"""<p>Deposit: £1,269</p><div class="x1">£1,100 pcm</div><div class="x1"><p>{prose}</p></div>
        <div class="x1">2 bathrooms</div><div class="x1">Service charge: £90</div>
        <i class="x1">Furnished</i>"""
    assert read(".x1{display:none}", body, "Flat to rent") == read("", body, "Flat to rent")
    listing = read(".x1{display:none}", body, "Flat to rent")
    assert (listing.price, listing.bathrooms, listing.service_charge) == (1100, 2, 90)


def cards(inner):
    return "".join(
        f'<li><a href="/homes/710077{n}">2 bed flat, Mill Lane</a>{inner}<p>£34{n},000</p><p>70 m²</p></li>'
        for n in range(4)
    )


def test_cards_lose_their_hidden_badges_and_prices():
    listed = cards('<b class="x1">Sold</b><p class="x1">£999,000</p>').replace("<li>", '<li class="off">', 1)
    page = parse(".x1{display:none}.off b{display:block}", f"<ul>{listed}</ul>", "https://example.co.uk/buy")
    read = [(one.price, one.availability == "gone") for one in page.listings]
    assert read == [(340000, True), (341000, False), (342000, False), (343000, False)]


def test_cards_under_a_hidden_tab_keep_their_badges():
    page = parse(
        ".x1{display:none}", f'<ul class="x1">{cards("<b>Sold</b>")}</ul>', "https://example.co.uk/buy"
    )
    assert [one.availability for one in page.listings] == ["gone"] * 4


SCRAPS = [*'{};,()[]\\>+~*: "', ".x1", "#b", "span", "/*", "*/", "@media", "display:none", "display:block"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(SCRAPS), max_size=25).map("".join))
def test_no_style_sheet_takes_away_the_only_price(css):
    assert read(css, f'{BADGE}<p class="x1">£340,000</p>').price == 340000


def test_a_hidden_price_gives_way_to_one_far_down_the_page():
    body = '<p class="x1">Price: £495,000</p>' + "<p>Share</p>" * 60 + "<p>£340,000</p>"
    assert read(".x1{display:none}", body).price == 340000


@pytest.mark.parametrize(("css", "is_gone"), [("", True), (".listing-badge{display:none}", False)])
def test_a_profile_ignores_a_hidden_badge_too(css, is_gone):
    profile = load_profiles().for_url(url := "https://www.propertypro.ng/property/flat-1ABCD")
    rules = next(
        one.fields["availability"]
        for one in (*profile.search, *profile.listing)
        if "availability" in one.fields
    )
    document = open_document(f'<style>{css}</style><b class="listing-badge">Sold</b>'.encode(), url)
    assert bool(marker(rules, Scope(document, profile, url, document.body, None))) is is_gone
