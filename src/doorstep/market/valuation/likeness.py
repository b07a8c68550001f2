"""How closely two homes' log prices are expected to move together: the model's covariance."""

import numpy as np

from doorstep.market.periods import Array
from doorstep.market.valuation.homes import Traits

USUAL_ELASTICITY = 0.7  # how price grows with area, before the homes at hand have their say

# Variances of log price.
_LEVEL, _ELASTICITY, _MEASURE, _TYPE, _SIZE_CURVE, _TIME = 1.0, 0.1, 0.01, 0.02, 0.02, 0.02
_NEARBY, _NEXT_DOOR = 0.02, 0.012
_OWN, _UNSIZED = 0.006, 0.03
# The distances over which likeness fades.
_BROAD_SIZE, _NARROW_SIZE, _YEARS, _NEARBY_KM, _NEXT_DOOR_KM = 0.8, 0.35, 1.5, 4.0, 0.4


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


def own_variance(homes: Traits) -> Array:
    """What no other home can tell of each one's price: its condition, its view, its seller's hopes."""
    return np.where(homes.sized, _OWN, _OWN + _UNSIZED)


def unlikeness(one: Traits, other: Traits) -> Array:
    """For choosing comparables: what the two don't share of their location, and their differences."""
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
    """NaN where either position is unknown."""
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

    def marked(homes: Traits) -> Array:
        has = np.zeros((len(homes.landmarks), len(shared) + 1))
        np.put_along_axis(has, column[homes.landmarks], 1, axis=1)
        return has[:, :-1]

    total: Array = (marked(one) * one.weights[shared]) @ marked(other).T
    return total
