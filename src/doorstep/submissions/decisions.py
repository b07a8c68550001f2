"""How a submission ends: by the model's verdict, and then perhaps by a reviewer's."""

from collections.abc import Callable
from functools import partial

from sqlalchemy import Connection, func, select

from doorstep.history.removals import Proof, remove_listings
from doorstep.history.sightings import Sighting
from doorstep.installation import Installation
from doorstep.match.decisions import AlreadyDecided, Decision, log_decision, mark_undone, standing_decision
from doorstep.match.review import properties_of
from doorstep.match.rulings import keep_apart, merge, undo
from doorstep.model.errors import Conflict
from doorstep.net import Client
from doorstep.stage import Stage
from doorstep.store.database import lock_catalog
from doorstep.store.schema.match import match_decisions
from doorstep.store.schema.submissions import submissions
from doorstep.store.work import Claim
from doorstep.submissions.intake import JUDGE
from doorstep.submissions.photos import photo_hashes
from doorstep.submissions.stored import (
    Status,
    Submission,
    get_submission,
    is_outdated,
    load_submissions,
    publish,
    stored_version,
)
from doorstep.submissions.verdicts import hold, judge, other_twin, release
from doorstep.submissions.webhook import owe_webhook


class OtherTwin(Conflict):
    """A submission also resembles a live advert that the reviewer has not seen."""


def gate_stage(installation: Installation, client: Client) -> Stage:
    return Stage(JUDGE, partial(_prepare_judging, installation, client), batch=20)


async def _prepare_judging(
    installation: Installation, client: Client, claim: Claim
) -> Callable[[Connection], None]:
    """Hash the claimed submissions' photos, and return the commit that judges them.

    They are judged in turn and under the catalog's lock, so that of two twins only one gets in.
    """
    hashes = {
        one.id: await photo_hashes(installation, client, one.listing)
        for one in await installation.reading(load_submissions, claim.subjects)
        if one.status in ("pending", "review")
    }

    def commit(connection: Connection) -> None:
        lock_catalog(connection)
        for one in load_submissions(connection, hashes):
            connection.execute(submissions.update().filter_by(id=one.id).values(photo_hashes=hashes[one.id]))
            if one.status == "pending":
                _judge(connection, installation, one, hashes[one.id])
            elif one.status == "review":  # an upgrade has it filed afresh
                hold(connection, installation, one, hashes[one.id])

    return commit


def approve(
    connection: Connection,
    installation: Installation,
    submission_id: int,
    *,
    by: str,
    same_property: bool = False,
    despite: int | None = None,
) -> Submission:
    """Publish a held submission as a home of its own or, with `same_property`, as the one it matched.

    A reviewer may also overrule the model's `duplicate`, as two flats can be alike in all that they state.
    If it resembles a further live advert, `despite` must be that listing's id, and the two are kept apart.
    """
    held = _take_for_ruling(connection, submission_id)
    earlier = select(submissions.c.listing_id).filter_by(id=held.matched_submission_id)
    other = held.matched_listing_id or connection.scalar(earlier)
    if same_property and other is None:
        raise Conflict(
            "The submission that it resembles is not approved, so there is no home to join. "
            "Decide on that one first."
        )
    twin = other_twin(connection, installation, held)
    further = twin.matched_listing_id if twin else None
    if (
        same_property
        and other
        and further
        and len(set(properties_of(connection, [other, further]).values())) == 1
    ):
        further = None
    if further and further != despite:
        raise OtherTwin(
            f"It also resembles listing {further}, which is live. "
            f'To approve it all the same, send {{"despite": {further}}}.'
        )
    stored = stored_version(connection, held.source, held.external_id)
    listing_id = publish(connection, installation, held.listing, held.photo_hashes or b"", silent=held.silent)
    rulings = [
        keep_apart(connection, installation, listing_id, apart, by=by)
        for apart in {further, None if same_property else other} - {listing_id}
        if apart
    ]
    if same_property and other and other != listing_id:
        rulings.append(merge(connection, installation, [listing_id, other], by=by))
    parts = match_decisions.update().where(match_decisions.c.id.in_(rulings))
    connection.execute(parts.values(listing_a=None, listing_b=None))  # they are listed as the approval
    log_decision(
        connection,
        "link" if same_property else "approve",
        by,
        installation.now(),
        submission_id=submission_id,
        details={
            "was": held.status,
            "edit": bool(stored and stored["status"] != "removed"),
            "rulings": rulings,
        },
    )
    _end(connection, installation, submission_id, "approved", listing_id=listing_id, decided_by=by)
    return get_submission(connection, submission_id)


