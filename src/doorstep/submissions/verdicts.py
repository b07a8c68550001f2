"""Whether a listing may go live, beside the stored listings and the submissions that are held for review."""

from collections.abc import Collection
from dataclasses import replace

from sqlalchemy import Connection, select

from doorstep.history.listings import stated_listing
from doorstep.installation import Installation
from doorstep.match import blocks, decide
from doorstep.match.dry_run import Outcome, Verdict
from doorstep.match.explanation import assess
from doorstep.match.review import judgements_about, listings_of, properties_of
from doorstep.match.sketch import Sketch, pack, sketch_of, unpack
from doorstep.match.survey import survey
from doorstep.match.training import current_model
from doorstep.model import Listing
from doorstep.model.text import fold
from doorstep.places import locate
from doorstep.places.stored import working_gazetteer
from doorstep.store.rows import ListingRow
from doorstep.store.schema.collect import sources
from doorstep.store.schema.history import listings
from doorstep.store.schema.submissions import held_keys, submissions
from doorstep.submissions.stored import get_submission, stored_version

MOST_CANDIDATES = 200

# An edit that leaves these alone is still about the same home.
_WHICH_PROPERTY = (
    *("transaction", "property_type", "address", "postcode", "city", "latitude", "longitude"),
    *("area_m2", "rooms", "bedrooms", "floor"),
)
# A marketplace shows an advert until it withdraws it, however long ago it last sent it.
_ON_SHOW = (listings.c.status == "active") | ((listings.c.status == "stale") & (sources.c.kind == "api"))


def judge(connection: Connection, installation: Installation, listing: Listing) -> Verdict:
    """The graver of two verdicts: against the stored listings, and against the held submissions."""
    stored = stored_version(connection, listing.source or "", listing.external_id or "")
    if listing.availability == "gone" or (stored and _is_plain_edit(stored, listing)):
        return Verdict("approved")
    verdicts = [
        _against_catalog(connection, installation, listing, stored),
        _against_held(connection, installation, listing),
    ]
    gravity = ("approved", "review", "duplicate").index
    return max(verdicts, key=lambda verdict: (gravity(verdict.outcome), verdict.score))


def hold(connection: Connection, installation: Installation, submission_id: int, listing: Listing) -> None:
    """File a submission that waits for review, so that later ones are compared with it."""
    sketch = _sketch(connection, installation, listing)
    connection.execute(submissions.update().filter_by(id=submission_id).values(sketch=pack(sketch)))
    if rows := [{"key": key, "submission_id": submission_id} for key in blocks.filed_under(sketch)]:
        connection.execute(held_keys.insert(), rows)


def release(connection: Connection, submission_ids: Collection[int]) -> None:
    if submission_ids:
        connection.execute(held_keys.delete().where(held_keys.c.submission_id.in_(submission_ids)))
        connection.execute(
            submissions.update().where(submissions.c.id.in_(submission_ids)).values(sketch=None)
        )


def _is_plain_edit(stored: ListingRow, listing: Listing) -> bool:
    before = stated_listing(stored)
    unmoved = all(getattr(before, name) == getattr(listing, name) for name in _WHICH_PROPERTY)
    return unmoved and stored["status"] != "removed"


def _against_catalog(
    connection: Connection, installation: Installation, listing: Listing, stored: ListingRow | None
) -> Verdict:
    found = decide(
        connection, installation, listing, excluding=_already_settled(connection, stored) if stored else ()
    )
    if found.outcome == "approved":
        return Verdict("approved", found.score)
    live = connection.execute(
        select(sources.c.name, listings.c.agent)
        .join_from(listings, sources)
        .where(listings.c.property_id == found.matched_property_id, _ON_SHOW)
    ).all()
    # With no live advert, the home is back on the market. Either way, matching links the two.
    if all(_may_stand_beside(installation, listing, source, agent) for source, agent in live):
        return replace(found, outcome="approved")
    return found


def _against_held(connection: Connection, installation: Installation, listing: Listing) -> Verdict:
    if connection.scalar(select(held_keys.c.key).limit(1)) is None:
        return Verdict("approved")
    sketch = _sketch(connection, installation, listing)
    filed = select(held_keys.c.submission_id).where(held_keys.c.key.in_(list(blocks.searched(sketch))))
    query = select(*submissions.c["id", "external_id", "sketch"]).where(submissions.c.id.in_(filed))
    others = []
    for row in connection.execute(query.order_by(submissions.c.id.desc()).limit(MOST_CANDIDATES)):
        other = replace(unpack(row.sketch), id=row.id, since=installation.now())
        if (other.source, row.external_id) != (listing.source, listing.external_id):
            others.append(other)
    model = current_model(connection)
    view = survey(model, sketch, others, ())
    if not view.contenders:
        return Verdict("approved")
    best = view.contenders[0].other
    its_view = survey(model, best, [one for one in (sketch, *others) if one is not best], ())
    score, evidence = assess(model, view, its_view)
    twin, limits = get_submission(connection, best.id).listing, installation.settings.matching
    if score < limits.review or _may_stand_beside(installation, listing, twin.source, twin.agent):
        return Verdict("approved")
    outcome: Outcome = "duplicate" if score >= limits.duplicate else "review"
    return Verdict(outcome, score, evidence, matched_submission_id=best.id)


def _sketch(connection: Connection, installation: Installation, listing: Listing) -> Sketch:
    placed = replace(listing)
    with working_gazetteer(connection, installation) as gazetteer:
        locate(placed, gazetteer)
    return replace(sketch_of(placed), since=installation.now())


def _may_stand_beside(
    installation: Installation, listing: Listing, source: str | None, agent: str | None
) -> bool:
    """On one marketplace, an agent who isn't named can't be shown to be another."""
    another = source != listing.source or bool(agent and listing.agent and fold(agent) != fold(listing.agent))
    return another and installation.settings.web.other_agents == "link"


def _already_settled(connection: Connection, stored: ListingRow) -> set[int]:
    """The listing, those that it is linked to while it is live, and homes that a person told from it."""
    own = stored["id"]
    rulings = [one for one in judgements_about(connection, [own]) if one.decision_id]
    apart = {n for one in rulings if one.verdict == "different" for n in (one.listing_a, one.listing_b)} - {
        own
    }
    properties = properties_of(connection, apart if stored["status"] == "removed" else {own, *apart}).values()
    members = listings_of(connection, {n for n in properties if n}).values()
    return {own, *(n for group in members for n in group)}
