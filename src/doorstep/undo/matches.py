"""Take back the matching that a run caused.

The matcher's result depends a little on the order of arrival, so only the journal gives the earlier homes
back exactly. Where later adverts have been matched with the run's, all of them are matched afresh instead.
"""

from collections.abc import Collection

from sqlalchemy import Connection, select

from doorstep.history.properties import move_listings
from doorstep.match.clones import mark_clones
from doorstep.match.index import Index
from doorstep.match.judgements import judgements_of
from doorstep.match.sketch import unpack
from doorstep.store.batches import batches
from doorstep.store.journal import read_rows
from doorstep.store.schema.history import FACT_NAMES, listings, properties
from doorstep.store.schema.match import judgements, match_sketches
from doorstep.undo.footprint import MATCHED, Footprint, among
from doorstep.undo.rows import put_back

_FACTS = set(FACT_NAMES) - {"first_seen_at", "on_market_since", "off_market_at", "status", "availability"}


def unmatch(connection: Connection, footprint: Footprint, waiting: Collection[int]) -> set[int]:
    """Take back a run's matching, and return the listings that have to be matched again.

    Call it before the run's listings are deleted. `waiting` are those that the run asked to have matched,
    and that have not been.
    """
    near = _vicinity(connection, footprint)
    is_exact = _is_as_left(connection, footprint, near, waiting)
    _restore_sketches(connection, footprint, founders_too=is_exact)
    if is_exact:
        put_back(connection, judgements, footprint.changes[judgements])
        earlier = {n: one.before for (n,), one in footprint.changes[listings].items() if one.before}
        homes = {n: before["property_id"] for n, before in earlier.items() if "property_id" in before}
        move_listings(connection, homes)
        put_back(connection, listings, footprint.changes[listings], only=MATCHED - {"property_id"})
    mark_clones(connection, footprint.added, [])
    return set() if is_exact else near - footprint.added


def _vicinity(connection: Connection, footprint: Footprint) -> set[int]:
    """The listings that the run wrote or judged, the others of their homes, and any judged with those."""
    near = footprint.touched | {n for (n,) in footprint.changes[listings]}
    for before, after in footprint.changes[judgements].values():
        near.update((before or after or {})[end] for end in ("listing_a", "listing_b"))
    homes = {n for (n,) in among(connection, select(listings.c.property_id), listings.c.id, near)} - {None}
    near.update(n for (n,) in among(connection, select(listings.c.id), listings.c.property_id, homes))
    return near.union(*((one.a, one.b) for one in judgements_of(connection, near)))


def _is_as_left(
    connection: Connection, footprint: Footprint, near: set[int], waiting: Collection[int]
) -> bool:
    """Whether the journal holds all the matching that these listings have had since the run began."""
    changes = footprint.changes
    earlier = [change.before for change in changes[listings].values() if change.before]
    homes = {before["property_id"] for before in earlier if "property_id" in before}
    named = near.union(before["copy_of"] for before in earlier if before.get("copy_of"))
    for table, ids in ((listings, named), (properties, homes)):  # another undo may have deleted some
        if len(list(among(connection, select(table.c.id), table.c.id, ids))) < len(ids):
            return False
    later = select(*judgements.c["id", "listing_a", "listing_b"]).where(footprint.later(judgements))
    if any((n,) not in changes[judgements] and near & {a, b} for n, a, b in connection.execute(later).all()):
        return False
    made = {key for key, change in changes[judgements].items() if change.after is not None}
    if len(read_rows(connection, judgements, made, ())) < len(made):
        return False
    for key, now in read_rows(connection, listings, changes[listings], sorted(MATCHED)).items():
        before, after = changes[listings][key]
        left = (dict.fromkeys(MATCHED) if before is None else {}) | (after or {})
        if any(now[name] != left[name] for name in MATCHED & left.keys()):
            return False
        was_matched_elsewhere = key not in changes[match_sketches] and key[0] not in waiting
        if before and was_matched_elsewhere and _FACTS & before.keys():
            return False
    return True


def _restore_sketches(connection: Connection, footprint: Footprint, *, founders_too: bool) -> None:
    """Put back the match sketches that the run changed, and take its new ones out of the index.

    A sketch remembers earlier prices, so matching afresh would not rid it of the run's.
    """
    earlier = {n: one.before for (n,), one in footprint.changes[match_sketches].items() if one.before}
    for batch in batches([*footprint.added, *earlier]):
        index, restored = Index(connection), []
        sketches = index.read(batch)
        index.withdraw([one for one in sketches if one.id in footprint.added])
        for one in (one for one in sketches if one.id in earlier):
            before = earlier[one.id]
            sketch = unpack(before["sketch"]) if "sketch" in before else one
            sketch.id, sketch.photos = one.id, one.photos
            sketch.founded = before.get("founded", one.founded) if founders_too else one.founded
            restored.append(sketch)
        index.file(restored)
        index.save(restored)
