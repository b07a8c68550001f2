"""Filters as SQL, for `properties` or `listings`. `query_match` is its twin, and must agree with it."""

from collections.abc import Iterable, Iterator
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
    false,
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
from doorstep.search import terms
from doorstep.search.estimates import over_estimate_sql
from doorstep.search.filters import NUMERIC_FACTS, WORDED_FACTS, Circle, Filters, Point, read_attribute
from doorstep.search.geometry import SLACK_KM, Box, box_around, crossings, haversine, haversine_at
from doorstep.store.schema.collect import sources
from doorstep.store.schema.columns import Key
from doorstep.store.schema.history import listings

Condition = ColumnElement[bool]

_LISTINGS = listings.alias("advert")


class _Check(NamedTuple):
    passes: Condition
    unknown: Condition


def matching(filters: Filters, table: Table) -> Condition:
    """A WHERE clause. It says nothing of `status`: add that to leave out what is removed or merged."""
    checks = list(_checks(filters, table))
    return and_(true(), *(check.passes if filters.strict else or_(*check) for check in checks))


def among_constants(value: ColumnElement[Any], constants: Iterable[str | int]) -> Condition:
    """Only for our own codes and numbers. To bind hundreds of them takes longer than most queries do."""
    return value.bool_op("IN")(literal_column(f"({', '.join(map(repr, constants))})"))


def _checks(filters: Filters, table: Table) -> Iterator[_Check]:
    for _, name, allowed in terms.choices(filters):
        yield _Check(table.c[name].in_(allowed), table.c[name].is_(None))
    for _, name, low, high in terms.ranges(filters):
        yield _between(table.c[name], low, high)
    yield from _money_checks(filters, table)
    if filters.asks_for_estimates:
        yield _between(over_estimate_sql(table), filters.min_over_estimate, filters.max_over_estimate)
    if filters.places:
        inside, unknown = place_ranges(filters.places, table.c.place_key)
        yield _Check(or_(*inside), or_(*unknown))
    if filters.near:
        yield _in_circle(filters.near, table)
    if filters.polygon:
        yield _in_polygon(filters.polygon, table)
    for attribute in filters.attributes:
        yield _has_attribute(attribute, table)
    members = listings if table is listings else _LISTINGS
    if filters.sources:
        yield _Check(_any_listing(table, from_sources(filters.sources, members)), false())
    for phrase in filters.words:
        yield _Check(_any_listing(table, _mentions(members, phrase)), false())
    for phrase in filters.without_words:
        yield _Check(~_any_listing(table, _mentions(members, phrase)), false())


def _between(value: ColumnElement[Any], low: Any, high: Any) -> _Check:
    passes = and_(true() if low is None else value >= low, true() if high is None else value <= high)
    return _Check(passes, value.is_(None))


def _money_checks(filters: Filters, table: Table) -> Iterator[_Check]:
    def within(value: ColumnElement[Any], low: Decimal | None, high: Decimal | None) -> _Check:
        least = None if low is None else _limit(filters, table, low) - terms.HALF_CENT
        most = None if high is None else _limit(filters, table, high) + terms.HALF_CENT
        return _between(value, least, most)

    if filters.min_price is not None or filters.max_price is not None:
        yield within(_cents(filters, table), filters.min_price, filters.max_price)
    if filters.min_price_per_m2 is not None or filters.max_price_per_m2 is not None:
        per_m2 = _cents(filters, table) / func.nullif(table.c.area_m2, 0, type_=Double)
        yield within(per_m2, filters.min_price_per_m2, filters.max_price_per_m2)
    if filters.max_monthly_cost is not None:
        charge = cast(table.c.service_charge, Double)
        times = case(terms.TIMES_A_MONTH, value=table.c.price_period)
        total = _cents(filters, table) + func.coalesce(charge, 0) * cast(times, Double)
        affordable = total <= terms.monthly_cents(filters.max_monthly_cost, None) + terms.HALF_CENT
        complete = charge.is_not(None) | table.c.bills_included.is_(True)
        yield _Check(affordable & complete, total.is_(None) | affordable)


