"""Each kind of rule as SQL and as a test in memory, side by side. The two forms must agree.

Both have three outcomes: a home passes, fails, or its value is unknown.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Double,
    FromClause,
    Table,
    and_,
    case,
    cast,
    exists,
    func,
    literal,
    literal_column,
    or_,
    select,
    true,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from doorstep.history.listings import search_words
from doorstep.model import Period
from doorstep.search import terms
from doorstep.search.estimates import over_estimate, over_estimate_sql
from doorstep.search.filters import Filters, Kind, Rule
from doorstep.search.geometry import SLACK_KM, Box, box_around, crossings, haversine, haversine_at, pin_of
from doorstep.search.values import NUMERIC_FACTS, WORDED_FACTS, Circle, Point, read_attribute
from doorstep.store.rows import Facts, ListingRow
from doorstep.store.schema.collect import sources
from doorstep.store.schema.columns import Key
from doorstep.store.schema.history import listings

Condition = ColumnElement[bool]
Verdict = bool | None  # None: the home's value is unknown

_LISTINGS = listings.alias("advert")


class _Outcomes(NamedTuple):
    passes: Condition
    unknown: Condition | None = None  # it may also hold where `passes` does


class _Query(NamedTuple):
    table: Table
    filters: Filters

    @property
    def members(self) -> FromClause:
        return listings if self.table is listings else _LISTINGS


class _Candidate(NamedTuple):
    facts: Facts
    listings: Sequence[ListingRow]  # the current ones
    filters: Filters


def matching(filters: Filters, table: Table) -> Condition:
    """A WHERE clause for `properties` or `listings`. It says nothing of `status`."""
    conditions = []
    for rule, value in filters.rules:
        passes, unknown = _CHECKS[rule.kind][0](_Query(table, filters), rule, value)
        if unknown is None:
            conditions.append(~passes if rule.excludes else passes)
        elif rule.excludes:
            conditions.append((passes | unknown if filters.strict else passes).is_not(True))
        else:
            conditions.append(passes if filters.strict else passes | unknown)
    return and_(true(), *conditions)


def match(filters: Filters, facts: Facts, listings: Sequence[ListingRow]) -> list[str] | None:
    """None if the home fails; otherwise the names of the values that were asked about but are unknown.

    `facts` is a property's row and `listings` are its listings' rows, or both are one listing's.
    """
    unknown = []
    candidate = _Candidate(facts, [one for one in listings if one["status"] == facts["status"]], filters)
    for rule, value in filters.rules:
        verdict = _CHECKS[rule.kind][1](candidate, rule, value)
        if verdict is None and not filters.strict:
            unknown.append(_what_is_unknown(facts, rule, value))
        elif verdict is None or verdict == rule.excludes:
            return None
    return list(dict.fromkeys(unknown))


def _what_is_unknown(facts: Facts, rule: Rule, value: Any) -> str:
    if rule.kind == "attribute":
        return read_attribute(value).name.replace("_", " ")
    if rule.kind == "place" and facts["place_key"]:
        return "neighbourhood"
    if rule.kind == "price" and facts["price"] is not None:
        return "price in the search's currency and period"
    return rule.subject


def _fact(facts: Mapping[str, Any], column: str) -> Any:
    return facts[column]


def _between_sql(value: ColumnElement[Any], low: Any, high: Any) -> _Outcomes:
    def bound(end: Any) -> Any:
        return literal(end) if isinstance(end, int) else end  # it may be too large for the column's type

    passes = and_(
        true() if low is None else value >= bound(low), true() if high is None else value <= bound(high)
    )
    return _Outcomes(passes, value.is_(None))


def _between(value: Any, low: Any, high: Any) -> Verdict:
    return None if value is None else (low is None or value >= low) and (high is None or value <= high)


def _one_of_sql(query: _Query, rule: Rule, allowed: Any) -> _Outcomes:
    column = query.table.c[rule.column]
    return _Outcomes(column.in_(allowed if isinstance(allowed, tuple) else [allowed]), column.is_(None))


def _one_of(candidate: _Candidate, rule: Rule, allowed: Any) -> Verdict:
    value = _fact(candidate.facts, rule.column)
    return None if value is None else value in (allowed if isinstance(allowed, tuple) else [allowed])


def _cents_sql(query: _Query) -> ColumnElement[Any]:
    table, filters = query
    comparable: Condition = table.c.price_period.is_not(None) if filters.period else true()
    if not filters.currency:
        own, pair = terms.own_currencies(), table.c.country + table.c.currency
        usual = among_constants(pair, map("".join, own.items()))
        comparable &= pair.is_(None) | usual | ~among_constants(table.c.country, own)
    return case((comparable, cast(table.c.comparable_price, Double)))


def comparable_cents(facts: Facts, currency: str | None, period: Period | None) -> float | None:
    """The comparable price, or None where it can't be set against amounts in these terms."""
    if facts["comparable_price"] is None or (period and not facts["price_period"]):
        return None
    own = None if currency else terms.own_currencies().get(facts["country"] or "")
    if own and facts["currency"] not in (None, own):
        return None
    return float(facts["comparable_price"] * 100)


