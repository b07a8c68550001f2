"""Noise, yields and adverts that are no offers."""

from datetime import UTC, date, datetime
from random import Random

import pytest

from doorstep.market import PriceTerms, price_index, rental_yields
from doorstep.match.clones import Clone, mark_clones
from tests.support.listings import make_listing
from tests.support.marks import sqlite_only

pytestmark = sqlite_only

AMSTERDAM = {"country": "NL", "city": "Amsterdam"}


def fresh_homes_each_week(town, clock, levels, count):
    dice = Random(1)
    for week, level in enumerate(levels):
        prices = {f"{week}-{n}": round(level * dice.lognormvariate(7, 0.35)) for n in range(count)}
        town.see(prices)
        clock.advance(days=7)
        town.remove(*prices)
    rows = [row for row in town.series() if row.median]
    with town.installation.db.read() as connection:
        return rows, price_index(connection, "nl/amsterdam", PriceTerms("rent", "EUR", "month"))


def test_in_a_flat_market_large_changes_on_few_homes_are_marked_as_chance(town, clock):
    rows, index = fresh_homes_each_week(town, clock, [1] * 20, 19)
    assert max(abs(row.change_on_period) for row in rows[1:]) > 0.2
    assert sum(row.change_on_period_significant for row in rows[1:]) <= 1
    assert sum(row.median_low <= 1097 <= row.median_high for row in rows) >= 18  # e to the 7th
    # Two samples of 19, with a spread of 0.35, differ by up to 1.96 * 0.35 * sqrt(2 / 19).
    assert index[1].high / index[1].price_index == pytest.approx(1.25, abs=0.03)


def test_a_real_rise_on_many_homes_is_not(town, clock):
    (_, row), (_, point) = fresh_homes_each_week(town, clock, [1, 1.3], 120)
    assert row.change_on_period_significant and 0 < row.change_on_period_low < 0.3 < row.change_on_period_high
    assert 100 < point.low < 130 < point.high


def homes(transaction, place, rate, areas, **facts):
    terms = {"transaction": transaction, "price_period": "month" if transaction == "rent" else None}
    return [
        make_listing(
            f"{transaction}{place}{area}",
            rate * area,
            neighbourhood=place,
            area_m2=area,
            **AMSTERDAM | terms | facts,
        )
        for area in areas
    ]


def yields(town, clock):
    town.series()
    with town.installation.db.read() as connection:
        return rental_yields(connection, "nl/amsterdam", clock().date())


def test_a_yield_compares_like_homes(town, clock):
    """Both areas yield 4.8%, but small central flats are let and large outer ones sold."""
    town.show(
        homes("rent", "Jordaan", 40, range(30, 60, 2), bedrooms=1)
        + homes("sale", "Jordaan", 10_000, range(50, 60, 2))
    )
    town.show(
        homes("rent", "Osdorp", 20, range(70, 74, 2), bedrooms=2)
        + homes("sale", "Osdorp", 5_000, range(80, 110, 2))
    )
    town.show(homes("rent", "Jordaan", 90, [11, 12], property_type="room"))
    whole, *areas = yields(town, clock)
    assert (whole.gross_yield, whole.rents, whole.sales) == (pytest.approx(0.048, abs=0.0002), 17, 20)
    assert [area.place for area in areas] == ["Centrum", "Jordaan"]  # Osdorp has too few rents


def test_there_is_no_yield_without_like_homes(town, clock):
    town.show(homes("rent", "Jordaan", 40, range(30, 40)) + homes("sale", "Osdorp", 5_000, range(30, 40)))
    town.see({f"let{n}": 1000 for n in range(6)})
    town.see({f"sold{n}": 300_000 for n in range(6)}, transaction="sale", price_period=None)
    assert yields(town, clock) == []


def test_clones_swaps_and_wanted_adverts_change_no_figure(town, installation):
    town.see({n: 1000 + 100 * n for n in range(6)}, area_m2=50)
    before = town.series(split=True)
    town.see({"swap": 400}, title="Home swap wanted", features={"swap": True})
    town.see({"wanted": 500}, title="Wanted: a flat", features={"wanted": True})
    town.see({"clone": 600, "merged clone": 300}, source="other")
    town.join("merged clone", 5)
    assert town.series(split=True)[0].active == 7
    clones = [
        Clone(town.listing(name).id, town.listing(5).id, "A copy.") for name in ("clone", "merged clone")
    ]
    with installation.db.write() as connection:
        mark_clones(connection, [], clones)
    assert town.series(split=True) == before


def test_a_quarter_has_the_homes_of_a_dump_from_its_first_days(town):
    for month, rent in ((1, 1000), (4, 1100)):
        town.dump({n: rent + n for n in range(5)}, datetime(2020, month, 2, tzinfo=UTC), complete=True)
    assert [(row.week, row.active, row.median) for row in town.series(span="quarter")] == [
        (date(2020, 1, 1), 5, 1002),
        (date(2020, 4, 1), 5, 1102),
    ]
    months = town.series(span="month")
    assert [(row.week.month, row.mean_days_on_market) for row in months if row.collected] == [(1, 4), (4, 95)]
