"""Small histories whose figures can be checked by eye. The clock starts on Monday 2 March 2026."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta

import pytest

from doorstep.history.removals import mark_stale
from doorstep.market import PriceTerms, children, latest_period, update_market
from tests.support.marks import sqlite_only

FIVE = {n: 1000 + 100 * n for n in range(5)}


def at(month, day, year=2020):
    return datetime(year, month, day, tzinfo=UTC)


def test_each_week_is_as_it_stood_then(town, clock):
    town.see(FIVE, silent=True)
    clock.advance(days=7)
    town.see({2: 1150, 5: 2000})
    clock.advance(days=7)
    town.see({2: 900})
    town.remove(5)
    clock.advance(days=7)
    town.see({5: 2000})

    weeks = town.series()
    assert [(row.week.day, row.active, row.new, row.removed, row.median) for row in weeks] == [
        (2, 5, 0, 0, 1200),
        (9, 6, 1, 0, 1225),
        (16, 5, 0, 1, 1100),
        (23, 6, 0, 0, 1200),  # back within 30 days: the same spell
    ]
    assert (weeks[0].p25, weeks[0].p75, weeks[0].p90, weeks[0].mean_days_on_market) == (1100, 1300, 1360, 6.5)
    assert [row.price_cut_share for row in weeks] == [0, 0.1667, 0.2, 0.1667]
    assert [row.partial for row in weeks] == [False, False, False, True]
    assert weeks[1].change_on_period == round(1225 / 1200 - 1, 4)


@sqlite_only
def test_a_home_counts_once_at_its_lowest_live_price(town, clock):
    town.see(FIVE)
    town.see({"again": 500}, source="other")
    town.join("again", 4)
    clock.advance(days=7)
    town.remove("again")
    assert [(row.active, row.removed, row.median) for row in town.series()] == [(5, 0, 1100), (5, 0, 1200)]


@sqlite_only
def test_different_terms_are_never_mixed(town):
    lagos = {"country": "NG", "city": "Lagos", "currency": "NGN"}
    town.see(dict.fromkeys(range(4), 1200000), price_period="year", **lagos)
    town.see(dict.fromkeys(range(4, 9), 100000), price_period="month", **lagos)
    town.see({"night": 50_000}, price_period="day", **lagos)
    town.see({"holiday": 300_000}, price_period="week", **lagos)
    town.see({"dollars": 9000}, price_period="year", **lagos | {"currency": "USD"})
    town.see({"sale": 9e7}, transaction="sale", **lagos)
    assert {row.terms: (row.active, row.median) for row in town.series("ng/lagos")} == {
        PriceTerms("rent", "NGN", "year"): (9, 1_200_000),
        PriceTerms("rent", "NGN", "day"): (1, None),
        PriceTerms("rent", "NGN", "week"): (1, None),
        PriceTerms("rent", "USD", "year"): (1, None),
        PriceTerms("sale", "NGN", None): (1, None),
    }


@sqlite_only
def test_land_and_typing_errors_stay_out_of_the_home_figures(town):
    town.see(FIVE, property_type="apartment", area_m2=50)
    town.see({"zeros": 120_000, "one": 1, "on request": None}, property_type="apartment", area_m2=50)
    town.see({"plot": 3000}, property_type="land")
    town.see({"shop": 3000}, property_type="commercial", bedrooms=2)
    found = {(row.bedrooms, row.property_type): row for row in town.series(split=True)}
    assert {group: row.active for group, row in found.items()} == {
        (None, None): 8,
        (None, "apartment"): 8,
        (None, "land"): 1,
        (None, "commercial"): 1,
    }
    assert (found[None, None].p25, found[None, None].p90, found[None, None].median_per_m2) == (1100, 1360, 24)


@sqlite_only
def test_days_run_from_the_portals_date_to_removal(town, clock):
    town.see({1: 1000}, listed_at=clock() - timedelta(days=10))
    clock.advance(days=9)
    town.remove(1)
    assert [(row.active, row.mean_days_on_market) for row in town.series()] == [(1, 16.5), (0, 19)]


def test_every_home_is_counted_somewhere(town, installation, clock):
    town.see({1: 1000}, neighbourhood="Jordaan")
    town.see({2: 1000}, city=None)
    town.see({3: 1000}, city=None, country=None)
    update_market(installation)
    with installation.db.read() as connection:
        inside = {
            key: [(row.place, row.level, row.active) for row in children(connection, key, clock().date())]
            for key in ("", "nl", "nl/amsterdam/centrum")
        }
    assert inside == {
        "": [("Netherlands", "country", 2), ("Unknown country", "country", 1)],
        "nl": [("Amsterdam", "city", 1)],
        "nl/amsterdam/centrum": [("Jordaan", "neighbourhood", 1)],
    }


@pytest.mark.parametrize("checked", [False, True])
def test_old_dumps_give_their_own_weeks_and_no_others(town, installation, checked):
    town.dump({1: 950, 2: 1200, 5: 1500}, at(1, 20), complete=True)
    town.series()
    town.dump(FIVE, at(1, 6), complete=True)
    if checked:
        with installation.db.write() as connection:
            assert mark_stale(connection, installation) == 3

    weeks = town.series()
    assert [(row.active, row.new, row.removed) for row in weeks] == [(5, 0, 0)] * 2 + [(3, 1, 3)] + [
        (3, 0, 0)
    ] * 5
    assert [row.not_collected for row in weeks[:4]] == [(), ("agency",), (), ("agency",)]
    with installation.db.read() as connection:
        assert latest_period(connection) == date(2020, 2, 24)


@sqlite_only
@pytest.mark.parametrize("checked", [False, True])
def test_years_between_dumps_are_not_filled_in(town, installation, checked):
    town.dump(FIVE, at(1, 6), complete=True)
    if checked:
        with installation.db.write() as connection:
            mark_stale(connection, installation)
    town.dump({0: 1000, 1: 1050}, at(1, 2, 2023), complete=True, force=True)
    weeks = town.series()
    assert [row.week.year for row in weeks] == [2020] * 6 + [2023] * 6
    assert (weeks[6].active, weeks[6].new, weeks[6].removed, weeks[6].price_cut_share) == (2, 0, 3, 0.5)


@sqlite_only
def test_a_lapsed_listing_that_is_seen_again_was_live_all_along(town, clock):
    town.see(FIVE)
    clock.advance(days=70)
    assert len(town.series()) == 6
    town.see({0: 1000})
    assert [row.active for row in town.series()] == [5] * 6 + [1] * 5


@sqlite_only
def test_longer_periods_compare_with_the_period_and_the_year_before(town):
    for month in range(15):
        prices = {n: price + 12 * month for n, price in FIVE.items()}
        town.dump(prices, at(month % 12 + 1, 10, 2020 + month // 12))
    month, quarter = town.series(span="month")[14], town.series(span="quarter")[4]
    assert (month.week, month.median, quarter.week, quarter.median) == (
        date(2021, 3, 1),
        1368,
        date(2021, 1, 1),
        1368,
    )
    assert (month.change_on_period, month.change_on_year) == (round(12 / 1356, 4), round(144 / 1224, 4))
    assert (quarter.change_on_period, quarter.change_on_year) == (round(36 / 1332, 4), round(144 / 1224, 4))
    assert town.series(span="month", since=date(2021, 3, 15))[0] == month


def test_an_update_works_out_only_the_periods_that_change(town, installation, clock):
    assert town.series() == []
    town.see(FIVE)
    clock.advance(days=28)
    update_market(installation)
    clock.advance(days=7)
    town.remove(0)
    town.see({1: 1000, 9: 900})
    assert update_market(installation, ["week"]) == 2


def test_updates_can_run_side_by_side(town, installation, clock):
    town.see(FIVE)
    clock.advance(days=14)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(update_market, [installation] * 3))
    assert [row.active for row in town.series()] == [5, 5, 5]


@sqlite_only
def test_weeks_after_a_clock_that_was_put_right_are_dropped(town, clock):
    town.see(FIVE)
    clock.advance(days=21)
    assert len(town.series()) == 4
    clock.advance(days=-14)
    assert [row.partial for row in town.series()] == [False, True]
