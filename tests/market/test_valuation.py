from datetime import UTC, datetime, timedelta
from random import Random

import pytest

from doorstep.market.valuation import ensure_estimates, refresh_estimates, value_described, value_property
from doorstep.market.valuation.facts import Facts, may_be_one_property
from doorstep.model import Listing
from doorstep.store.schema.market import estimates
from tests.support.listings import make_listing, rows
from tests.support.marks import sqlite_only

RATES = {"Jordaan": 90, "Osdorp": 45}


def worth(place, area):
    return RATES[place] * area**0.8


def flats(count, noise=0.1, **facts):
    dice = Random(count)
    properties = [(dice.choice(list(RATES)), dice.randrange(30, 130)) for _ in range(count)]
    facts = {"country": "NL", "city": "Amsterdam"} | facts
    return [
        make_listing(
            n,
            round(worth(place, area) * dice.lognormvariate(0, noise)),
            neighbourhood=place,
            area_m2=area,
            **facts,
        )
        for n, (place, area) in enumerate(properties)
    ]


def described(installation, place_key=None, **facts):
    usual = {
        "transaction": "rent",
        "country": "NL",
        "city": "Amsterdam",
        "neighbourhood": "Jordaan",
        "area_m2": 60,
    }
    with installation.db.read() as connection:
        return value_described(connection, Listing(**usual | facts), place_key)


def stored(installation, property_id):
    with installation.db.read() as connection:
        return value_property(connection, property_id)


def test_a_described_home_is_valued_by_its_place_and_size(town, installation):
    town.show(flats(80))
    for place, area in (("Jordaan", 60), ("Osdorp", 100)):
        found = described(installation, neighbourhood=place, area_m2=area)
        assert float(found.estimate) == pytest.approx(worth(place, area), rel=0.06)
        assert found.low < found.estimate < found.high
        assert (found.terms, found.based_on) == (("rent", "EUR", "month"), 80)
        assert all(one.facts.place_key.endswith(place.lower()) for one in found.comparables)


@sqlite_only
@pytest.mark.parametrize("noise", [0.04, 0.3])
def test_the_range_holds_four_prices_in_five_in_calm_and_wild_markets(town, installation, noise):
    listings = flats(250, noise)
    prices = dict(zip(town.show(listings), (one.price for one in listings), strict=True))
    refresh_estimates(installation)
    held = [
        row.estimate_low <= prices[row.property_id] <= row.estimate_high
        for row in rows(installation, estimates)
    ]
    assert 0.75 <= sum(held) / 250 <= 0.85


@pytest.mark.parametrize("count", [30, 150])
def test_a_homes_own_adverts_are_never_its_comparables(town, installation, count):
    town.show(flats(count))
    own = {"neighbourhood": "Jordaan", "area_m2": 60, "address": "Bloemstraat 12"}
    without = described(installation, **own).estimate
    [first] = town.see({"own": 1400}, **own)
    [second] = town.see({"again": 1450}, source="other", **own)
    town.join("again", "own")

    found = stored(installation, first)
    assert (found.estimate, found.price) == (without, 1400)
    assert found.over_estimate == pytest.approx(100 * (1400 / worth("Jordaan", 60) - 1), abs=4)
    assert first not in [one.property_id for one in found.comparables]
    assert stored(installation, second) == found
    assert described(installation, **own).estimate == without
    refresh_estimates(installation)
    [kept] = rows(installation, estimates, estimates.c.property_id == first)
    assert float(kept.estimate) == pytest.approx(float(without), rel=0.01)


@sqlite_only
def test_other_markets_and_typing_errors_do_not_sway_it(town, installation):
    town.show(flats(40))
    before = described(installation).estimate
    alike = {"neighbourhood": "Jordaan", "area_m2": 60}
    town.see({"sale": 6000}, transaction="sale", **alike)
    town.see({"night": 200}, price_period="day", **alike)
    town.see({"dollars": 5000}, currency="USD", **alike)
    town.see({"shop": 7000}, property_type="commercial", **alike)
    town.see({"room": 700}, property_type="room", **alike)
    town.see({"zeros": 240_000, "one": 1}, **alike)
    assert float(described(installation).estimate) == pytest.approx(float(before), rel=0.002)
    assert float(described(installation, price_period="year").estimate) == pytest.approx(
        12 * float(before), rel=0.003
    )


@sqlite_only
def test_recent_prices_count_for_more(town, installation, clock):
    town.show(flats(60))
    clock.advance(days=3 * 365)
    dearer = flats(61, source="later")
    for one in dearer:
        one.price = one.price * 3 / 2
    town.show(dearer)
    found = described(installation)
    assert float(found.estimate) == pytest.approx(1.5 * worth("Jordaan", 60), rel=0.06)
    assert found.as_of == clock().date()


@sqlite_only
def test_a_market_of_scattered_prices_gets_an_estimate_with_a_wide_range(town, installation):
    town.show(flats(120, noise=0.65))
    found = described(installation)
    assert 4 < found.high / found.low < 10


@sqlite_only
def test_it_says_when_there_is_too_little_to_go_on(town, installation):
    assert described(installation).shortage == "there are no comparable homes"
    town.show(flats(5))
    assert described(installation).shortage == "there are 5 comparable homes, and it takes 8"
    town.show(flats(40))
    far = described(installation, city="Groningen", neighbourhood=None)
    assert (far.estimate, far.shortage) == (None, "hardly any of the comparable homes are in its town")
    town.show(flats(60, noise=1.2, transaction="sale", source="sales"))
    assert "differ too much" in described(installation, transaction="sale").shortage
    assert stored(installation, 10**6) is None


