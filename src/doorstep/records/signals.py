"""Signals go in here. One that is met again keeps its row, and a release closes its case's earlier ones."""

import datetime as dt
import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, TypedDict

from sqlalchemy import ColumnElement, Connection, case, exists, func, select

from doorstep.model.signal import Signal
from doorstep.model.text import fold
from doorstep.records.counties import LISTS, MATCH, ONLY, UNREAD
from doorstep.records.precedence import Precedence
from doorstep.store import work
from doorstep.store.batches import Values, batches, insert_rows, update_rows
from doorstep.store.database import lock_catalog
from doorstep.store.erasures import load_erased
from doorstep.store.rows import fetch
from doorstep.store.schema.records import parcels, signals

_PLACE = ("address", "town", "postcode", "stated_parcel_id")
_STATED = ("kind", "external_id", "status", "date", "amount", "case_number", *_PLACE)
_UNPLACED = {"state": "pending", "by_hand": False}
_LAPSES = _DROPPED, _SOLD = "no longer listed", "sold since"
_ENDED_BY_A_DEED = ("foreclosure", "lis_pendens")  # a sheriff's deed often states no price
_ENDED_BY_A_SALE = (*_ENDED_BY_A_DEED, "probate", "divorce", "bankruptcy")  # an owner's troubles
_NOMINAL_PRICE = 100  # a deed to an heir or a trust states a few dollars, or none


class StoredSignal(TypedDict):
    id: int
    key: str
    digest: str
    case_key: str | None
    kind: str
    status: str | None
    date: dt.date | None
    closes: bool
    closed_as: str | None
    document_id: int
    parcel: int | None
    by_hand: bool
    address: str | None
    town: str | None
    postcode: str | None
    stated_parcel_id: str | None
    county_id: int
    parties: list[dict[str, str]]


def settle_cases(connection: Connection, county_id: int, case_keys: Collection[str]) -> None:
    """Close or reopen these cases' signals, by the records that end them.

    It starts afresh from all of a case's records, so the order of loading doesn't matter.
    """
    query = select(*signals.c[tuple(StoredSignal.__annotations__)]).filter_by(county_id=county_id)
    for batch in batches(case_keys):
        rows = fetch(connection, StoredSignal, query.where(signals.c.case_key.in_(batch)))
        endings = defaultdict(list)
        for row in rows:
            if row["closes"]:
                endings[row["case_key"]].append(row)
        changes = {}
        for row in (row for row in rows if not row["closes"]):
            status = next((one["status"] for one in endings[row["case_key"]] if _ends(one, row)), None)
            if status != row["closed_as"]:
                changes[row["id"]] = {"closed_as": status}
        update_rows(connection, signals, changes)
        if changes:
            close_lapsed(connection, signals.c.id.in_(changes))


def close_lapsed(connection: Connection, which: ColumnElement[bool]) -> None:
    """Close the signals that have left their list or whose parcel is sold. Reopen them if that changes."""
    sold = signals.c.kind.in_(_ENDED_BY_A_SALE) & exists().where(
        parcels.c.id == signals.c.parcel,
        parcels.c.last_sale_date >= signals.c.date,
        (parcels.c.last_sale_price.is_(None) & signals.c.kind.in_(_ENDED_BY_A_DEED))
        | (parcels.c.last_sale_price > _NOMINAL_PRICE),
    )
    lapse = case((signals.c.dropped, _DROPPED), (sold, _SOLD))
    by_no_record = func.coalesce(signals.c.closed_as, _SOLD).in_(_LAPSES)
    differing = signals.update().where(which, by_no_record, signals.c.closed_as.is_distinct_from(lapse))
    connection.execute(differing.values(closed_as=lapse))


