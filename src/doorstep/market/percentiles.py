"""Percentiles of many groups at once, with evident typing errors left out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from doorstep.market.groups import Grouping
from doorstep.market.periods import Array

FEWEST = 5
# An error is this many times its group's median, or as small a part of it...
LEAST_ERROR = 8
# ...and also this many quartile steps away, which is four standard deviations of a log-normal market.
QUARTILE_STEPS = 6
Z_95 = 1.96  # standard errors to either side of a 95% interval


class Spread(NamedTuple):
    """Each group's percentiles, and the values behind them. A percentile that can't be given is NaN."""

    percentiles: Array
    interval: Array  # the two ends of the median's
    counts: Array  # of the values that are believed
    lowest: Array  # the bounds of what is believed
    highest: Array


class Ranking:
    """One value of every stint, sorted once for all periods. Zero is missing."""

    def __init__(self, values: Array, grouping: Grouping) -> None:
        self.grouping = grouping
        order = np.argsort(values)
        self.values, self.stratum = values[order], grouping.stratum[order]
        self.missing = np.count_nonzero(values == 0)
        self.ranks = np.empty(len(order), np.int32)
        self.ranks[order] = np.arange(len(order))

    def spread(self, chosen: Array, shares: Sequence[float]) -> Spread:
        """The percentiles of each group, without typing errors. `chosen` are positions among the stints."""
        ranks = self.ranks.take(chosen)
        picked = np.sort(ranks.compress(ranks >= self.missing))
        lined_up, starts, counts = _line_up(
            self.values.take(picked), self.stratum.take(picked), self.grouping
        )
        large, count = np.flatnonzero(counts >= FEWEST), len(counts)
        start, stop = starts[large], (starts + counts)[large]
        lower, median, upper = lined_up.at(start, stop, (0.25, 0.5, 0.75))
        # The nearer quartile, as the other may itself be an error.
        reach = np.maximum(LEAST_ERROR, np.minimum(upper / median, median / lower) ** QUARTILE_STEPS)
        unknown = np.full((len(shares) + 2, count), np.nan)
        result = Spread(unknown[2:], unknown[:2], counts, np.zeros(count), np.full(count, np.inf))
        result.lowest[large], result.highest[large] = median / reach, median * reach
        start, stop = lined_up.between(start, stop, median / reach, median * reach)
        result.counts[large] = stop - start
        large, start, stop = (array[stop - start >= FEWEST] for array in (large, start, stop))
        result.percentiles[:, large] = lined_up.at(start, stop, shares)
        result.interval[:, large] = lined_up.about_the_median(start, stop)
        return result


def medians(values: Array, stratum: Array, grouping: Grouping) -> Array:
    """The median of each group, taking every value as believed."""
    order = np.argsort(values)
    lined_up, starts, counts = _line_up(values[order], stratum[order], grouping)
    large, found = np.flatnonzero(counts >= FEWEST), np.full(len(counts), np.nan)
    found[large] = lined_up.at(starts[large], (starts + counts)[large], [0.5])[0]
    return found


def _line_up(values: Array, stratum: Array, grouping: Grouping) -> tuple["_LinedUp", Array, Array]:
    """Arrange sorted values by group, with each group's start and count.

    Sorting by group keeps the values in order, and for small codes takes linear time.
    """
    in_stratum = np.bincount(stratum, minlength=len(grouping.strata))
    positions = np.empty((len(grouping.partitions), len(values)), np.int32)
    starts, counts = np.zeros((2, len(grouping.groups) + 1), np.int64)
    for n, (groups, codes) in enumerate(grouping.partitions):
        positions[n] = np.argsort(codes.take(stratum), kind="stable")
        sizes = np.bincount(codes, in_stratum)
        starts[groups], counts[groups] = n * len(values) + np.cumsum(sizes) - sizes, sizes
    return _LinedUp(values, positions.ravel()), starts[:-1], counts[:-1]


class _LinedUp(NamedTuple):
    """Values arranged by group: each has a range of `positions`, which point to them in rising order."""

    values: Array
    positions: Array

    def value(self, places: Array) -> Array:
        found: Array = self.values[self.positions[places]]
        return found

    def at(self, start: Array, stop: Array, shares: Sequence[float]) -> Array:
        offset = (stop - start - 1) * np.array(shares)[:, None]
        whole = offset.astype(np.int64)
        under, over = self.value(start + whole), self.value(start + whole + (offset > whole))
        interpolated: Array = under + (over - under) * (offset - whole)
        return interpolated

    def about_the_median(self, start: Array, stop: Array) -> Array:
        """Each group's 95% interval for the median.

        Ranks alone give it, since how many values fall under the true median is binomial.
        """
        count = stop - start
        rank = np.maximum(1, (count + 1 - Z_95 * np.sqrt(count)) // 2).astype(np.int64)
        return self.value(np.stack([start + rank - 1, stop - rank]))

    def between(self, start: Array, stop: Array, lowest: Array, highest: Array) -> tuple[Array, Array]:
        """Narrow each group's range of positions to the values from `lowest` to `highest`.

        Few values are out of bounds, and never the median, so stepping inwards soon ends.
        """
        start, stop = start.copy(), stop.copy()
        narrowing = np.arange(len(start))
        while len(narrowing):
            too_low = self.value(start[narrowing]) < lowest[narrowing]
            too_high = self.value(stop[narrowing] - 1) > highest[narrowing]
            start[narrowing] += too_low
            stop[narrowing] -= too_high
            narrowing = narrowing[too_low | too_high]
        return start, stop
