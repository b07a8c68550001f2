"""Marketplace submissions that wait for a reviewer."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Request, Response
from sqlalchemy import Connection

from doorstep.history.listings import stored_listing
from doorstep.match.side_by_side import facts
from doorstep.search.history import get_listing
from doorstep.submissions.decisions import approve, reject
from doorstep.submissions.stored import count_submissions, get_submission, list_submissions
from doorstep.web.pages.render import go_to, page
from doorstep.web.security import Reviewer
from doorstep.web.site import Id, TheInstallation

router = APIRouter()


@router.get("/submissions")
async def submissions(
    request: Request, installation: TheInstallation, caller: Reviewer, cursor: str | None = None
) -> Response:
    return await page(request, "review/submissions.html", **await installation.reading(_next_held, cursor))


@router.post("/submissions/{submission_id}")
async def decide(
    request: Request,
    installation: TheInstallation,
    caller: Reviewer,
    submission_id: Id,
    verdict: Annotated[Literal["approve", "link", "reject"], Form()],
    reason: Annotated[str | None, Form(max_length=500)] = None,
) -> Response:
    if verdict == "reject":
        await installation.writing(reject, installation, submission_id, by=caller.user.name, reason=reason)
    else:
        await installation.writing(
            approve, installation, submission_id, by=caller.user.name, same_property=verdict == "link"
        )
    return go_to(request, "/submissions", "Rejected." if verdict == "reject" else "Approved, and now live.")


def _next_held(connection: Connection, cursor: str | None) -> dict[str, Any]:
    found = list_submissions(connection, status="review", cursor=cursor, limit=1)
    shown: dict[str, Any] = {
        "counts": count_submissions(connection),
        "next_cursor": found.next_cursor,
        "held": None,
    }
    for held in found.items:
        listings, property_id = [held.listing], None
        if held.matched_listing_id:
            row = get_listing(connection, held.matched_listing_id)
            listings, property_id = [held.listing, stored_listing(row)], row["property_id"]
        elif held.matched_submission_id:
            listings.append(get_submission(connection, held.matched_submission_id).listing)
        sides = [asdict(listing) for listing in listings]
        sides[-1]["property_id"] = property_id
        shown |= {"held": held, "listings": sides, "facts": [facts(listing) for listing in listings]}
    return shown
