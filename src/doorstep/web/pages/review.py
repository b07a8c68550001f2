"""What waits for a reviewer: pairs of listings that may be one property, and doubtful submissions."""

from dataclasses import asdict
from typing import Annotated, Any, Literal, get_args

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import Field
from sqlalchemy import Connection

from doorstep.history.listings import stored_listing
from doorstep.installation import Installation
from doorstep.match import Verdict, rulings
from doorstep.match.review import review_count, review_queue
from doorstep.match.side_by_side import explain, facts
from doorstep.search.history import get_listing
from doorstep.submissions.decisions import OtherTwin, approve, reject
from doorstep.submissions.stored import (
    Submission,
    count_open,
    count_submissions,
    get_submission,
    open_to_review,
)
from doorstep.submissions.verdicts import other_twin
from doorstep.web.pages.render import go_to, page, url
from doorstep.web.security import Reviewer
from doorstep.web.site import LARGEST_ID, Id, TheInstallation

router = APIRouter()

MOST_UNDONE = 10
Queue = Literal["review", "duplicate"]
FormId = Annotated[int, Form(ge=1, le=LARGEST_ID)]
Skipped = Annotated[int, Form(ge=0, le=LARGEST_ID)]


@router.get("/review")
async def review(
    request: Request,
    installation: TheInstallation,
    caller: Reviewer,
    decision: Annotated[list[int], Query(default_factory=list)],
    skip: Annotated[int, Query(ge=0, le=LARGEST_ID)] = 0,
) -> Response:
    """`decision` holds the latest decisions of this sitting, to be undone from the last."""
    return await page(
        request, "review/duplicates.html", decisions=decision, **await installation.reading(_next_pair, skip)
    )


@router.post("/review")
async def decide(
    request: Request,
    installation: TheInstallation,
    caller: Reviewer,
    a: FormId,
    b: FormId,
    verdict: Annotated[Literal["same", "different"], Form()],
    decision: Annotated[list[int], Form(default_factory=list)],
    skip: Skipped = 0,
) -> Response:
    def rule(connection: Connection) -> int:
        if verdict == "same":
            return rulings.merge(connection, installation, [a, b], by=caller.user.name)
        return rulings.keep_apart(connection, installation, a, b, by=caller.user.name)

    made = [*decision, await installation.writing(rule)]
    return go_to(request, _queue(made, skip), "Merged into one home." if verdict == "same" else "Kept apart.")


@router.post("/review/undo")
async def undo(
    request: Request,
    installation: TheInstallation,
    caller: Reviewer,
    decision: Annotated[list[Annotated[int, Field(ge=1, le=LARGEST_ID)]], Form(min_length=1)],
    skip: Skipped = 0,
) -> Response:
    await installation.writing(lambda connection: rulings.undo(connection, installation, decision[-1]))
    return go_to(request, _queue(decision[:-1], skip), "Undone.")


def _queue(decisions: list[int], skip: int) -> str:
    return url("/review", [("decision", one) for one in decisions[-MOST_UNDONE:]], skip=skip or None)


def _next_pair(connection: Connection, skip: int) -> dict[str, Any]:
    found: dict[str, Any] = {"waiting": review_count(connection), "skip": skip, "pair": None}
    for judgement in review_queue(connection, limit=1, offset=skip):
        pair = explain(connection, judgement.listing_a, judgement.listing_b)
        found |= {
            "pair": pair,
            "judgement": judgement,
            "facts": [facts(stored_listing(row)) for row in (pair.a, pair.b)],
        }
    return found


@router.get("/submissions")
async def submissions(
    request: Request,
    installation: TheInstallation,
    caller: Reviewer,
    status: Queue = "review",
    cursor: str | None = None,
) -> Response:
    shown = await installation.reading(_next_submission, installation, status, cursor)
    return await page(request, "review/submissions.html", queue=status, cursor=cursor, **shown)


@router.post("/submissions/{submission_id}")
async def decide_submission(
    request: Request,
    installation: TheInstallation,
    caller: Reviewer,
    submission_id: Id,
    verdict: Annotated[Literal["approve", "link", "reject"], Form()],
    reason: Annotated[str | None, Form(max_length=500)] = None,
    despite: Annotated[int | None, Form()] = None,
    queue: Annotated[Queue, Form()] = "review",
    cursor: Annotated[str | None, Form(max_length=200)] = None,
) -> Response:
    back = url("/submissions", status=queue if queue != "review" else None, cursor=cursor or None)
    if verdict == "reject":
        await installation.writing(reject, installation, submission_id, by=caller.user.name, reason=reason)
        return go_to(request, back, "Rejected.")
    try:
        await installation.writing(
            approve,
            installation,
            submission_id,
            by=caller.user.name,
            same_property=verdict == "link",
            despite=despite,
        )
    except OtherTwin:
        return go_to(request, back, "Not approved yet: an advert like it has gone live meanwhile.")
    return go_to(request, back, "Approved, and now live.")


def _next_submission(
    connection: Connection, installation: Installation, status: Queue, cursor: str | None
) -> dict[str, Any]:
    found = open_to_review(connection, status, cursor)
    shown: dict[str, Any] = {
        "counts": count_submissions(connection),
        "waiting": {one: count_open(connection, one) for one in get_args(Queue)},
        "next_cursor": found.next_cursor,
        "held": None,
    }
    for held in found.items:
        twin = other_twin(connection, installation, held)
        matched = _pair(connection, held, held)
        shown |= {"held": held, "matched": matched, "twin": twin and _pair(connection, held, twin)}
    return shown


def _pair(connection: Connection, held: Submission, match: Submission | Verdict) -> dict[str, Any]:
    """A submission beside what it resembles, which is labelled as it stands now."""
    listings, roles, row = [held.listing], ["Submitted"], None
    listing_id = match.matched_listing_id
    if match.matched_submission_id:
        earlier = get_submission(connection, match.matched_submission_id)
        if not (listing_id := earlier.listing_id):
            listings.append(earlier.listing)
            roles.append("Also waiting" if earlier.status == "review" else earlier.status.capitalize())
    if listing_id:
        row = get_listing(connection, listing_id)
        listings.append(stored_listing(row))
        roles.append("Off the market" if row["status"] == "removed" else "Listed")
    sides = [asdict(listing) for listing in listings]
    sides[-1]["property_id"] = row["property_id"] if row else None
    compared = [facts(listing) for listing in listings]
    return {
        "listing_id": listing_id,
        "sides": sides,
        "facts": compared,
        "evidence": match.evidence,
        "roles": roles,
    }
