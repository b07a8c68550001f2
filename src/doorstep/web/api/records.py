"""Public records: signals, their parcels and their documents."""

import datetime as dt
from typing import Annotated

from fastapi import APIRouter, Query, Response

from doorstep.model.errors import NotFound
from doorstep.model.signal import LandUse, SignalKind
from doorstep.records.lists.rows import get_parcel, parcel_under
from doorstep.records.queries import SignalFilter, State, find_signals, get_signal
from doorstep.records.rulings import decide_signal
from doorstep.store.cursors import Position, page_of, read_cursor
from doorstep.web.api.shapes import Input, Line, Output, PageOf, Paging
from doorstep.web.security import Reader, Reviewer, SeesOwners, download_document
from doorstep.web.site import Id, TheInstallation

router = APIRouter(tags=["records"])

A_FILE: dict[str, object] = {"content": {"application/octet-stream": {}}}


class Party(Output):
    role: str
    name: str


class ParcelCandidate(Output):
    id: int
    parcel_id: str
    address: str | None
    probability: float
    fields: dict[str, str]
    """How each field compares."""


class Signal(Output):
    signal_id: int
    external_id: str | None
    kind: SignalKind
    status: str | None
    closed: bool
    date: dt.date | None
    amount: float | None
    county: str
    address: str | None
    stated_parcel_id: str | None
    case_number: str | None
    parties: list[Party] | None = None
    """Null for a role that may not see owners' details."""
    state: State
    reason: str | None
    parcel_id: str | None
    """As the roll spells it."""
    confidence: float | None
    evidence: list[ParcelCandidate] | None
    document: str
    document_id: int
    row: int | None


class ParcelFacts(Output):
    """The owner and the mailing fields are null for a role that may not see owners' details."""

    id: int
    county: str
    parcel_id: str
    address: str | None
    town: str | None
    postcode: str | None
    value: float | None
    latitude: float | None
    longitude: float | None
    absentee: bool | None
    out_of_state: bool | None
    company_owner: bool | None
    public_body: bool | None
    land_use: LandUse | None
    year_built: int | None
    last_sale_date: dt.date | None
    last_sale_price: float | None
    building_sqft: int | None
    lot_sqft: int | None
    owner: str | None = None
    mail_name: str | None = None
    mail_address: str | None = None
    mail_town: str | None = None
    mail_state: str | None = None
    mail_postcode: str | None = None


class Parcel(ParcelFacts):
    signals: list[Signal]
    property_ids: list[int]


class DocumentLink(Output):
    id: int
    name: str


class ListRow(ParcelFacts):
    joined_at: dt.datetime
    kinds_of_signal: int
    """Of its open signals. Rows with the most come first."""
    undeliverable: str | None = None
    """Why post can't reach its owner."""
    do_not_mail: str | None = None
    """The entry of your do-not-mail list that keeps it out of exports."""
    why: list[str]
    documents: list[DocumentLink]


class SignalQuery(Paging):
    county: Line | None = None
    kind: SignalKind | None = None
    state: State | None = None


class Placing(Input):
    parcel_id: Line | None
    """In the signal's county. Null says that the signal sits on no parcel."""


@router.get("/signals")
async def list_signals(
    wanted: Annotated[SignalQuery, Query()], installation: TheInstallation, caller: Reader, owners: SeesOwners
) -> PageOf[Signal]:
    which = SignalFilter(wanted.county, wanted.kind, [wanted.state] if wanted.state else [])
    after = read_cursor("signals", wanted.cursor)
    rows = await installation.reading(
        find_signals, which, owners=owners, after=after.id if after else 0, limit=wanted.limit + 1
    )
    page = page_of(rows, wanted.limit, "signals", lambda row: Position(None, row["signal_id"]))
    return PageOf[Signal].model_validate(page)


@router.get("/signals/{signal_id}")
async def one_signal(
    signal_id: Id, installation: TheInstallation, caller: Reader, owners: SeesOwners
) -> Signal:
    return Signal.model_validate(await installation.reading(get_signal, signal_id, owners=owners))


@router.put("/signals/{signal_id}/parcel")
async def match_signal(
    signal_id: Id, placing: Placing, installation: TheInstallation, caller: Reviewer, owners: SeesOwners
) -> Signal:
    """Match a signal by hand. Another reviewer's decision on it has to be undone first."""
    await installation.writing(
        decide_signal, signal_id, placing.parcel_id, installation.now(), by=caller.user.name, revise=True
    )
    return Signal.model_validate(await installation.reading(get_signal, signal_id, owners=owners))


@router.get("/parcels/{parcel}")
async def one_parcel(parcel: Id, installation: TheInstallation, caller: Reader, owners: SeesOwners) -> Parcel:
    """By the `id` that a list's row gives."""
    return Parcel.model_validate(await installation.reading(get_parcel, parcel, owners=owners))


@router.get("/properties/{property_id}/parcel")
async def parcel_of_property(
    property_id: Id, installation: TheInstallation, caller: Reader, owners: SeesOwners
) -> Parcel:
    if not (parcel := await installation.reading(parcel_under, property_id, owners=owners)):
        raise NotFound(f"No parcel is known for home {property_id}.")
    return Parcel.model_validate(parcel)


@router.get("/documents/{document_id}", response_class=Response, responses={200: A_FILE})
async def one_document(
    document_id: Id, installation: TheInstallation, caller: Reader, owners: SeesOwners
) -> Response:
    """The file that a signal was read from, for a role that may see owners' details."""
    return await download_document(installation, document_id, owners=owners)
