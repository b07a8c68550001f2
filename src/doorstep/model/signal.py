"""A row of a county roll, and a public record that may sit on one."""

import datetime as dt
import re
from dataclasses import dataclass, field, fields
from decimal import Decimal
from typing import Any, Literal, NamedTuple, get_args

from doorstep.model.errors import UsageError
from doorstep.model.plain import plain

SignalKind = Literal[
    "foreclosure",
    "lis_pendens",
    "tax_delinquency",
    "lien",
    "probate",
    "violation",
    "eviction",
    "bankruptcy",
    "divorce",
    "vacancy",
    "permit",
    "other",
]
SIGNAL_KINDS: tuple[SignalKind, ...] = get_args(SignalKind)
LandUse = Literal["house", "multi_family", "condo", "residential", "land", "commercial", "other"]
KINDS_OF_HOME = ("house", "multi_family", "condo")  # `residential` is one of these, but the roll doesn't say
LAND_USES: tuple[LandUse, ...] = get_args(LandUse)
OWNING_ROLES = ("owner", "defendant", "debtor", "decedent", "grantor", "grantee")
OWNER_DETAILS = ("owner", "mail_name", "mail_address", "mail_town", "mail_state", "mail_postcode")
OR = "; or "  # between a signal's addresses, where its record doesn't say which is its parcel's

_KIND_WORDS: dict[SignalKind, str] = {
    "lis_pendens": r"lis pendens|notice of pendency",
    "foreclosure": r"foreclos|notice of default|(?:sheriff|trustee|referee)'?s'? sale|notice of sale",
    "violation": r"violation|code enforcement|order to (?:abate|correct|repair)",
    "tax_delinquency": r"delinquen\w+ (?:\w+ )?tax|tax delinquen|tax sale|unpaid (?:\w+ )?taxes",
    "probate": r"probate|letters (?:testamentary|of administration)|notice to creditors",
    "eviction": r"eviction|unlawful detainer|notice to quit",
    "bankruptcy": r"bankruptcy",
    "divorce": r"divorce|dissolution of marriage",
    "lien": r"\bliens?\b",
}
_ENDED = re.compile(
    r"\b(?:cancel+(?:ed|ation)?|released?|satisf(?:ied|action)|withdra(?:wn|wal)|dismiss(?:ed|al)"
    r"|discontinu\w+|discharged?|closed?|abated|paid|redeemed|resolved|complied|corrected|expired"
    r"|rescinded|rescission|void(?:ed)?|terminated|in compliance|inactive|cured|sold)\b"
)
_NOT_YET = re.compile(r"\b(?:not|no|non|never|partial|partially|partly|part|pending|awaiting|to be|open)\b")


class Party(NamedTuple):
    role: str  # such as plaintiff, defendant, owner, debtor, creditor, decedent or attorney
    name: str


@dataclass(slots=True, kw_only=True)
class Signal:
    kind: SignalKind
    external_id: str | None = None
    status: str | None = None  # as stated, in lower case
    date: dt.date | None = None
    amount: Decimal | None = None
    address: str | None = None
    town: str | None = None  # where it is stated apart from the address
    postcode: str | None = None
    stated_parcel_id: str | None = None
    parties: list[Party] = field(default_factory=list)
    case_number: str | None = None
    row: int | None = None
    row_hash: int = field(default=0, compare=False, repr=False)  # of all its cells, used or not

    @property
    def closes(self) -> bool:
        """Whether it records a cancellation, a release or the like."""
        status = (self.status or "").replace("_", " ")
        return bool(_ENDED.search(status)) and not _NOT_YET.search(status)

    def fault(self) -> str | None:
        """Why it doesn't meet the contract. A release needs only the case that it ends."""
        if self.address or self.stated_parcel_id or (self.closes and self.case_number):
            return None
        return "it names no property: it has neither an address nor a parcel id"


DetailKind = Literal["choice", "year", "date", "money", "area"]


@dataclass(slots=True, kw_only=True)
class Parcel:
    parcel_id: str  # as the roll spells it
    block: str | None = None
    lot: str | None = None
    address: str | None = None
    town: str | None = None
    state: str | None = None
    postcode: str | None = None
    owner: str | None = None
    previous_owner: str | None = None
    mail_name: str | None = None
    mail_address: str | None = None
    mail_town: str | None = None
    mail_state: str | None = None
    mail_postcode: str | None = None
    value: Decimal | None = None
    land_value: Decimal | None = None
    building_value: Decimal | None = None
    latitude: float | None = None
    longitude: float | None = None
    boundary: str | None = None  # a GeoJSON geometry
    land_use: LandUse | None = field(default=None, metadata={"kind": "choice"})
    year_built: int | None = field(default=None, metadata={"kind": "year"})
    last_sale_date: dt.date | None = field(default=None, metadata={"kind": "date"})
    last_sale_price: Decimal | None = field(default=None, metadata={"kind": "money"})
    building_sqft: int | None = field(default=None, metadata={"kind": "area"})
    lot_sqft: int | None = field(default=None, metadata={"kind": "area"})
    other_ids: list[str] | None = None  # such as its account number, which a record may cite instead
    other_columns: dict[str, str] | None = None  # by header, as written. They may hold owners' details


# What a roll says of the property itself. Each is read, stored and kept by its kind.
PARCEL_DETAILS: dict[str, DetailKind] = {
    one.name: one.metadata["kind"] for one in fields(Parcel) if one.metadata
}


def kind_in(text: str) -> SignalKind | None:
    """The kind that a title or a type of document names."""
    return next((kind for kind, words in _KIND_WORDS.items() if re.search(words, text, re.I)), None)


def read_kind(text: str) -> SignalKind:
    kind = "_".join(re.findall(r"[a-z]+", text.lower()))
    if kind not in SIGNAL_KINDS:
        raise UsageError(f"There is no kind '{text}'. Choose from {', '.join(SIGNAL_KINDS)}.")
    return kind


def plain_signal(signal: Signal) -> dict[str, Any]:
    """An unstored signal as plain values. Its county, parcel and document are None."""
    stated = ("external_id", "kind", "status", "date", "amount", "address", "stated_parcel_id", "case_number")
    return (
        {name: plain(getattr(signal, name)) for name in stated}
        | {"parties": [party._asdict() for party in signal.parties]}
        | dict.fromkeys(("county", "parcel_id", "confidence", "document"))
    )
