"""Stored homes that may serve as comparables, gathered from near to far."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Executable, func, select

from doorstep.market.batches import PLACE_KEY
from doorstep.market.places import within
from doorstep.market.terms import NOT_PROPERTIES, PriceTerms, country_of, is_short_let, parent_of
from doorstep.market.valuation.facts import Facts
from doorstep.model import Period, PropertyType, Transaction
from doorstep.model.money import PERIODS_A_YEAR
from doorstep.store.features import is_on_offer
from doorstep.store.schema.history import listings, properties

ENOUGH, _MOST = 300, 1000
_WINDOW = 5000  # how many of a large place's properties are looked at first
_AROUND = 0.01  # degrees of latitude
_APART: tuple[PropertyType, ...] = (*NOT_PROPERTIES, "room")  # each is comparable with its own kind only

# The columns of Facts come first.
PROPERTIES = select(
    func.coalesce(listings.c.last_seen_at, properties.c.first_seen_at).label("seen_at"),
    PLACE_KEY.label("place_key"),
    *properties.c[*Facts._fields[2:]],
    *properties.c["id", "revision", "status", "transaction", "price", "currency", "price_period"],
).outerjoin_from(properties, listings, listings.c.id == properties.c.lead_listing_id)


class Market(NamedTuple):
    """The terms, place and kind of home within which prices can be compared."""

    terms: PriceTerms
    place_key: str
    kind: PropertyType | None  # None for whole homes


class Candidate(NamedTuple):
    """A stored property, as one to value or to compare with."""

    facts: Facts
    id: int
    revision: int
    status: str
    transaction: Transaction | None
    price: Decimal | None
    currency: str | None
    price_period: Period | None


def read_candidates(connection: Connection, query: Executable) -> list[Candidate]:
    """Run `query`, a narrowed `PROPERTIES`, and return its rows as candidates."""
    n = len(Facts._fields)
    return [Candidate(Facts._make(row[:n]), *row[n:]) for row in connection.execute(query).all()]


def market_of(facts: Facts, terms: PriceTerms) -> Market:
    return Market(terms, facts.place_key, facts.property_type if facts.property_type in _APART else None)


def price_on(terms: PriceTerms, row: Candidate) -> float:
    price = float(row.price or 0)
    if terms.price_period is None or row.price_period is None:
        return price
    return price * PERIODS_A_YEAR[row.price_period] / PERIODS_A_YEAR[terms.price_period]


def find_candidates(
    connection: Connection, market: Market, subjects: Sequence[Facts], near_id: int
) -> list[Candidate]:
    """Gather the subjects' possible comparables, widening the area until there are enough.

    In a large place it takes those whose ids are closest to `near_id`: they arrived at about the same time.
    """
    found: dict[int, Candidate] = {}
    comparable = PROPERTIES.where(*_comparable(market))
    closest = (func.abs(properties.c.id - near_id), properties.c.id)
    for scope, suffices in _scopes(market.place_key, subjects):
        # The ids come from an index alone, so a city of 100,000 properties is not read whole.
        window = select(properties.c.id).where(scope).order_by(*closest).limit(_WINDOW).correlate(None)
        query = comparable.order_by(*closest).limit(_MOST)
        rows = read_candidates(connection, query.where(properties.c.id.in_(window)))
        if len(rows) < ENOUGH // 3:
            rows = read_candidates(connection, query.where(scope))
        found |= {row.id: row for row in rows}
        if suffices and len(found) >= ENOUGH:
            break
    return list(found.values())


def _comparable(market: Market) -> Iterator[ColumnElement[bool]]:
    (transaction, currency, period), country = market.terms, country_of(market.place_key)
    yield properties.c.price > 0
    yield properties.c.merged_into.is_(None)
    yield is_on_offer(properties.c.features)
    yield properties.c.transaction == transaction
    yield properties.c.currency == currency
    if period is None or is_short_let(period, country):
        yield properties.c.price_period == period
    else:
        long_lets: list[Period] = [one for one in PERIODS_A_YEAR if not is_short_let(one, country)]
        yield properties.c.price_period.in_(long_lets)
    kind = func.coalesce(properties.c.property_type, "")
    yield kind == market.kind if market.kind else kind.not_in(_APART)


def _scopes(place_key: str, subjects: Sequence[Facts]) -> Iterator[tuple[ColumnElement[bool], bool]]:
    """Yield a condition for each area to search, narrowest first, with whether the search may end there."""
    unplaced = properties.c.place_key.is_(None) & (properties.c.country == country_of(place_key))
    pins = [(one.latitude, one.longitude) for one in subjects if one.is_pinned]
    if pins:
        yield _around(pins), False
    if "/" not in place_key:
        yield unplaced, True
    key = place_key
    while key:
        yield within(properties.c.place_key, key), True
        key = parent_of(key)


def _around(pins: Sequence[tuple[Any, Any]]) -> ColumnElement[bool]:
    latitudes, longitudes = zip(*pins, strict=True)
    across = _AROUND / max(math.cos(math.radians(latitudes[0])), 0.1)
    return properties.c.latitude.between(
        min(latitudes) - _AROUND, max(latitudes) + _AROUND
    ) & properties.c.longitude.between(min(longitudes) - across, max(longitudes) + across)
