import pytest

from doorstep.alerts.messages import describe_match
from doorstep.alerts.page_wait import end_waits
from doorstep.collect.photos import ask_for_photos
from doorstep.history.features import read_stored_features
from doorstep.search.filters import Filters
from doorstep.search.properties import get_property
from doorstep.store import work
from doorstep.store.schema.history import events, listings
from tests.support.alerting import owed, plan, subscribe
from tests.support.listings import make_listing, rows, store
from tests.support.marks import sqlite_only
from tests.support.photos import COPIES, encoded, give_photos, picture

TEXT = (
    "On the third floor of a former warehouse, this flat looks over the water on two sides. The kitchen was "
    "fitted last spring, the beams are original, and the second bedroom opens on a quiet inner court."
)
FLAT = {"area_m2": 70, "bedrooms": 2, "country": "NL", "city": "Amsterdam", "address": "Brouwersgracht 12-3"}
UTRECHT = {"city": "Utrecht", "address": "Oudegracht 90"}


def real(price=2000, **values):
    return make_listing(
        "1", price, **{"source": "agency", "agent": "Canal Lets", "description": TEXT} | FLAT | values
    )


def clone(price=800, **values):
    return make_listing("2", price, **{"source": "board", "description": TEXT} | FLAT | values)


def home_of(installation, listing_id):
    [row] = rows(installation, listings, listings.c.id == listing_id)
    with installation.db.read() as connection:
        return get_property(connection, row.property_id)


def warned(installation):
    return {row.external_id: row.copy_warning for row in rows(installation, listings) if row.copy_of}


@pytest.mark.parametrize("order", [1, -1])
def test_a_cheap_clone_is_named_and_never_sets_the_real_price(installation, order):
    ids = {one.source: store(installation, one)[0] for one in [real(), clone()][::order]}

    home = home_of(installation, ids["agency"])
    assert (home.facts["price"], home.facts["warnings"], home.facts["listing_count"]) == (2000, [], 2)
    assert describe_match(home, Filters()).data["warnings"] == [
        "The advert on board: It has the same text as a much dearer advert by somebody else, on agency."
    ]


@sqlite_only
@pytest.mark.parametrize("where", [{}, UTRECHT])
def test_a_clone_sends_no_price_drop(installation, clock, where):
    subscribe(installation, events=["price_drop"])
    for advert in (real(), clone(1900, **where), clone(800, **where), clone(700, **where)):
        clock.advance(days=2)
        store(installation, advert)
        plan(installation)

    assert list(warned(installation)) == ["2"]
    assert owed(installation) == []


@pytest.mark.parametrize(
    ("photos", "minutes", "told"),
    [((1, 2), 0, []), ((4, 5), 0, [("price_drop", 800)]), ((), 3, [("price_drop", 800)])],
    ids=["copied", "its own", "never come"],
)
def test_a_bargain_waits_for_its_photos_but_not_for_long(installation, clock, photos, minutes, told):
    [original] = store(installation, real())
    give_photos(installation, original, *(encoded(picture(n)) for n in (1, 2, 3)))
    subscribe(installation, events=["price_drop"])
    cheap = {"description": "Nice flat.", "photos": ["https://board.example/1.jpg"]}
    for price in (2000, 800):
        clock.advance(days=1)
        [copy] = store(installation, clone(price, **cheap))
    with installation.db.write() as connection:
        ask_for_photos(connection, installation, [copy])
    plan(installation)
    assert owed(installation) == []

    clock.advance(minutes=minutes)
    if photos:
        give_photos(installation, copy, *(encoded(picture(n)) for n in photos))
    with installation.db.write() as connection:
        work.take_over(connection, "photos", [copy] if photos else [])
        end_waits(connection, [copy], clock())
    plan(installation)
    assert owed(installation) == told


@sqlite_only
def test_a_bargain_waits_for_its_own_page(installation, clock):
    subscribe(installation, events=["price_drop"])
    for price in (2000, 1900, 800):
        clock.advance(days=1)
        [n] = store(installation, real(price))
        with installation.db.write() as connection:
            work.enqueue(connection, "detail", [n], clock())
        plan(installation)

    assert owed(installation) == [("price_drop", 1900)]


@sqlite_only
def test_photos_from_another_town_give_a_warning_and_no_praise(installation):
    original, copy = store(installation, real(), clone(description="Nice flat.", **UTRECHT))
    give_photos(installation, copy, *(COPIES["resized"](picture(n)) for n in (1, 2)))
    give_photos(installation, original, *(encoded(picture(n)) for n in (1, 2, 3)))

    assert home_of(installation, original).facts["warnings"] == []
    home = home_of(installation, copy)
    home.facts.update(estimate=2000, estimate_low=1800, estimate_high=2200)
    home.facts.update(estimate_currency="EUR", estimate_period="month")
    text = describe_match(home, Filters()).text()
    assert "⚠ It has the same photos as a home in another town, on agency." in text
    assert "estimate" not in text


@sqlite_only
@pytest.mark.parametrize(
    "other",
    [
        clone(1850),
        clone(agent="Canal Lets B.V."),
        clone(area_m2=30, bedrooms=1, address="Singel 4"),
        clone(29),
        clone(description=None),
        clone(400_000, transaction="sale"),
    ],
    ids=["a little less", "one agent", "a template", "by the metre", "only cheap", "for sale"],
)
def test_an_honest_second_advert_is_no_clone(installation, other):
    store(installation, real(), other)

    assert warned(installation) == {}


def test_the_warning_goes_when_the_dearer_advert_follows_the_price(installation, clock):
    original, _ = store(installation, real(), clone(1300))
    assert list(warned(installation)) == ["2"]
    clock.advance(days=2)
    store(installation, real(1350))

    assert warned(installation) == {}
    assert home_of(installation, original).facts["price"] == 1300


@sqlite_only
def test_a_stored_advert_gains_its_warning_silently_and_loses_it_with_the_words(installation, clock):
    [n] = store(installation, clone(description="Pay the deposit by Western Union."), via="detail")
    before = rows(installation, events)
    with installation.db.write() as connection:
        read_stored_features(connection, [n])

    expected = ["It asks for a payment that cannot be undone: “Western Union”."]
    assert home_of(installation, n).facts["warnings"] == expected
    assert rows(installation, events) == before
    clock.advance(hours=1)
    store(installation, clone(description="Come and see it."), via="detail")
    assert home_of(installation, n).facts["warnings"] == []
