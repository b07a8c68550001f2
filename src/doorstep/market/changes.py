"""The change between two medians, and whether chance could explain it."""

from math import exp, hypot, log
from typing import NamedTuple


class Estimate(NamedTuple):
    value: float
    low: float  # of its 95% interval
    high: float


class Change(NamedTuple):
    """A relative change and its interval, as shares: 0.05 is 5% up."""

    share: float
    low: float  # of its 95% interval
    high: float
    significant: bool  # the interval has no room for no change


def change_between(earlier: Estimate | None, later: Estimate | None) -> Change | None:
    """The relative change between two estimates, with its interval.

    The two intervals add up as independent errors do. Homes in both periods make that cautious.
    """
    if earlier is None or later is None:
        return None
    ratio = later.value / earlier.value
    down = hypot(log(later.value / later.low), log(earlier.high / earlier.value))
    up = hypot(log(later.high / later.value), log(earlier.value / earlier.low))
    share, low, high = (round(ratio * exp(step) - 1, 4) for step in (0, -down, up))
    return Change(share, low, high, low > 0 or high < 0)
