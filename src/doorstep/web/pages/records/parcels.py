"""A parcel, and a document."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from doorstep.records.lists.rows import get_parcel
from doorstep.records.queries import SignalFilter, count_states, find_signals, get_document
from doorstep.web.pages.render import page
from doorstep.web.security import SeesOwners, SignedIn, download_document
from doorstep.web.site import LARGEST_ID, Id, TheInstallation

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
