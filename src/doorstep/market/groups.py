"""The groups that a home counts in: each place around it, overall, by bedrooms, by rooms and by type."""

from typing import NamedTuple

import numpy as np

from doorstep.market.batches import UNKNOWN
from doorstep.market.ledger import Ledger
from doorstep.market.periods import Array
from doorstep.market.terms import NOT_PROPERTIES, PROPERTY_TYPES, parent_of

ALL = UNKNOWN  # a group's bedrooms, rooms or type, when it is not split by them
LABELS = [("place", "i4"), ("terms", "i2"), ("bedrooms", "i2"), ("half_rooms", "i2"), ("type", "i1")]

_NOT_PROPERTIES = [PROPERTY_TYPES.index(name) for name in NOT_PROPERTIES]
ROOM = PROPERTY_TYPES.index("room")


class Grouping(NamedTuple):
    """Which groups each stint counts in, by way of its stratum.

    A stratum is the homes that share a place, terms, a size and a type, and so all their groups.
    """

    strata: Array  # LABELS
    stratum: Array  # of each stint
    groups: Array  # LABELS, in order of place
    members: Array  # a row for each stratum: its groups, padded with len(groups)
    # Each column of `members` again, as its distinct groups and each stratum's position among them.
    partitions: list[tuple[Array, Array]]
    city: Array  # of each stratum: its city, or its country if it has none
    city_group: Array  # and the overall group there


def group_stints(stints: Array, ledger: Ledger) -> Grouping:
    packed, stratum = np.unique(label_codes(stints), return_inverse=True)
    strata = _unpack(packed)
    place, terms, bedrooms, rooms, kind = (strata[name] for name, _ in LABELS)
    is_dwelling = ~np.isin(kind, _NOT_PROPERTIES)
    is_whole = is_dwelling & (kind != ROOM)  # the size that a room's advert gives is often the house's
    splits: list[tuple[Array | int, Array | int, Array | int, Array]] = [
        (ALL, ALL, ALL, is_dwelling),
        (bedrooms, ALL, ALL, is_whole & (bedrooms != UNKNOWN)),
        (ALL, rooms, ALL, is_whole & (rooms != UNKNOWN)),
        (ALL, ALL, kind, kind != UNKNOWN),
    ]
    chains = _chains(ledger)[place]
    none = np.iinfo(np.int64).max
    columns = [
        np.where(counts & (around >= 0), _pack(around, terms, by_bedrooms, by_rooms, by_type), none)
        for around in chains.T
        for by_bedrooms, by_rooms, by_type, counts in splits
    ]
    keys = np.stack(columns, axis=1)
    groups = np.unique(keys[keys != none])
    members = np.searchsorted(groups, keys)
    used = members[:, (keys != none).any(axis=0)]
    partitions = (np.unique(column, return_inverse=True) for column in used.T)
    has_city = chains[:, 1] >= 0
    return Grouping(
        strata,
        stratum,
        _unpack(groups),
        used,
        [(found, codes.astype(np.min_scalar_type(len(found)))) for found, codes in partitions],
        city=np.where(has_city, chains[:, 1], chains[:, 0]),
        city_group=np.where(has_city, members[:, len(splits)], members[:, 0]),
    )


def label_codes(labelled: Array) -> Array:
    """One number for each row's LABELS."""
    return _pack(*(labelled[name] for name, _ in LABELS))


def _chains(ledger: Ledger) -> Array:
    """A row for each place: its country, its city and so on down to itself, padded with -1."""
    chains: list[list[int]] = []
    for code, key in enumerate(ledger.places):  # a parent's code is the lower
        parent = parent_of(key)
        chains.append([*chains[ledger.place_code(parent)], code] if parent else [code])
    depth = max([2, *map(len, chains)])
    return np.array([chain + [-1] * (depth - len(chain)) for chain in chains], np.int64).reshape(-1, depth)


def _pack(place: Array, terms: Array, bedrooms: Array | int, rooms: Array | int, kind: Array | int) -> Array:
    packed: Array = place.astype(np.int64) << 12 | terms
    return ((packed << 12 | (bedrooms + 1)) << 12 | (rooms + 1)) << 5 | (kind + 1)


def _unpack(packed: Array) -> Array:
    labels = np.zeros(len(packed), LABELS)
    labels["place"], labels["terms"] = packed >> 41, packed >> 29 & 0xFFF
    labels["bedrooms"], labels["half_rooms"] = (packed >> 17 & 0xFFF) - 1, (packed >> 5 & 0xFFF) - 1
    labels["type"] = (packed & 0x1F) - 1
    return labels
