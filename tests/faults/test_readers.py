"""Long, repetitive and intricate input. Work in the square of its length would outlast the test's timeout."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import doorstep
from doorstep import normalise
from doorstep.model import DoorstepError
from doorstep.places.address.doors import read_doors
from doorstep.places.address.parser import parse_address
from doorstep.places.address.postcodes import read_ending
from doorstep.records.read.filing import read_filing
from tests.support.portal import detail_page, search_page

URL = "https://portal.example/to-rent/flat-1000001"
PIECES = [
    *"01 .,-/€£₦%#(\\\n\x00aAé万",
    "000",
    "m²",
    "ft",
    " x ",
    " per ",
    "pcm",
    "M",
    "k",
    "e9",
    "St",
    "bed",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
LOCALES = st.sampled_from(sorted(normalise.languages())).map(normalise.locale_for)


@given(TEXTS | st.text(), LOCALES)
@settings(max_examples=300)
def test_any_text_gives_only_prices_and_areas_that_can_be_stored(text, locale):
    prices = [*normalise.find_prices(text, locale), normalise.read_price(text, locale)]
    assert all(price.amount.is_finite() and price.amount >= 0 for price in prices if price)
    area = normalise.read_area(text, locale)
    assert area is None or 0 <= area < float("inf")


@given(TEXTS.filter(bool))
@settings(max_examples=15)
def test_a_long_run_of_anything_is_no_address_and_leaves_a_page_its_price(piece):
    text = piece * (5000 // len(piece))
    parsed = parse_address(text, "US")
    assert parsed == parse_address(text[:1000], "US")
    assert len(read_doors(text)) <= 100 and len(read_ending(text).state or "") <= 2
    page = detail_page(1).replace("A bright flat", f'<img alt="{text}" srcset="{text}">A bright flat {text}')
    assert doorstep.parse(page.encode(), URL).listings[0].price == 1500


def test_a_filing_with_an_endless_word_is_read():
    [signal] = read_filing(b"NOTICE OF SALE\nPremises known as 10 Alder Street.\n" + b"A" * 200_000)
    assert signal.address.startswith("10 Alder")


def test_a_search_form_with_every_town_of_a_country_is_read():
    towns = "<select>" + "<option>Town</option>" * 60_000 + "</select>"
    page = search_page([1, 2, 3]).replace("<ul>", f"<form>{towns}</form><ul>")
    assert len(doorstep.parse(page.encode(), "https://portal.example/search").listings) == 3


@pytest.mark.parametrize(
    "page",
    [
        lambda: "<div>" * 300_000,
        lambda: "<b><p>" * 100_000,
        lambda: "<table><tr><td>" * 100_000,
        lambda: "<a " + " ".join(f"a{n}=1" for n in range(30_000)) + ">",
    ],
)
def test_a_page_that_is_too_intricate_is_refused(page):
    with pytest.raises(DoorstepError, match="limit"):
        doorstep.parse(page().encode(), URL)
