"""Gross rental yield, like for like: a year's asking rent over the asking price of similar homes.

Homes to let are smaller and more central than homes for sale, so one median over the other misleads.
Here each is compared only with those in its own most specific place, of its size and its type.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from math import exp, log, sqrt

import numpy as np
from sqlalchemy import Connection

from doorstep.market.batches import UNKNOWN
from doorstep.market.groups import ROOM, label_codes
from doorstep.market.ledger import Ledger, read_ledger
from doorstep.market.percentiles import FEWEST, Z_95
from doorstep.market.periods import Array, Span, first_day, number_of
from doorstep.market.places import place_names
from doorstep.market.strata import elasticity_of, places_inside, read_strata, scatter_of
from doorstep.market.terms import PriceTerms, country_of, long_let_period
from doorstep.model.money import PERIODS_A_YEAR

# What strata have in common, with the value that stands for unknown.
_FACTS = {"bedrooms": UNKNOWN, "half_rooms": UNKNOWN, "type": UNKNOWN, "sized": False}


@dataclass(frozen=True)
class Yield:
    week: date  # the period's first day
    place: str
    currency: str
    bedrooms: int | None  # None for all
    rooms: float | None
    gross_yield: float  # 0.05 is 5% a year
    low: float  # of its 95% interval
    high: float
    rents: int  # the homes that were compared
    sales: int
    place_key: str


def rental_yields(connection: Connection, place_key: str, day: date, span: Span = "week") -> list[Yield]:
    """A place's yields in the period that holds a day: overall, by size, then in each place inside."""
    ledger, start = read_ledger(connection), first_day(span, number_of(span, day))
    strata = read_strata(connection, ledger, place_key, span, start).get(start)
    if strata is None:
        return []
    strata, period = strata.compress(strata["type"] != ROOM), long_let_period(country_of(place_key))
    found = []
    for currency in sorted({terms.currency for terms in ledger.terms if terms.currency}):
        both = _sides(place_key, currency)
        if not set(both) <= set(ledger.terms):
            continue
        rent, sale = map(ledger.terms.index, both)
        homes = _comparable(strata.compress(np.isin(strata["terms"], (rent, sale))), rent)
        elasticity = elasticity_of(homes) if homes["sized"].any() else 0
        for key, bedrooms, rooms, chosen in _groups(ledger, place_key, homes):
            if gap := _gap(homes.compress(chosen), rent, elasticity):
                mean, error, rents, sales = gap
                level = mean + log(PERIODS_A_YEAR[period])
                share, low, high = (round(exp(level + z * error), 4) for z in (0, -Z_95, Z_95))
                found.append((key, (currency, bedrooms, rooms, share, low, high, rents, sales)))
    names = place_names(connection, {key for key, _ in found})
    return [Yield(start, names[key], *figures, key) for key, figures in found]


def yields_on(
    connection: Connection, place_key: str, terms: PriceTerms, day: date, span: Span
) -> list[Yield]:
    """The yields whose rents or sale prices are on these terms. A short let's terms have none."""
    if terms not in _sides(place_key, terms.currency):
        return []
    return [one for one in rental_yields(connection, place_key, day, span) if one.currency == terms.currency]


def _sides(place_key: str, currency: str | None) -> tuple[PriceTerms, PriceTerms]:
    return PriceTerms("rent", currency, long_let_period(country_of(place_key))), PriceTerms(
        "sale", currency, None
    )


def _comparable(strata: Array, rent: int) -> Array:
    """Prepare strata for comparing rents with sales: blank rare facts, and drop homes of no known size.

    A fact is kept if most homes on each side state it.
    """
    strata, is_rent = strata.copy(), strata["terms"] == rent
    for name, unknown in _FACTS.items():
        stated = np.where(strata[name] != unknown, strata["count"], -strata["count"])
        if min(stated[is_rent].sum(), stated[~is_rent].sum()) <= 0:
            strata[name] = unknown
    return strata.compress(
        strata["sized"] | (strata["bedrooms"] != UNKNOWN) | (strata["half_rooms"] != UNKNOWN)
    )


def _groups(
    ledger: Ledger, place_key: str, strata: Array
) -> Iterator[tuple[str, int | None, float | None, Array]]:
    """Yield each group that may get a yield: its place, bedrooms and rooms, and which strata are in it."""
    yield place_key, None, None, np.ones(len(strata), bool)
    for count in sorted(set(strata["bedrooms"].tolist()) - {UNKNOWN}):
        yield place_key, count, None, strata["bedrooms"] == count
    for halves in sorted(set(strata["half_rooms"].tolist()) - {UNKNOWN}):
        yield place_key, None, halves / 2, strata["half_rooms"] == halves
    paths = (ledger.places[code].split("/") for code in set(strata["place"].tolist()))
    top = place_key.count("/") + 2
    deepest = top if "/" not in place_key else None  # a country's go no further than its cities
    inner = {"/".join(path[:n]) for path in paths for n in range(top, len(path[:deepest]) + 1)}
    for key in sorted(inner):
        yield key, None, None, places_inside(ledger, key)[strata["place"]]


def _gap(strata: Array, rent: int, elasticity: float) -> tuple[float, float, int, int] | None:
    """Log rent less log price between like homes, its standard error, and the homes on each side."""
    unpriced = strata.copy()
    unpriced["terms"] = 0
    cells, cell = np.unique(label_codes(unpriced) << 1 | strata["sized"], return_inverse=True)
    side = cell * 2 + (strata["terms"] != rent)
    adjusted = strata["price"] - elasticity * strata["area"].astype(float)
    counts, totals = (
        np.bincount(side, weights, 2 * len(cells)).reshape(-1, 2)
        for weights in (strata["count"], strata["count"] * adjusted)
    )
    matched = counts.min(axis=1) > 0
    rents, sales = counts[matched].T
    if min(rents.sum(), sales.sum()) < FEWEST:
        return None
    means = totals / np.maximum(counts, 1)
    gaps, weights = means[matched, 0] - means[matched, 1], rents * sales / (rents + sales)
    mean = float(np.average(gaps, weights=weights))

    used = matched[cell]
    between = strata["count"][used] @ (adjusted - means.ravel()[side])[used] ** 2
    unexplained = scatter_of(strata.compress(used), elasticity) + between + weights @ (gaps - mean) ** 2
    variance = max(0, unexplained) / (rents.sum() + sales.sum() - len(gaps) - 1)
    return mean, sqrt(variance / weights.sum()), int(rents.sum()), int(sales.sum())
