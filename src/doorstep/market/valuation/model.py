"""Estimates from the homes most like a home: a Gaussian process on log price, fitted to those alone.

Each comparable is also predicted from the others. Those errors tone down prices that look wrong, and
set the width of the range, so it is as wide as this market needs.
"""

from collections.abc import Iterator, Sequence
from math import exp
from typing import NamedTuple

import numpy as np

from doorstep.market.percentiles import LEAST_ERROR, QUARTILE_STEPS
from doorstep.market.periods import Array
from doorstep.market.valuation.homes import Facts, Traits, traits_of
from doorstep.market.valuation.likeness import (
    USUAL_ELASTICITY,
    covariance,
    kilometres,
    own_variance,
    unlikeness,
)

FEWEST = 8  # comparables
POOL = 300
COVERAGE = 0.8
WIDEST = 10.0  # high over low. A narrower range owns up to its doubt; a wider one says nothing
_TOGETHER = 30  # homes that share one fit
_FEWEST_LOCAL, _LOCAL_KM, _FEWEST_TOWNS = 3, 10.0, 5
_CALIBRATED_ON = 120
_SURPRISING = 2.0  # in standard deviations
_LEAST_SPREAD = 0.02  # identical prices don't make the next one certain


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
    """`own` has each subject's position among the known homes, if it is one: it is left out for itself."""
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
    """Not an evident typing error, by the rule of the market's percentiles."""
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
    homes = candidates.take(pool)
    fit = _fit(homes, residuals[pool])
    shared, own = (
        covariance(subjects, homes),
        np.diag(covariance(subjects, subjects)) + own_variance(subjects) * fit.noise,
    )
    local = np.equal.outer(subjects.city, homes.city) | (kilometres(subjects, homes) <= _LOCAL_KM)
    for n in range(len(itself)):
        others = pool != itself[n]
        if local[n, others].sum() < _FEWEST_LOCAL and len(np.unique(homes.city[others])) < _FEWEST_TOWNS:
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


def _fit(homes: Traits, residuals: Array) -> _Fit:
    level, shared, own = float(np.median(residuals)), covariance(homes, homes), own_variance(homes)
    precision = np.linalg.inv(shared + np.diag(own))
    surprises = np.abs(precision @ (residuals - level)) / np.sqrt(np.diag(precision))
    usual = max(1.48 * float(np.median(surprises)), 0.1)
    noise = max(usual, 1) ** 2  # where prices scatter more, a neighbour's says less
    doubt = np.maximum((surprises / usual / _SURPRISING) ** 2 - 1, 0) / np.diag(precision)
    precision = np.linalg.inv(shared + np.diag(own * noise + doubt))
    errors = precision @ (residuals - level) / np.diag(precision)
    return _Fit(level, noise, precision, np.abs(errors) / np.sqrt(1 / np.diag(precision) - doubt))


def _bound(surprises: Array) -> float:
    """What the next home's surprise stays under four times in five, however few there are to go by."""
    return float(np.quantile(surprises, COVERAGE, method="weibull"))