def among_constants(value: ColumnElement[Any], constants: Iterable[str | int]) -> Condition:
    """Only for our own codes and numbers. To bind hundreds of them takes longer than most queries do."""
    return value.bool_op("IN")(literal_column(f"({', '.join(map(repr, constants))})"))


def _limit_sql(filters: Filters, table: Table, amount: Decimal) -> ColumnElement[Any]:
    if filters.period:
        return literal(float(terms.monthly_cents(amount, filters.period)), Double)
    as_given = float(terms.monthly_cents(amount, None))
    by_country = [
        (table.c.country == country, float(terms.monthly_cents(amount, period)))
        for country, period in terms.usual_periods().items()
    ]
    return cast(case((table.c.price_period.is_(None), as_given), *by_country, else_=as_given), Double)


def bare_period(facts: Facts) -> Period | None:
    """The period that an amount stands for, for this home, when the search names none."""
    return terms.usual_periods().get(facts["country"] or "") if facts["price_period"] else None


def _price_sql(query: _Query, rule: Rule, ends: Sequence[Decimal | None]) -> _Outcomes:
    (table, filters), (low, high), cents = query, ends, _cents_sql(query)
    if rule.kind == "price_per_m2":
        cents /= func.nullif(table.c.area_m2, 0, type_=Double)
    least = None if low is None else _limit_sql(filters, table, low) - terms.HALF_CENT
    most = None if high is None else _limit_sql(filters, table, high) + terms.HALF_CENT
    return _between_sql(cents, least, most)


def _price(candidate: _Candidate, rule: Rule, ends: Sequence[Decimal | None]) -> Verdict:
    (facts, _, filters), (low, high) = candidate, ends
    cents, period = (
        comparable_cents(facts, filters.currency, filters.period),
        filters.period or bare_period(facts),
    )
    if rule.kind == "price_per_m2":
        cents = cents / facts["area_m2"] if cents is not None and facts["area_m2"] else None
    least = None if low is None else terms.monthly_cents(low, period) - terms.HALF_CENT
    most = None if high is None else terms.monthly_cents(high, period) + terms.HALF_CENT
    return _between(cents, least, most)


def _monthly_cost_sql(query: _Query, _: Rule, most: Decimal) -> _Outcomes:
    charge = cast(query.table.c.service_charge, Double)
    times = case(terms.TIMES_A_MONTH, value=query.table.c.price_period)
    total = _cents_sql(query) + func.coalesce(charge, 0) * cast(times, Double)
    affordable = total <= terms.monthly_cents(most, None) + terms.HALF_CENT
    complete = charge.is_not(None) | query.table.c.bills_included.is_(True)
    return _Outcomes(affordable & complete, total.is_(None) | affordable)


