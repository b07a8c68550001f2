"""Estimates take time, so they hold no lock and hold up no flood of alerts."""

import pytest

from doorstep.alerts import planner
from doorstep.jobs.pipeline import settle
from doorstep.market.valuation import estimates as estimates_module
from doorstep.store.database import lock_catalog
from doorstep.store.schema.market import estimates
from tests.support.alerting import see, subscribe
from tests.support.listings import make_listing, rows

CITIES = ("Amsterdam", "Rotterdam", "Utrecht")


def flats(prices):
    return [
        make_listing(f"{city}{price}", price, country="NL", city=city, area_m2=60)
        for city in CITIES
        for price in prices
    ]


@pytest.mark.parametrize(
    "filters, told, valued",
    [({}, [1000] * 3 + [2001] * 3, 2), ({"max_over_estimate": -15}, [1000] * 3, 6)],
    ids=["a message goes without", "a filter waits its turn"],
)
async def test_with_time_for_one_city_a_turn(
    installation, clock, receiver, monkeypatch, filters, told, valued
):
    value = estimates_module.value_stored

    def while_another_writes(connection, properties):
        with installation.db.write() as other:
            lock_catalog(other)
        return value(connection, properties)

    monkeypatch.setattr(estimates_module, "value_stored", while_another_writes)
    monkeypatch.setattr(planner, "MOMENT_SECONDS", 0)
    see(installation, *flats(range(1800, 2220, 20)), silent=True)
    await settle(installation)
    subscribe(installation, receiver.url, filters=filters)
    clock.advance(hours=1)
    see(installation, *flats([1000, 2001]), then_plan=False)
    await settle(installation)
    assert sorted(body["property"]["price"] for body in receiver.bodies) == told
    assert len(rows(installation, estimates)) == valued
