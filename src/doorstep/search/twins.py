"""Properties that may be one home: a pair of their listings awaits review."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import BindParameter, Connection, bindparam, select, union_all

from doorstep.store.batches import batches
from doorstep.store.schema.history import listings
from doorstep.store.schema.match import judgements

_OWN, _OTHER = listings.alias("own"), listings.alias("other")
_IDS: BindParameter[list[int]] = bindparam("ids", expanding=True)
_DOUBTS = [
    select(judgements.c.score, _OWN.c.property_id, _OTHER.c.property_id)
    .join_from(_OWN, judgements, near == _OWN.c.id)
    .join(_OTHER, far == _OTHER.c.id)
    # Joined to an empty text, the verdict can't lead SQLite through the whole review queue.
    .where(_OWN.c.property_id.in_(_IDS), judgements.c.verdict + "" == "unsure")
    for near, far in (judgements.c["listing_a", "listing_b"], judgements.c["listing_b", "listing_a"])
]
_EITHER_WAY = union_all(*_DOUBTS)


def probable_twins(connection: Connection, property_ids: Collection[int]) -> dict[int, list[int]]:
    """For each property, the others that may be the same home, the likeliest first."""
    rows = [row for batch in batches(property_ids) for row in connection.execute(_EITHER_WAY, {"ids": batch})]
    twins: dict[int, list[int]] = defaultdict(list)
    for _, own, other in sorted(map(tuple, rows), reverse=True):
        if other != own and other not in twins[own]:
            twins[own].append(other)
    return dict(twins)
