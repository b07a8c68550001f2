"""What each filter means. `test_sql_and_memory_agree` holds the SQL to the same meaning."""

from datetime import UTC, date, datetime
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
DOLLARS = {"country": "NL", "currency": "USD"}
JORDAAN = {"places": ["nl/amsterdam/centrum/jordaan"]}
CARD = {"detailed_at": None}
UNREAD = ["the advert's full text"]
UNCOMPARED = ["price in the search's currency and period"]


def at(latitude, longitude, precision="exact"):
    return {"latitude": latitude, "longitude": longitude, "geo_precision": precision}


NOES = ["Nein", "nein, keine Hunde", "Non", "Нет", "nee."]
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
    ({"max_price": 1_000_000}, LAGOS | {"price": 50_000, "currency": "USD"}, FAILS),
    ({"max_price": 1_000_000}, LAGOS | {"price": 700, "currency": "USD"}, UNCOMPARED),
    ({"min_price": 900_000_000}, LAGOS | {"price": 700, "currency": "USD"}, UNCOMPARED),  # it may slide
    ({"max_price": 1800}, DOLLARS | {"price": 9000}, FAILS),
    ({"max_price": 1800}, DOLLARS | {"price": 2200}, UNCOMPARED),
    ({"max_price": 1800}, DOLLARS | {"price": 200}, UNCOMPARED),
    ({"min_price": 1800}, DOLLARS | {"price": 200}, FAILS),
    ({"max_price": 1800}, DOLLARS | {"price": 9000, "currency": "MNT"}, UNCOMPARED),
    ({"max_price_per_m2": 25}, DOLLARS | {"price": 9000, "area_m2": 60}, FAILS),
    ({"max_monthly_cost": 1800}, DOLLARS | {"price": 9000}, FAILS),
    ({"max_over_estimate": -10}, {}, FAILS),
    ({"min_over_estimate": 10}, {}, FAILS),
    ({"max_over_estimate": 10}, {}, ["estimate"]),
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
    (
        {"max_monthly_cost": 1000},
        {"price": 820, "service_charge": Decimal(150), "total_cost": Decimal(1100)},
        FAILS,
    ),
    ({"max_monthly_cost": 1000}, {"price": 900, "total_cost": Decimal(1240)}, FAILS),
    ({"max_monthly_cost": 1000}, {"price": None, "total_cost": Decimal(1000)}, PASSES),
    ({"min_bedrooms": 2}, {"rooms": 1}, FAILS),
    ({"min_bedrooms": 2}, {"rooms": 2}, ["bedrooms"]),
    ({"min_bedrooms": 2}, {"property_type": "room", "rooms": 4}, FAILS),
    ({"min_bedrooms": 1}, {"property_type": "studio"}, FAILS),
    ({"max_rooms": 2}, {"bedrooms": 3}, FAILS),
    ({"max_rooms": 3}, {"bedrooms": 3}, ["rooms"]),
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
    *(({"attributes": ["Haustiere"]}, {"attributes": {"Haustiere": no}}, FAILS) for no in NOES),
    ({"attributes": ["Haustiere"]}, {"attributes": {"Haustiere": "Nach Vereinbarung"}}, PASSES),
    ({"attributes": ["Haustiere=yes"]}, {"attributes": {"Haustiere": "Ja, kleine"}}, PASSES),
    ({"attributes": ["facing=NE"]}, {"attributes": {"facing": "N"}}, FAILS),
    ({"features": ["pets"]}, {"features": {"pets": True}}, PASSES),
    ({"features": ["pets"]}, {"features": {"pets": False}}, FAILS),
    ({"features": ["pets", "lift"]}, {"features": {"pets": True}}, ["lift"]),
    ({"features": ["students_only"]}, {}, FAILS),
    ({"without_features": ["temporary"]}, {"features": {"temporary": True}}, FAILS),
    ({"without_features": ["temporary"]}, {}, PASSES),
    ({"without_features": ["temporary"]}, CARD, UNREAD),
    ({"without_features": ["temporary"]}, CARD | {"features": {"temporary": False}}, PASSES),
    ({"without_features": ["garden"]}, {}, ["garden"]),
    ({}, CARD, PASSES),
    ({}, {"features": {"swap": True}}, FAILS),
    ({}, {"features": {"wanted": True}}, FAILS),
    ({"include_swaps": True}, {"features": {"wanted": True}}, PASSES),
    ({"features": ["swap"]}, {"features": {"swap": True, "wanted": True}}, PASSES),
    ({"features": ["swap"]}, CARD, FAILS),
    ({"without_agents": ["müller"]}, {"agent": "Gebr. MÜLLER GmbH"}, FAILS),
    ({"without_agents": ["muller"]}, {"agent": "Mu\u0308ller"}, FAILS),
    ({"without_agents": ["Grossmann & Söhne (Köln)"]}, {"agent": "Großmann  & Sohne (KÖLN)"}, FAILS),
    ({"without_agents": ["a.c"]}, {"agent": "ABC"}, PASSES),
    ({"without_agents": ["müller"]}, {"agent": "Meier"}, PASSES),
    ({"without_agents": ["müller"]}, {}, ["agent"]),
    ({"without_sources": ["portal"]}, {}, FAILS),
    ({"without_sources": ["other"]}, {}, PASSES),
    ({"without_places": ["de/leipzig/grunau"]}, {"place": "de/leipzig/grunau/nord"}, FAILS),
    ({"without_places": ["de/leipzig/grunau"]}, {"place": "de/leipzig/plagwitz"}, PASSES),
    ({"without_places": ["de/leipzig/grunau"]}, {"place": "de/leipzig"}, ["neighbourhood"]),
    (JORDAAN, {"place": "nl/groningen"}, FAILS),
    (JORDAAN, at(53.22, 6.57), FAILS),
    (JORDAAN, at(52.37, 4.88), ["place"]),
    (JORDAAN, {"country": "DE"}, FAILS),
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
    ({"without_words": ["students"]}, {"title": "Flat"}, PASSES),
    ({"without_words": ["students"]}, CARD | {"title": "Flat"}, UNREAD),
    ({"without_words": ["tausch*"]}, {"title": "Tauschwohnung"}, FAILS),
    ({"without_words": ["tausch"]}, {"title": "Tauschwohnung"}, PASSES),
    ({"without_words": ["tausch*"]}, {"title": "Fenster ausgetauscht"}, PASSES),
    ({"without_words": ["WBS"]}, {"description": "Kein WBS erforderlich"}, ["whether “WBS” applies"]),
    ({"without_words": ["WBS"]}, {"description": "Kein Balkon. WBS erforderlich"}, FAILS),
    ({"without_words": ["no pets"]}, {"description": "Sorry, no pets"}, FAILS),
]


@pytest.mark.parametrize(("asked", "stated", "expected"), CASES, ids=lambda value: str(value)[:60])
def test_a_filter(asked, stated, expected):
    listing = make_listing(**{name: value for name, value in stated.items() if name not in ("place", *CARD)})
    row = listing_values(listing, listing, stated.get("place")) | {"source": "portal", "status": "active"}
    row["detailed_at"] = stated.get("detailed_at", datetime(2026, 3, 1, tzinfo=UTC))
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
        {"features": ["moat"]},
        {"features": ["pets"], "without_features": ["pets"]},
    ],
    ids=lambda asked: ascii(asked)[:40],
)
def test_filters_that_make_no_sense_are_refused(asked):
    with pytest.raises(UsageError):
        Filters.from_json(asked)
