"""Finds near copies of a photo's hash through indexes.

The coarse half of a hash is cut into three bands. A copy differs in few bits, so it nearly always has a
band that is the same or one bit off, and there are only 22 such values of each band to look up.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import Connection, bindparam, select

from doorstep.store.batches import Values, batches
from doorstep.store.schema.matching import photo_blocks

BANDS, BAND_BITS = 3, 21
HASH_BYTES = 16
COARSE_DISTANCE = 14  # of 63 bits; the whole hashes are compared later
MOST_VARIANTS = 12


def unpack_hashes(packed: bytes | None) -> tuple[int, ...]:
    if not packed:
        return ()
    return tuple(int.from_bytes(packed[n : n + HASH_BYTES]) for n in range(0, len(packed), HASH_BYTES))


def coarse(photo: int) -> int:
    """The lowest frequencies, which come first."""
    return photo >> (8 * HASH_BYTES - BANDS * BAND_BITS)


def band_columns(key: int) -> Values:
    return {f"band_{band}": _band(key, band) for band in range(BANDS)}


def near_keys(connection: Connection, keys: Collection[int], unsaved: Iterable[int]) -> dict[int, list[int]]:
    """For each coarse hash, the nearest of those that are stored or about to be."""
    near: dict[int, set[int]] = {key: set() for key in keys}
    unsaved = list(unsaved)
    for band in range(BANDS):
        askers = defaultdict(list)
        for key in keys:
            value = _band(key, band)
            for probe in (value, *(value ^ 1 << bit for bit in range(BAND_BITS))):
                askers[probe].append(key)
        query = select(photo_blocks.c.key).where(photo_blocks.c[f"band_{band}"].in_(bindparam("probes")))
        stored = [key for batch in batches(askers) for key in connection.scalars(query, {"probes": batch})]
        for other in (*stored, *unsaved):
            for key in askers.get(_band(other, band), ()):
                if (key ^ other).bit_count() <= COARSE_DISTANCE:
                    near[key].add(other)
    return {
        key: sorted(found, key=lambda other: ((key ^ other).bit_count(), other))[:MOST_VARIANTS]
        for key, found in near.items()
    }


def _band(key: int, band: int) -> int:
    return key >> (band * BAND_BITS) & (1 << BAND_BITS) - 1
