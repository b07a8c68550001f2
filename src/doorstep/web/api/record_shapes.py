"""Signals, parcels and the rows of lists, as the API gives them."""

import datetime as dt
from typing import Literal

from doorstep.model.signal import SignalKind
from doorstep.web.api.shapes import Output

State = Literal["pending", "matched", "review", "unmatched", "dismissed"]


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
    why: list[str]
    documents: list[DocumentLink]
