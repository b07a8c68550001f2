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
    """A rent over another period. With no period on either side, the amount is as it was."""
    if period is None or wanted is None or period == wanted:
        return amount
    return (amount * PERIODS_A_YEAR[period] / PERIODS_A_YEAR[wanted]).quantize(CENT)
