"""How a submission ends: by the model's verdict, and then perhaps by a reviewer's."""

from collections.abc import Callable
from functools import partial

from sqlalchemy import Connection, select

from doorstep.installation import Installation
from doorstep.match.rulings import keep_apart, merge
from doorstep.model.errors import Conflict
from doorstep.stage import Stage
from doorstep.store.database import lock_catalog
from doorstep.store.schema.submissions import submissions
from doorstep.store.work import Claim
from doorstep.submissions.intake import JUDGE
from doorstep.submissions.stored import (
    Status,
    Submission,
    get_submission,
    is_outdated,
    load_submissions,
    publish,
)
from doorstep.submissions.verdicts import hold, judge, release
from doorstep.submissions.webhook import owe_webhook


def gate_stage(installation: Installation) -> Stage:
    return Stage(JUDGE, partial(_prepare_judging, installation), batch=20)


async def _prepare_judging(installation: Installation, claim: Claim) -> Callable[[Connection], None]:
    """In turn and under the catalog's lock, so that of two twins only one gets in."""

    def commit(connection: Connection) -> None:
        lock_catalog(connection)
        for submission in load_submissions(connection, claim.subjects):
            if submission.status == "pending":
                _judge(connection, installation, submission)

    return commit


def approve(
    connection: Connection,
    installation: Installation,
    submission_id: int,
    *,
    by: str,
    same_property: bool = False,
) -> Submission:
    """It goes live: as a home of its own or, with `same_property`, as one more advert of the one it matched.

    A reviewer may also overrule the model's `duplicate`, as two flats can be alike in all that they state.
    """
    held = _take_for_ruling(connection, submission_id, "review", "duplicate")
    listing_id = publish(connection, installation, held.listing, silent=held.silent)
    twin = select(submissions.c.listing_id).filter_by(id=held.matched_submission_id)
    other = held.matched_listing_id or connection.scalar(twin)
    if same_property and other is None:
        raise Conflict("The submission that it resembles is not approved, so there is no home to join.")
    if same_property and other and other != listing_id:
        merge(connection, installation, [listing_id, other], by=by)
    elif other and other != listing_id:
        keep_apart(connection, installation, listing_id, other, by=by)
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
    _take_for_ruling(connection, submission_id, "review")
    _end(connection, installation, submission_id, "rejected", decided_by=by, reason=reason)
    return get_submission(connection, submission_id)


def _judge(connection: Connection, installation: Installation, submission: Submission) -> None:
    verdict, listing_id = judge(connection, installation, submission.listing), None
    if verdict.outcome == "approved":
        listing_id = publish(connection, installation, submission.listing, silent=submission.silent)
    elif verdict.outcome == "review":
        hold(connection, installation, submission.id, submission.listing)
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


def _take_for_ruling(connection: Connection, submission_id: int, *open_to_it: Status) -> Submission:
    lock_catalog(connection)
    submission = get_submission(connection, submission_id)
    if submission.status not in open_to_it:
        raise Conflict(f"Submission {submission_id} is not held for review: it is {submission.status}.")
    if is_outdated(connection, submission):
        raise Conflict(f"A later version of '{submission.external_id}' has been submitted.")
    release(connection, [submission_id])
    return submission


def _end(
    connection: Connection, installation: Installation, submission_id: int, status: Status, **values: object
) -> None:
    ending = submissions.update().filter_by(id=submission_id)
    connection.execute(ending.values(status=status, decided_at=installation.now(), **values))
    owe_webhook(connection, submission_id, installation.now())
