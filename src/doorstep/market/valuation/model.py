"""Estimates from the most similar properties: a Gaussian process on log price, fitted to those alone."""

from collections.abc import Iterator, Sequence
from math import exp
from typing import NamedTuple

import numpy as np

from doorstep.market.percentiles import LEAST_ERROR, QUARTILE_STEPS
from doorstep.market.periods import Array
from doorstep.market.valuation.facts import Facts, Traits, traits_of

USUAL_ELASTICITY = 0.7  # how price grows with area, before the homes at hand have their say

# Variances of log price.
_LEVEL, _ELASTICITY, _MEASURE, _TYPE, _SIZE_CURVE, _TIME = 1.0, 0.1, 0.01, 0.02, 0.02, 0.02
_NEARBY, _NEXT_DOOR = 0.02, 0.012
_OWN, _UNSIZED = 0.006, 0.03
# The distances over which likeness fades.
_BROAD_SIZE, _NARROW_SIZE, _YEARS, _NEARBY_KM, _NEXT_DOOR_KM = 0.8, 0.35, 1.5, 4.0, 0.4

FEWEST = 8  # comparables
POOL = 300
COVERAGE = 0.8
WIDEST = 10.0  # high over low. A narrower range owns up to its doubt; a wider one says nothing
_TOGETHER = 30  # homes that share one fit
_FEWEST_LOCAL, _LOCAL_KM, _FEWEST_TOWNS = 3, 10.0, 5
_CALIBRATED_ON = 120
_SURPRISING = 2.0  # in standard deviations
_LEAST_SPREAD = 0.02  # identical prices don't make the next one certain


def covariance(one: Traits, other: Traits) -> Array:
    apart = np.abs(np.subtract.outer(one.size, other.size))
    same_type = np.equal.outer(one.kind, other.kind)
    same_layout = np.equal.outer(np.nan_to_num(one.bedrooms, nan=-2), np.nan_to_num(other.bedrooms, nan=-2))
    slopes = np.outer(one.size, other.size)
    alike = np.exp(apart / -_NARROW_SIZE) * (same_type + 1.0) * (same_layout + 1.0) / 4
    location = _shared_landmarks(one, other) + _closeness(one, other)
    result: Array = (
        _LEVEL
        + _ELASTICITY * slopes
        + _MEASURE * one.measures @ other.measures.T
        + same_type * (_TYPE + _SIZE_CURVE * np.exp((apart / _BROAD_SIZE) ** 2 / -2))
        + _TIME * np.exp((np.subtract.outer(one.years, other.years) / _YEARS) ** 2 / -2)
        # A place has its own level, and also its own price for each kind and size of home.
        + location * (0.6 + 0.2 * same_type + 0.5 * alike + 0.3 * slopes)
    )
    return result


def own_variance(properties: Traits) -> Array:
    """The variance in each home's log price that no other home explains, such as its condition or view."""
    return np.where(properties.sized, _OWN, _OWN + _UNSIZED)


def unlikeness(one: Traits, other: Traits) -> Array:
    """Score how unlike each pair of homes is in location, size, type and date, to choose comparables."""
    unshared = one.weights[one.landmarks].sum(axis=1)[:, None] - _shared_landmarks(one, other)
    bedrooms = np.nan_to_num(np.abs(np.subtract.outer(one.bedrooms, other.bedrooms)), nan=0.5)
    result: Array = (
        unshared
        - _closeness(one, other)
        + 0.04 * np.abs(np.subtract.outer(one.size, other.size))
        + 0.004 * np.minimum(bedrooms, 3)
        + 0.01 * np.not_equal.outer(one.kind, other.kind)
        + 0.01 * np.abs(np.subtract.outer(one.years, other.years))
    )
    return result


def kilometres(one: Traits, other: Traits) -> Array:
    """The distance between each pair of homes. NaN where either position is unknown."""
    north, east = (np.subtract.outer(one.position[:, n], other.position[:, n]) for n in (0, 1))
    distance: Array = np.sqrt(north * north + east * east)
    return distance


def _closeness(one: Traits, other: Traits) -> Array | float:
    if np.isnan(one.position).all() or np.isnan(other.position).all():
        return 0.0
    distance = np.nan_to_num(kilometres(one, other), nan=1e3)
    closeness: Array = _NEARBY * np.exp(distance / -_NEARBY_KM)
    if one.pinned.any():
        closeness += _NEXT_DOOR * np.outer(one.pinned, other.pinned) * np.exp(distance / -_NEXT_DOOR_KM)
    return closeness


def _shared_landmarks(one: Traits, other: Traits) -> Array:
    shared = np.intersect1d(one.landmarks, other.landmarks)
    column = np.full(len(one.weights), len(shared))
    column[shared] = np.arange(len(shared))

    def marked(properties: Traits) -> Array:
        has = np.zeros((len(properties.landmarks), len(shared) + 1))
        np.put_along_axis(has, column[properties.landmarks], 1, axis=1)
        return has[:, :-1]

    total: Array = (marked(one) * one.weights[shared]) @ marked(other).T
    return total


class Estimate(NamedTuple):
    price: float
    low: float
    high: float
    comparables: Array  # positions among the known homes, the most alike first


class Shortage(NamedTuple):
    reason: str


