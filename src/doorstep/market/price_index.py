"""A price index that a change in the mix of homes doesn't move.

It is a weighted least-squares fit of log price on a level for each stratum, a level for each period,
and log area. Only like is compared with like, and nothing is chained, so errors don't pile up.
"""

from dataclasses import dataclass
from datetime import date
from math import exp

import numpy as np
from sqlalchemy import Connection

from doorstep.market.figures import STRATUM
from doorstep.market.groups import label_codes
from doorstep.market.ledger import read_ledger
from doorstep.market.percentiles import FEWEST, Z_95
from doorstep.market.periods import Array, Span
from doorstep.market.strata import elasticity_of, read_strata, scatter_of
from doorstep.market.terms import PriceTerms


@dataclass(frozen=True)
class IndexPoint:
    week: date  # the period's first day
    price_index: float  # 100 in the first period
    homes: int
    low: float  # of its 95% interval
    high: float


def price_index(
    connection: Connection, place_key: str, terms: PriceTerms, span: Span = "week"
) -> list[IndexPoint]:
    """A place's price index on these terms, period by period.

    A period is left out if it has under five homes, or none of a kind that links it to the others.
    """
    ledger = read_ledger(connection)
    if terms not in ledger.terms:
        return []
    periods = {}
    for start, strata in read_strata(connection, ledger, place_key, span).items():
        strata = strata.compress(strata["terms"] == ledger.terms.index(terms))
        if strata["count"].sum() >= FEWEST:
            periods[start] = strata
    if not periods:
        return []
    starts, points = list(periods), []
    for n, level, error in zip(*_levels(list(periods.values())), strict=True):
        index, low, high = (round(100 * exp(level + z * error), 2) for z in (0, -Z_95, Z_95))
        points.append(IndexPoint(starts[n], index, int(periods[starts[n]]["count"].sum()), low, high))
    return points


def _levels(periods: list[Array]) -> tuple[Array, Array, Array]:
    """Fit the index. Returns positions in `periods`, log levels over the first's, and standard errors."""
    strata = np.frombuffer(b"".join(one.tobytes() for one in periods), STRATUM)
    period = np.repeat(np.arange(len(periods)), [len(one) for one in periods])
    label = label_codes(strata) << 1 | strata["sized"]
    labels = np.unique(label)
    stratum = np.searchsorted(labels, label)
    elasticity = elasticity_of(strata)
    adjusted = strata["price"] - elasticity * strata["area"].astype(float)
    counts, totals = np.zeros((2, len(labels), len(periods)))
    counts[stratum, period], totals[stratum, period] = strata["count"], strata["count"] * adjusted

    # The normal equations, with the strata's levels taken out.
    homes = counts.sum(axis=1)
    shares = counts / homes[:, None]
    overlap = counts.T @ shares
    known = totals.sum(axis=0) - totals.sum(axis=1) @ shares
    linked = _largest_linked(overlap > 0)
    equations = (np.diag(counts.sum(axis=0)) - overlap)[np.ix_(linked, linked)]
    inverse = np.linalg.inv(equations + 1)  # the 1 makes the levels add up to zero
    levels = inverse @ known[linked]

    between = strata["count"] @ (adjusted - (totals.sum(axis=1) / homes)[stratum]) ** 2
    unexplained = scatter_of(strata, elasticity) + between - levels @ known[linked]
    variance = unexplained / max(1, homes.sum() - len(labels) - len(linked))
    errors = np.sqrt(np.maximum(0, variance * (inverse.diagonal() - 2 * inverse[0] + inverse[0, 0])))
    return linked, levels - levels[0], errors


def _largest_linked(overlaps: Array) -> Array:
    """The positions of the largest set of periods that share strata, directly or through others."""
    family = np.arange(len(overlaps))
    while not np.array_equal(family, merged := np.where(overlaps, family, 0).max(axis=1)):
        family = merged
    return np.flatnonzero(family == np.bincount(family).argmax())