def reject(
    connection: Connection,
    installation: Installation,
    submission_id: int,
    *,
    by: str,
    reason: str | None = None,
) -> Submission:
    details = {"was": _take_for_ruling(connection, submission_id).status}
    log_decision(connection, "reject", by, installation.now(), submission_id=submission_id, details=details)
    _end(connection, installation, submission_id, "rejected", decided_by=by, reason=reason)
    return get_submission(connection, submission_id)


def reopen(connection: Connection, installation: Installation, decision: Decision, *, by: str) -> None:
    """Undo an approval or a rejection: the submission waits as it did before, and its submitter is told."""
    lock_catalog(connection)
    submission, details = get_submission(connection, decision["submission_id"] or 0), decision["details"]
    if is_outdated(connection, submission):
        raise Conflict(
            f"A later version of '{submission.external_id}' has been submitted, so this one is settled."
        )
    stored = stored_version(connection, submission.source, submission.external_id)
    if submission.status == "withdrawn" or (
        submission.listing_id and stored and stored["status"] == "removed"
    ):
        raise Conflict(f"'{submission.external_id}' has been withdrawn since, so there is nothing to decide.")
    if submission.listing_id:
        _unpublish(connection, installation, submission, submission.listing_id, was_edit=details["edit"])
    for ruling in details.get("rulings", ()):
        if standing_decision(connection, id=ruling):
            undo(connection, installation, ruling, by=by)
    if details["was"] == "review":
        hold(connection, installation, submission, submission.photo_hashes or b"")
    mark_undone(connection, decision["id"], by, installation.now())
    _end(
        connection,
        installation,
        submission.id,
        details["was"],
        listing_id=None,
        decided_by="model",
        reason=None,
    )


def _unpublish(
    connection: Connection,
    installation: Installation,
    approved: Submission,
    listing_id: int,
    *,
    was_edit: bool,
) -> None:
    """Take back an approved submission: an edit gives way to the version before, and a new advert goes."""
    earlier = select(func.max(submissions.c.id)).filter_by(listing_id=listing_id, status="approved")
    if was_edit and (before := connection.scalar(earlier.where(submissions.c.id < approved.id))):
        live = get_submission(connection, before)
        publish(connection, installation, live.listing, live.photo_hashes or b"", silent=True)
    else:
        proofs = {listing_id: Proof("withdrawn", "its approval was undone")}
        remove_listings(
            connection, installation, proofs, Sighting(via="file", at=installation.now(), silent=True)
        )


def _judge(connection: Connection, installation: Installation, submission: Submission, hashes: bytes) -> None:
    verdict, listing_id = judge(connection, installation, submission.listing, hashes), None
    if verdict.outcome == "approved":
        listing_id = publish(connection, installation, submission.listing, hashes, silent=submission.silent)
    elif verdict.outcome == "review":
        hold(connection, installation, submission, hashes)
    _end(
        connection,
        installation,
        submission.id,
        verdict.outcome,
        score=verdict.score,
        evidence=[list(found) for found in verdict.evidence],
        matched_listing_id=verdict.matched_listing_id,
        matched_submission_id=verdict.matched_submission_id,
        listing_id=listing_id,
        decided_by="model",
    )


def _take_for_ruling(connection: Connection, submission_id: int) -> Submission:
    lock_catalog(connection)
    submission = get_submission(connection, submission_id)
    if earlier := standing_decision(connection, submission_id=submission_id):
        raise AlreadyDecided(earlier)
    if submission.status not in ("review", "duplicate"):
        raise Conflict(f"Submission {submission_id} is not held for review: it is {submission.status}.")
    if is_outdated(connection, submission):
        raise Conflict(
            f"A later version of '{submission.external_id}' has been submitted. Decide on that one instead."
        )
    release(connection, [submission_id])
    return submission


def _end(
    connection: Connection, installation: Installation, submission_id: int, status: Status, **values: object
) -> None:
    ending = submissions.update().filter_by(id=submission_id)
    connection.execute(ending.values(status=status, decided_at=installation.now(), **values))
    owe_webhook(connection, submission_id, installation.now())
