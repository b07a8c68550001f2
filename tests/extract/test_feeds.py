"""RSS, Atom, sitemaps and listing files, through the same `read_page` as any page."""

import gzip
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doorstep.extract.feeds import is_xml_feed
from doorstep.extract.page.reader import read_page
from doorstep.model import DoorstepError
from doorstep.profiles import load_profiles
from tests.support.feeds import ATOM, KYERO, TROVIT, rss, sitemap
from tests.support.portal import path_of

SITE = "https://portal.example"


def read(content, url=f"{SITE}/feed.xml"):
    return read_page(
        content if isinstance(content, bytes) else content.encode(), url, profiles=load_profiles()
    )


def facts(listing, *names):
    return tuple(getattr(listing, name) for name in names)


@settings(max_examples=25)
@given(
    st.dictionaries(st.integers(1, 40), st.integers(400, 9000), min_size=1, max_size=4),
    st.sampled_from(
        [str.encode, lambda text: f"\ufeff\n{text}".encode(), lambda text: gzip.compress(text.encode())]
    ),
)
def test_each_item_is_a_card(prices, saved):
    found = read(saved(rss(SITE, prices))).listings
    assert [facts(one, "source", "url", "price", "price_period", "area_m2") for one in found] == [
        ("portal.example", SITE + path_of(n), price, "month", 50 + n) for n, price in prices.items()
    ]
    assert facts(found[0], "listed_at", "latitude") == (datetime(2026, 3, 1, 8, tzinfo=UTC), 51.5)


def test_atom_gives_a_profiles_ids_and_leaves_out_the_news():
    page = read(ATOM)
    [flat] = page.listings
    assert facts(flat, "source", "external_id", "price", "area_m2", "country") == (
        "pararius",
        "0a1b2c3d",
        1650,
        62,
        "NL",
    )
    assert page.next_url == f"{SITE}/feed.xml?page=2"


def test_kyero():
    page = read(KYERO)
    villa, flat = page.listings
    assert facts(villa, "source", "external_id", "reference", "price", "transaction", "property_type") == (
        *("agency.example", "1234567", "V-17", 250000, "sale", "house"),
    )
    assert facts(villa, "city", "country", "area_m2", "plot_m2", "latitude", "description", "attributes") == (
        *("Jávea", "ES", 120, 800, 38.789, "With a view.", {"Pool": True}),
    )
    assert facts(flat, "source", "external_id", "price_period", "currency", "bedrooms") == (
        *("portal.example", "A2", "month", "EUR", None),
    )
    assert [(one.row, one.reason) for one in page.rejects] == [(3, "bedrooms cannot be 900")]


def test_trovit():
    [flat] = read(TROVIT).listings
    assert facts(
        flat, "external_id", "price", "currency", "price_period", "bedrooms", "description", "photos"
    ) == (*("7654321", 350, "GBP", "week", 2, "Bright & quiet.", ["https://agency.co.uk/77.jpg"]),)
    assert flat.area_m2 == pytest.approx(65.03)


def test_a_sitemap_names_only_its_own_sites_listings():
    others = [f"{SITE}/", f"{SITE}/about", f"https://other.example{path_of(2)}", "file:///flat/1234567"]
    page = read(
        sitemap(
            {SITE + path_of(1): "2026-03-01T10:00+01:00", SITE + path_of(3): "soon"} | dict.fromkeys(others)
        )
    )
    assert page.pages == [(SITE + path_of(1), datetime(2026, 3, 1, 9, tzinfo=UTC)), (SITE + path_of(3), None)]


def test_a_feed_with_no_items_is_empty_and_xhtml_is_no_feed():
    assert read(rss(SITE, {})).kind == "empty"
    assert not is_xml_feed(b'<?xml version="1.0"?><!-- <rss> --><!DOCTYPE html><html><feed>')


@pytest.mark.parametrize("value", ['"aaaa"', 'SYSTEM "file:///no/such/file"'])
def test_entities_are_never_expanded(value):
    with pytest.raises(DoorstepError, match="entities"):
        read(f'<?xml version="1.0"?><!DOCTYPE rss [<!ENTITY a {value}>]><rss><channel>&a;</channel></rss>')


def test_a_small_file_that_unpacks_past_the_limit_is_refused():
    with pytest.raises(DoorstepError, match="limit"):
        read(gzip.compress(b"<urlset>" + b" " * 51_000_000, 1))


@settings(max_examples=150)
@given(
    st.sampled_from([ATOM, KYERO, TROVIT, rss(SITE, {1: 900}), sitemap({SITE + path_of(1): "2026-03-01"})]),
    st.data(),
)
def test_damaged_xml_is_read_or_refused(sample, data):
    start = data.draw(st.integers(0, len(sample)))
    damaged = sample[:start] + data.draw(st.text(max_size=8)) + sample[start + data.draw(st.integers(0, 8)) :]
    with suppress(DoorstepError):
        assert all(one.source and one.external_id for one in read(damaged).listings)
