"""A list's parcels, or one parcel, each with its signals and the documents that show them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, select

from doorstep.model.errors import NotFound
from doorstep.model.signal import OWNER_DETAILS, PARCEL_DETAILS, SIGNAL_KINDS
from doorstep.records.lists.conditions import OUT_OF_STATE, PARCELS, POSTCODE, TOWN, counts_for, holds
from doorstep.records.lists.do_not_mail import do_not_mail_test
from doorstep.records.lists.letters import undeliverable
from doorstep.records.lists.rules import (
    ANY_SIGNAL,
    COUNTS,
    Cell,
    Fact,
    Group,
    Not,
    Rule,
    Signals,
    leaves_of,
    read_rule,
    spaced,
    write_rule,
)
from doorstep.records.lists.saved import SavedList
from doorstep.records.queries import SignalRow, signal_query
from doorstep.store.batches import batches
from doorstep.store.cursors import Position, ResultPage, page_of, read_cursor
from doorstep.store.rows import fetch
from doorstep.store.schema.history import properties
from doorstep.store.schema.records import counties, list_members, parcels, property_parcels, signals

MOST_CITED = 3

_FACTS = ("id", "parcel_id", "address", "value", "absentee", "company_owner", "latitude", "longitude")
_OPEN_SIGNALS = Signals(ANY_SIGNAL)
_FLAGS = {
    "absentee": ("absentee owner", "the owner lives there"),
    "out_of_state": ("owner out of state", "owner in the state"),
    "company_owner": ("owned by a company", "not owned by a company"),
    "public_body": ("owned by a public body", "not owned by a public body"),
    "listed": ("on the market", "not on the market"),
    "price_cut": ("price cut", "no price cut"),
}

MOST_SIGNALS = 500
_LATEST_FIRST = (signals.c.date.desc().nulls_last(), signals.c.id)


def parcel_columns(*, owners: bool) -> list[ColumnElement[Any]]:
    """The columns to select from PARCELS, with owners' details only if `owners`."""
    derived = [counties.c.name.label("county"), TOWN.label("town"), POSTCODE.label("postcode")]
    return [
        *parcels.c[(*_FACTS, "public_body", *PARCEL_DETAILS)],
        *derived,
        OUT_OF_STATE.label("out_of_state"),
        *(parcels.c[OWNER_DETAILS] if owners else ()),
    ]


def ranked(saved: SavedList) -> Select[Any]:
    """The ids of a list's parcels. Those with the most kinds of signal come first."""
    members = select(list_members.c.parcel).where(list_members.c.list_id == saved["id"])
    return members.order_by(list_members.c.kinds_of_signal.desc(), list_members.c.parcel)


def list_page(
    connection: Connection,
    saved: SavedList,
    now: datetime,
    *,
    owners: bool,
    limit: int,
    cursor: str | None = None,
) -> ResultPage[dict[str, Any]]:
    """A page of a list's rows. Without `owners`, no name or mailing address is even read."""
    members, kinds = ranked(saved), list_members.c.kinds_of_signal
    if after := read_cursor("rank", cursor):
        rank = min(abs(int(after.value or 0)), len(SIGNAL_KINDS))
        members = members.where((kinds < rank) | ((kinds == rank) & (list_members.c.parcel > after.id)))
    rows = rows_of(connection, saved, connection.scalars(members.limit(limit + 1)).all(), now, owners=owners)
    if owners:
        entry_for = do_not_mail_test(connection, saved["owner_id"])
        rows = [row | {"undeliverable": undeliverable(row), "do_not_mail": entry_for(row)} for row in rows]
    return page_of(rows, limit, "rank", lambda row: Position(row["kinds_of_signal"], row["id"]))


def every_row(
    connection: Connection, saved: SavedList, now: datetime, *, owners: bool
) -> Iterator[dict[str, Any]]:
    for parcel_ids in batches(connection.scalars(ranked(saved)).all()):
        yield from rows_of(connection, saved, parcel_ids, now, owners=owners)


def rows_of(
    connection: Connection, saved: SavedList, parcel_ids: Sequence[int], now: datetime, *, owners: bool
) -> list[dict[str, Any]]:
    rule = read_rule(saved["rule"])
    leaves = leaves_of(rule)
    if any(isinstance(one, Fact) and one.name == "kinds_of_signal" for one in leaves):
        leaves.append(_OPEN_SIGNALS)
    cited = {
        one: _signals(connection, one, parcel_ids, now, owners) for one in leaves if isinstance(one, Signals)
    }
    facts = [one for one in leaves if not isinstance(one, Signals)]
    query = (
        select(*parcel_columns(owners=owners), *list_members.c["joined_at", "kinds_of_signal"])
        .add_columns(*(holds(fact, now).label(f"fact_{n}") for n, fact in enumerate(facts)))
        .select_from(PARCELS.join(list_members))
        .where(list_members.c.list_id == saved["id"], list_members.c.parcel.in_(parcel_ids))
    )
    by_id = {row["id"]: dict(row) for row in connection.execute(query).mappings()}
    rows = [by_id[one] for one in parcel_ids if one in by_id]
    for row in rows:
        found: dict[Rule, Any] = {fact: row.pop(f"fact_{n}") for n, fact in enumerate(facts)}
        found |= {leaf: by_parcel[row["id"]] for leaf, by_parcel in cited.items()}
        reasons = _reasons(rule, found, wanted=True) or []
        row["why"] = list(dict.fromkeys(text for text, _ in reasons))
        names = {one["document_id"]: one["document"] for _, shown_by in reasons for one in shown_by}
        row["documents"] = [{"id": one, "name": name} for one, name in names.items()]
    return rows


