"""A rule as SQL over parcels. What is unknown is NULL, so neither it nor its opposite holds."""

import operator
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from sqlalchemy import ColumnElement, Double, Select, and_, case, cast, exists, func, not_, or_, select

from doorstep.model.signal import KINDS_OF_HOME
from doorstep.records.lists.other_columns import cell_under
from doorstep.records.lists.rules import ANY_SIGNAL, AREAS, Cell, Fact, Group, Not, Rule, Signals
from doorstep.store.schema.history import events, listings, properties
from doorstep.store.schema.records import counties, parcels, property_parcels, signal_places, signals

_COMPARE = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge, ">": operator.gt}
_DAY = timedelta(days=1)

PARCELS = parcels.join(counties, (counties.c.id == parcels.c.county_id) & ~parcels.c.retired)
OUT_OF_STATE = parcels.c.mail_state != func.coalesce(parcels.c.state, counties.c.state)
_KINDS = func.count(signals.c.kind.distinct())
_OPEN = signals.c.closed_as.is_(None)


def _place(part: str) -> ColumnElement[Any]:
    """The SQL for a parcel's town or ZIP code: the roll's, a resident owner's, or the latest filing's."""
    filed = (
        select(signal_places.c[part])
        .join_from(signal_places, signals)
        .where(signals.c.parcel == parcels.c.id, signal_places.c[part].is_not(None))
        .order_by(signals.c.date.desc().nulls_last(), signals.c.id.desc())
        .limit(1)
        .correlate(parcels)
    )
    at_home = case((~parcels.c.absentee, parcels.c[f"mail_{part}"]))
    return func.coalesce(parcels.c[part], at_home, filed.scalar_subquery())


TOWN, POSTCODE = _place("town"), _place("postcode")


def kinds_on(parcel: ColumnElement[int]) -> ColumnElement[int]:
    """How many kinds of open signal stack on a parcel."""
    return select(_KINDS).where(signals.c.parcel == parcel, _OPEN).correlate_except(signals).scalar_subquery()


def holds(rule: Rule, now: datetime) -> ColumnElement[bool]:
    """A rule as an SQL condition, for a query on PARCELS."""
    match rule:
        case Group("and", rules):
            quick_first = sorted(rules, key=lambda one: isinstance(one, Cell))
            return and_(*(holds(one, now) for one in quick_first))
        case Group(_, rules):
            return or_(*(holds(one, now) for one in rules))
        case Not(inner):
            return not_(holds(inner, now))
        case Signals():
            counted = select(signals.c.parcel).where(counts_for(rule, now)).group_by(signals.c.parcel)
            return parcels.c.id.in_(counted.having(func.count() >= rule.at_least))
        case Fact():
            return _fact(rule, now)
        case Cell():
            return _cell(rule)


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
        wanted.append(_OPEN)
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
            since = properties.c.on_market_since
            lasted = _lasted(str(fact.comparison), int(days), lambda n: since <= now - min(n, 73_000) * _DAY)
            return parcels.c.id.in_(_live().where(lasted))
        case "years_owned", Decimal() as years:
            sold = parcels.c.last_sale_date
            return _lasted(str(fact.comparison), int(years), lambda n: sold <= _years_before(now.date(), n))
        case "kinds_of_signal", Decimal() as count:
            stacked = select(signals.c.parcel).where(signals.c.parcel.is_not(None), _OPEN)
            stacked, compare = stacked.group_by(signals.c.parcel), _COMPARE[str(fact.comparison)]
            if compare(0, count):  # a parcel with no signal has no row to count
                return parcels.c.id.not_in(stacked.having(~compare(_KINDS, int(count))))
            return parcels.c.id.in_(stacked.having(compare(_KINDS, int(count))))
        case "town", str(town):
            return func.lower(TOWN) == town
        case "zip", str(postcode):
            return POSTCODE.in_([postcode])
        case "land_use", "residential":
            return parcels.c.land_use.in_(("residential", *KINDS_OF_HOME))
        case "land_use", use if use in KINDS_OF_HOME:
            return func.nullif(parcels.c.land_use, "residential") == use
        case name, None:
            return parcels.c[name].expression
        case name, amount:
            column = parcels.c[AREAS.get(name, name)]
            compared: ColumnElement[bool] = _COMPARE[str(fact.comparison)](column, amount)
            return compared


def _cell(test: Cell) -> ColumnElement[bool]:
    text = cell_under(test.header)
    if isinstance(test.value, str):
        return text == test.value if test.comparison == "=" else text.contains(test.value, autoescape=True)
    digits = func.replace(func.replace(func.replace(text, "$", ""), ",", ""), " ", "")
    number = case(
        (digits.regexp_match(r"^-?([0-9]{1,30}[.]?|[0-9]{0,30}[.][0-9]{1,30})$"), cast(digits, Double))
    )
    compared: ColumnElement[bool] = _COMPARE[test.comparison](number, float(test.value))
    return compared


def _live() -> Select[Any]:
    linked = select(property_parcels.c.parcel).join(properties).where(property_parcels.c.parcel.is_not(None))
    return linked.where(properties.c.status == "active")


def _lasted(
    comparison: str, count: int, at_least: Callable[[int], ColumnElement[bool]]
) -> ColumnElement[bool]:
    """The SQL that compares a duration with `count`, in whole days or years."""
    reached, passed = at_least(count), at_least(count + 1)
    return {">=": reached, ">": passed, "<": ~reached, "<=": ~passed, "=": reached & ~passed}[comparison]


def _years_before(today: date, years: int) -> date:
    return date(
        max(1, today.year - years), today.month, min(today.day, 28) if today.month == 2 else today.day
    )
