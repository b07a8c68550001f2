"""How a submission ends: by the model's verdict, and then perhaps by a reviewer's."""

from collections.abc import Callable

from sqlalchemy import Connection, select

from doorstep.catalog.stored import lock_catalog
from doorstep.gate.held import hold, release
from doorstep.gate.publishing import publish
from doorstep.gate.records import Status, Submission, get_submission, is_outdated, load_submissions
from doorstep.gate.telling import owe_webhook
from doorstep.gate.verdicts import judge
from doorstep.match.rulings import keep_apart, merge
from doorstep.model.refusals import Conflict
from doorstep.store.home import Home
from doorstep.store.schema.submissions import submissions
from doorstep.store.work import Claim


async def prepare_judging(home: Home, claim: Claim) -> Callable[[Connection], None]:
    """For `JUDGE` work. In turn and under the catalog's lock, so that of two twins only one gets in."""

    def commit(connection: Connection) -> None:
        for submission in load_submissions(connection, claim.subjects):
            if submission.status == "pending":
                _judge(connection, home, submission)

    return commit


def approve(
    connection: Connection, home: Home, submission_id: int, *, by: str, same_home: bool = False
) -> Submission:
    """It goes live: as a home of its own or, with `same_home`, as one more advert of the one it matched.

    A reviewer may also overrule the model's `duplicate`, as two flats can be alike in all that they state.
    """
    held = _take_for_ruling(connection, submission_id, "review", "duplicate")
    listing_id = publish(connection, home, held.listing, silent=held.silent)
    twin = select(submissions.c.listing_id).filter_by(id=held.matched_submission_id)
    other = held.matched_listing_id or connection.scalar(twin)
    if same_home and other is None:
        raise Conflict("The submission that it resembles is not approved, so there is no home to join.")
    if same_home and other and other != listing_id:
        merge(home, connection, [listing_id, other], by=by)
    elif other and other != listing_id:
        keep_apart(home, connection, listing_id, other, by=by)
    _end(connection, home, submission_id, "approved", listing_id=listing_id, decided_by=by)
    return get_submission(connection, submission_id)


def reject(
    connection: Connection, home: Home, submission_id: int, *, by: str, reason: str | None = None
) -> Submission:
    _take_for_ruling(connection, submission_id, "review")
    _end(connection, home, submission_id, "rejected", decided_by=by, reason=reason)
    return get_submission(connection, submission_id)


def _judge(connection: Connection, home: Home, submission: Submission) -> None:
    verdict, listing_id = judge(connection, home, submission.listing), None
    if verdict.outcome == "approved":
        listing_id = publish(connection, home, submission.listing, silent=submission.silent)
    elif verdict.outcome == "review":
        hold(connection, home, submission.id, submission.listing)
    _end(
        connection,
        home,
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


def _end(connection: Connection, home: Home, submission_id: int, status: Status, **values: object) -> None:
    ending = submissions.update().filter_by(id=submission_id)
    connection.execute(ending.values(status=status, decided_at=home.now(), **values))
    owe_webhook(connection, submission_id, home.now())
