"""The marketplace gate: an integration submits, and a reviewer settles what the model can't."""

from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple

from fastapi import APIRouter, Depends, Header, Path, Query, Request, Response
from pydantic import Field

from doorstep.accounts.callers import Caller
from doorstep.match.dry_run import Outcome
from doorstep.model import RemovalReason
from doorstep.model.errors import Forbidden
from doorstep.submissions import decisions, intake, stored, verdicts
from doorstep.web.api.listing_inputs import ListingInput
from doorstep.web.api.shapes import Finding, Input, Line, Output, PageOf, Paging
from doorstep.web.security import Reviewer, needs
from doorstep.web.site import Id, TheInstallation

router = APIRouter(prefix="/submissions", tags=["marketplace"])

MOST_IN_BULK = 1000
LARGEST_BULK = 10_000_000


class Integration(NamedTuple):
    source: str
    key_id: int


async def _integration(caller: Annotated[Caller, needs("submit")]) -> Integration:
    if not (caller.key and caller.key.source):
        raise Forbidden("Submit with an API key, which names the listings' source.")
    return Integration(caller.key.source, caller.key.id)


async def _visible_source(caller: Annotated[Caller, needs("submit", "review")]) -> str | None:
    """The source whose submissions the caller may see: an integration's own, or None (all) for a reviewer."""
    return None if caller.may("review") else (await _integration(caller)).source


Submitter = Annotated[Integration, Depends(_integration)]
VisibleSource = Annotated[str | None, Depends(_visible_source)]
IdempotencyKey = Annotated[str | None, Header(alias="Idempotency-Key", pattern="^[ -~]{1,200}$")]


class BulkInput(Input):
    listings: list[ListingInput] = Field(min_length=1, max_length=MOST_IN_BULK)
    silent: bool = True
    """Alert nobody, as for a back catalogue."""


class Approval(Input):
    same_home: bool = False
    """Link it to the home that it matched. Otherwise the two are kept apart."""
    despite: int | None = None
    """The id of a further listing that it resembles, as a 409 named it."""


class Rejection(Input):
    reason: Line | None = None


class SubmissionQuery(Paging):
    status: stored.Status | None = None


class Withdrawal(Input):
    reason: RemovalReason = "withdrawn"


class Match(Output):
    score: float | None
    """The probability that it is the matched home."""
    evidence: list[Finding]
    explanation: str
    matched_listing_id: int | None
    matched_property_id: int | None
    matched_submission_id: int | None
    """Set where it matched a submission that is held for review."""


class Verdict(Match):
    outcome: Outcome


class _Job(Output):
    id: int
    source: str
    external_id: str
    status: stored.Status


class Submission(Match, _Job):  # the last base's fields are shown first
    listing_id: int | None
    """With `property_id`, set once it is approved."""
    property_id: int | None
    reason: str | None
    webhook: Literal["pending", "sent", "failed"] | None
    webhook_error: str | None
    created_at: datetime
    decided_at: datetime | None
    listing: dict[str, Any]


def _shown(submission: stored.Submission) -> Submission:
    return Submission.model_validate(submission.to_json())


@router.post("", status_code=202)
async def submit_listing(
    listing: ListingInput,
    request: Request,
    response: Response,
    installation: TheInstallation,
    submitter: Submitter,
    idempotency_key: IdempotencyKey = None,
) -> Submission:
    """A new listing, or an edit. Poll the `Location`, or wait for the key's webhook."""
    [job] = await installation.writing(
        intake.submit, installation, *submitter, [listing.read()], idempotency_key=idempotency_key
    )
    response.headers["Location"] = f"{request.url.path}/{job.id}"
    return _shown(job)


@router.post("/bulk", status_code=202, max_body_size=LARGEST_BULK)
async def submit_listings(
    bulk: BulkInput,
    installation: TheInstallation,
    submitter: Submitter,
    idempotency_key: IdempotencyKey = None,
) -> list[Submission]:
    """A job for each listing, in order. If one is not valid, none is stored."""
    offered = [listing.read() for listing in bulk.listings]
    jobs = await installation.writing(
        intake.submit, installation, *submitter, offered, idempotency_key=idempotency_key, silent=bulk.silent
    )
    return [_shown(job) for job in jobs]


@router.post("/dry-run")
async def try_listing(body: ListingInput, installation: TheInstallation, submitter: Submitter) -> Verdict:
    """How it would end now. Stores nothing, and compares photos only by their URLs."""
    listing = intake.prepared(body.read(), submitter.source)
    verdict = await installation.reading(verdicts.judge, installation, listing)
    return Verdict.model_validate(vars(verdict) | stored.evidence_json(verdict.evidence))


@router.delete("/listings/{external_id:path}", status_code=204)
async def withdraw_listing(
    external_id: Annotated[str, Path(max_length=200)],
    query: Annotated[Withdrawal, Query()],
    installation: TheInstallation,
    submitter: Submitter,
) -> None:
    await installation.writing(intake.withdraw, installation, submitter.source, external_id, query.reason)


@router.get("")
async def list_submissions(
    query: Annotated[SubmissionQuery, Query()], installation: TheInstallation, source: VisibleSource
) -> PageOf[Submission]:
    page = await installation.reading(stored.list_submissions, source=source, **dict(query))
    return PageOf[Submission](items=[_shown(one) for one in page.items], next_cursor=page.next_cursor)


@router.get("/counts")
async def count_submissions(installation: TheInstallation, source: VisibleSource) -> dict[stored.Status, int]:
    return await installation.reading(stored.count_submissions, source)


@router.get("/{submission_id}")
async def get_submission(
    submission_id: Id, installation: TheInstallation, source: VisibleSource
) -> Submission:
    return _shown(await installation.reading(stored.get_submission, submission_id, source))


@router.post("/{submission_id}/approve")
async def approve_submission(
    submission_id: Id, installation: TheInstallation, caller: Reviewer, given: Approval | None = None
) -> Submission:
    given = given or Approval()
    return _shown(
        await installation.writing(
            decisions.approve,
            installation,
            submission_id,
            by=caller.user.name,
            same_property=given.same_home,
            despite=given.despite,
        )
    )


@router.post("/{submission_id}/reject")
async def reject_submission(
    submission_id: Id, installation: TheInstallation, caller: Reviewer, given: Rejection | None = None
) -> Submission:
    reason = given.reason if given else None
    return _shown(
        await installation.writing(
            decisions.reject, installation, submission_id, by=caller.user.name, reason=reason
        )
    )
