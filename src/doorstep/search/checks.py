"""Each kind of rule as SQL and as a test in memory, side by side. The two forms must agree.

Both have three outcomes: a home passes, fails, or its value is unknown. A home that fails no rule is a match:
a sure one if it passes them all, and otherwise a possible one.
"""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    FromClause,
    Table,
    and_,
    case,
    cast,
    false,
    func,
    literal,
    or_,
    select,
    true,
)

from doorstep.search import attributes, commutes, prices, terms, words
from doorstep.search.estimates import over_estimate, over_estimate_sql
from doorstep.search.filters import Filters, Kind, Rule
from doorstep.search.geometry import SLACK_KM, Box, box_around, crossings, haversine, haversine_at, pin_of
from doorstep.search.outcomes import Candidate, Condition, Outcomes, Query, Verdict, between, between_sql
from doorstep.search.values import RESTRICTIONS, Circle, Point, read_attribute, read_commute_limit
from doorstep.store.batches import batches
from doorstep.store.features import states
from doorstep.store.rows import Facts, ListingRow
from doorstep.store.schema.collect import sources
from doorstep.store.schema.columns import Key
from doorstep.store.schema.history import properties

_MOST_BEDROOMS = {"studio": 0, "room": 1}


def matching(filters: Filters, table: Table) -> Condition:
    """The filters as a WHERE clause for `properties` or `listings`. It says nothing of `status`."""
    conditions = []
    for rule, value in filters.rules:
        passes, unknown = _outcomes(_query(filters, table), rule, value)
        if unknown is None:
            conditions.append(~passes if rule.excludes else passes)
        elif rule.excludes:
            conditions.append((unknown | passes if filters.strict else passes).is_not(True))
        else:
            conditions.append(passes if filters.strict else passes | unknown)
    return and_(true(), *conditions)


def leaves_doubt(filters: Filters) -> bool:
    """Whether a match of these filters can be only possible."""
    return bool(_doubts(filters, properties))


def in_doubt(filters: Filters, table: Table) -> Condition:
    """The SQL condition that a match is only possible, as a value that was asked about is unknown."""
    return or_(false(), *(doubt for _, _, doubt in _doubts(filters, table)))


def unknown_values(
    connection: Connection, table: Table, filters: Filters, ids: Collection[int]
) -> dict[int, list[str]]:
    """For each of these matches, the names of the values that were asked about but are unknown."""
    unknown: dict[int, list[str]] = {n: [] for n in ids}
    doubts = _doubts(filters, table) if ids else []
    flags = [case((doubt, 1), else_=0) for _, _, doubt in doubts]
    for batch in batches(ids) if doubts else ():
        query = select(*table.c["id", "place_key", "price"], *flags).where(table.c.id.in_(batch))
        for n, place_key, price, *raised in connection.execute(query):
            facts = {"place_key": place_key, "price": price}
            asked = (one for one, flag in zip(doubts, raised, strict=True) if flag)
            unknown[n] = list(dict.fromkeys(_what_is_unknown(facts, rule, value) for rule, value, _ in asked))
    return unknown


def match(filters: Filters, facts: Facts, listings: Sequence[ListingRow]) -> list[str] | None:
    """None if the home fails; otherwise the names of the values that were asked about but are unknown.

    `facts` is a property's row and `listings` are its listings' rows, or both are one listing's.
    """
    unknown = []
    candidate = Candidate(facts, [one for one in listings if one["status"] == facts["status"]], filters)
    for rule, value in filters.rules:
        verdict = _CHECKS[rule.kind][1](candidate, rule, value)
        if verdict is None and not filters.strict:
            unknown.append(_what_is_unknown(facts, rule, value))
        elif verdict is None or verdict == rule.excludes:
            return None
    return list(dict.fromkeys(unknown))


def _query(filters: Filters, table: Table) -> Query:
    return Query(table, filters.currency, filters.period, filters.owner_id)


@lru_cache(maxsize=256)
def _outcomes(query: Query, rule: Rule, value: Any) -> Outcomes:
    """The SQL conditions for one rule.

    They are cached, as one page asks for them to list, count, map and explain its matches.
    """
    return _CHECKS[rule.kind][0](query, rule, value)


def _doubts(filters: Filters, table: Table) -> list[tuple[Rule, Any, Condition]]:
    """Each rule whose value may be unknown, with the condition that it is."""
    doubts = list[tuple[Rule, Any, Condition]]()
    for rule, value in () if filters.strict else filters.rules:
        passes, unknown = _outcomes(_query(filters, table), rule, value)
        if unknown is not None:
            doubts.append((rule, value, unknown & passes.is_not(True)))
    return doubts


