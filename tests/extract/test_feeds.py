"""RSS, Atom, sitemaps and listing files, through the same `read_page` as any page."""

import gzip
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doorstep.extract.feeds import Entry, is_xml_feed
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
    assert page.pages == [
        Entry(SITE + path_of(1), datetime(2026, 3, 1, 9, tzinfo=UTC)),
        Entry(SITE + path_of(3), None),
    ]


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


def one_item(title, more="", head=""):
    item = f"<item><title>{title}</title><link>{SITE}/flat/12345678?a=1&b=2</link>{more}</item>"
    return f'{head}<rss xmlns:m="http://search.yahoo.com/mrss/"><channel>{item}</channel></rss>'


def test_a_pictures_caption_does_not_hide_the_description():
    picture = f'<m:content url="{SITE}/1.jpg"><m:title>Kitchen</m:title></m:content>'
    [listing] = read(one_item("Flat", f"{picture}<description>€1,200 per month</description>")).listings
    assert facts(listing, "price", "photos") == (1200, [f"{SITE}/1.jpg"])


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("B & B", "B & B"),
        ("Caf&eacute; &amp; bar", "Café & bar"),
        ("<![CDATA[R&D;]]>\x0b", "R&D;"),
    ],
)
def test_a_flaw_in_the_xml_loses_nothing(written, meant):
    [listing] = read(one_item(f"Flat by the {written}", "<description>€1,200</description>")).listings
    assert listing.title == f"Flat by the {meant}"


@pytest.mark.parametrize(
    ("declared", "encoding"),
    [("Shift_JIS", "shift_jis"), ("EUC-JP", "euc_jp"), ("Shift_JIS", "utf-8"), ("UTF-16", "utf-16")],
)
def test_a_feed_is_read_in_its_encoding(declared, encoding):
    head, title = f'<?xml version="1.0" encoding="{declared}"?>', "渋谷のマンション"
    [listing] = read(one_item(title, "<description>85,000円</description>", head).encode(encoding)).listings
    assert facts(listing, "title", "price") == (title, 85000)


def test_a_craigslist_title_gives_its_district_and_its_area():
    title = "<![CDATA[Sunny flat (north beach) &#x0024;2400 2bd 1000ft<sup>2</sup>]]>"
    [listing] = read(one_item(title)).listings
    assert facts(listing, "neighbourhood", "price", "area_m2") == ("north beach", 2400, 92.9)
