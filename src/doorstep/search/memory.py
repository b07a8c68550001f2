"""Filters tested against one home in memory. `query` is its twin, and must agree with it."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from doorstep.history.listings import search_words
from doorstep.model import Period
from doorstep.search import terms
from doorstep.search.estimates import over_estimate
from doorstep.search.filters import NUMERIC_FACTS, WORDED_FACTS, Circle, Filters, Point, read_attribute
from doorstep.search.geometry import SLACK_KM, box_around, crossings, haversine, haversine_at
from doorstep.store.batches import Row

Verdict = bool | None  # None: the home's value is unknown


def match(filters: Filters, facts: Row, listings: Sequence[Row]) -> list[str] | None:
    """None if the home fails; otherwise the names of the values that were asked about but are unknown.

    `facts` is a property's row and `adverts` are its listings' rows, or both are one listing's.
    """
    unknown = []
    current = [listing for listing in listings if listing["status"] == facts["status"]]
    for label, verdict in _verdicts(filters, facts, current):
        if verdict is None and not filters.strict:
            unknown.append(label)
        elif not verdict:
            return None
    return list(dict.fromkeys(unknown))


def comparable_cents(facts: Row, currency: str | None, period: Period | None) -> float | None:
    """The comparable price, or None where it can't be set against amounts in these terms."""
    if facts["comparable_price"] is None or (period and not facts["price_period"]):
        return None
    own = None if currency else terms.own_currencies().get(facts["country"])
    if own and facts["currency"] not in (None, own):
        return None
    return float(facts["comparable_price"] * 100)


def bare_period(facts: Row) -> Period | None:
    """The period that an amount stands for, for this home, when the search names none."""
    return terms.usual_periods().get(facts["country"]) if facts["price_period"] else None


def _verdicts(filters: Filters, facts: Row, listings: Sequence[Row]) -> Iterator[tuple[str, Verdict]]:
    if filters.places:
        yield (
            "neighbourhood" if facts["place_key"] else "place",
            _in_places(filters.places, facts["place_key"]),
        )
    for label, name, allowed in terms.choices(filters):
        yield label, None if facts[name] is None else facts[name] in allowed
    for label, name, low, high in terms.ranges(filters):
        yield label, _between(facts[name], low, high)
    yield from _money_verdicts(filters, facts)
    if filters.asks_for_estimates:
        yield "estimate", _between(over_estimate(facts), filters.min_over_estimate, filters.max_over_estimate)
    if filters.near:
        yield "exact location", _in_circle(filters.near, facts)
    if filters.polygon:
        yield "exact location", _in_polygon(filters.polygon, facts)
    for attribute in filters.attributes:
        yield _has_attribute(attribute, facts, listings)
    if filters.sources:
        yield "source", any(listing["source"] in filters.sources for listing in listings)
    for phrase in filters.words:
        yield "words", _mentions(listings, phrase)
    for phrase in filters.without_words:
        yield "words", not _mentions(listings, phrase)


def _between(value: Any, low: Any, high: Any) -> Verdict:
    return None if value is None else (low is None or value >= low) and (high is None or value <= high)


def _money_verdicts(filters: Filters, facts: Row) -> Iterator[tuple[str, Verdict]]:
    def within(value: float | None, low: Decimal | None, high: Decimal | None) -> Verdict:
        period = filters.period or bare_period(facts)
        least = None if low is None else terms.monthly_cents(low, period) - terms.HALF_CENT
        most = None if high is None else terms.monthly_cents(high, period) + terms.HALF_CENT
        return _between(value, least, most)

    cents = comparable_cents(facts, filters.currency, filters.period)
    if filters.min_price is not None or filters.max_price is not None:
        label = "price" if facts["price"] is None else "price in the search's currency and period"
        yield label, within(cents, filters.min_price, filters.max_price)
    if filters.min_price_per_m2 is not None or filters.max_price_per_m2 is not None:
        per_m2 = cents / facts["area_m2"] if cents is not None and facts["area_m2"] else None
        yield "price per m²", within(per_m2, filters.min_price_per_m2, filters.max_price_per_m2)
    if filters.max_monthly_cost is not None:
        yield "total monthly cost", _affordable(filters.max_monthly_cost, cents, facts)


def _affordable(most: Decimal, cents: float | None, facts: Row) -> Verdict:
    if cents is None or not facts["price_period"]:
        return None
    charge = facts["service_charge"]
    total = cents + float((charge or 0) * 100) * terms.TIMES_A_MONTH[facts["price_period"]]
    if total > terms.monthly_cents(most, None) + terms.HALF_CENT:
        return False
    return True if charge is not None or facts["bills_included"] else None


def _in_places(keys: tuple[str, ...], place: str | None) -> Verdict:
    if place is None:
        return None
    if any(place == key or place.startswith(f"{key}/") for key in keys):
        return True
    return None if any(key.startswith(f"{place}/") for key in keys) else False


def _in_circle(circle: Circle, facts: Row) -> Verdict:
    if facts["latitude"] is None:
        return None
    distance = haversine(math, circle, facts["latitude"], facts["longitude"])
    slack = SLACK_KM.get(facts["geo_precision"], 0)
    if distance <= haversine_at(circle.km - slack):
        return True
    return None if distance <= haversine_at(circle.km + slack) else False


def _in_polygon(polygon: tuple[Point, ...], facts: Row) -> Verdict:
    if facts["latitude"] is None:
        return None
    point, slack = (facts["latitude"], facts["longitude"]), SLACK_KM.get(facts["geo_precision"], 0)
    if not box_around(polygon, slack).holds(*point):
        return False
    return None if slack else bool(sum(crossings(polygon, *point)) % 2)


def _has_attribute(text: str, facts: Row, listings: Sequence[Row]) -> tuple[str, Verdict]:
    test = read_attribute(text)
    label = test.name.replace("_", " ")
    if test.name in NUMERIC_FACTS:
        return label, _between(facts[test.name], *terms.number_range(test))
    if test.name in WORDED_FACTS:
        stated = [] if facts[test.name] is None else [facts[test.name]]
    else:
        names = terms.name_spellings(test.name)
        entries = (entry for listing in listings for entry in listing["attributes"].items())
        stated = [value for name, value in entries if terms.ascii_lower(name) in names]
    if not stated:
        return label, None
    spelt = {terms.ascii_lower(str(value)) for value in stated}
    return label, bool(spelt & terms.value_spellings(test) if test.values else spelt.difference(terms.NO))


def _mentions(listings: Sequence[Row], phrase: str) -> bool:
    wanted = search_words(phrase)
    return any(wanted in listing["words"] for listing in listings)
