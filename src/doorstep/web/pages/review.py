"""Pairs of adverts that may be one home, for a person to decide."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import Field
from sqlalchemy import Connection

from doorstep.history.listings import stored_listing
from doorstep.match import rulings
from doorstep.match.review import review_count, review_queue
from doorstep.match.side_by_side import explain, facts
from doorstep.web.pages.render import go_to, page, url
from doorstep.web.security import Reviewer
from doorstep.web.site import LARGEST_ID, TheInstallation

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