def _monthly_cost(candidate: _Candidate, _: Rule, most: Decimal) -> Verdict:
    facts, filters = candidate.facts, candidate.filters
    cents = comparable_cents(facts, filters.currency, filters.period)
    if cents is None or not facts["price_period"]:
        return None
    charge = facts["service_charge"]
    total = cents + float((charge or 0) * 100) * terms.TIMES_A_MONTH[facts["price_period"]]
    if total > terms.monthly_cents(most, None) + terms.HALF_CENT:
        return False
    return True if charge is not None or facts["bills_included"] else None


def place_ranges(keys: tuple[str, ...], place: ColumnElement[str]) -> tuple[list[Condition], list[Condition]]:
    """The ranges of an index that are inside these places, and those that may be."""
    children = ((place > f"{key}/") & (place < f"{key}0") for key in keys)  # "0" follows "/"
    return [place.in_(keys), *children], [place.is_(None), place.in_(sorted(terms.broader_places(keys)))]


def _place_sql(query: _Query, _: Rule, keys: tuple[str, ...]) -> _Outcomes:
    inside, unknown = place_ranges(keys, query.table.c.place_key)
    return _Outcomes(or_(*inside), or_(*unknown))


def _place(candidate: _Candidate, _: Rule, keys: tuple[str, ...]) -> Verdict:
    place = candidate.facts["place_key"]
    if place is None:
        return None
    if any(place == key or place.startswith(f"{key}/") for key in keys):
        return True
    return None if any(key.startswith(f"{place}/") for key in keys) else False


def _circle_sql(query: _Query, _: Rule, circle: Circle) -> _Outcomes:
    table = query.table
    distance = haversine(func, circle, table.c.latitude, table.c.longitude)

    def within(side: int) -> Condition:
        reach = {precision: haversine_at(circle.km + side * km) for precision, km in SLACK_KM.items()}
        box = box_around((circle[:2],), circle.km + max(side * max(SLACK_KM.values()), 0))
        limit = case(reach, value=table.c.geo_precision, else_=haversine_at(circle.km))
        return and_(in_box(table, box), distance <= limit)

    return _Outcomes(within(-1), table.c.latitude.is_(None) | within(+1))


def _circle(candidate: _Candidate, _: Rule, circle: Circle) -> Verdict:
    if not (pin := pin_of(candidate.facts)):
        return None
    point, slack = pin
    distance = haversine(math, circle, *point)
    if distance <= haversine_at(circle.km - slack):
        return True
    return None if distance <= haversine_at(circle.km + slack) else False


def _polygon_sql(query: _Query, _: Rule, polygon: tuple[Point, ...]) -> _Outcomes:
    table = query.table
    crossed = (case((edge, 1), else_=0) for edge in crossings(polygon, table.c.latitude, table.c.longitude))
    precise = func.coalesce(table.c.geo_precision, "exact").not_in(list(SLACK_KM))
    inside = and_(in_box(table, box_around(polygon, 0)), precise, sum(crossed, literal(0)) % 2 == 1)
    nearby = (
        (table.c.geo_precision == precision) & in_box(table, box_around(polygon, km))
        for precision, km in SLACK_KM.items()
    )
    return _Outcomes(inside, or_(table.c.latitude.is_(None), *nearby))


def _polygon(candidate: _Candidate, _: Rule, polygon: tuple[Point, ...]) -> Verdict:
    if not (pin := pin_of(candidate.facts)):
        return None
    point, slack = pin
    if not box_around(polygon, slack).holds(*point):
        return False
    return None if slack else bool(sum(crossings(polygon, *point)) % 2)


def _attribute_sql(query: _Query, _: Rule, text: str) -> _Outcomes:
    table = query.table
    test = read_attribute(text)
    if test.name in NUMERIC_FACTS:
        return _between_sql(cast(table.c[test.name], Double), *terms.number_range(test))

    def suits(value: ColumnElement[Any]) -> Condition:
        spelt = func.lower(cast(value, Key))
        return spelt.in_(sorted(terms.value_spellings(test))) if test.values else spelt.not_in(terms.NO)

    if test.name in WORDED_FACTS:
        return _Outcomes(suits(table.c[test.name]), table.c[test.name].is_(None))
    entries = _Entries(query.members.c.attributes).table_valued("key", "value")
    named = func.lower(cast(entries.c.key, Key)).in_(sorted(terms.name_spellings(test.name)))
    stated = exists().select_from(entries).where(named).correlate_except(entries)
    return _Outcomes(_any_listing(table, stated.where(suits(entries.c.value))), ~_any_listing(table, stated))


