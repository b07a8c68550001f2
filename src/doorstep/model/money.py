"""Prices, and how rents over different periods compare."""

from decimal import Decimal
from typing import NamedTuple

from doorstep.model.listing import Period

PERIODS_A_YEAR: dict[Period, int] = {"day": 365, "week": 52, "month": 12, "year": 1}
CENT = Decimal("0.01")


class Price(NamedTuple):
    amount: Decimal
    currency: str | None
    period: Period | None


def per_period(amount: Decimal, period: Period | None, wanted: Period | None) -> Decimal:
    """Convert a rent to the `wanted` period. If either period is unknown, the amount stays as it is."""
    if period is None or wanted is None or period == wanted:
        return amount
    return (amount * PERIODS_A_YEAR[period] / PERIODS_A_YEAR[wanted]).quantize(CENT)
