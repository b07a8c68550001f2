"""The stored strata: homes that share their most specific place, their size and their type."""

from datetime import date

import numpy as np
from sqlalchemy import Connection, select

from doorstep.market.figures import STRATUM
from doorstep.market.ledger import Ledger
from doorstep.market.periods import Array, Span
from doorstep.market.places import within
from doorstep.places.place import city_key
from doorstep.store.schema.market import market_strata

# How price grows with area where the homes at hand don't tell, and the little weight that this guess has.
_USUAL_ELASTICITY, _GUESS_WEIGHT = 0.75, 0.01


def read_strata(
    connection: Connection, ledger: Ledger, place_key: str, span: Span, only: date | None = None
) -> dict[date, Array]:
    """Load the strata in a place, keyed by the first day of each period, in order."""
    table, inside = market_strata, places_inside(ledger, place_key)
    query = select(table.c.start, table.c.strata).where(
        table.c.period == span, within(table.c.place_key, city_key(place_key))
    )
    found: dict[date, list[bytes]] = {}
    for start, packed in connection.execute(query.where(table.c.start == only) if only else query):
        found.setdefault(start, []).append(packed)
    whole = ((start, np.frombuffer(b"".join(parts), STRATUM)) for start, parts in sorted(found.items()))
    return {start: strata.compress(inside[strata["place"]]) for start, strata in whole}


def places_inside(ledger: Ledger, place_key: str) -> Array:
    """By the code of a place, whether it is this one or lies in it."""
    return np.array([f"{key}/".startswith(f"{place_key}/") for key in ledger.places], bool)


def elasticity_of(strata: Array) -> float:
    """The slope of log price on log area, among homes that are otherwise alike."""
    products, squares = (float(strata[name].sum(dtype=float)) for name in ("area_price", "area_area"))
    return (products + _USUAL_ELASTICITY * _GUESS_WEIGHT) / (squares + _GUESS_WEIGHT)


def scatter_of(strata: Array, elasticity: float) -> float:
    """The sum of squares of log prices about their strata's means, once area is allowed for."""
    prices, products, areas = (
        float(strata[name].sum(dtype=float)) for name in ("price_price", "area_price", "area_area")
    )
    return prices - 2 * elasticity * products + elasticity**2 * areas
