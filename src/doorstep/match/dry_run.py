"""What matching would make of a listing, without storing anything."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from sqlalchemy import Connection

from doorstep.catalog.gazetteer import working_gazetteer
from doorstep.match.explanation import Evidence, assess, evidence_of
from doorstep.match.index import Index
from doorstep.match.near_copies import near_copy
from doorstep.match.neighbourhood import Neighbourhood
from doorstep.match.sketch import sketch_of
from doorstep.model import Listing
from doorstep.places import locate
from doorstep.store.home import Home

Outcome = Literal["duplicate", "review", "distinct"]

_UNSTORED = 2**62  # an id newer than any listing's


@dataclass(frozen=True)
class Decision:
    """For a distinct listing, the rest is of the nearest miss. A near copy scores just enough for review."""

    outcome: Outcome
    score: float = 0.0
    evidence: Evidence = field(default_factory=list)
    listing_id: int | None = None
    property_id: int | None = None


def decide(
    home: Home,
    connection: Connection,
    listing: Listing,
    *,
    excluding: Collection[int] = (),
    photo_hashes: Sequence[int] = (),
) -> Decision:
    """`excluding` are ids of listings to overlook, such as the stored version of this one."""
    placed = replace(listing)
    with working_gazetteer(home, connection) as gazetteer:
        locate(placed, gazetteer)
    sketch = replace(sketch_of(placed), id=_UNSTORED, since=home.now(), photos=tuple(photo_hashes))
    index = Index(connection, excluding)
    index.file([sketch])
    around = Neighbourhood(connection, index, home.settings.matching)
    around.gather([sketch])
    grouping = around.regroup()
    outcomes: tuple[Outcome, ...] = ("duplicate", "review")
    for outcome, links in zip(outcomes, (grouping.links, grouping.doubts), strict=True):
        for link in links:
            if link.b == _UNSTORED:
                evidence = evidence_of(around.model, link.levels)
                return Decision(outcome, link.score, evidence, link.a, index.sketches[link.a].property_id)
    view, nearest = around.surveys[_UNSTORED], Decision("distinct")
    if view.contenders and (other := view.contenders[0].other).id in around.surveys:
        score, evidence = assess(around.model, view, around.surveys[other.id])
        nearest = Decision("distinct", score, evidence, other.id, other.property_id)
    # Its rivals may have used up the review queue's room, which makes the listing no less doubtful.
    if nearest.score >= (review := home.settings.matching.review):
        return replace(nearest, outcome="review")
    if copied := near_copy(view):
        evidence = evidence_of(around.model, copied.levels)
        return Decision("review", review, evidence, copied.other.id, copied.other.property_id)
    return nearest
