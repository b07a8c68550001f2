"""The stored sketches and blocks, as one transaction sees them. Nothing is written before `save`."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import Any

from sqlalchemy import Connection, bindparam, select

from doorstep.match import keys
from doorstep.match.blocks import Blocks
from doorstep.match.photo_index import band_columns, coarse, near_keys, unpack_hashes
from doorstep.match.sketch import Sketch, pack, unpack
from doorstep.store.batches import batches, put_rows
from doorstep.store.schema.catalog import listings
from doorstep.store.schema.matching import listing_photos, match_blocks, match_sketches, photo_blocks

_SKETCHES = (
    select(
        *match_sketches.c["listing_id", "sketch", "founded"],
        *listings.c["property_id", "on_market_since", "off_market_at"],
        listing_photos.c.hashes,
    )
    .join_from(match_sketches, listings)
    .outerjoin(listing_photos)
    .where(match_sketches.c.listing_id.in_(bindparam("ids")))
)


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

    def file(self, sketches: Sequence[Sketch]) -> None:
        """Make sketches findable, in place of any that were read for the same listings."""
        now = {one.id: keys.filed_under(one) for one in sketches}
        before = {n: keys.filed_under(self.sketches[n]) for n in now if n in self.sketches}
        self._blocks.read(chain(*now.values(), *before.values()))
        self._photos.read(coarse(photo) for one in sketches for photo in one.photos)
        for one in sketches:
            entry = keys.entry(one.id, one.address.number)
            if one.id in before:
                earlier = keys.entry(one.id, self.sketches[one.id].address.number)
                for key in before[one.id] - now[one.id] if earlier == entry else before[one.id]:
                    self._blocks.remove(key, earlier)
            for key in now[one.id]:
                self._blocks.add(key, entry)
            for photo in one.photos:
                self._photos.add(coarse(photo), keys.entry(one.id))
            self.sketches[one.id] = one
            self._asked_for.add(one.id)

    def candidates(self, sketches: Sequence[Sketch]) -> dict[int, tuple[set[int], set[str]]]:
        """For each sketch, the ids of its candidates, and the kinds of block that were too crowded."""
        searched = {one.id: keys.searched(one) for one in sketches}
        self._blocks.read(chain(*searched.values()))
        found = {one.id: keys.members(one, searched[one.id], self._blocks.members) for one in sketches}
        if photos := {coarse(photo) for one in sketches for photo in one.photos}:
            near = near_keys(self._connection, photos, self._photos.members)
            self._photos.read(chain(*near.values()))
            for one in sketches:
                its_keys = {key: "photo" for photo in one.photos for key in near[coarse(photo)]}
                found[one.id][0].update(keys.members(one, its_keys, self._photos.members)[0])
        return found

    def save(self, sketches: Collection[Sketch]) -> None:
        self._blocks.save()
        self._photos.save(band_columns)
        rows = [{"listing_id": one.id, "sketch": pack(one), "founded": one.founded} for one in sketches]
        put_rows(self._connection, match_sketches, rows)
