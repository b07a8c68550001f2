"""What each filter means. `test_query_agreement` holds the SQL to the same meaning."""

from datetime import date
from decimal import Decimal

import pytest

from doorstep.history.listings import listing_values
from doorstep.model import UsageError
from doorstep.search.checks import match
from doorstep.search.filters import Filters
from tests.support.listings import make_listing

FAILS, PASSES = None, []
LAGOS = {"country": "NG", "currency": "NGN", "price_period": "year"}
DAM = {"near": [52.3731, 4.8926, 2]}
ELL = {"polygon": [[52, 4], [52, 5], [52.5, 5], [52.5, 4.5], [53, 4.5], [53, 4]]}
UNCOMPARED = ["price in the search's currency and period"]


def at(latitude, longitude, precision="exact"):
    return {"latitude": latitude, "longitude": longitude, "geo_precision": precision}


CASES = [
    ({"transaction": "sale"}, {}, FAILS),
    ({"max_price": 1500}, {"price": 1500}, PASSES),
    ({"max_price": 1500}, {"price": "1500.01"}, FAILS),
    ({"min_price": 1501}, {"price": 1500}, FAILS),
    ({"max_price": 1500}, {"price": None}, ["price"]),
    ({"max_price": 1500}, {"price": 350, "price_period": "week", "country": "NL"}, FAILS),
    ({"max_price": 1500}, {"price": 18000, "price_period": "year", "country": "NL"}, PASSES),
    ({"max_price": 1_000_000}, LAGOS | {"price": 1_000_000}, PASSES),
    ({"max_price": 1_000_000}, LAGOS | {"price": 100_000, "price_period": "month"}, FAILS),
    ({"max_price": 100_000, "period": "month"}, LAGOS | {"price": 1_200_000}, PASSES),
    (
        {"max_price": 9_000_000},
        LAGOS | {"price": 9_000_000, "transaction": "sale", "price_period": None},
        PASSES,
    ),
    ({"max_price": 1_000_000}, LAGOS | {"price": 50_000, "currency": "USD"}, UNCOMPARED),
    ({"max_price": 2000, "currency": "GBP"}, {"price": 1500}, FAILS),
    ({"max_price": 400, "period": "week"}, {"price": 300, "price_period": None}, UNCOMPARED),
    ({"max_price_per_m2": 25}, {"price": 1500, "area_m2": 60}, PASSES),
    ({"max_price_per_m2": 25}, {"price": 1500, "area_m2": 59}, FAILS),
    ({"min_price_per_m2": 25}, {"price": 1500}, ["price per m²"]),
    ({"max_monthly_cost": 1600}, {"service_charge": Decimal(100)}, PASSES),
    ({"max_monthly_cost": 1600}, {"service_charge": Decimal(101)}, FAILS),
    ({"max_monthly_cost": 110}, LAGOS | {"price": 1200, "service_charge": Decimal(120)}, PASSES),
    ({"max_monthly_cost": 1600}, {"bills_included": True}, PASSES),
    ({"max_monthly_cost": 1600}, {}, ["total monthly cost"]),
    ({"max_monthly_cost": 1400}, {}, FAILS),
    ({"max_bedrooms": 0}, {"bedrooms": 1}, FAILS),
    ({"min_bedrooms": 2}, {"rooms": 1}, ["bedrooms"]),
    ({"min_rooms": 2, "max_area": 50}, {"rooms": 2, "area_m2": 50}, PASSES),
    ({"min_area": 51}, {"area_m2": 50}, FAILS),
    ({"property_types": ["apartment", "house"]}, {"property_type": "room"}, FAILS),
    ({"furnished": False}, {"furnished": True}, FAILS),
    ({"available_by": "2026-04-01"}, {"available_from": date(2026, 4, 2)}, FAILS),
    ({"available_from": "2026-04-01"}, {"available_from": date(2026, 4, 2)}, PASSES),
    ({"attributes": ["balcony"]}, {"attributes": {"Balcony": "South"}}, PASSES),
    ({"attributes": ["balcony"]}, {"attributes": {"balcony": False}}, FAILS),
    ({"attributes": ["pets_allowed=yes"]}, {"attributes": {"Pets allowed": True}}, PASSES),
    ({"attributes": ["lift"]}, {}, ["lift"]),
    ({"attributes": ["energy_class=a|b", "floor>=2"]}, {"energy_class": "B", "floor": 2}, PASSES),
    ({"attributes": ["year_built>=2000"]}, {"year_built": 1999}, FAILS),
    ({"places": ["ng/lagos/lekki"]}, {"place": "ng/lagos/lekki/phase-1"}, PASSES),
    ({"places": ["ng/lagos/lekki"]}, {"place": "ng/lagos/lekki-east"}, FAILS),
    ({"places": ["ng/lagos/lekki"]}, {"place": "ng/lagos"}, ["neighbourhood"]),
    ({"places": ["ng/lagos/lekki"]}, {}, ["place"]),
    (DAM, at(52.3910, 4.8926), PASSES),  # 1.99 km north
    (DAM, at(52.3731, 4.9222), FAILS),  # 2.01 km east
    (DAM, at(52.3880, 4.9170), FAILS),  # in the box's corner
    (DAM, at(52.3731, 4.8926, "city"), ["exact location"]),
    (DAM, at(51.92, 4.48, "city"), FAILS),
    ({"near": [-17, 179.99, 5]}, at(-17, -179.99), PASSES),
    (ELL, at(52.7, 4.2), PASSES),
    (ELL, at(52.7, 4.7), FAILS),
    (ELL, at(52.7, 4.2, "neighbourhood"), ["exact location"]),
    ({"sources": ["other"]}, {}, FAILS),
    ({"words": ["roof terrace", "CAFÉ"]}, {"title": "Roof-terrace flat", "address": "Cafe Street"}, PASSES),
    ({"words": ["garden"]}, {"title": "Near the kindergarden"}, FAILS),
    ({"without_words": ["students only"]}, {"title": "Flat", "description": "Students only!"}, FAILS),
]


@pytest.mark.parametrize(("asked", "stated", "expected"), CASES, ids=lambda value: str(value)[:60])
def test_a_filter(asked, stated, expected):
    listing = make_listing(**{name: value for name, value in stated.items() if name != "place"})
    row = listing_values(listing, listing, stated.get("place")) | {"source": "portal", "status": "active"}
    assert match(Filters.from_json(asked), row, [row]) == expected
    assert match(Filters.from_json(asked | {"strict": True}), row, [row]) == (FAILS if expected else expected)


@pytest.mark.parametrize(
    "asked",
    [
        {"max_prize": 1},
        {"max_price": "cheap"},
        {"max_price": "NaN"},
        {"max_price": "sNaN"},
        {"max_price": -1},
        {"min_bedrooms": 10**400},
        {"min_area": 2, "max_area": 1},
        {"transaction": "sale", "period": "week"},
        {"property_types": ["castle"]},
        {"words": "balcony"},
        {"words": ["!!"]},
        {"words": ["a\ud800"]},
        {"words": ["a"] * 51},
        {"attributes": ["floor>=high"]},
        {"near": [95, 0, 1]},
        {"near": [52, 4]},
        {"polygon": [[52, 4], [53, 4]]},
        {"strict": "no"},
    ],
    ids=lambda asked: ascii(asked)[:40],
)
def test_filters_that_make_no_sense_are_refused(asked):
    with pytest.raises(UsageError):
        Filters.from_json(asked)
