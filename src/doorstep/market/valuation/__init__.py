"""What a home would ask, going by the homes most like it."""

from doorstep.market.valuation.estimates import ensure_estimates, refresh_estimates, value_property
from doorstep.market.valuation.value import (
    Comparable,
    Valuation,
    property_at,
    value_described,
)

__all__ = [
    "Comparable",
    "Valuation",
    "ensure_estimates",
    "property_at",
    "refresh_estimates",
    "value_described",
    "value_property",
]
