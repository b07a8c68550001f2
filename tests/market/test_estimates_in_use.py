"""Alerts, search and export, by how far a price is from its estimate."""

import json
import re
from decimal import Decimal

import pytest

from doorstep.alerts.messages import comparison_text, describe_delivery
from doorstep.library import Library
from doorstep.market.valuation import refresh_estimates, value_property
from doorstep.match.review import properties_of, review_count
from doorstep.model import UsageError
from doorstep.search.filters import Filters
from doorstep.search.properties import get_property, load_properties
from doorstep.store.schema.alerts import deliveries
from doorstep.store.schema.history import listings, properties
from doorstep.store.schema.market import estimates
from tests.support.alerting import owed, see, subscribe
from tests.support.listings import make_listing, rows, store
from tests.support.marks import sqlite_only

ALIKE = {"country": "NL", "city": "Amsterdam", "area_m2": 60}


@pytest.fixture
def rents_of_2000(town):
    town.see({n: 2000 + 20 * n for n in range(-10, 11)}, silent=True, area_m2=60)


def last_message(installation):
    delivery = rows(installation, deliveries)[-1]
    [listing] = rows(installation, listings, listings.c.id == delivery.listing_id)
    with installation.db.read() as connection:
        [about] = load_properties(connection, [listing.property_id]).values()
    return describe_delivery({**delivery._mapping, "key": "1", "search": "mine"}, about)


def test_a_search_for_bargains_alerts_when_a_home_becomes_one(installation, clock, rents_of_2000):
    subscribe(installation, filters={"max_over_estimate": -15})
    clock.advance(hours=1)
    see(installation, make_listing("usual", 1900, **ALIKE))
    see(installation, make_listing("bargain", 1500, **ALIKE))
    assert owed(installation) == [("new", 1500)]
    clock.advance(hours=1)
    see(installation, make_listing("usual", 1600, **ALIKE))
    assert owed(installation) == [("new", 1500), ("price_drop", 1600)]


def test_an_alert_says_how_the_price_compares(installation, clock, rents_of_2000):
    subscribe(installation)
    clock.advance(hours=1)
    see(installation, make_listing("bargain", 1500, **ALIKE))
    message = last_message(installation)
    assert re.fullmatch(r"Priced 25% under the estimate of €\S+ \(€1,8\d\d to €2,\d+\)", message.comparison)
    assert message.data["property"]["over_estimate"] == pytest.approx(-25, abs=0.5)


def test_an_estimate_never_rests_on_a_probable_twin(installation, rents_of_2000):
    twins = store(
        installation,
        *(make_listing(1, 1500, source=one, neighbourhood="Jordaan", rooms=3, **ALIKE) for one in "ab"),
    )
    with installation.db.read() as connection:
        one, other = properties_of(connection, twins).values()
        assert review_count(connection) == 1
        for own, twin in ((one, other), (other, one)):
            found = value_property(connection, own)
            assert twin not in [comparable.property_id for comparable in found.comparables]
            assert (found.based_on, found.over_estimate) == (21, pytest.approx(-25, abs=1))


def test_a_home_with_no_estimate_is_no_bargain_but_may_be_fairly_priced(installation, clock):
    subscribe(installation, filters={"max_over_estimate": -15})
    clock.advance(hours=1)
    see(installation, make_listing("first", 900, **ALIKE))
    assert owed(installation) == []
    subscribe(installation, filters={"max_over_estimate": 15})
    clock.advance(hours=1)
    see(installation, make_listing("alone", 1500, **ALIKE))
    assert (last_message(installation).comparison, last_message(installation).notes) == (
        None,
        ("Not known: estimate.",),
    )


@sqlite_only
def test_search_values_homes_by_itself(doorstep, town, rents_of_2000):
    town.see({"dear": 3000}, area_m2=60)
    assert "Priced 50% over the estimate" in doorstep("search", "--min-price", 2500).stdout
    assert "1 of 1 shown" in doorstep("search", "--min-over-estimate", "20%").stderr


@pytest.mark.parametrize("low, high", [(10, -10), (-101, None), (None, float("nan"))])
def test_impossible_bounds_are_refused(low, high):
    with pytest.raises(UsageError, match="estimate"):
        Filters(min_over_estimate=low, max_over_estimate=high)


def test_export_has_the_estimate_and_filters_by_it(doorstep, town, rents_of_2000):
    [dear] = town.see({"dear": 3000}, area_m2=60)
    row = json.loads(doorstep("export", "properties", "--estimates").stdout.splitlines()[-1])
    assert (row["property_id"], row["over_estimate"]) == (dear, round(100 * (3000 / row["estimate"] - 1), 1))
    assert row["estimate_low"] < 2000 < row["estimate_high"]
    [line] = doorstep("export", "listings", "--min-over-estimate", 20).stdout.splitlines()
    assert json.loads(line)["external_id"] == "dear"


def test_a_property_and_its_export_compare_a_new_price_with_the_same_estimate(
    installation, clock, town, rents_of_2000
):
    [dear] = town.see({"dear": 3000}, area_m2=60)
    refresh_estimates(installation)
    clock.advance(hours=1)
    town.see({"dear": 2500}, area_m2=60)
    with installation.db.read() as connection:
        facts = get_property(connection, dear).facts
    *_, exported = Library(installation).properties()
    assert facts["estimate"] == exported.estimate == pytest.approx(2000, abs=50)
    assert (
        facts["over_estimate"] == exported.over_estimate == round(250_000 / float(exported.estimate) - 100, 1)
    )


def test_every_view_rounds_a_gap_alike(installation, rents_of_2000):
    refresh_estimates(installation)
    # Halves, and gaps that a second rounding would carry to the next percent.
    for price, tenths, words in (
        (1755, -12.3, "12% under"),
        (1731, -13.5, "13% under"),
        (2250, 12.5, "13% over"),
    ):
        with installation.db.write() as connection:
            connection.execute(estimates.update().values(estimate=Decimal(2000)))
            connection.execute(properties.update().values(price=Decimal(price)))
            home, valued = get_property(connection, 1).facts, value_property(connection, 1)
        assert (home["over_estimate"], valued.over_estimate) == (tenths, tenths)
        assert words in comparison_text(home)
