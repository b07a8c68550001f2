"""Pairs of listings that may be one property."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Query, Request, Response
from sqlalchemy import Connection

from doorstep.history.listings import stored_listing
from doorstep.match.decisions import AlreadyDecided
from doorstep.match.review import Place, review_count, review_queue, waiting_pair
from doorstep.match.rulings import decide_pair
from doorstep.match.side_by_side import explain, facts
from doorstep.web.pages.navigation import needing_attention
from doorstep.web.pages.render import go_to, page, url
from doorstep.web.pages.review.decisions import PLACE, FormPlace, QueryId, notices, too_late
from doorstep.web.security import Reviewer
from doorstep.web.site import LARGEST_ID, TheInstallation

router = APIRouter()

FormId = Annotated[int, Form(ge=1, le=LARGEST_ID)]


@router.get("/review")
async def review(
    request: Request,
    installation: TheInstallation,
    caller: Reviewer,
    after: Annotated[str | None, Query(pattern=PLACE)] = None,
    a: QueryId = None,
    b: QueryId = None,
    clash: QueryId = None,
) -> Response:
    """Show the pair `a` and `b` if it awaits review, or else the next `after` the last that was skipped."""
    shown = await installation.reading(_next_pair, after, a, b)
    if not shown["waiting"] and "referer" not in request.headers:  # a bookmark, and not this tab's own link
        counts = await installation.reading(needing_attention, caller)
        if busy := next((tab for tab in ("/submissions", "/signals") if counts[tab]), None):
            return go_to(request, busy)
    told = await installation.reading(notices, "duplicates", caller, clash)
    return await page(request, "review/duplicates.html", after=after, **shown, **told)


@router.post("/review")
async def decide(
    request: Request,
    installation: TheInstallation,
    caller: Reviewer,
    a: FormId,
    b: FormId,
    verdict: Annotated[Literal["same", "different"], Form()],
    after: FormPlace = None,
) -> Response:
    same = verdict == "same"
    try:
        await installation.writing(decide_pair, installation, a, b, same=same, by=caller.user.name)
    except AlreadyDecided as error:
        return too_late(request, "/review", error, after=after)
    return go_to(request, url("/review", after=after), "Merged into one home." if same else "Kept apart.")


def _next_pair(connection: Connection, after: str | None, a: int | None, b: int | None) -> dict[str, Any]:
    waiting = review_count(connection)
    judgement = waiting_pair(connection, a, b) if a and b else None
    judgement = judgement or next(iter(review_queue(connection, limit=1, after=_place(after))), None)
    if judgement is None:
        return {"waiting": waiting, "pair": None}
    pair = explain(connection, judgement.listing_a, judgement.listing_b)
    return {
        "waiting": waiting,
        "number": waiting - review_count(connection, judgement.place),
        "place": "{:.4f},{},{}".format(*judgement.place),
        "pair": pair,
        "judgement": judgement,
        "facts": [facts(stored_listing(row)) for row in (pair.a, pair.b)],
    }


def _place(written: str | None) -> Place | None:
    if written is None:
        return None
    score, a, b = written.split(",")
    return Place(float(score), int(a), int(b))
