from copy import deepcopy
from decimal import Decimal

import pytest

from doorstep.model import Hints, Listing
from doorstep.normalise import clean_url, external_id_of, finish, locale_for, problem_with, source_of


@pytest.mark.parametrize(
    ("country", "given", "transaction", "period"),
    [
        ("NL", {"transaction": "rent"}, "rent", "month"),
        ("NG", {"transaction": "rent"}, "rent", "year"),
        ("NG", {"transaction": "rent", "title": "Shortlet in Lekki"}, "rent", "day"),
        ("AE", {"transaction": "rent", "title": "Holiday home"}, "rent", None),
        (None, {"transaction": "rent"}, "rent", None),
        ("NL", {"price_period": "week"}, "rent", "week"),
        ("AE", {"transaction": "sale", "price_period": "month"}, "sale", None),
        ("NL", {}, None, None),
    ],
)
def test_transaction_and_period_agree(country, given, transaction, period):
    listing = finish(Listing(price=Decimal(900), **given), locale_for(country=country))
    assert (listing.transaction, listing.price_period) == (transaction, period)


def test_what_cannot_be_stored_or_shown_is_removed():
    listing = Listing(
        title="a\x00b\ud800",
        url="javascript:alert(1)",
        photos=["data:x", "https://a.example/1.jpg", "https://a.example/1.jpg"],
        price=Decimal("NaN"),
        area_m2=float("inf"),
        latitude=0,
        longitude=0,
        attributes={"a\x00": "b\x00", "c": float("nan")},
    )
    finish(listing, locale_for())
    assert listing == Listing(title="ab", photos=["https://a.example/1.jpg"], attributes={"a": "b"})


def test_hints_fill_gaps_only_and_finishing_twice_changes_nothing():
    hints = Hints(country="NG", currency="NGN", transaction="sale")
    listing = finish(Listing(price=Decimal(5), currency="USD"), locale_for(), hints)
    assert (listing.country, listing.currency, listing.transaction) == ("NG", "USD", "sale")
    assert finish(deepcopy(listing), locale_for(), hints) == listing


def test_impossible_values_are_named():
    assert problem_with(Listing()) is None
    assert problem_with(Listing(price=Decimal(-5))) == "price cannot be -5"
    assert problem_with(Listing(latitude=123.0)) == "latitude cannot be 123.0"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/rent/3303163-nice-flat", "/rent/3303163-reduced-flat?utm_source=x#photos"),
        ("/huur/delft/huis-markt-12/43123456/", "/huur/delft/woning-markt-12/43123456"),
        ("/flat/delft/0a1b2c3d/markt", "/flat/delft/0a1b2c3d/grote-markt"),
        ("/ad.php?id=12&pos=1", "/ad.php?pos=7&id=12&fbclid=z"),
        ("/show?house=1&search_id=7", "/show?house=1&search_id=8"),
        ("/room_detail.pl?room_id=1712345&kind=offered", "/room_detail.pl?room_id=1712345"),
        ("/a-123e4567-e89b-12d3-a456-426614174000", "/b-123E4567-E89B-12D3-A456-426614174000"),
    ],
)
def test_one_advert_keeps_its_id(one, other):
    assert external_id_of(f"https://homes.example{one}") == external_id_of(
        f"https://www.homes.example{other}"
    )


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/12-main-st-90210", "/14-main-st-90210"),
        ("/75011/flat-a", "/75011/flat-b"),
        ("/flat-a-pune-411001", "/flat-b-pune-411001"),
        ("/villa-1500000", "/flat-1500000"),
        ("/building/1234567/unit-1", "/building/1234567/unit-2"),
        ("/show?house=1", "/show?house=2"),
        ("/show?office_id=1712345&ref=1", "/show?office_id=1712345&ref=2"),
        ("/#/flat/1", "/#/flat/2"),
    ],
)
def test_two_adverts_never_share_an_id(one, other):
    assert external_id_of(f"https://homes.example{one}") != external_id_of(f"https://homes.example{other}")


def test_urls_keep_their_filters():
    assert (
        clean_url("https://a.example/s?q=a%20b&utm_medium=x&max=5#top") == "https://a.example/s?q=a%20b&max=5"
    )
    assert source_of("https://user:secret@WWW.A.example:443/s") == "a.example"
