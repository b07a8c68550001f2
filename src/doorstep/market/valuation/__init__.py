"""What a home would ask, going by the homes most like it."""

from doorstep.market.valuation.estimates import ensure_estimates, refresh_estimates
from doorstep.market.valuation.value import (
    Comparable,
    Valuation,
    difference_in_words,
    property_at,
    value_described,
    value_property,
)

__all__ = [
    "Comparable",
    "Valuation",
    "difference_in_words",
    "ensure_estimates",
    "property_at",
    "refresh_estimates",
    "value_described",
    "value_property",
]