def _attribute(candidate: _Candidate, _: Rule, text: str) -> Verdict:
    facts = candidate.facts
    test = read_attribute(text)
    if test.name in NUMERIC_FACTS:
        return _between(_fact(facts, test.name), *terms.number_range(test))
    if test.name in WORDED_FACTS:
        stated = [] if _fact(facts, test.name) is None else [_fact(facts, test.name)]
    else:
        names = terms.name_spellings(test.name)
        entries = (entry for listing in candidate.listings for entry in listing["attributes"].items())
        stated = [value for name, value in entries if terms.ascii_lower(name) in names]
    if not stated:
        return None
    spelt = {terms.ascii_lower(str(value)) for value in stated}
    return bool(spelt & terms.value_spellings(test) if test.values else spelt.difference(terms.NO))


def _words_sql(query: _Query, _: Rule, phrase: str) -> _Outcomes:
    mentions = query.members.c.words.contains(search_words(phrase), autoescape=True)
    return _Outcomes(_any_listing(query.table, mentions))


def _words(candidate: _Candidate, _: Rule, phrase: str) -> Verdict:
    wanted = search_words(phrase)
    return any(wanted in listing["words"] for listing in candidate.listings)


_CHECKS: dict[
    Kind, tuple[Callable[[_Query, Rule, Any], _Outcomes], Callable[[_Candidate, Rule, Any], Verdict]]
] = {
    "between": (
        lambda query, rule, ends: _between_sql(query.table.c[rule.column], *ends),
        lambda candidate, rule, ends: _between(_fact(candidate.facts, rule.column), *ends),
    ),
    "estimate": (
        lambda query, _, ends: _between_sql(over_estimate_sql(query.table), *ends),
        lambda candidate, _, ends: _between(over_estimate(candidate.facts), *ends),
    ),
    "source": (
        lambda query, _, names: _Outcomes(_any_listing(query.table, from_sources(names, query.members))),
        lambda candidate, _, names: any(listing["source"] in names for listing in candidate.listings),
    ),
    "one_of": (_one_of_sql, _one_of),
    "price": (_price_sql, _price),
    "price_per_m2": (_price_sql, _price),
    "monthly_cost": (_monthly_cost_sql, _monthly_cost),
    "place": (_place_sql, _place),
    "circle": (_circle_sql, _circle),
    "polygon": (_polygon_sql, _polygon),
    "attribute": (_attribute_sql, _attribute),
    "words": (_words_sql, _words),
}


def in_box(table: Table, box: Box) -> Condition:
    return table.c.latitude.between(box.south, box.north) & table.c.longitude.between(box.west, box.east)


def from_sources(names: tuple[str, ...], members: FromClause) -> Condition:
    return members.c.source_id.in_(select(sources.c.id).where(sources.c.name.in_(names)).correlate(None))


def _any_listing(table: Table, condition: Condition) -> Condition:
    """For a property, only its current adverts speak: the live ones, while it has any."""
    if table is listings:
        return condition
    own = (_LISTINGS.c.property_id == table.c.id, _LISTINGS.c.status == table.c.status)
    # The offset keeps PostgreSQL, which can't estimate these conditions, from starting at every advert.
    return select(_LISTINGS.c.id).where(*own, condition).correlate_except(_LISTINGS).offset(0).exists()


class _Entries(FunctionElement[Any]):
    """The keys and values of a JSON object, as rows."""

    inherit_cache = True


@compiles(_Entries)
def _entries_sql(element: _Entries, compiler: SQLCompiler, **options: Any) -> str:
    name = "json_each" if compiler.dialect.name == "sqlite" else "json_each_text"
    return f"{name}({compiler.process(element.clauses, **options)})"
