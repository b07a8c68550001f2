"""Steps over sorted arrays that hold many groups, one after another."""

import numpy as np

from doorstep.market.periods import Array


def changes(values: Array) -> Array:
    """True at the first element of each run of equal ones."""
    changed = np.ones(len(values), bool)
    changed[1:] = values[1:] != values[:-1]
    return changed


def before(values: Array) -> Array:
    """Each element's predecessor. What the first of a group gets is meaningless."""
    return np.roll(values, 1)


def following(values: Array, groups: Array, otherwise: int) -> Array:
    """Each element's successor in its group."""
    return np.where(np.roll(changes(groups), -1), otherwise, np.roll(values, -1))


def latest(marked: Array) -> Array:
    """The position of the last marked element at or before each one."""
    return np.maximum.accumulate(np.where(marked, np.arange(len(marked)), 0))


def running_max(values: Array, restarts: Array) -> Array:
    distinct, ranks = np.unique(values, return_inverse=True)
    lift = np.cumsum(restarts) * len(distinct)  # each group stands above all the earlier ones
    highest: Array = distinct[np.maximum.accumulate(ranks + lift) - lift]
    return highest


def spread(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Every position in each range, after the number of the range that it is in."""
    lengths = stops - starts
    owners = np.repeat(np.arange(len(starts)), lengths)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(lengths) + lengths)[owners]


def runs(values: Array) -> list[tuple[int, slice]]:
    """Each run of equal values, with where it lies."""
    starts = np.flatnonzero(changes(values)).tolist()
    stops = [*starts[1:], len(values)] if starts else []
    return list(zip(values[starts].tolist(), map(slice, starts, stops), strict=True))
