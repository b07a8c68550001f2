"""A rule as SQL over parcels. What is unknown is NULL, so neither it nor its opposite holds."""

import operator
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from sqlalchemy import ColumnElement, Select, and_, case, exists, func, not_, or_, select

from doorstep.records.lists.rules import ANY_SIGNAL, Fact, Group, Not, Rule, Signals
from doorstep.store.schema.history import events, listings, properties
from doorstep.store.schema.records import counties, parcels, property_parcels, signals

_COMPARE = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge, ">": operator.gt}
_DAY = timedelta(days=1)

PARCELS = parcels.join(counties)
OUT_OF_STATE = parcels.c.mail_state != func.coalesce(parcels.c.state, counties.c.state)
# Where the roll doesn't say, an owner who lives there does.
TOWN = func.coalesce(parcels.c.town, case((~parcels.c.absentee, parcels.c.mail_town)))
POSTCODE = func.coalesce(parcels.c.postcode, case((~parcels.c.absentee, parcels.c.mail_postcode)))


def holds(rule: Rule, now: datetime) -> ColumnElement[bool]:
    """For a query on PARCELS."""
    match rule:
        case Group("and", rules):
            return and_(*(holds(one, now) for one in rules))
        case Group(_, rules):
            return or_(*(holds(one, now) for one in rules))
        case Not(inner):
            return not_(holds(inner, now))
        case Signals():
            counted = select(signals.c.parcel).where(counts_for(rule, now)).group_by(signals.c.parcel)
            return parcels.c.id.in_(counted.having(func.count() >= rule.at_least))
        case Fact():
            return _fact(rule, now)


def counts_for(rule: Signals, now: datetime) -> ColumnElement[bool]:
    """The signals that a condition counts. One with no parcel never does."""
    wanted: list[ColumnElement[bool]] = [signals.c.parcel.is_not(None)]
    if rule.kind != ANY_SIGNAL:
        wanted.append(signals.c.kind == rule.kind)
    if rule.days:
        wanted.append(signals.c.date >= now.date() - rule.days * _DAY)
    if rule.over is not None:
        wanted.append(signals.c.amount > rule.over)
    if not rule.closed_too:
        wanted.append(signals.c.closed_as.is_(None))
    return and_(*wanted)


def _fact(fact: Fact, now: datetime) -> ColumnElement[bool]:
    match fact.name, fact.value:
        case "out_of_state", _:
            return OUT_OF_STATE
        case "listed", _:
            return parcels.c.id.in_(_live())
        case "price_cut", _:
            cut = exists().where(
                listings.c.property_id == properties.c.id,
                events.c.listing_id == listings.c.id,
                events.c.kind == "price_changed",
                events.c.new_price < events.c.old_price,
                events.c.at >= properties.c.on_market_since,
            )
            return parcels.c.id.in_(_live().where(cut))
        case "days_on_market", Decimal() as days:
            return parcels.c.id.in_(_live().where(_on_the_market(str(fact.comparison), int(days), now)))
        case "town", str(town):
            return func.lower(TOWN) == town
        case "zip", str(postcode):
            return POSTCODE.in_([postcode])
        case name, None:
            return parcels.c[name].expression
        case name, amount:
            compared: ColumnElement[bool] = _COMPARE[str(fact.comparison)](parcels.c[name], amount)
            return compared


def _live() -> Select[Any]:
    linked = select(property_parcels.c.parcel).join(properties).where(property_parcels.c.parcel.is_not(None))
    return linked.where(properties.c.status == "active")


def _on_the_market(comparison: str, days: int, now: datetime) -> ColumnElement[bool]:
    """In whole days."""
    days = min(days, 200 * 365)
    reached, passed = (properties.c.on_market_since <= now - count * _DAY for count in (days, days + 1))
    return {">=": reached, ">": passed, "<": ~reached, "<=": ~passed, "=": reached & ~passed}[comparison]
