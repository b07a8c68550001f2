"""What a rule asks and the data doesn't say, in words. An empty list is a claim, and these qualify it."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, exists, func, select

from doorstep.model.signal import KINDS_OF_HOME
from doorstep.records.lists.conditions import holds
from doorstep.records.lists.other_columns import cell_under, other_headers
from doorstep.records.lists.rules import (
    ANY_SIGNAL,
    LABELS,
    Cell,
    Fact,
    Group,
    Leaf,
    Rule,
    Signals,
    leaves_of,
    parts_of,
    spaced,
)
from doorstep.store.schema.records import parcels, property_parcels, signals

_OF_LISTINGS = ("listed", "price_cut", "days_on_market")
_NEEDS = {
    "absentee": "mailing address to compare with the site's",
    "out_of_state": "state in its mailing address",
    "company_owner": "owner's name",
    "public_body": "owner's name",
    "years_owned": "last sale date",
    "zip": "ZIP code",
}


def gaps_in(connection: Connection, rule: Rule, among: Select[int], now: datetime) -> list[str]:
    """Sentences on what the records can't answer of a rule.

    `among` selects the parcels that the rule chooses from.
    """
    if not _any(connection, among):
        return ["No roll is loaded yet."]
    found = {leaf: _gap(connection, leaf, among, now) for leaf in leaves_of(rule)}
    gaps = list(dict.fromkeys(filter(None, found.values())))
    partly_known = [leaf for leaf, gap in found.items() if not gap and not isinstance(leaf, Signals)]
    gaps += [
        f"No parcel is known to have the {_name_of(leaf)} '{spaced(str(leaf.value))}'."
        for leaf in partly_known
        if isinstance(leaf, Fact)
        and leaf.name in LABELS
        and not _any(connection, among.where(holds(leaf, now)))
    ]
    if partly_known:
        counts = (func.count().filter(holds(leaf, now).is_(None)) for leaf in partly_known)
        parts = parts_of(rule)
        # To rule out by the quick conditions first spares most parcels the reading of their other columns.
        quick = [holds(one, now).is_not(False) for one in parts if not isinstance(one, Cell)]
        possible = among.where(*quick) if len(quick) < len(parts) else among
        undecided = connection.execute(possible.where(holds(rule, now).is_(None)).with_only_columns(*counts))
        lacking = {_needs(leaf): count for leaf, count in zip(partly_known, undecided.one(), strict=True)}
        gaps += [
            f"{count:,} more might belong, but {'it has' if count == 1 else 'they have'} no {what}."
            for what, count in lacking.items()
            if count
        ]
    return gaps + _closed(connection, rule, among, now)


def _closed(connection: Connection, rule: Rule, among: Select[int], now: datetime) -> list[str]:
    """A remark on the records that have ended, if they keep more parcels off the list than are on it."""
    parts = parts_of(rule)
    wider = [replace(part, closed_too=True) if isinstance(part, Signals) else part for part in parts]
    if wider == parts:
        return []
    counts = (func.count(), func.count().filter(holds(rule, now)))
    with_closed = among.where(holds(Group("and", tuple(wider)), now))
    total, members = connection.execute(with_closed.with_only_columns(*counts)).one()
    count = total - members
    if count <= members:
        return []
    return [
        f"{count:,} more would belong, but a sale, a release or a later file has closed "
        f"{'its' if count == 1 else 'their'} records. 'including closed' counts those too."
    ]


def _gap(connection: Connection, leaf: Leaf, among: Select[int], now: datetime) -> str | None:
    match leaf:
        case Signals():
            return _signal_gap(connection, leaf, among)
        case Fact("kinds_of_signal"):
            return _signal_gap(connection, Signals(ANY_SIGNAL), among)
        case Fact(name) if name in _OF_LISTINGS:
            linked = _any(connection, among.where(parcels.c.id.in_(select(property_parcels.c.parcel))))
            return None if linked else "No advert is linked to a parcel yet."
        case Cell(header) if not _any(connection, among.where(cell_under(header).is_not(None))):
            known = ", ".join(other_headers(connection)) or "none"
            return f"No parcel has a column '{header}'. The other columns are: {known}."
    is_known = _any(connection, among.where(holds(leaf, now).is_not(None)))
    return None if is_known else f"No parcel has a known {_needs(leaf)}."


def _signal_gap(connection: Connection, leaf: Signals, among: Select[int]) -> str | None:
    what = "record" if leaf.kind == ANY_SIGNAL else f"{spaced(leaf.kind)} record"
    placed = select(signals.c.id).where(
        exists(among.where(parcels.c.id == signals.c.parcel).correlate(signals))
    )
    if leaf.kind != ANY_SIGNAL:
        placed = placed.where(signals.c.kind == leaf.kind)
    if not _any(connection, placed):
        return f"No {what} is on a parcel yet."
    asked: dict[str, ColumnElement[Any]] = {"date": signals.c.date} if leaf.days else {}
    asked |= {} if leaf.over is None else {"amount": signals.c.amount}
    gaps = []
    for name, column in asked.items():
        total, stated = connection.execute(placed.with_only_columns(func.count(), func.count(column))).one()
        if not stated:
            gaps.append(f"No {what} states its {name}.")
        elif stated < total:
            gaps.append(f"The {name} is missing from {total - stated:,} of {total:,} {what}s.")
    return " ".join(gaps) or None


def _name_of(fact: Fact) -> str:
    return _NEEDS.get(fact.name, spaced(fact.name))


def _needs(leaf: Fact | Cell) -> str:
    if isinstance(leaf, Fact) and leaf.name == "land_use" and leaf.value in KINDS_OF_HOME:
        return "land use finer than 'residential'"
    if isinstance(leaf, Fact):
        return _name_of(leaf)
    return f"{'value' if isinstance(leaf.value, str) else 'number'} under '{leaf.header}'"


def _any(connection: Connection, query: Select[Any]) -> bool:
    return connection.scalar(query.limit(1)) is not None
