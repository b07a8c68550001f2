"""A price against its home's stored estimate, as SQL and as a pure twin.

It is worked out from the price at hand, so it also holds for one advert, and for an earlier price.
"""

from typing import Any

from sqlalchemy import ColumnElement, Double, FromClause, Table, cast, func, select

from doorstep.store.rows import Facts
from doorstep.store.schema.history import listings
from doorstep.store.schema.market import estimates

AMOUNTS = ("estimate", "estimate_low", "estimate_high")
ESTIMATE_NAMES = (*AMOUNTS, "estimate_currency", "estimate_period")


def applies(table: Table, stored: FromClause = estimates) -> ColumnElement[bool]:
    """Joins a property or a listing to an estimate on its own terms."""
    return (
        (stored.c.property_id == (table.c.property_id if table is listings else table.c.id))
        & stored.c.estimate_currency.is_not_distinct_from(table.c.currency)
        & stored.c.estimate_period.is_not_distinct_from(table.c.price_period)
    )


def percent_over(table: Table, stored: FromClause = estimates) -> ColumnElement[Any]:
    price, estimate = cast(table.c.price, Double), cast(stored.c.estimate, Double)
    return (price - estimate) * 100 / func.nullif(estimate, 0, type_=Double)


def over_estimate_sql(table: Table) -> ColumnElement[Any]:
    own = estimates.alias("own_estimate")
    return select(percent_over(table, own)).where(applies(table, own)).correlate_except(own).scalar_subquery()


def over_estimate(facts: Facts) -> float | None:
    """In percent. `facts` has ESTIMATE_NAMES beside its own columns if its home has been valued."""
    if facts["price"] is None or not (worth := facts.get("estimate")):
        return None
    if (facts["estimate_currency"], facts["estimate_period"]) != (facts["currency"], facts["price_period"]):
        return None
    price, estimate = float(facts["price"] * 100), float(worth * 100)
    return (price - estimate) * 100 / estimate
