"""The valuation of a stored property, or of a described one."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from sqlalchemy import Connection, select

from doorstep.market.terms import PriceTerms, country_of, long_let_period
from doorstep.market.valuation.candidates import (
    Candidate,
    Market,
    find_candidates,
    market_of,
    price_on,
)
from doorstep.market.valuation.facts import SIZE_SLIP, Facts, may_be_one_property, nothing_tells_apart
from doorstep.market.valuation.model import Estimate, Shortage, estimate
from doorstep.model import Listing, UsageError
from doorstep.normalise import clean_url, currency_of, is_web_url
from doorstep.places import Gazetteer, locate
from doorstep.places.place import NO_COUNTRY
from doorstep.places.stored import stored_gazetteer
from doorstep.search.estimates import in_tenths, percent_above
from doorstep.search.overview import latest_property_id
from doorstep.search.twins import probable_twins
from doorstep.store.schema.columns import EPOCH
from doorstep.store.schema.history import listings

SHOWN = 10
_MOST_REPEATS = 2
_DIGITS = 4  # more would only look precise


class Comparable(NamedTuple):
    property_id: int
    price: Decimal  # on the valuation's terms
    status: str
    facts: Facts


@dataclass(frozen=True)
class Valuation:
    """A home's estimate and 80% range, or else a `shortage` that says why there is too little to go on."""

    terms: PriceTerms
    price: Decimal | None  # what the home asks
    estimate: Decimal | None = None
    low: Decimal | None = None
    high: Decimal | None = None
    as_of: date | None = None
    based_on: int = 0  # how many homes
    comparables: tuple[Comparable, ...] = ()  # the most alike of them
    shortage: str | None = None

    @property
    def over_estimate(self) -> float | None:
        """How far the price is above the estimate, in percent. Negative if it is below."""
        return in_tenths(percent_above(self.price, self.estimate)) if self.price and self.estimate else None


def property_at(connection: Connection, url: str) -> int | None:
    """The property that a listing's URL advertises."""
    spellings = {url, clean_url(url)} if is_web_url(url) else {url}
    query = select(listings.c.property_id).where(listings.c.url.in_(spellings)).limit(1)
    found: int | None = connection.scalar(query)
    return found


def value_stored(connection: Connection, rows: Sequence[Candidate]) -> list[Valuation]:
    """Value stored properties, leaving each one's likely duplicates out of its comparables.

    `rows` must be of one market, and seen at about one time.
    """
    market, subjects = stored_market(rows[0]), [row.facts for row in rows]
    near_id = latest_property_id(connection) if rows[0].status == "active" else rows[0].id
    known = find_candidates(connection, market, subjects, near_id)
    twins, ids = probable_twins(connection, [row.id for row in rows]), {row.id for row in known}
    # Each is valued with the others that must leave out the same homes: nearly always, none.
    together = defaultdict(list)
    by_size = sorted(known, key=_size)
    for row in rows:
        repeats = _repeats(by_size, row.facts, row.price, row.id)
        together[frozenset(ids.intersection(twins.get(row.id, ())) | repeats)].append(row)
    valued: dict[int, Valuation] = {}
    for left_out, some in together.items():
        own = [row.id for row in some]
        usable = [row for row in known if row.id not in left_out]
        found = _valuations(market, usable, [row.facts for row in some], own, [row.price for row in some])
        valued.update(zip(own, found, strict=True))
    return [valued[row.id] for row in rows]


def value_described(connection: Connection, property: Listing, place_key: str | None = None) -> Valuation:
    """Value a home from its description, as of the newest comparables.

    It is placed as a listing is, but never outside `place_key`.
    """
    if property.transaction is None:
        raise UsageError("Say whether the home is for rent or for sale.")
    property, place_key = _placed(stored_gazetteer(connection), property, place_key)
    country = country_of(place_key)
    terms = _with_usual(PriceTerms(property.transaction, property.currency, property.price_period), country)
    facts = Facts(EPOCH, place_key, *(getattr(property, name) for name in Facts._fields[2:]))
    market = market_of(facts, terms)
    known = find_candidates(connection, market, [facts], latest_property_id(connection))
    repeats = _repeats(sorted(known, key=_size), facts, property.price)
    known = [row for row in known if row.id not in repeats]
    facts = facts._replace(seen_at=max((row.facts.seen_at for row in known), default=facts.seen_at))
    return _valuations(market, known, [facts], [None], [property.price])[0]


