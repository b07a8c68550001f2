"""A price against its home's stored estimate, as SQL and as a pure twin.

It is worked out from the price at hand, so it also holds for one advert, and for an earlier price.
"""

import math
from decimal import Decimal
from typing import Any

from sqlalchemy import ColumnElement, Double, FromClause, Numeric, Table, cast, func, select

from doorstep.store.rows import Facts
from doorstep.store.schema.history import listings
from doorstep.store.schema.market import estimates

AMOUNTS = ("estimate", "estimate_low", "estimate_high")
ESTIMATE_NAMES = (*AMOUNTS, "estimate_currency", "estimate_period")


def applies(table: Table, stored: FromClause = estimates) -> ColumnElement[bool]:
    """The condition that joins a property or a listing to its estimate, if currency and period agree."""
    return (
        (stored.c.property_id == (table.c.property_id if table is listings else table.c.id))
        & stored.c.estimate_currency.is_not_distinct_from(table.c.currency)
        & stored.c.estimate_period.is_not_distinct_from(table.c.price_period)
    )


def percent_over(table: Table, stored: FromClause = estimates) -> ColumnElement[Any]:
    price, estimate = cast(table.c.price, Double), cast(stored.c.estimate, Double)
    return (price - estimate) * 100 / func.nullif(estimate, 0, type_=Double)


def tenths_over(table: Table) -> ColumnElement[Any]:
    """The SQL for the percentage over the estimate, rounded to a tenth.

    PostgreSQL rounds a float's half to even, and a numeric's as SQLite does.
    """
    return cast(func.round(cast(percent_over(table) * 10, Numeric)), Double) / 10


def over_estimate_sql(table: Table) -> ColumnElement[Any]:
    own = estimates.alias("own_estimate")
    return select(percent_over(table, own)).where(applies(table, own)).correlate_except(own).scalar_subquery()


def over_estimate(facts: Facts) -> float | None:
    """How many percent the price is over its estimate, if it has one on the same terms.

    `facts` has ESTIMATE_NAMES beside its own columns if its home has been valued.
    """
    if facts["price"] is None or not (worth := facts.get("estimate")):
        return None
    if (facts["estimate_currency"], facts["estimate_period"]) != (facts["currency"], facts["price_period"]):
        return None
    return percent_above(facts["price"], worth)


def percent_above(price: Decimal, estimate: Decimal) -> float:
    hundredths, worth = float(price * 100), float(estimate * 100)
    return (hundredths - worth) * 100 / worth


def in_tenths(percent: float) -> float:
    """Round a percentage to a tenth. A half goes away from zero, as in `tenths_over`."""
    return math.copysign(math.floor(abs(percent * 10) + 0.5), percent) / 10


def against_estimate(price: Decimal, estimate: Decimal) -> str:
    """A price against its estimate in words, such as `5% under the estimate`.

    It works from the amounts, as rounding a rounded figure may give another percent.
    """
    whole = math.floor(abs(percent_above(price, estimate)) + 0.5)
    return f"{whole}% {'under' if price < estimate else 'over'} the estimate" if whole else "at the estimate"
