"""A price index that a change in the mix of homes doesn't move.

It is a weighted least-squares fit of log price on a level for each stratum, a level for each period,
and log area. Only like is compared with like, and nothing is chained, so errors don't pile up.
"""

from dataclasses import dataclass
from datetime import date

import numpy as np
from sqlalchemy import Connection, select

from doorstep.market.figures import STRATUM
from doorstep.market.ledger import read_ledger
from doorstep.market.percentiles import FEWEST
from doorstep.market.periods import Array, Span
from doorstep.market.places import within
from doorstep.market.terms import PriceTerms
from doorstep.places.place import city_key
from doorstep.store.schema.market import market_strata

# How price grows with area where the homes at hand don't tell, and the little weight that this guess has.
_USUAL_ELASTICITY, _GUESS_WEIGHT = 0.75, 0.01


@dataclass(frozen=True)
class IndexPoint:
    week: date  # the period's first day
    price_index: float  # 100 in the first period
    homes: int


def price_index(
    connection: Connection, place_key: str, terms: PriceTerms, span: Span = "week"
) -> list[IndexPoint]:
    """A period is left out if it has under five homes, or none of a kind that links it to the others."""
    ledger, table = read_ledger(connection), market_strata
    if terms not in ledger.terms:
        return []
    code = ledger.terms.index(terms)
    inside = np.array([f"{key}/".startswith(f"{place_key}/") for key in ledger.places])
    query = select(table.c.start, table.c.strata).where(
        table.c.period == span, within(table.c.place_key, city_key(place_key))
    )
    found: dict[date, list[bytes]] = {}
    for start, packed in connection.execute(query):
        found.setdefault(start, []).append(packed)
    periods = {}
    for start, parts in sorted(found.items()):
        strata = np.frombuffer(b"".join(parts), STRATUM)
        strata = strata.compress((strata["terms"] == code) & inside[strata["place"]])
        if strata["count"].sum() >= FEWEST:
            periods[start] = strata
    if not periods:
        return []
    starts, levels = list(periods), _levels(list(periods.values()))
    base = next(iter(levels.values()))
    return [
        IndexPoint(
            starts[n], round(100 * float(np.exp(level - base)), 2), int(periods[starts[n]]["count"].sum())
        )
        for n, level in levels.items()
    ]


def _levels(periods: list[Array]) -> dict[int, float]:
    """Log price levels, by position in `periods`."""
    strata = np.frombuffer(b"".join(one.tobytes() for one in periods), STRATUM)
    period = np.repeat(np.arange(len(periods)), [len(one) for one in periods])
    label = (strata["place"].astype(np.int64) << 16 | (strata["bedrooms"] + 1)) << 8 | (strata["type"] + 1)
    label = label << 1 | strata["sized"]
    labels = np.unique(label)
    stratum = np.searchsorted(labels, label)
    elasticity = (strata["area_price"].sum(dtype=float) + _USUAL_ELASTICITY * _GUESS_WEIGHT) / (
        strata["area_area"].sum(dtype=float) + _GUESS_WEIGHT
    )
    counts, totals = np.zeros((2, len(labels), len(periods)))
    counts[stratum, period] = strata["count"]
    totals[stratum, period] = strata["count"] * (strata["price"] - elasticity * strata["area"].astype(float))

    # The normal equations, with the strata's levels taken out.
    shares = counts / counts.sum(axis=1, keepdims=True)
    overlap = counts.T @ shares
    known = totals.sum(axis=0) - totals.sum(axis=1) @ shares
    linked = _largest_linked(overlap > 0)
    equations = (np.diag(counts.sum(axis=0)) - overlap)[np.ix_(linked, linked)]
    levels = np.linalg.solve(equations + 1, known[linked])  # the 1 makes the levels add up to zero
    return dict(zip(linked.tolist(), levels.tolist(), strict=True))


def _largest_linked(overlaps: Array) -> Array:
    """The most periods that share strata, directly or through others."""
    family = np.arange(len(overlaps))
    while not np.array_equal(family, merged := np.where(overlaps, family, 0).max(axis=1)):
        family = merged
    return np.flatnonzero(family == np.bincount(family).argmax())
