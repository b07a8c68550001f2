"""Public records: signals, their parcels and their documents."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from sqlalchemy import Connection

from doorstep.catalog.browsing_cursors import Page, Position, page_of, read_cursor
from doorstep.catalog.browsing_signals import find_signals, get_signal
from doorstep.catalog.counties import find_county
from doorstep.catalog.stored import Row
from doorstep.lists.parcel import get_parcel, parcel_under
from doorstep.match.parcels.assign import match_by_hand
from doorstep.model.refusals import NotFound
from doorstep.model.signal import SignalKind
from doorstep.store.schema.records import signals
from doorstep.web.api.record_shapes import Parcel, Signal, State
from doorstep.web.api.shapes import Input, Line, PageOf, Paging
from doorstep.web.owners import SeesOwners, download_document
from doorstep.web.security import Reader, Reviewer
from doorstep.web.site import Id, TheHome

router = APIRouter(tags=["records"])

A_FILE: dict[str, object] = {"content": {"application/octet-stream": {}}}


class SignalQuery(Paging):
    county: Line | None = None
    kind: SignalKind | None = None
    state: State | None = None


class Placing(Input):
    parcel_id: Line | None
    """In the signal's county. Null says that the signal sits on no parcel."""


@router.get("/signals")
async def list_signals(
    wanted: Annotated[SignalQuery, Query()], home: TheHome, caller: Reader, owners: SeesOwners
) -> PageOf[Signal]:
    return PageOf[Signal].model_validate(await home.reading(_page, wanted, owners))


@router.get("/signals/{signal_id}")
async def one_signal(signal_id: Id, home: TheHome, caller: Reader, owners: SeesOwners) -> Signal:
    return Signal.model_validate(await home.reading(get_signal, signal_id, owners=owners))


@router.put("/signals/{signal_id}/parcel")
async def match_signal(
    signal_id: Id, placing: Placing, home: TheHome, caller: Reviewer, owners: SeesOwners
) -> Signal:
    """Match a signal by hand."""
    await home.writing(match_by_hand, signal_id, placing.parcel_id, home.now())
    return Signal.model_validate(await home.reading(get_signal, signal_id, owners=owners))


@router.get("/parcels/{parcel}")
async def one_parcel(parcel: Id, home: TheHome, caller: Reader, owners: SeesOwners) -> Parcel:
    """By the `id` that a list's row gives."""
    return Parcel.model_validate(await home.reading(get_parcel, parcel, owners=owners))


@router.get("/properties/{property_id}/parcel")
async def parcel_of_property(property_id: Id, home: TheHome, caller: Reader, owners: SeesOwners) -> Parcel:
    if not (parcel := await home.reading(parcel_under, property_id, owners=owners)):
        raise NotFound(f"No parcel is known for property {property_id}.")
    return Parcel.model_validate(parcel)


@router.get("/documents/{document_id}", response_class=Response, responses={200: A_FILE})
async def one_document(document_id: Id, home: TheHome, caller: Reader, owners: SeesOwners) -> Response:
    """The file that a signal was read from, for a role that may see owners' details."""
    return await download_document(home, document_id, owners=owners)


def _page(connection: Connection, wanted: SignalQuery, owners: bool) -> Page[Row]:
    county_id = find_county(connection, wanted.county)["id"] if wanted.county else None
    given = {"county_id": county_id, "kind": wanted.kind, "state": wanted.state}
    conditions = [signals.c[name] == value for name, value in given.items() if value]
    after = read_cursor("signals", wanted.cursor)
    rows = find_signals(
        connection, *conditions, owners=owners, after=after.id if after else 0, limit=wanted.limit + 1
    )
    return page_of(rows, wanted.limit, "signals", lambda row: Position(None, row["signal_id"]))