def _signals(
    connection: Connection, leaf: Signals, parcel_ids: Sequence[int], now: datetime, owners: bool
) -> dict[int | None, list[SignalRow]]:
    query = signal_query(owners=owners).where(signals.c.parcel.in_(parcel_ids), counts_for(leaf, now))
    by_parcel = defaultdict(list)
    for row in fetch(connection, SignalRow, query.order_by(None).order_by(*_LATEST_FIRST)):
        by_parcel[row["parcel"]].append(row)
    return by_parcel


def _reasons(rule: Rule, found: dict[Rule, Any], *, wanted: bool) -> list[tuple[str, list[SignalRow]]] | None:
    """What makes the rule come out as `wanted`; None if it doesn't."""
    match rule:
        case Not(inner):
            return _reasons(inner, found, wanted=not wanted)
        case Group(joint, rules):
            parts = [_reasons(one, found, wanted=wanted) for one in rules]
            needs_all = (joint == "and") == wanted
            if (needs_all and None in parts) or not any(parts):
                return None
            return [reason for part in parts for reason in part or ()]
        case Signals():
            if (len(found[rule]) >= rule.at_least) != wanted:
                return None
            return [(_cite(found[rule]), found[rule])] if wanted else [(_lack(rule), [])]
        case _ if found[rule] is None or bool(found[rule]) != wanted:
            return None
        case Fact("kinds_of_signal") if stacked := found[_OPEN_SIGNALS]:
            return [(" + ".join(sorted({spaced(one["kind"]) for one in stacked})), stacked)]
        case Cell():
            return [(write_rule(rule if wanted else Not(rule)), [])]
        case _:
            return [(_state(rule, wanted), [])]


def _cite(found: list[SignalRow]) -> str:
    each = [
        " ".join(filter(None, (one["kind"].replace("_", " "), one["case_number"])))
        + (f" of {one['date']}" if one["date"] else "")
        for one in found[:MOST_CITED]
    ]
    return ", ".join(each) + (f" and {len(found) - MOST_CITED} more" if len(found) > MOST_CITED else "")


def _lack(rule: Signals) -> str:
    what = "signal" if rule.kind == ANY_SIGNAL else rule.kind.replace("_", " ")
    words = [
        "no" if rule.at_least == 1 else f"fewer than {rule.at_least} of",
        what if rule.closed_too else f"open {what}",
        rule.over is not None and f"over {rule.over:,}",
        rule.days and f"within {rule.days} days",
    ]
    return " ".join(word for word in words if isinstance(word, str))


def _state(fact: Fact, is_true: bool) -> str:
    if fact.name in _FLAGS:
        return _FLAGS[fact.name][not is_true]
    is_large = isinstance(fact.value, Decimal) and fact.name not in COUNTS
    value = f"{fact.value:,}" if is_large else spaced(str(fact.value))
    return f"{spaced(fact.name)} {'' if is_true else 'not '}{fact.comparison} {value}"


def get_parcel(connection: Connection, parcel: int, *, owners: bool) -> dict[str, Any]:
    query = select(*parcel_columns(owners=owners)).select_from(PARCELS).where(parcels.c.id == parcel)
    if (row := connection.execute(query).mappings().first()) is None:
        raise NotFound(f"There is no parcel {parcel}.")
    on_it = signal_query(owners=owners).where(signals.c.parcel == parcel).order_by(None)
    on_it = on_it.order_by(*_LATEST_FIRST).limit(MOST_SIGNALS)
    listed = select(properties.c.id).join(property_parcels).where(property_parcels.c.parcel == parcel)
    return {
        **row,
        "signals": fetch(connection, SignalRow, on_it),
        "property_ids": list(connection.scalars(listed.where(properties.c.status != "merged"))),
    }


def parcel_under(connection: Connection, property_id: int, *, owners: bool) -> dict[str, Any] | None:
    parcel = connection.scalar(select(property_parcels.c.parcel).filter_by(property_id=property_id))
    return get_parcel(connection, parcel, owners=owners) if parcel else None