def estimate(
    known: Sequence[Facts], prices: Sequence[float], subjects: Sequence[Facts], own: Sequence[int | None]
) -> list[Estimate | Shortage]:
    """Estimate each subject's price and range from the known homes, or say why it can't be done.

    `own` has each subject's position among the known homes, if it is one: it is left out for itself.
    """
    traits, log_prices = traits_of([*known, *subjects]), np.log(np.array(prices, float))
    usable = np.flatnonzero(_believable(log_prices, traits.size[: len(known)]))
    candidates = traits.take(usable)
    residuals = log_prices[usable] - USUAL_ELASTICITY * candidates.size
    position = {int(n): at for at, n in enumerate(usable)}
    itself = np.array([-1 if n is None else position.get(n, -1) for n in own])
    # Among few homes, one's own price would show in the others' errors.
    step = _TOGETHER if len(usable) >= 100 else 1
    found: list[Estimate | Shortage] = []
    for start in range(0, len(subjects), step):
        chosen = np.arange(start, min(start + step, len(subjects)))
        found += _estimates(candidates, residuals, traits.take(chosen + len(known)), itself[chosen])
    return [
        one._replace(comparables=usable[one.comparables]) if isinstance(one, Estimate) else one
        for one in found
    ]


def _believable(log_prices: Array, size: Array) -> Array:
    """Mark the prices that are not evident typing errors, by the rule of the market's percentiles."""
    if not len(log_prices):
        return np.zeros(0, bool)
    adjusted = log_prices - USUAL_ELASTICITY * size
    lower, median, upper = np.quantile(adjusted, [0.25, 0.5, 0.75])
    reach = max(np.log(LEAST_ERROR), QUARTILE_STEPS * min(upper - median, median - lower))
    believable: Array = np.abs(adjusted - median) <= reach
    return believable


def _estimates(
    candidates: Traits, residuals: Array, subjects: Traits, itself: Array
) -> Iterator[Estimate | Shortage]:
    count = len(residuals) - int(itself.max() >= 0)
    if count < FEWEST:
        yield from [Shortage(f"there are {count} comparable homes, and it takes {FEWEST}")] * len(itself)
        return
    distance = unlikeness(subjects, candidates)
    listed = np.flatnonzero(itself >= 0)
    distance[listed, itself[listed]] = np.inf
    # Each subject's nearest come first, then each one's second nearest, and so on.
    nearest = np.argsort(distance, axis=1, kind="stable")[:, : min(count, POOL)]
    pool = np.array(list(dict.fromkeys(nearest.T.ravel().tolist()))[: POOL + 3 * (len(itself) - 1)])
    properties = candidates.take(pool)
    fit = _fit(properties, residuals[pool])
    shared, own = (
        covariance(subjects, properties),
        np.diag(covariance(subjects, subjects)) + own_variance(subjects) * fit.noise,
    )
    local = np.equal.outer(subjects.city, properties.city) | (kilometres(subjects, properties) <= _LOCAL_KM)
    for n in range(len(itself)):
        others = pool != itself[n]
        if local[n, others].sum() < _FEWEST_LOCAL and len(np.unique(properties.city[others])) < _FEWEST_TOWNS:
            yield Shortage("hardly any of the comparable homes are in its town")
            continue
        weights = fit.precision @ shared[n]
        for left_out in np.flatnonzero(~others):  # the weights of a fit without it
            weights -= fit.precision[left_out] * weights[left_out] / fit.precision[left_out, left_out]
        middle = fit.level + weights @ (residuals[pool] - fit.level) + USUAL_ELASTICITY * subjects.size[n]
        ranked = np.argsort(distance[n, pool], kind="stable")[: others.sum()]
        width = _bound(fit.surprises[ranked[:_CALIBRATED_ON]]) * np.sqrt(own[n] - weights @ shared[n])
        width = max(width, _LEAST_SPREAD)
        if 2 * width > np.log(WIDEST):
            yield Shortage("the prices of the comparable homes differ too much")
        else:
            yield Estimate(exp(middle), exp(middle - width), exp(middle + width), pool[ranked])


class _Fit(NamedTuple):
    level: float
    noise: float  # the factor on each home's own variance
    precision: Array
    surprises: Array  # each home's error when left out, in standard deviations


def _fit(properties: Traits, residuals: Array) -> _Fit:
    level, shared, own = (
        float(np.median(residuals)),
        covariance(properties, properties),
        own_variance(properties),
    )
    precision = np.linalg.inv(shared + np.diag(own))
    surprises = np.abs(precision @ (residuals - level)) / np.sqrt(np.diag(precision))
    usual = max(1.48 * float(np.median(surprises)), 0.1)
    noise = max(usual, 1) ** 2  # where prices scatter more, a neighbour's says less
    doubt = np.maximum((surprises / usual / _SURPRISING) ** 2 - 1, 0) / np.diag(precision)
    precision = np.linalg.inv(shared + np.diag(own * noise + doubt))
    errors = precision @ (residuals - level) / np.diag(precision)
    return _Fit(level, noise, precision, np.abs(errors) / np.sqrt(1 / np.diag(precision) - doubt))


def _bound(surprises: Array) -> float:
    """The error, in standard deviations, that the next home stays under four times in five.

    Weibull's quantile keeps that true of small samples too.
    """
    return float(np.quantile(surprises, COVERAGE, method="weibull"))