def stored_market(row: Candidate) -> Market:
    terms = PriceTerms(row.transaction, row.currency, row.price_period)
    return market_of(row.facts, terms if row.price else _with_usual(terms, country_of(row.facts.place_key)))


def _repeats(
    by_size: Sequence[Candidate], facts: Facts, price: Decimal | None, own_id: int | None = None
) -> set[int]:
    """The ids of the candidates that may be the home itself: at its door, or alike and at its price."""
    if not (size := facts.size_m2):
        return set()
    first = bisect_left(by_size, size - SIZE_SLIP, key=_size)
    found: set[int] = set()
    for row in by_size[first : bisect_right(by_size, size + SIZE_SLIP, key=_size)]:
        if row.id != own_id and (
            may_be_one_property(facts, row.facts)
            or (row.price == price and nothing_tells_apart(facts, row.facts))
        ):
            found.add(row.id)
        if len(found) > _MOST_REPEATS:  # a block of identical flats
            return set()
    return found


def _size(row: Candidate) -> float:
    return row.facts.size_m2 or 0


def _placed(gazetteer: Gazetteer, property: Listing, given: str | None) -> tuple[Listing, str]:
    if given is None:
        place = locate(property := replace(property), gazetteer)
        return property, place.key if place else (property.country or NO_COUNTRY).lower()
    chain = gazetteer.chain(given)
    located = replace(property, country=country_of(given), city=chain[-1].name if chain else property.city)
    place = locate(located, gazetteer)
    if place and place.key.startswith(f"{given}/"):  # its address says more
        return located, place.key
    if property.latitude is None and (centre := gazetteer.centre(given)):
        property = replace(property, latitude=centre[0], longitude=centre[1], geo_precision="neighbourhood")
    return property, given


def _with_usual(terms: PriceTerms, country: str | None) -> PriceTerms:
    period = (terms.price_period or long_let_period(country)) if terms.transaction == "rent" else None
    return PriceTerms(terms.transaction, terms.currency or currency_of(country), period)


def _valuations(
    market: Market,
    known: Sequence[Candidate],
    subjects: Sequence[Facts],
    ids: Sequence[int | None],
    asked: Sequence[Decimal | None],
) -> list[Valuation]:
    terms = market.terms
    if not known:
        return [Valuation(terms, price, shortage="there are no comparable homes") for price in asked]
    facts, prices = [row.facts for row in known], [price_on(terms, row) for row in known]
    position: dict[int | None, int] = {row.id: n for n, row in enumerate(known)}

    def valuation(subject: Facts, price: Decimal | None, found: Estimate | Shortage) -> Valuation:
        if isinstance(found, Shortage):
            return Valuation(terms, price, shortage=found.reason)
        shown = tuple(
            Comparable(known[n].id, round(Decimal(prices[n]), 2), known[n].status, facts[n])
            for n in found.comparables[:SHOWN].tolist()
        )
        middle, low, high = map(_rounded, found[:3])
        return Valuation(
            terms, price, middle, low, high, subject.seen_at.date(), len(found.comparables), shown
        )

    estimates = estimate(facts, prices, subjects, [position.get(n) for n in ids])
    return list(map(valuation, subjects, asked, estimates))


def _rounded(amount: float) -> Decimal:
    decimals = _DIGITS - 1 - math.floor(math.log10(amount))
    return Decimal(f"{round(amount, min(decimals, 0) if amount >= 100 else 2):.2f}")
