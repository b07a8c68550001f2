"""A parcel, a document, and the signals that have no parcel yet."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Request, Response

from doorstep.model import UsageError
from doorstep.records.lists.rows import get_parcel
from doorstep.records.match.assign import match_by_hand
from doorstep.records.queries import SignalFilter, count_states, find_signals, get_document
from doorstep.web.pages.render import go_to, own_path, page
from doorstep.web.security import Reviewer, SeesOwners, SignedIn, download_document
from doorstep.web.site import LARGEST_ID, Checkbox, Id, Text, TheInstallation

router = APIRouter()

PAGE = 50
After = Annotated[int, Query(ge=0, le=LARGEST_ID)]


@router.get("/parcels/{parcel}")
async def one_parcel(
    request: Request, installation: TheInstallation, caller: SignedIn, owners: SeesOwners, parcel: Id
) -> Response:
    found = await installation.reading(get_parcel, parcel, owners=owners)
    return await page(request, "records/parcel.html", parcel=found)


@router.get("/documents/{document_id}")
async def one_document(
    request: Request,
    installation: TheInstallation,
    caller: SignedIn,
    owners: SeesOwners,
    document_id: Id,
    after: After = 0,
) -> Response:
    document = await installation.reading(get_document, document_id)
    its_own = SignalFilter(document_id=document_id)
    rows = await installation.reading(find_signals, its_own, owners=owners, after=after, limit=PAGE + 1)
    return await page(
        request,
        "records/document.html",
        document=document,
        states=await installation.reading(count_states, its_own),
        signals=rows[:PAGE],
        after=rows[PAGE - 1]["signal_id"] if len(rows) > PAGE else None,
        owners=owners,
    )


@router.get("/documents/{document_id}/file")
async def document_file(
    installation: TheInstallation, caller: SignedIn, owners: SeesOwners, document_id: Id
) -> Response:
    return await download_document(installation, document_id, owners=owners)


@router.get("/signals")
async def unmatched(
    request: Request,
    installation: TheInstallation,
    caller: Reviewer,
    owners: SeesOwners,
    state: Literal["review", "unmatched"] = "review",
    after: After = 0,
) -> Response:
    rows = await installation.reading(
        find_signals, SignalFilter(states=[state]), owners=owners, after=after, limit=PAGE + 1
    )
    return await page(
        request,
        "records/unmatched.html",
        state=state,
        states=await installation.reading(count_states, SignalFilter()),
        signals=rows[:PAGE],
        start=after or None,
        after=rows[PAGE - 1]["signal_id"] if len(rows) > PAGE else None,
    )


@router.post("/signals/{signal_id}/parcel")
async def match_signal(
    request: Request,
    installation: TheInstallation,
    caller: Reviewer,
    signal_id: Id,
    parcel_id: Annotated[str, Form(max_length=200)] = "",
    none: Checkbox = False,
    back: Text = "/signals",
) -> Response:
    if not none and not parcel_id.strip():
        raise UsageError("Give the parcel's id.")
    await installation.writing(match_by_hand, signal_id, None if none else parcel_id, installation.now())
    return go_to(request, own_path(back), "It is on no parcel." if none else f"Matched to {parcel_id}.")
