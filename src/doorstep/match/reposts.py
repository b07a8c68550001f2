"""A home that is posted again and again is matched through a few of its copies, so the next costs no more."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from doorstep.match.sketch import Sketch

NEWEST_KEPT = 2


class Reposts(NamedTuple):
    """One portal's copies of an advert, which are of one property already."""

    matched: list[Sketch]  # the first and the newest
    resting: list[Sketch]  # they are in no block, and go where the others go


def reposts_among(members: Sequence[Sketch], needed: Container[int] = ()) -> Iterator[Reposts]:
    """Find runs of re-posts, whose middle copies can rest and need not be compared.

    `members` are listings, the oldest first. None of the `needed` ids rests.
    """
    copies = defaultdict(list)
    for one in members:
        offer = None if one.removed_at else (*one.prices[:1], one.phrases)
        copies[
            one.property_id or -one.id, one.source, one.address, one.area, one.floor, one.bedrooms, offer
        ].append(one)
    for alike in copies.values():
        if resting := [one for one in alike[1:-NEWEST_KEPT] if one.id not in needed]:
            yield Reposts([alike[0], *alike[-NEWEST_KEPT:]], resting)
