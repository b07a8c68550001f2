"""What waits for a reviewer: pairs of listings that may be one property, and doubtful submissions."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import Field
from sqlalchemy import Connection

from doorstep.history.listings import stored_listing
from doorstep.match import rulings
from doorstep.match.review import review_count, review_queue
from doorstep.match.side_by_side import explain, facts
from doorstep.search.history import get_listing
from doorstep.submissions.decisions import approve, reject
from doorstep.submissions.stored import count_submissions, get_submission, list_submissions
from doorstep.web.pages.render import go_to, page, url
from doorstep.web.security import Reviewer
from doorstep.web.site import LARGEST_ID, Id, TheInstallation

router = APIRouter()

MOST_UNDONE = 10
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
    request: Request, installation: TheInstallation, caller: Reviewer, cursor: str | None = None
) -> Response:
    return await page(request, "review/submissions.html", **await installation.reading(_next_held, cursor))


@router.post("/submissions/{submission_id}")
async def decide_submission(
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
