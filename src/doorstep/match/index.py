"""The stored sketches, blocks and photo hashes, as one transaction sees them. Only `save` writes."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Sequence
from itertools import chain
from typing import Any

from sqlalchemy import Connection, select

from doorstep.match import blocks
from doorstep.match.blocks import Blocks
from doorstep.match.sketch import Sketch, pack, unpack
from doorstep.store.batches import Values, batches, put_rows
from doorstep.store.bulk import among
from doorstep.store.schema.history import listings
from doorstep.store.schema.match import listing_photos, match_blocks, match_sketches, photo_blocks

BANDS, BAND_BITS = 3, 21
HASH_BYTES = 16
COARSE_DISTANCE = 14  # of 63 bits; the whole hashes are compared later
MOST_VARIANTS = 12

_SKETCHES = (
    select(
        *match_sketches.c["listing_id", "sketch", "founded"],
        *listings.c["property_id", "on_market_since", "off_market_at"],
        listing_photos.c.hashes,
    )
    .join_from(match_sketches, listings)
    .outerjoin(listing_photos)
    .where(among(match_sketches.c.listing_id, "ids"))
)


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
        query = select(photo_blocks.c.key).where(among(photo_blocks.c[f"band_{band}"], "probes"))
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


class Index:
    def __init__(self, connection: Connection, excluding: Collection[int] = ()) -> None:
        self._connection = connection
        self.sketches: dict[int, Sketch] = {}
        self._asked_for = set(excluding)
        self._blocks = Blocks(connection, match_blocks)
        self._photos = Blocks(connection, photo_blocks)

    def read(self, ids: Iterable[int]) -> list[Sketch]:
        """Those of the listings that have been matched before."""
        ids = set(ids)
        for batch in batches(sorted(ids - self._asked_for)):
            self._asked_for.update(batch)
            rows: Sequence[Any] = self._connection.execute(_SKETCHES, {"ids": batch}).all()
            for listing_id, packed, founded, property_id, since, removed_at, hashes in rows:
                sketch = unpack(packed)
                sketch.id, sketch.founded, sketch.property_id = listing_id, founded, property_id
                sketch.since, sketch.removed_at = since, removed_at
                sketch.photos = unpack_hashes(hashes)
                self.sketches[sketch.id] = sketch
        return [self.sketches[n] for n in sorted(ids) if n in self.sketches]

    def file(self, sketches: Sequence[Sketch], unlisted: Container[int] = ()) -> None:
        """Add sketches to the index.

        In place of any that were read for the same listings. All but the `unlisted` become findable.
        """
        now = {one.id: set() if one.id in unlisted else blocks.filed_under(one) for one in sketches}
        before = {n: blocks.filed_under(self.sketches[n]) for n in now if n in self.sketches}
        self._blocks.read(chain(*now.values(), *before.values()))
        self._photos.read(coarse(photo) for one in sketches for photo in one.photos)
        for one in sketches:
            entry = blocks.entry(one.id, one.address.number)
            if one.id in before:
                earlier = blocks.entry(one.id, self.sketches[one.id].address.number)
                for key in before[one.id] - now[one.id] if earlier == entry else before[one.id]:
                    self._blocks.remove(key, earlier)
            for key in now[one.id]:
                self._blocks.add(key, entry)
            for photo in one.photos:
                self._photos.add(coarse(photo), blocks.entry(one.id))
            self.sketches[one.id] = one
            self._asked_for.add(one.id)

    def withdraw(self, sketches: Sequence[Sketch]) -> None:
        """Take sketches out of their blocks, which they would only crowd."""
        keys = {one: blocks.filed_under(one) for one in sketches}
        self._blocks.read(chain(*keys.values()))
        for one, its_keys in keys.items():
            for key in its_keys:
                self._blocks.remove(key, blocks.entry(one.id, one.address.number))

    def candidates(self, sketches: Sequence[Sketch]) -> dict[int, tuple[set[int], set[str]]]:
        """For each sketch, the ids of its candidates, and the kinds of block that were too crowded."""
        searched = {one.id: blocks.searched(one) for one in sketches}
        self._blocks.read(chain(*searched.values()))
        found = {one.id: blocks.members(one, searched[one.id], self._blocks.members) for one in sketches}
        if photos := {coarse(photo) for one in sketches for photo in one.photos}:
            near = near_keys(self._connection, photos, self._photos.members)
            self._photos.read(chain(*near.values()))
            for one in sketches:
                its_keys = {key: "photo" for photo in one.photos for key in near[coarse(photo)]}
                found[one.id][0].update(blocks.members(one, its_keys, self._photos.members)[0])
        return found

    def save(self, sketches: Collection[Sketch]) -> None:
        self._blocks.save()
        self._photos.save(band_columns)
        rows = [{"listing_id": one.id, "sketch": pack(one), "founded": one.founded} for one in sketches]
        put_rows(self._connection, match_sketches, rows)
