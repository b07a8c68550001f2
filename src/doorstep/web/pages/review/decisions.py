"""The list of decisions, their undoing, and what every queue's page says of them."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request, Response
from sqlalchemy import Connection

from doorstep.accounts.callers import Caller
from doorstep.match.decisions import AlreadyDecided, Decision
from doorstep.match.review import properties_of, waiting_pair
from doorstep.records.queries import get_signal
from doorstep.review.decisions import Queue, get_decision, last_decision, list_decisions, undo_decision
from doorstep.store.cursors import Position, write_cursor
from doorstep.web.pages.render import go_to, page, url
from doorstep.web.security import Reviewer
from doorstep.web.site import LARGEST_ID, Id, TheInstallation

router = APIRouter()

PAGE = 50
PLACE = r"^[01]\.\d{4},\d{1,18},\d{1,18}$"  # of a pair in its queue
QueryId = Annotated[int | None, Query(ge=1, le=LARGEST_ID)]
FormPlace = Annotated[str | None, Form(pattern=PLACE)]


@router.get("/decisions")
async def decisions(
    request: Request, installation: TheInstallation, caller: Reviewer, cursor: str | None = None
) -> Response:
    found = await installation.reading(list_decisions, cursor, PAGE)
    return await page(request, "review/decisions.html", decisions=found.items, cursor=found.next_cursor)


@router.post("/decisions/{decision_id}/undo")
async def undo(
    request: Request,
    installation: TheInstallation,
    caller: Reviewer,
    decision_id: Id,
    after: FormPlace = None,
) -> Response:
    """Undo a decision and go to what it was about, so that the next key rules on that."""
    undone = await installation.writing(undo_decision, installation, decision_id, by=caller.user.name)
    return go_to(request, await installation.reading(_page_of, undone, after), "Undone.")


def _page_of(connection: Connection, undone: Decision, after: str | None) -> str:
    if signal_id := undone["signal_id"]:
        signal = get_signal(connection, signal_id, owners=False)
        if signal["parcel"]:
            return f"/parcels/{signal['parcel']}"
        waits = signal["state"] in ("review", "unmatched")
        return url("/signals", state=signal["state"], after=signal_id - 1) if waits else "/decisions"
    if submission_id := undone["submission_id"]:
        cursor = write_cursor("id", Position(None, submission_id + 1))
        return url("/submissions", status=undone["details"]["was"], cursor=cursor)
    a, b = undone["listing_a"], undone["listing_b"]
    if not (a and b):
        return "/decisions"
    if waiting_pair(connection, a, b):
        return url("/review", a=a, b=b, after=after)
    return f"/homes/{properties_of(connection, [a])[a]}"


def notices(connection: Connection, queue: Queue, caller: Caller, clash: int | None) -> dict[str, Any]:
    """The values for review/notices.html. `clash` is the decision that came before this reviewer's answer."""
    return {
        "last": last_decision(connection, queue, caller.user.name),
        "clash": get_decision(connection, clash) if clash else None,
    }


def too_late(request: Request, path: str, error: AlreadyDecided, **place: object) -> Response:
    """Redirect to the next item, with a notice of the earlier decision that stands."""
    return go_to(request, url(path, place.items(), clash=error.decision["id"]))
