"""Percentiles of many groups at once, with evident typing errors left out."""

from typing import NamedTuple

import numpy as np

from doorstep.market.periods import Array

FEWEST = 5
# An error is this many times its group's median, or as small a part of it...
LEAST_ERROR = 8
# ...and also this many quartile steps away, which is four standard deviations of a log-normal market.
QUARTILE_STEPS = 6


class Ranked(NamedTuple):
    ordered: Array
    ranks: Array  # each value's position in `ordered`; -1 for a missing one


class Spread(NamedTuple):
    """By group. A percentile that can't be given is NaN."""

    percentiles: Array
    lowest: Array  # the bounds of what is believed
    highest: Array


def ranked(values: Array) -> Ranked:
    """Zero is missing."""
    ordered, ranks = np.unique(values, return_inverse=True)
    return Ranked(ordered, np.where(values > 0, ranks, -1))


def spread_of(values: Ranked, chosen: Array, groups: Array, count: int, shares: list[float]) -> Spread:
    """`groups` has a row for each chosen value: its groups, in the high 32 bits. Group `count` is none.

    With a value's rank in the low bits, one sort of integers puts every group's values in order.
    """
    ranks = values.ranks[chosen]
    keys = (groups | ranks[:, None]).ravel()  # a missing value makes -1, which sorts before every group
    keys.sort()
    bounds = np.searchsorted(keys, np.arange(count + 1) << 32)
    large = np.flatnonzero(np.diff(bounds) >= FEWEST)

    def at(start: Array, stop: Array, wanted: list[float]) -> Array:
        offset = (stop - start - 1) * np.array(wanted)[:, None]
        under, over = (
            values.ordered[keys[start + whole.astype(np.int64)] & 0xFFFFFFFF]
            for whole in (np.floor(offset), np.ceil(offset))
        )
        between: Array = under + (over - under) * (offset % 1)
        return between

    lower, median, upper = at(bounds[large], bounds[large + 1], [0.25, 0.5, 0.75])
    # The nearer quartile, as the other may itself be an error.
    reach = np.maximum(LEAST_ERROR, np.minimum(upper / median, median / lower) ** QUARTILE_STEPS)
    result = Spread(np.full((len(shares), count), np.nan), np.zeros(count), np.full(count, np.inf))
    result.lowest[large], result.highest[large] = median / reach, median * reach
    start = np.searchsorted(keys, large << 32 | np.searchsorted(values.ordered, median / reach))
    stop = np.searchsorted(keys, large << 32 | np.searchsorted(values.ordered, median * reach, "right"))
    enough = stop - start >= FEWEST
    result.percentiles[:, large[enough]] = at(start[enough], stop[enough], shares)
    return result