def _cents(filters: Filters, table: Table) -> ColumnElement[Any]:
    """The comparable price, or null where it can't be set against the search's amounts."""
    comparable: Condition = table.c.price_period.is_not(None) if filters.period else true()
    if not filters.currency:
        own, pair = terms.own_currencies(), table.c.country + table.c.currency
        usual = among_constants(pair, map("".join, own.items()))
        comparable &= pair.is_(None) | usual | ~among_constants(table.c.country, own)
    return case((comparable, cast(table.c.comparable_price, Double)))


def _limit(filters: Filters, table: Table, amount: Decimal) -> ColumnElement[Any]:
    if filters.period:
        return literal(float(terms.monthly_cents(amount, filters.period)), Double)
    as_given = float(terms.monthly_cents(amount, None))
    by_country = [
        (table.c.country == country, float(terms.monthly_cents(amount, period)))
        for country, period in terms.usual_periods().items()
    ]
    return cast(case((table.c.price_period.is_(None), as_given), *by_country, else_=as_given), Double)


def place_ranges(keys: tuple[str, ...], place: ColumnElement[str]) -> tuple[list[Condition], list[Condition]]:
    """The ranges of an index that are inside these places, and those that may be."""
    children = ((place > f"{key}/") & (place < f"{key}0") for key in keys)  # "0" follows "/"
    return [place.in_(keys), *children], [place.is_(None), place.in_(sorted(terms.broader_places(keys)))]


def _in_circle(circle: Circle, table: Table) -> _Check:
    distance = haversine(func, circle, table.c.latitude, table.c.longitude)

    def within(side: int) -> Condition:
        reach = {precision: haversine_at(circle.km + side * km) for precision, km in SLACK_KM.items()}
        box = box_around((circle[:2],), circle.km + max(side * max(SLACK_KM.values()), 0))
        limit = case(reach, value=table.c.geo_precision, else_=haversine_at(circle.km))
        return and_(_in_box(box, table), distance <= limit)

    return _Check(within(-1), table.c.latitude.is_(None) | within(+1))


def _in_polygon(polygon: tuple[Point, ...], table: Table) -> _Check:
    crossed = (case((edge, 1), else_=0) for edge in crossings(polygon, table.c.latitude, table.c.longitude))
    precise = func.coalesce(table.c.geo_precision, "exact").not_in(list(SLACK_KM))
    inside = and_(_in_box(box_around(polygon, 0), table), precise, sum(crossed, literal(0)) % 2 == 1)
    nearby = (
        (table.c.geo_precision == precision) & _in_box(box_around(polygon, km), table)
        for precision, km in SLACK_KM.items()
    )
    return _Check(inside, or_(table.c.latitude.is_(None), *nearby))


def _in_box(box: Box, table: Table) -> Condition:
    return table.c.latitude.between(box.south, box.north) & table.c.longitude.between(box.west, box.east)


def _has_attribute(text: str, table: Table) -> _Check:
    test = read_attribute(text)
    if test.name in NUMERIC_FACTS:
        return _between(cast(table.c[test.name], Double), *terms.number_range(test))

    def suits(value: ColumnElement[Any]) -> Condition:
        spelt = func.lower(cast(value, Key))
        return spelt.in_(sorted(terms.value_spellings(test))) if test.values else spelt.not_in(terms.NO)

    if test.name in WORDED_FACTS:
        return _Check(suits(table.c[test.name]), table.c[test.name].is_(None))
    members = listings if table is listings else _LISTINGS
    entries = _Entries(members.c.attributes).table_valued("key", "value")
    named = func.lower(cast(entries.c.key, Key)).in_(sorted(terms.name_spellings(test.name)))
    stated = exists().select_from(entries).where(named).correlate_except(entries)
    return _Check(_any_listing(table, stated.where(suits(entries.c.value))), ~_any_listing(table, stated))


def from_sources(names: tuple[str, ...], members: FromClause) -> Condition:
    return members.c.source_id.in_(select(sources.c.id).where(sources.c.name.in_(names)).correlate(None))


def _mentions(members: FromClause, phrase: str) -> Condition:
    return members.c.words.contains(search_words(phrase), autoescape=True)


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
