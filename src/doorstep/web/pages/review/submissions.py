"""Submissions that may be adverts which are already known."""

from dataclasses import asdict
from typing import Annotated, Any, Literal, get_args

from fastapi import APIRouter, Form, Request, Response
from sqlalchemy import Connection

from doorstep.history.listings import stored_listing
from doorstep.installation import Installation
from doorstep.match import Verdict
from doorstep.match.decisions import AlreadyDecided
from doorstep.match.side_by_side import facts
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
from doorstep.web.pages.review.decisions import QueryId, notices, too_late
from doorstep.web.security import Reviewer
from doorstep.web.site import Id, TheInstallation

router = APIRouter()

Queue = Literal["review", "duplicate"]


@router.get("/submissions")
async def submissions(
    request: Request,
    installation: TheInstallation,
    caller: Reviewer,
    status: Queue = "review",
    cursor: str | None = None,
    clash: QueryId = None,
) -> Response:
    told = await installation.reading(notices, "submissions", caller, clash)
    shown = await installation.reading(_next_submission, installation, status, cursor)
    return await page(request, "review/submissions.html", queue=status, cursor=cursor, **shown, **told)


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
    place = {"status": queue if queue != "review" else None, "cursor": cursor}
    back = url("/submissions", place.items())
    try:
        if verdict == "reject":
            await installation.writing(
                reject, installation, submission_id, by=caller.user.name, reason=reason
            )
            return go_to(request, back, "Rejected.")
        await installation.writing(
            approve,
            installation,
            submission_id,
            by=caller.user.name,
            same_property=verdict == "link",
            despite=despite,
        )
    except AlreadyDecided as error:
        return too_late(request, "/submissions", error, **place)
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