@sqlite_only
def test_homes_with_nothing_but_a_price_and_bedrooms_can_be_valued(town, installation):
    nowhere = {"country": "KE", "city": None, "currency": "KES"}
    for bedrooms in (1, 2, 3):
        town.see(
            {f"{bedrooms}-{n}": 20_000 * bedrooms + 500 * n for n in range(-3, 4)},
            bedrooms=bedrooms,
            **nowhere,
        )
    found = described(installation, neighbourhood=None, area_m2=None, bedrooms=3, **nowhere)
    assert float(found.estimate) == pytest.approx(60_000, rel=0.08)


def test_stored_estimates_are_renewed_when_due(town, installation, clock):
    ids = town.show(flats(4))
    assert (refresh_estimates(installation), refresh_estimates(installation)) == (4, 0)
    assert {row.estimate for row in rows(installation, estimates)} == {None}

    town.show(flats(20, source="more"))
    assert (refresh_estimates(installation, limit=10), refresh_estimates(installation)) == (10, 14)
    assert all(row.estimate for row in rows(installation, estimates))

    town.see({0: 900})
    with installation.db.write() as connection:
        ensure_estimates(connection, ids, clock())
    renewed = stored(installation, ids[0])
    assert rows(installation, estimates)[0].estimate == renewed.estimate
    assert renewed.over_estimate < -20
    assert refresh_estimates(installation) == 0
    clock.time += timedelta(days=15)
    assert refresh_estimates(installation) == 24


@sqlite_only
def test_any_jumble_of_homes_gets_a_sound_estimate_or_none(town, installation):
    dice = Random(3)
    extremes = {
        "area_m2": [None, 0.5, 40, 60, 9e6],
        "bedrooms": [None, 0, 2, 500],
        "rooms": [None, 0.5, 3],
        "floor": [None, -10, 200],
        "address": [None, "", "12", ",,,", "Straße 1 / 2", "東京都港区1-2"],
        "country": ["NL", "NL", None],
        "city": ["Amsterdam", None],
        "property_type": [None, "house", "land"],
        "price_period": ["month", "month", "week", None],
    }
    properties = ({name: dice.choice(values) for name, values in extremes.items()} for _ in range(200))
    prices = [None, 0.01, 1e14, *range(1400, 1600, 10)]
    town.show([make_listing(n, dice.choice(prices), **facts) for n, facts in enumerate(properties)])
    assert refresh_estimates(installation) == 200
    valued = [row for row in rows(installation, estimates) if row.estimate is not None]
    assert valued
    assert all(0 < row.estimate_low <= row.estimate <= row.estimate_high for row in valued)


@sqlite_only
def test_a_background_turn_stops_when_its_time_is_up_and_skips_what_has_gone(town, installation):
    town.see(dict.fromkeys(range(3), 2000), neighbourhood="Jordaan")
    town.see(dict.fromkeys(range(3, 6), 1000), neighbourhood="Osdorp")
    town.remove(5)
    assert [refresh_estimates(installation, on_market_only=True, seconds=0) for _ in range(3)] == [3, 2, 0]
    assert refresh_estimates(installation) == 1


@pytest.mark.parametrize(
    ("one", "other", "may_be"),
    [
        ("12 High Street, Leeds", "12 High St", True),
        ("Flat 1, 12 High Street", "12 High Street", True),
        ("Flat 1, 12 High Street", "Flat 2, 12 High Street", False),
        ("12 High Street, Leeds LS1 4AB", "14 High Street, Leeds LS1 4AB", False),
        ("High Street, Leeds", "High Street, Leeds", False),
    ],
)
def test_a_home_of_the_same_size_at_the_same_door_may_be_the_home_itself(one, other, may_be):
    facts = [Facts(datetime(2026, 1, 1, tzinfo=UTC), "gb/leeds", text, area_m2=60) for text in (one, other)]
    assert may_be_one_property(*facts) == may_be


@sqlite_only
@pytest.mark.parametrize(
    ("price", "others", "is_left_out"),
    [
        (1450, {"address": "Bloemstraat 12"}, True),
        (1400, {"address": "Bloemstraat"}, True),
        (1400, {}, True),
        (1450, {}, False),
        (1400, {"address": "Rozengracht"}, False),
        (1400, {"floor": 3}, False),
    ],
)
def test_a_duplicate_that_matching_missed_does_not_sway_it(town, installation, price, others, is_left_out):
    town.show(flats(30))
    alike = {"neighbourhood": "Jordaan", "area_m2": 60}
    [own] = town.see({"own": 1400}, address="Bloemstraat 12", floor=0, **alike)
    before = stored(installation, own)
    [other] = town.see({"again": price}, source="other", **alike | others)
    assert other != own
    after = stored(installation, own)
    assert (after.estimate == before.estimate, after.based_on) == (is_left_out, 30 if is_left_out else 31)


@sqlite_only
def test_a_block_of_identical_flats_are_comparables_of_each_other(town, installation):
    town.show(flats(30))
    block = town.see(dict.fromkeys("abcd", 1400), neighbourhood="Jordaan", area_m2=60, address="Dam 12")
    assert stored(installation, block[0]).based_on == 33
