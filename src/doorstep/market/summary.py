"""All that the Market page and the report say of one place, on one set of terms, in one period."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

from sqlalchemy import Connection

from doorstep.market.changes import Change
from doorstep.market.overview import group_label, usual_groups
from doorstep.market.periods import Span, first_day, number_of
from doorstep.market.price_index import IndexPoint, price_index
from doorstep.market.rows import MarketRow, children, last_collected, series
from doorstep.market.terms import PriceTerms
from doorstep.market.yields import Yield, yields_on

FEW_DISTRICTS = 15  # with no more than this, a city's areas go down to their neighbourhoods
MOST_PERIODS = 104

Point = tuple[date, float | None]  # None is a gap
_Group = tuple[str, int | None, float | None, str | None]  # a place, bedrooms, rooms and a type


@dataclass(frozen=True)
class Asked:
    place: str  # a key
    span: Span = "week"
    terms: str = ""  # as `terms_key` writes them
    at: date | None = None  # the last period with data up to this day; else the last of all
    bedrooms: int | None = None
    rooms: float | None = None


@dataclass(frozen=True)
class Trend:
    asked: Asked  # put right where there are no such figures
    offered: list[PriceTerms]
    periods: list[date]  # all that have data on these terms
    rows: list[MarketRow]  # of those periods, up to the chosen one
    index: list[IndexPoint]

    @property
    def current(self) -> MarketRow:
        return self.rows[-1]

    @property
    def earlier(self) -> MarketRow | None:
        return self.rows[-2] if len(self.rows) > 1 else None


class Line(NamedTuple):
    label: str
    row: MarketRow
    change: Change | None  # since the last period with data
    gross_yield: Yield | None = None


@dataclass(frozen=True)
class Summary:
    trend: Trend
    whole: Line
    groups: list[Line]  # by bedrooms, by rooms and by type
    areas: list[Line]  # the dearest first
    yields: list[Yield]


def terms_key(terms: PriceTerms) -> str:
    return "-".join(filter(None, terms)) or "unknown"


def trend_of(connection: Connection, asked: Asked) -> Trend | None:
    """Load a place's rows and index over time, on the terms closest to those asked. None without figures."""
    everything = series(connection, asked.place, asked.span)
    everything = [row for row in everything if row.collected] or everything
    if not everything:
        return None
    latest = {row.terms: row for row in everything}
    offered = sorted(latest, key=lambda terms: _prominence(latest[terms]), reverse=True)
    wanted = asked.terms.partition("-")[0]
    terms = max(offered, key=lambda terms: (terms_key(terms) == asked.terms, terms.transaction == wanted))
    own = [row for row in everything if row.terms == terms]
    rows = ([row for row in own if row.week <= (asked.at or date.max)] or own[:1])[-MOST_PERIODS:]
    shown = {row.week for row in rows}
    asked = replace(asked, terms=terms_key(terms))
    if (asked.bedrooms, asked.rooms) != (None, None):
        split = series(connection, asked.place, asked.span, since=rows[0].week, split=True, by_rooms=True)
        sized = [row for row in _chosen(split, asked) if row.week in shown]
        if sized and sized[-1].week == rows[-1].week:
            rows = sized
        else:
            asked = replace(asked, bedrooms=None, rooms=None)
    index = [
        point for point in price_index(connection, asked.place, terms, asked.span) if point.week in shown
    ]
    return Trend(asked, offered, [row.week for row in own], rows, index)


def summarise(connection: Connection, trend: Trend) -> Summary:
    asked, current = trend.asked, trend.current
    days = [row.week for row in reversed(trend.rows[-2:])]
    yields = yields_on(connection, asked.place, current.terms, current.week, asked.span)
    by_group: dict[_Group, Yield] = {(one.place_key, one.bedrooms, one.rooms, None): one for one in yields}

    def lines(now: Sequence[MarketRow], then: Sequence[MarketRow] = ()) -> list[Line]:
        earlier = {_group(row): row for row in then}
        return [
            Line(
                group_label(row) if row.place_key == asked.place else row.place,
                row,
                row.change_since(earlier.get(_group(row))),
                by_group.get(_group(row)),
            )
            for row in now
        ]

    [whole] = lines([current], trend.rows[-2:-1])
    groups = lines(*(_groups(connection, current, day) for day in days))
    areas = lines(*(_areas(connection, asked, day) for day in days))
    return Summary(trend, whole, groups, sorted(areas, key=lambda line: -(line.row.median or 0)), yields)


def with_gaps(points: Sequence[Point], span: Span) -> list[Point]:
    """Insert an empty point wherever periods are missing, so that a chart's line breaks there."""
    found: list[Point] = []
    for day, value in points:
        if found and (following := first_day(span, number_of(span, found[-1][0]) + 1)) < day:
            found.append((following, None))
        found.append((day, value))
    return found


def busiest_city(connection: Connection, span: Span) -> str:
    """The key of the city with the most homes in the busiest country, in the last period with data.

    A country's key if it has no cities; empty if there are no figures.
    """
    key = ""
    while "/" not in key and (day := last_collected(connection, key, span)):
        if not (inside := [row for row in children(connection, key, day, span) if row.collected]):
            break
        key = max(inside, key=lambda row: row.active + row.removed).place_key
    return key


def _prominence(latest: MarketRow) -> tuple[bool, date, int]:
    return latest.median is not None, latest.week, latest.active


def _group(row: MarketRow) -> _Group:
    return row.place_key, row.bedrooms, row.rooms, row.property_type


def _chosen(rows: Sequence[MarketRow], asked: Asked) -> list[MarketRow]:
    wanted = (asked.terms, asked.bedrooms, asked.rooms, None)
    return [row for row in rows if (terms_key(row.terms), *_group(row)[1:]) == wanted]


def _groups(connection: Connection, whole: MarketRow, day: date) -> list[MarketRow]:
    rows = series(connection, whole.place_key, whole.period, only=day, split=True, by_rooms=True)
    rows = [row for row in usual_groups(rows) if row.terms == whole.terms and not row.is_overall]
    return sorted(rows, key=lambda row: (row.property_type is not None, row.rooms is not None))


def _areas(connection: Connection, asked: Asked, day: date) -> list[MarketRow]:
    def inside(place_key: str) -> list[MarketRow]:
        split = {"split": asked.bedrooms is not None, "by_rooms": asked.rooms is not None}
        return _chosen(children(connection, place_key, day, asked.span, **split), asked)

    areas = inside(asked.place)
    if asked.place.count("/") == 1 and len(areas) <= FEW_DISTRICTS:
        return [area for district in areas for area in inside(district.place_key) or [district]]
    return areas
