"""Public records that have no parcel yet."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Request, Response

from doorstep.match.decisions import AlreadyDecided
from doorstep.model import UsageError
from doorstep.records.queries import WAITING, count_states, find_signals
from doorstep.records.rulings import decide_signal, look_up_parcel
from doorstep.web.pages.render import fragment, go_to, page, url
from doorstep.web.pages.review.decisions import QueryId, notices, too_late
from doorstep.web.security import Reviewer, SeesOwners
from doorstep.web.site import LARGEST_ID, Checkbox, Id, TheInstallation

router = APIRouter()

PAGE = 50
State = Literal["review", "unmatched"]
ParcelId = Annotated[str, Form(max_length=200)]
FormState = Annotated[State | None, Form()]
FormAfter = Annotated[int, Form(ge=0, le=LARGEST_ID)]


@router.get("/signals")
async def unmatched(
    request: Request,
    installation: TheInstallation,
    caller: Reviewer,
    owners: SeesOwners,
    state: State | None = None,
    after: Annotated[int, Query(ge=0, le=LARGEST_ID)] = 0,
    clash: QueryId = None,
) -> Response:
    states = await installation.reading(count_states, WAITING)
    state = state or ("unmatched" if set(states) == {"unmatched"} else "review")
    wanted = WAITING._replace(states=[state])
    rows = await installation.reading(find_signals, wanted, owners=owners, after=after, limit=PAGE + 1)
    return await page(
        request,
        "review/signals.html",
        state=state,
        states=states,
        signals=rows[:PAGE],
        start=after,
        after=rows[PAGE - 1]["signal_id"] if len(rows) > PAGE else None,
        **await installation.reading(notices, "records", caller, clash),
    )


@router.post("/signals/{signal_id}/parcel/look-up")
async def look_up(
    request: Request,
    installation: TheInstallation,
    caller: Reviewer,
    signal_id: Id,
    parcel_id: ParcelId,
    state: FormState = None,
    after: FormAfter = 0,
) -> Response:
    """Show the parcel of a typed id before the match is made, as a slip in the id gives another parcel."""
    parcel = await installation.reading(look_up_parcel, signal_id, parcel_id)
    return fragment(
        request, "review/looked_up.html", signal_id=signal_id, parcel=parcel, state=state, start=after
    )


@router.post("/signals/{signal_id}/parcel")
async def match_signal(
    request: Request,
    installation: TheInstallation,
    caller: Reviewer,
    signal_id: Id,
    parcel_id: ParcelId = "",
    none: Checkbox = False,
    state: FormState = None,
    after: FormAfter = 0,
) -> Response:
    if not none and not parcel_id.strip():
        raise UsageError("Give the parcel's id.")
    place = {"state": state, "after": after or None}
    try:
        await installation.writing(
            decide_signal, signal_id, None if none else parcel_id, installation.now(), by=caller.user.name
        )
    except AlreadyDecided as error:
        return too_late(request, "/signals", error, **place)
    return go_to(
        request, url("/signals", place.items()), "It is on no parcel." if none else f"Matched to {parcel_id}."
    )
