"""What matching would make of a listing, without storing anything."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from sqlalchemy import Connection

from doorstep.installation import Installation
from doorstep.match.explanation import Evidence, assess, evidence_of
from doorstep.match.index import Index
from doorstep.match.near_copies import near_copy
from doorstep.match.regroup import Vicinity
from doorstep.match.sketch import Sketch, sketch_of
from doorstep.model import Listing
from doorstep.places import locate
from doorstep.places.stored import working_gazetteer

_UNSTORED = 2**62  # an id newer than any listing's


Outcome = Literal["approved", "review", "duplicate"]


@dataclass(frozen=True)
class Verdict:
    """Whether a listing is new, and what it resembles most. A near copy scores just enough for review."""

    outcome: Outcome
    score: float = 0.0
    evidence: Evidence = field(default_factory=list)
    matched_listing_id: int | None = None
    matched_property_id: int | None = None
    matched_submission_id: int | None = None  # of one that the gate holds for review


def decide(
    connection: Connection,
    installation: Installation,
    listing: Listing,
    *,
    excluding: Collection[int] = (),
    photo_hashes: Sequence[int] = (),
) -> Verdict:
    """Say whether a listing would be a duplicate, without storing it.

    `excluding` are ids of listings to overlook, such as the stored version of this one.
    """
    sketch = submitted_sketch(connection, installation, listing, photo_hashes)
    index = Index(connection, excluding)
    index.file([sketch])
    around = Vicinity(connection, index, installation.settings.matching)
    around.gather([sketch])
    grouping = around.regroup()
    outcomes: tuple[Outcome, ...] = ("duplicate", "review")
    for outcome, links in zip(outcomes, (grouping.links, grouping.doubts), strict=True):
        for link in links:
            if link.b == _UNSTORED:
                evidence = evidence_of(around.model, link.levels)
                return Verdict(outcome, link.score, evidence, link.a, index.sketches[link.a].property_id)
    view, nearest = around.surveys[_UNSTORED], Verdict("approved")
    if view.contenders and (other := view.contenders[0].other).id in around.surveys:
        score, evidence = assess(around.model, view, around.surveys[other.id])
        nearest = Verdict("approved", score, evidence, other.id, other.property_id)
    # Its rivals may have used up the review queue's room, which makes the listing no less doubtful.
    if nearest.score >= (review := installation.settings.matching.review):
        return replace(nearest, outcome="review")
    if copied := near_copy(view):
        evidence = evidence_of(around.model, copied.levels)
        return Verdict("review", review, evidence, copied.other.id, copied.other.property_id)
    return nearest


def submitted_sketch(
    connection: Connection, installation: Installation, listing: Listing, photo_hashes: Sequence[int] = ()
) -> Sketch:
    """The sketch of a submitted listing.

    It has no page, so that sending the original's URL can't make a copy pass for another unit.
    """
    placed = replace(listing)
    with working_gazetteer(connection, installation) as gazetteer:
        locate(placed, gazetteer)
    sketch = replace(sketch_of(placed), page=0, submitted=True, photos=tuple(photo_hashes))
    return replace(sketch, id=_UNSTORED, since=installation.now())