def _ends(ending: StoredSignal, signal: StoredSignal) -> bool:
    days_later = (ending["date"] - signal["date"]).days if ending["date"] and signal["date"] else 0
    # Rows of one file are the items of a case, each with its own status.
    if days_later < 0 or (ending["document_id"] == signal["document_id"] and not days_later):
        return False
    if not ending["address"] and not ending["stated_parcel_id"]:
        kinds = {ending["kind"], signal["kind"]}
        return len(kinds) == 1 or kinds == {"foreclosure", "lis_pendens"}
    if ending["parcel"] or signal["parcel"]:
        return ending["parcel"] == signal["parcel"]
    return (ending["address"], ending["stated_parcel_id"]) == (signal["address"], signal["stated_parcel_id"])


@dataclass
class Intake:
    """The reading of one document."""

    county_id: int
    source_id: int
    document_id: int
    precedence: Precedence
    seen: set[str] = field(default_factory=set)  # keys
    alike: dict[str, list[int]] = field(default_factory=dict)  # the hashes of the rows with each digest
    stated: set[int] = field(default_factory=set)  # ids
    earlier: dict[str, list[str]] | None = None  # see `_earlier_keys`


def keep_signals(
    connection: Connection, intake: Intake, found: Sequence[Signal], now: dt.datetime
) -> Counter[str]:
    """Store a batch of signals.

    Counts the `new`, `updated`, `unchanged` and `repeated`, and asks for the matching.
    """
    lock_catalog(connection)
    erased = load_erased(connection)
    rows = [row for signal in found if (row := _row(intake, erased.without_parties(signal)))]
    query = select(signals).where(
        signals.c.county_id == intake.county_id, signals.c.key.in_([row["key"] for row in rows])
    )
    known = {old["key"]: old for old in fetch(connection, StoredSignal, query)}
    known |= _corrected(connection, intake, [row for row in rows if row["key"] not in known])
    known |= _read_better(connection, intake, [row for row in rows if row["key"] not in known])
    fresh: list[Values] = [row | _UNPLACED for row in rows if row["key"] not in known]
    changed = [(old, row) for row in rows if (old := known.get(row["key"])) and _is_news(intake, row, old)]
    to_match = insert_rows(connection, signals, fresh) + [old["id"] for old, _ in changed]
    intake.stated.update(to_match, (old["id"] for old in known.values()))
    changes = {
        old["id"]: row | (_UNPLACED if any(old.get(name) != row[name] for name in _PLACE) else {})
        for old, row in changed
    }
    update_rows(connection, signals, changes)
    if changes:
        close_lapsed(connection, signals.c.id.in_(changes))
    cases = [row["case_key"] for row in fresh]
    cases += [key for old, row in changed for key in (old["case_key"], row["case_key"])]
    settle_cases(connection, intake.county_id, {key for key in cases if key})
    work.enqueue(connection, MATCH, to_match, now)
    if to_match:
        work.enqueue(connection, LISTS, [ONLY], now)
    return Counter(
        new=len(fresh),
        updated=len(changed),
        unchanged=len(rows) - len(to_match),
        repeated=len(found) - len(rows),
    )


def keyed(found: Iterable[Signal]) -> Iterator[tuple[str, Signal]]:
    """One file's signals, each with the key that it would be stored under."""
    intake = Intake(0, 0, 0, Precedence(0))
    return ((row["key"], signal) for signal in found if (row := _row(intake, signal)))


def _is_news(intake: Intake, row: Values, old: StoredSignal) -> bool:
    """Whether a row should replace its stored signal. An older file doesn't undo a newer one."""
    return old["digest"] == UNREAD or bool(
        (row["key"], row["digest"]) != (old["key"], old["digest"])
        and not intake.precedence.is_overtaken(old["document_id"])
        and not intake.precedence.newer_with(old["id"], old["document_id"])
    )


