"""Whether a listing may go live. Writes nothing, so it is the dry run too."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from sqlalchemy import Connection, select

from doorstep.catalog.stored import Row, stated_listing
from doorstep.gate.held import closest_held
from doorstep.gate.publishing import stored_version
from doorstep.gate.records import evidence_json, get_submission
from doorstep.match import decide
from doorstep.match.explanation import Evidence
from doorstep.match.queries import judgements_about, listings_of, properties_of
from doorstep.model import Listing
from doorstep.model.text import fold
from doorstep.store.home import Home
from doorstep.store.schema.catalog import listings
from doorstep.store.schema.collection import sources

Outcome = Literal["approved", "review", "duplicate"]

# An edit that leaves these alone is still about the same home.
_WHICH_HOME = (
    *("transaction", "property_type", "address", "postcode", "city", "latitude", "longitude"),
    *("area_m2", "rooms", "bedrooms", "floor"),
)
# A marketplace shows an advert until it withdraws it, however long ago it last sent it.
_ON_SHOW = (listings.c.status == "active") | ((listings.c.status == "stale") & (sources.c.kind == "api"))


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    score: float = 0.0
    evidence: Evidence = field(default_factory=list)
    matched_listing_id: int | None = None
    matched_property_id: int | None = None
    matched_submission_id: int | None = None

    def to_json(self) -> dict[str, Any]:
        return vars(self) | evidence_json(self.evidence)


def judge(connection: Connection, home: Home, listing: Listing) -> Verdict:
    stored = stored_version(connection, listing.source or "", listing.external_id or "")
    if listing.availability == "gone" or (stored and _is_plain_edit(stored, listing)):
        return Verdict("approved")
    verdicts = [_against_catalog(connection, home, listing, stored), _against_held(connection, home, listing)]
    gravity = ("approved", "review", "duplicate").index
    return max(verdicts, key=lambda verdict: (gravity(verdict.outcome), verdict.score))


def _is_plain_edit(stored: Row, listing: Listing) -> bool:
    before = stated_listing(stored)
    unmoved = all(getattr(before, name) == getattr(listing, name) for name in _WHICH_HOME)
    return unmoved and stored["status"] != "removed"


def _against_catalog(connection: Connection, home: Home, listing: Listing, stored: Row | None) -> Verdict:
    found = decide(
        home, connection, listing, excluding=_already_settled(connection, stored) if stored else ()
    )
    if found.outcome == "distinct":
        return Verdict("approved", found.score)
    verdict = Verdict(found.outcome, found.score, found.evidence, found.listing_id, found.property_id)
    live = connection.execute(
        select(sources.c.name, listings.c.agent)
        .join_from(listings, sources)
        .where(listings.c.property_id == found.property_id, _ON_SHOW)
    ).all()
    # With no live advert, the home is back on the market. Either way, matching links the two.
    if all(_may_stand_beside(home, listing, source, agent) for source, agent in live):
        return replace(verdict, outcome="approved")
    return verdict


def _against_held(connection: Connection, home: Home, listing: Listing) -> Verdict:
    twin, limits = closest_held(connection, home, listing), home.settings.matching
    if twin is None or twin.score < limits.review:
        return Verdict("approved")
    other = get_submission(connection, twin.submission_id).listing
    if _may_stand_beside(home, listing, other.source, other.agent):
        return Verdict("approved")
    outcome: Outcome = "duplicate" if twin.score >= limits.duplicate else "review"
    return Verdict(outcome, twin.score, twin.evidence, matched_submission_id=twin.submission_id)


def _may_stand_beside(home: Home, listing: Listing, source: str | None, agent: str | None) -> bool:
    """On one marketplace, an agent who isn't named can't be shown to be another."""
    another = source != listing.source or bool(agent and listing.agent and fold(agent) != fold(listing.agent))
    return another and home.settings.web.other_agents == "link"


def _already_settled(connection: Connection, stored: Row) -> set[int]:
    """The listing, those that it is linked to while it is live, and homes that a person told from it."""
    own = stored["id"]
    rulings = [one for one in judgements_about(connection, [own]) if one.decision_id]
    apart = {n for one in rulings if one.verdict == "different" for n in (one.listing_a, one.listing_b)} - {
        own
    }
    homes = properties_of(connection, apart if stored["status"] == "removed" else {own, *apart}).values()
    members = listings_of(connection, {n for n in homes if n}).values()
    return {own, *(n for group in members for n in group)}
