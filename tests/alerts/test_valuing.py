"""Estimates take time, so they hold no lock and hold up no flood of alerts."""

import pytest

from doorstep.alerts import valuing
from doorstep.catalog.stored import lock_catalog
from doorstep.jobs.pipeline import settle
from doorstep.market.valuation import stored
from doorstep.store.schema.market import estimates
from tests.support.alerting import see, subscribe
from tests.support.listings import advert, rows

CITIES = ("Amsterdam", "Rotterdam", "Utrecht")


def flats(prices):
    return [
        advert(f"{city}{price}", price, country="NL", city=city, area_m2=60)
        for city in CITIES
        for price in prices
    ]


@pytest.mark.parametrize(
    "filters, told, valued",
    [({}, [1000] * 3 + [2001] * 3, 2), ({"max_over_estimate": -15}, [1000] * 3, 6)],
    ids=["a message goes without", "a filter waits its turn"],
)
async def test_with_time_for_one_city_a_turn(home, clock, receiver, monkeypatch, filters, told, valued):
    value = stored.value_stored

    def while_another_writes(connection, homes):
        with home.db.write() as other:
            lock_catalog(other)
        return value(connection, homes)

    monkeypatch.setattr(stored, "value_stored", while_another_writes)
    monkeypatch.setattr(valuing, "MOMENT_SECONDS", 0)
    see(home, *flats(range(1800, 2220, 20)), silent=True)
    await settle(home)
    subscribe(home, receiver.url, filters=filters)
    clock.advance(hours=1)
    see(home, *flats([1000, 2001]), then_plan=False)
    await settle(home)
    assert sorted(body["property"]["price"] for body in receiver.bodies) == told
    assert len(rows(home, estimates)) == valued
