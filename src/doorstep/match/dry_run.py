"""What matching would make of a listing, without storing anything."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from sqlalchemy import Connection

from doorstep.installation import Installation
from doorstep.match.evidence import Levels
from doorstep.match.explanation import Evidence, assess, evidence_of
from doorstep.match.index import Index
from doorstep.match.location import SAME_BUILDING
from doorstep.match.look_alikes import FEW
from doorstep.match.regroup import Vicinity
from doorstep.match.sketch import sketch_of
from doorstep.match.survey import Fit, Survey
from doorstep.model import Listing
from doorstep.places import locate
from doorstep.places.stored import working_gazetteer

_NEAR = {("address", level) for level in (*SAME_BUILDING, "same street")} | {("distance", "within 200 m")}
_ALIKE_TITLES = ("same", "alike")
_TELL_APART = {
    *((field, "different") for field in ("rooms", "bathrooms", "floor", "type")),
    *(("address", level) for level in ("other name", "other street", "other street, same number")),
    *(("distance", level) for level in ("within 500 m", "over 500 m")),
    *(("place", level) for level in ("other district", "other city")),
    *(("look-alikes", level) for level in ("many", "a crowd")),
    ("rooms", "one apart"),
    ("size", "over 8% apart"),
    ("type", "both rooms"),
    ("title", "same but for a number"),
    ("reference", "different at one agent"),
    ("photos", "none in common"),
}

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
    """`excluding` are ids of listings to overlook, such as the stored version of this one."""
    placed = replace(listing)
    with working_gazetteer(connection, installation) as gazetteer:
        locate(placed, gazetteer)
    sketch = replace(sketch_of(placed), id=_UNSTORED, since=installation.now(), photos=tuple(photo_hashes))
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
    if copied := _near_copy(view):
        evidence = evidence_of(around.model, copied.levels)
        return Verdict("review", review, evidence, copied.other.id, copied.other.property_id)
    return nearest


def _near_copy(view: Survey) -> Fit | None:
    """The likeliest original. None if many homes fit as well, as in a new development."""
    fits = [fit for (one, _), fit in view.fits.items() if one is view.sketch and _could_be_copy(fit.levels)]
    if view.twins or len({fit.other.property_id for fit in fits}) > FEW:
        return None
    return max(fits, key=lambda fit: (fit.log_odds, -fit.other.id), default=None)


def _could_be_copy(levels: Levels) -> bool:
    if levels.get("price") not in ("same", "within 5%") or not _TELL_APART.isdisjoint(levels.items()):
        return False
    alike_titles = levels.get("title") in _ALIKE_TITLES
    if not _NEAR.isdisjoint(levels.items()):
        return alike_titles or levels.get("size", "").startswith(("same", "within 3%"))
    return alike_titles and "size" in levels and "place" in levels