def _what_is_unknown(facts: Mapping[str, Any], rule: Rule, value: Any) -> str:
    if rule.kind == "attribute":
        return read_attribute(value).name.replace("_", " ")
    if rule.kind == "commute":
        return rule.subject.format(read_commute_limit(value).name)
    if rule.kind == "place" and facts["place_key"]:
        return "neighbourhood"
    if rule.kind == "price" and facts["price"] is not None:
        return "price in the search's currency and period"
    return rule.subject.format(value)


def _range_sql(query: Query, rule: Rule, ends: Sequence[Any]) -> Outcomes:
    home = query.table.c
    least = home.bedrooms if rule.column == "rooms" else None
    most = (
        case(_MOST_BEDROOMS, value=home.property_type, else_=home.rooms)
        if rule.column == "bedrooms"
        else None
    )
    return between_sql(home[rule.column], ends[0], ends[1], least, most)


def _range(candidate: Candidate, rule: Rule, ends: Sequence[Any]) -> Verdict:
    """Test a number against a range. Where it is unknown, rooms and bedrooms bound each other."""
    facts = candidate.facts
    least = facts["bedrooms"] if rule.column == "rooms" else None
    most = (
        _MOST_BEDROOMS.get(facts["property_type"] or "", facts["rooms"])
        if rule.column == "bedrooms"
        else None
    )
    return between(facts.get(rule.column), ends[0], ends[1], least, most)


def _estimate_sql(query: Query, _: Rule, ends: Sequence[Any]) -> Outcomes:
    return between_sql(over_estimate_sql(query.table), ends[0], ends[1], literal(0.0), literal(0.0))


def _estimate(candidate: Candidate, _: Rule, ends: Sequence[Any]) -> Verdict:
    """Test the percentage over the estimate.

    A home with no estimate may be fairly priced, but it is neither a bargain nor dear.
    """
    return between(over_estimate(candidate.facts), ends[0], ends[1], 0, 0)


def _one_of_sql(query: Query, rule: Rule, allowed: Any) -> Outcomes:
    column = query.table.c[rule.column]
    return Outcomes(column.in_(allowed if isinstance(allowed, tuple) else [allowed]), column.is_(None))


def _one_of(candidate: Candidate, rule: Rule, allowed: Any) -> Verdict:
    value = candidate.facts.get(rule.column)
    return None if value is None else value in (allowed if isinstance(allowed, tuple) else [allowed])


def _feature_sql(query: Query, _: Rule, name: str) -> Outcomes:
    has, lacks = (states(query.table.c.features, name, value) for value in (True, False))
    return Outcomes(has, None if name in RESTRICTIONS else ~lacks)


def _feature(candidate: Candidate, _: Rule, name: str) -> Verdict:
    """Test a feature. A restriction that is not stated is absent, and any other feature is unknown."""
    return candidate.facts["features"].get(name, False if name in RESTRICTIONS else None)


def _full_text_sql(query: Query, _: Rule, restrictions: Sequence[str] | None) -> Outcomes:
    denied = (states(query.table.c.features, name, False) for name in restrictions or ())
    is_read = query.any_listing(query.members.c.detailed_at.is_not(None))
    return Outcomes(and_(*denied) | is_read if restrictions else is_read, true())


def _full_text(candidate: Candidate, _: Rule, restrictions: Sequence[str] | None) -> Verdict:
    """True once enough has been read to rule things out, and otherwise unknown.

    What a card doesn't mention may be on its page. Only restrictions can be denied by the card itself.
    """
    denied = restrictions and all(candidate.facts["features"].get(name) is False for name in restrictions)
    return bool(denied or any(listing["detailed_at"] for listing in candidate.listings)) or None


def _agent_sql(query: Query, _: Rule, names: Sequence[str]) -> Outcomes:
    agent = query.members.c.agent
    named = cast(agent, Key).regexp_match(terms.in_any_spelling(tuple(names)))
    return Outcomes(query.any_listing(named), ~query.any_listing(agent.is_not(None)))


def _agent(candidate: Candidate, _: Rule, names: Sequence[str]) -> Verdict:
    agents = [one["agent"] for one in candidate.listings if one["agent"] is not None]
    return any(re.search(terms.in_any_spelling(tuple(names)), agent) for agent in agents) if agents else None


def _source_sql(query: Query, rule: Rule, names: tuple[str, ...]) -> Outcomes:
    theirs = from_sources(names, query.members)
    return Outcomes(~query.any_listing(~theirs) if rule.excludes else query.any_listing(theirs))


def _source(candidate: Candidate, rule: Rule, names: tuple[str, ...]) -> Verdict:
    """Test the home's sources. An exclusion applies only if all of its adverts are on those sources."""
    return (all if rule.excludes else any)(listing["source"] in names for listing in candidate.listings)


