"""A table of public records as signals."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date, timedelta
from functools import lru_cache

from doorstep.model import DoorstepError, Reject, UsageError
from doorstep.model.signal import Party, Signal, SignalKind, kind_in, read_kind
from doorstep.model.text import fold
from doorstep.normalise import locale_for, read_date
from doorstep.normalise.dates import NUMERIC_DATE, DateOrder
from doorstep.places.address.postcodes import read_town, zip_code
from doorstep.records.read.columns import ROLES, SIGNALS
from doorstep.records.read.sheet import (
    NOT_YET_KNOWN,
    Sheet,
    Stated,
    Tally,
    Unfit,
    UnreadCell,
    address_of,
    identifier,
    money,
    open_sheet,
)

_VERSUS = re.compile(r"\s(?:vs?\.?|versus|-?against-?)\s", re.I)
_AND_OTHERS = re.compile(r",?\s*\bet\.? ?al\b\.?", re.I)
_ENDING_DOCUMENT = re.compile(r"release|satisf|cancel|withdrawal|dismissal|discharge|rescission", re.I)
_SPREADSHEET_DAY_ZERO = date(1899, 12, 30)


def open_signals(content: bytes, name: str, corrections: Mapping[str, str], kind: SignalKind | None) -> Sheet:
    sheet = open_sheet(content, name, SIGNALS, corrections)
    fields = set(sheet.columns.values())
    if not sheet.cells.headers or not next(sheet.cells.rows(), None):
        return sheet
    if not fields & {"address", "street", "parcel_id", "lot", "case_number"}:
        raise DoorstepError(
            "No column names a property. Name one with --map HEADER=address or --map HEADER=parcel_id. "
            f"The headers are: {', '.join(sheet.cells.headers)[:500]}"
        )
    if kind is None and not fields & {"kind", "document_type"}:
        raise DoorstepError("This table has no `kind` column. Say what it holds with --kind.")
    return sheet


def read_signals(sheet: Sheet, kind: SignalKind | None) -> Iterator[Signal | Reject]:
    order = _date_order(sheet)
    sheet.tally = Tally(["date", "amount"])
    for number, row, stated in sheet.rows():
        try:
            if row.problem:
                raise Unfit(row.problem)
            unread = _unread(stated, order)
            signal = _signal({name: stated[name] for name in stated if name not in unread}, kind, order)
            if signal.closes and "date" in unread:  # its date decides which signals it closes
                raise Unfit(unread["date"])
            signal.row, signal.row_hash = number, hash(tuple(row.cells))
            sheet.tally.count(number, signal, unread)
            several = _each_id(signal.stated_parcel_id or "")
            yield from [replace(signal, stated_parcel_id=one) for one in several] or [signal]
            if unread:
                reason = f"{'; '.join(unread.values())}. The record is kept without it"
                yield UnreadCell(row=number, reason=reason, values=sheet.reject(number, row, reason).values)
        except (Unfit, UsageError) as fault:
            reject = sheet.reject(number, row, str(fault))
            reject.external_id = stated.get("external_id")
            yield reject


def _unread(stated: Stated, order: DateOrder) -> dict[str, str]:
    """Why the row's date or amount can't be read."""
    faults = {}
    readers = {"date": lambda: _date(stated["date"], order), "amount": lambda: money(stated, "amount")}
    for name in filter(stated.__contains__, readers):
        try:
            readers[name]()
        except Unfit as fault:
            faults[name] = str(fault)
    return faults


def _signal(stated: Stated, kind: SignalKind | None, order: DateOrder) -> Signal:
    parcel_id = identifier(stated, "parcel_id")
    if not parcel_id and "block" in stated and "lot" in stated:
        parcel_id = f"Block {stated['block']} Lot {stated['lot']}"
    ending = stated["document_type"] if _ENDING_DOCUMENT.search(stated.get("document_type", "")) else ""
    town, _, postcode = read_town(stated.get("town", ""))
    signal = Signal(
        kind=kind or _kind(stated),
        external_id=identifier(stated, "external_id"),
        status=fold(ending or stated.get("status", "")).rstrip(".") or None,
        date=_date(stated["date"], order) if "date" in stated else None,
        amount=money(stated, "amount"),
        address=address_of(stated),
        town=town or None,
        postcode=zip_code(stated.get("postcode", "")) or postcode,
        stated_parcel_id=parcel_id,
        parties=_parties(stated),
        case_number=identifier(stated, "case_number"),
    )
    if signal.closes:  # a recorder gives a release a number of its own
        signal.case_number = identifier(stated, "related_case") or signal.case_number
    if fault := signal.fault():
        raise Unfit(fault)
    return signal


def _kind(stated: Stated) -> SignalKind:
    """A recorder's index has deeds and mortgages too, which are `other`."""
    if "kind" in stated:
        return kind_in(stated["kind"]) or read_kind(stated["kind"])
    return kind_in(stated.get("document_type", "")) or "other"


def _each_id(written: str) -> list[str]:
    """One sale may be of several parcels. A part such as the `22` of `A1 21 & 22` is no id by itself."""
    parts = re.split(r" ?[,;&] ?| and | / ", written, flags=re.I)
    lengths = [len(part) for part in parts]
    return parts if len(parts) > 1 and min(lengths) >= max(6, max(lengths) - 2) else []


def _parties(stated: Stated) -> list[Party]:
    names = {role: stated[role] for role in ("owner", *ROLES) if role in stated}
    if len(sides := _VERSUS.split(stated.get("case_name", ""), maxsplit=1)) == 2:
        names = dict(zip(("plaintiff", "defendant"), sides, strict=True)) | names
    return [
        Party(role, name) for role, text in names.items() if (name := _AND_OTHERS.sub("", text).strip(" ,"))
    ]


def _date_order(sheet: Sheet) -> DateOrder:
    """Counties put the month first, but a spreadsheet that saved the file again may not have."""
    header = next((header for header, field in sheet.columns.items() if field == "date"), None)
    if header is None:
        return "mdy"
    at = sheet.cells.headers.index(header)
    lead = 0
    for row in sheet.cells.rows():
        if found := NUMERIC_DATE.search(row.cells[at]):
            lead += (int(found[1]) > 12) - (int(found[3]) > 12)
            if abs(lead) > 20:
                break
    return "dmy" if lead > 0 else "mdy"


@lru_cache(maxsize=10_000)
def _date(text: str, order: DateOrder) -> date | None:
    if not text.strip("0/-: ") or NOT_YET_KNOWN.fullmatch(text):
        return None
    if re.fullmatch(r"[2-6]\d{4}(?:\.\d+)?", text):
        return _SPREADSHEET_DAY_ZERO + timedelta(days=int(text[:5]))
    written = f"{text[:4]}-{text[4:6]}-{text[6:]}" if re.fullmatch(r"(?:19|20)\d{6}", text) else text
    if day := read_date(written, locale_for(country="US", language="en"), order):
        return day
    raise Unfit(f"its date cannot be read: {text[:80]!r}")
