"""A table of public records as signals."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from doorstep.model import DoorstepError, Reject, Remedy, UsageError
from doorstep.model.signal import Party, Signal, SignalKind, kind_in, read_kind
from doorstep.model.text import fold
from doorstep.records.read.addresses import fullest_address, town_in
from doorstep.records.read.columns import ROLES, SIGNALS
from doorstep.records.read.id_columns import shaped_like_ids
from doorstep.records.read.notation import Unfit, names_a_day, read_day, read_money
from doorstep.records.read.sheet import (
    NEXT_COLUMN,
    Sheet,
    Stated,
    Tally,
    UnreadCell,
    identifier,
    open_sheet,
    read_fields,
)

_IDS = ("parcel_id", "external_id", "case_number", "related_case")
_VERSUS = re.compile(r"\s(?:vs?\.?|versus|-?against-?)\s", re.I)
_YES = re.compile(r"[yt1]|yes|true", re.I).fullmatch
_AND_OTHERS = re.compile(r",?\s*\bet\.? ?al\b\.?", re.I)
_ENDING_DOCUMENT = re.compile(r"release|satisf|cancel|withdrawal|dismissal|discharge|rescission", re.I)

NAME_THE_PROPERTY = Remedy(
    "Say which column holds the address or the parcel id.",
    in_terminal="Name one with --map HEADER=address or --map HEADER=parcel_id.",
    on_page="Choose the column of the address or of the parcel id below.",
)
NAME_THE_KIND = Remedy(
    "Say which kind of record it holds.",
    in_terminal="Say what it holds with --kind.",
    on_page="Choose a kind under “What it holds”.",
)


def open_signals(content: bytes, name: str, corrections: Mapping[str, str], kind: SignalKind | None) -> Sheet:
    sheet = open_sheet(content, name, SIGNALS, corrections)
    fields = set(sheet.columns.values())
    if not sheet.cells.headers or not next(sheet.cells.rows(), None):
        return sheet
    names_one = fields & {"address", "street", "parcel_id", "lot"}
    if not names_one and (header := shaped_like_ids(sheet, corrections)):
        sheet.columns[header] = "parcel_id"
    elif not names_one and "case_number" not in fields:
        raise DoorstepError(
            f"No column names a property. The headers are: {', '.join(sheet.cells.headers)[:500]}.",
            NAME_THE_PROPERTY,
        )
    if kind is None and not fields & {"kind", "document_type"}:
        raise DoorstepError("This table has no `kind` column.", NAME_THE_KIND)
    return sheet


def read_signals(sheet: Sheet, kind: SignalKind | None) -> Iterator[Signal | Reject]:
    readers: dict[str, Callable[[str], Any]] = {
        "date": partial(read_day, name="date", dates=sheet.dates("date")),
        "amount": partial(read_money, name="amount", point=sheet.point("amount")),
        **{name: partial(identifier, name=name) for name in _IDS},
    }
    sheet.tally = Tally(["date", "amount"])
    for number, row, stated in sheet.rows():
        try:
            if row.problem:
                raise Unfit(row.problem)
            found, unread = read_fields(stated, readers)
            signal = _signal({name: str(stated[name]) for name in stated if name not in unread}, kind)
            signal.date, signal.amount = found.get("date"), found.get("amount")
            if fault := signal.fault():
                raise Unfit(next((unread[name] for name in _IDS if name in unread), fault))
            if (
                signal.closes and signal.case_number and "date" in unread
            ):  # it decides which of the case's end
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


def _signal(stated: Stated, kind: SignalKind | None) -> Signal:
    parcel_id = stated.get("parcel_id")
    if not parcel_id and "block" in stated and "lot" in stated:
        parcel_id = f"Block {stated['block']} Lot {stated['lot']}"
    ending = stated["document_type"] if _ENDING_DOCUMENT.search(stated.get("document_type", "")) else ""
    town, _, postcode = town_in(stated)
    signal = Signal(
        kind=kind or _kind(stated),
        external_id=stated.get("external_id"),
        status=fold(ending or stated.get("status", "")).rstrip(".") or _closed(stated),
        address=fullest_address(stated),
        town=town or None,
        postcode=postcode,
        stated_parcel_id=parcel_id,
        parties=_parties(stated),
        case_number=stated.get("case_number"),
    )
    if signal.closes:  # a recorder gives a release a number of its own
        signal.case_number = stated.get("related_case") or signal.case_number
    return signal


def _closed(stated: Stated) -> str | None:
    """The status `closed` if a column such as `Paid in full` or `Date closed` says so, and otherwise None."""
    texts = stated.get("closed", "").split(NEXT_COLUMN)
    return "closed" if any(_YES(text) or names_a_day(text) for text in texts) else None


def _kind(stated: Stated) -> SignalKind:
    """The kind that a row states, or that its type of document names. Deeds and mortgages are `other`."""
    if "kind" in stated:
        return kind_in(stated["kind"]) or read_kind(stated["kind"])
    return kind_in(stated.get("document_type", "")) or "other"


def _each_id(written: str) -> list[str]:
    """The parcel ids in a cell that lists several, or else an empty list.

    A part such as the `22` of `A1 21 & 22` is no id by itself.
    """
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
