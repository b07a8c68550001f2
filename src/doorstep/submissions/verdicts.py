"""Whether a listing may go live, beside the stored listings and the submissions that are held for review."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from sqlalchemy import Connection, func, select

from doorstep.history.listings import stated_listing
from doorstep.installation import Installation
from doorstep.match import blocks, decide
from doorstep.match.dry_run import Outcome, Verdict, submitted_sketch
from doorstep.match.explanation import assess, evidence_of
from doorstep.match.index import coarse, unpack_hashes
from doorstep.match.model.training import current_model
from doorstep.match.near_copies import near_copy
from doorstep.match.review import judgements_about, listings_of, properties_of
from doorstep.match.sketch import pack, unpack
from doorstep.match.survey import survey
from doorstep.model import Listing
from doorstep.model.text import fold
from doorstep.store.rows import ListingRow
from doorstep.store.schema.collect import sources
from doorstep.store.schema.history import listings
from doorstep.store.schema.submissions import held_keys, submissions
from doorstep.submissions.stored import Submission, get_submission, stored_version

MOST_CANDIDATES = 200

# An edit that leaves these alone can't have become a copy of anything.
_COMPARED = (
    *("transaction", "property_type", "address", "postcode", "neighbourhood", "city", "country"),
    *("latitude", "longitude", "area_m2", "rooms", "bedrooms", "bathrooms", "floor"),
    *("price", "title", "description", "photos", "agent", "reference"),
)
# A marketplace shows an advert until it withdraws it, however long ago it last sent it.
_ON_SHOW = (listings.c.status == "active") | ((listings.c.status == "stale") & (sources.c.kind == "api"))


def judge(
    connection: Connection, installation: Installation, listing: Listing, photo_hashes: bytes = b""
) -> Verdict:
    """Decide whether a listing is approved, held for review, or a duplicate.

    It is compared with the stored listings and with the held submissions, and the graver verdict counts.
    """
    stored = stored_version(connection, listing.source or "", listing.external_id or "")
    if listing.availability == "gone" or (stored and _is_plain_edit(stored, listing)):
        return Verdict("approved")
    photos = unpack_hashes(photo_hashes)
    verdicts = [
        _against_catalog(connection, installation, listing, photos, _already_settled(connection, stored))
    ]
    if stored and stored["status"] != "removed":
        verdicts.append(_against_those_ruled_out(connection, installation, listing, photos, stored))
    else:  # a live advert came before whatever is held
        verdicts.append(_against_held(connection, installation, listing, photos))
    gravity = ("approved", "review", "duplicate").index
    return max(verdicts, key=lambda verdict: (gravity(verdict.outcome), verdict.score))


def other_twin(connection: Connection, installation: Installation, held: Submission) -> Verdict | None:
    """The verdict on a live advert that a submission resembles besides the one it was held for, if any."""
    settled = _already_settled(connection, stored_version(connection, held.source, held.external_id))
    if held.matched_property_id:
        settled.update(listings_of(connection, [held.matched_property_id]).get(held.matched_property_id, ()))
    found = _against_catalog(
        connection, installation, held.listing, unpack_hashes(held.photo_hashes), settled
    )
    return None if found.outcome == "approved" else found


def hold(connection: Connection, installation: Installation, held: Submission, photo_hashes: bytes) -> None:
    """File a submission that waits for review, so that later ones are compared with it."""
    release(connection, [held.id])
    sketch = submitted_sketch(connection, installation, held.listing, unpack_hashes(photo_hashes))
    connection.execute(submissions.update().filter_by(id=held.id).values(sketch=pack(sketch)))
    keys = {*blocks.filed_under(sketch), *map(coarse, sketch.photos)}
    if rows := [{"key": key, "submission_id": held.id} for key in keys]:
        connection.execute(held_keys.insert(), rows)


def release(connection: Connection, submission_ids: Collection[int]) -> None:
    if submission_ids:
        connection.execute(held_keys.delete().where(held_keys.c.submission_id.in_(submission_ids)))
        connection.execute(
            submissions.update().where(submissions.c.id.in_(submission_ids)).values(sketch=None)
        )


def _is_plain_edit(stored: ListingRow, listing: Listing) -> bool:
    before = stated_listing(stored)
    unmoved = all(getattr(before, name) == getattr(listing, name) for name in _COMPARED)
    return unmoved and stored["status"] != "removed"


def _against_catalog(
    connection: Connection,
    installation: Installation,
    listing: Listing,
    photos: Sequence[int],
    excluding: Collection[int],
) -> Verdict:
    found = decide(connection, installation, listing, excluding=excluding, photo_hashes=photos)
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


def _against_those_ruled_out(
    connection: Connection,
    installation: Installation,
    listing: Listing,
    photos: Sequence[int],
    stored: ListingRow,
) -> Verdict:
    """Hold an edit for review if it has become a duplicate since a reviewer settled a doubt about it.

    To settle a doubt is not to allow a plain copy, so they are asked again.
    """
    own = set(listings_of(connection, [stored["property_id"] or 0]).get(stored["property_id"] or 0, ()))
    ruled_on = select(func.max(submissions.c.score)).filter_by(listing_id=stored["id"])
    score = connection.scalar(ruled_on.where(submissions.c.decided_by != "model"))
    if score is None or score >= installation.settings.matching.duplicate:
        return Verdict("approved")
    found = _against_catalog(connection, installation, listing, photos, own | {stored["id"]})
    return replace(found, outcome="review") if found.outcome == "duplicate" else Verdict("approved")


def _against_held(
    connection: Connection, installation: Installation, listing: Listing, photos: Sequence[int]
) -> Verdict:
    if connection.scalar(select(held_keys.c.key).limit(1)) is None:
        return Verdict("approved")
    sketch = submitted_sketch(connection, installation, listing, photos)
    keys = [*blocks.searched(sketch), *map(coarse, photos)]
    filed = select(held_keys.c.submission_id).where(held_keys.c.key.in_(keys))
    query = select(*submissions.c["id", "external_id", "sketch", "photo_hashes"]).where(
        submissions.c.id.in_(filed)
    )
    others = []
    for row in connection.execute(query.order_by(submissions.c.id.desc()).limit(MOST_CANDIDATES)):
        other = replace(
            unpack(row.sketch), id=row.id, since=sketch.since, photos=unpack_hashes(row.photo_hashes)
        )
        if (other.source, row.external_id) != (listing.source, listing.external_id):
            others.append(other)
    model, limits = current_model(connection), installation.settings.matching
    view, found = survey(model, sketch, others, ()), Verdict("approved")
    if view.contenders:
        best = view.contenders[0].other
        its_view = survey(model, best, [one for one in (sketch, *others) if one is not best], ())
        score, evidence = assess(model, view, its_view)
        if score >= limits.review:
            outcome: Outcome = "duplicate" if score >= limits.duplicate else "review"
            found = Verdict(outcome, score, evidence, matched_submission_id=best.id)
    if found.outcome == "approved" and (copied := near_copy(view)):
        evidence = evidence_of(model, copied.levels)
        found = Verdict("review", limits.review, evidence, matched_submission_id=copied.other.id)
    if found.matched_submission_id:
        twin = get_submission(connection, found.matched_submission_id).listing
        if not _may_stand_beside(installation, listing, twin.source, twin.agent):
            return found
    return Verdict("approved")


def _may_stand_beside(
    installation: Installation, listing: Listing, source: str | None, agent: str | None
) -> bool:
    """Whether a listing may go live beside this advert of the same home: another agent's, if allowed.

    On one marketplace, an agent who isn't named can't be shown to be another.
    """
    another = source != listing.source or bool(agent and listing.agent and fold(agent) != fold(listing.agent))
    return another and installation.settings.web.other_agents == "link"


def _already_settled(connection: Connection, stored: ListingRow | None) -> set[int]:
    """The ids of the listings that a submission need not be compared with.

    They are its stored version, those linked to that while it is live, and homes that a person told from it.
    """
    if stored is None:
        return set()
    own = stored["id"]
    rulings = [one for one in judgements_about(connection, [own]) if one.decision_id]
    apart = {n for one in rulings if one.verdict == "different" for n in (one.listing_a, one.listing_b)} - {
        own
    }
    properties = properties_of(connection, apart if stored["status"] == "removed" else {own, *apart}).values()
    members = listings_of(connection, {n for n in properties if n}).values()
    return {own, *(n for group in members for n in group)}