def place_ranges(keys: tuple[str, ...], place: ColumnElement[str]) -> tuple[list[Condition], list[Condition]]:
    """The ranges of an index that are inside these places, and those that may be."""
    children = ((place > f"{key}/") & (place < f"{key}0") for key in keys)  # "0" follows "/"
    return [place.in_(keys), *children], [place.is_(None), place.in_(sorted(terms.broader_places(keys)))]


def _place_sql(query: Query, _: Rule, keys: tuple[str, ...]) -> Outcomes:
    table = query.table
    inside, (unplaced, broader) = place_ranges(keys, table.c.place_key)
    around = (
        (table.c.country.is_(None) | (table.c.country == country) if country else true())
        & (table.c.latitude.is_(None) | in_box(table, box) if box else true())
        for country, box in terms.surroundings(keys)
    )
    return Outcomes(or_(*inside), broader | (unplaced & or_(*around)))


def _place(candidate: Candidate, _: Rule, keys: tuple[str, ...]) -> Verdict:
    """Test whether the home is in one of the places.

    A home with no place is still ruled out by its country, or by a pin that is far away.
    """
    facts = candidate.facts
    if (place := facts["place_key"]) is None:
        pin = pin_of(facts)
        may_be_there = any(
            (not country or facts["country"] in (None, country)) and (not (box and pin) or box.holds(*pin[0]))
            for country, box in terms.surroundings(keys)
        )
        return None if may_be_there else False
    if any(place == key or place.startswith(f"{key}/") for key in keys):
        return True
    return None if any(key.startswith(f"{place}/") for key in keys) else False


def _circle_sql(query: Query, _: Rule, circle: Circle) -> Outcomes:
    table = query.table
    distance = haversine(func, circle, table.c.latitude, table.c.longitude)

    def within(side: int) -> Condition:
        reach = {precision: haversine_at(circle.km + side * km) for precision, km in SLACK_KM.items()}
        box = box_around((circle[:2],), circle.km + max(side * max(SLACK_KM.values()), 0))
        limit = case(reach, value=table.c.geo_precision, else_=haversine_at(circle.km))
        return and_(in_box(table, box), distance <= limit)

    return Outcomes(within(-1), table.c.latitude.is_(None) | within(+1))


def _circle(candidate: Candidate, _: Rule, circle: Circle) -> Verdict:
    if not (pin := pin_of(candidate.facts)):
        return None
    point, slack = pin
    distance = haversine(math, circle, *point)
    if distance <= haversine_at(circle.km - slack):
        return True
    return None if distance <= haversine_at(circle.km + slack) else False


def _polygon_sql(query: Query, _: Rule, polygon: tuple[Point, ...]) -> Outcomes:
    table = query.table
    crossed = (case((edge, 1), else_=0) for edge in crossings(polygon, table.c.latitude, table.c.longitude))
    precise = func.coalesce(table.c.geo_precision, "exact").not_in(list(SLACK_KM))
    inside = and_(in_box(table, box_around(polygon, 0)), precise, sum(crossed, literal(0)) % 2 == 1)
    nearby = (
        (table.c.geo_precision == precision) & in_box(table, box_around(polygon, km))
        for precision, km in SLACK_KM.items()
    )
    return Outcomes(inside, or_(table.c.latitude.is_(None), *nearby))


def _polygon(candidate: Candidate, _: Rule, polygon: tuple[Point, ...]) -> Verdict:
    if not (pin := pin_of(candidate.facts)):
        return None
    point, slack = pin
    if not box_around(polygon, slack).holds(*point):
        return False
    return None if slack else bool(sum(crossings(polygon, *point)) % 2)


_CHECKS: dict[
    Kind, tuple[Callable[[Query, Rule, Any], Outcomes], Callable[[Candidate, Rule, Any], Verdict]]
] = {
    "between": (_range_sql, _range),
    "one_of": (_one_of_sql, _one_of),
    "price": (prices.price_sql, prices.price),
    "price_per_m2": (prices.price_sql, prices.price),
    "monthly_cost": (prices.monthly_cost_sql, prices.monthly_cost),
    "estimate": (_estimate_sql, _estimate),
    "place": (_place_sql, _place),
    "circle": (_circle_sql, _circle),
    "polygon": (_polygon_sql, _polygon),
    "commute": (commutes.commute_sql, commutes.commute),
    "feature": (_feature_sql, _feature),
    "full_text": (_full_text_sql, _full_text),
    "attribute": (attributes.attribute_sql, attributes.attribute),
    "agent": (_agent_sql, _agent),
    "source": (_source_sql, _source),
    "words": (words.words_sql, words.words),
}


def in_box(table: Table, box: Box) -> Condition:
    return table.c.latitude.between(box.south, box.north) & table.c.longitude.between(box.west, box.east)


def from_sources(names: tuple[str, ...], members: FromClause) -> Condition:
    return members.c.source_id.in_(select(sources.c.id).where(sources.c.name.in_(names)).correlate(None))