def _row(intake: Intake, signal: Signal) -> Values | None:
    """A signal's values to store, or None if it repeats an earlier row of its file."""
    values: Values = {name: getattr(signal, name) for name in _STATED}
    values["parties"] = [party._asdict() for party in signal.parties]
    digest, case_key = _digest(values), _letters(signal.case_number)
    alike = intake.alike.setdefault(digest, [])
    if signal.row_hash in alike:
        return None
    key = _key(values)
    if alike:  # it differs only in a column that has no field, such as a tax year
        key = _digest((digest, len(alike)))
    elif key in intake.seen:
        key = digest
    alike.append(signal.row_hash)
    intake.seen.add(key)
    return (
        values
        | {"county_id": intake.county_id, "source_id": intake.source_id, "document_id": intake.document_id}
        | {"key": key, "digest": digest, "case_key": case_key or None, "row": signal.row}
        | {"closes": signal.closes, "closed_as": signal.status if signal.closes else None}
    )


def _key(values: Values) -> str:
    """The hash that identifies a signal across files.

    Two offices may both number their rows from 1, so the property is part of a record's identity.
    """
    case_key = _letters(values["case_number"])
    which = values["external_id"] or (case_key, values["date"], None if case_key else values["amount"])
    return _digest((values["kind"], which, _letters(values["address"]), _letters(values["stated_parcel_id"])))


def _read_better(connection: Connection, intake: Intake, rows: list[Values]) -> dict[str, StoredSignal]:
    """Stored records that were read with other columns, by their new keys.

    Such a record is the same row of this file, or its source's record without the id, date or amount.
    """
    if rows and intake.earlier is None:
        intake.earlier = _earlier_keys(connection, intake)
    if not (earlier := intake.earlier):
        return {}
    unread = ((), ("date",), ("amount",), ("date", "amount"))
    new_keys: dict[str, str] = {}
    for row in rows:
        vaguer = (_key(row | dict.fromkeys(("external_id", *names))) for names in unread)
        its = (key for clue in (f"{row['kind']} {row['row']}", *vaguer) for key in earlier.get(clue, ()))
        if old_key := next((key for key in its if key not in intake.seen and key not in new_keys), None):
            new_keys[old_key] = row["key"]
    query = select(signals).where(signals.c.county_id == intake.county_id, signals.c.key.in_(new_keys))
    return {new_keys[old["key"]]: old for old in fetch(connection, StoredSignal, query)}


def _earlier_keys(connection: Connection, intake: Intake) -> dict[str, list[str]]:
    """The keys that this source has stored, by what identifies them, and this file's by kind and row too."""
    query = select(*signals.c[("key", "document_id", "row", *_STATED)]).where(
        signals.c.county_id == intake.county_id,
        (signals.c.source_id == intake.source_id) | (signals.c.document_id == intake.document_id),
        signals.c.document_id <= intake.document_id,
    )
    keys = defaultdict(list)
    for old in connection.execute(query.order_by(signals.c.id)).mappings():
        if not old["external_id"]:
            keys[_key(dict(old))].append(old["key"])
        if old["document_id"] == intake.document_id and old["row"]:
            keys[f"{old['kind']} {old['row']}"].append(old["key"])
    return keys


def _corrected(connection: Connection, intake: Intake, rows: list[Values]) -> dict[str, StoredSignal]:
    """Stored records to which their own source now gives another address, by their new keys.

    The id alone won't do: next month's file may number its rows from 1 again.
    """
    known_by = itemgetter("county_id", "kind", "external_id", "case_key", "date")
    rows = [row for row in rows if row["external_id"] and row["case_key"]]
    keys = {known_by(row): row["key"] for row in rows}
    query = select(signals).where(
        signals.c.source_id == intake.source_id,
        signals.c.external_id.in_({row["external_id"] for row in rows}),
    )
    earlier = (old for old in fetch(connection, StoredSignal, query) if old["key"] not in intake.seen)
    return {keys[known_by(old)]: old for old in earlier if known_by(old) in keys}


def _letters(text: str | None) -> str:
    return re.sub(r"[\W_]", "", fold(text or ""))


def _digest(values: Any) -> str:
    return hashlib.blake2b(repr(values).encode(errors="replace"), digest_size=12).hexdigest()
