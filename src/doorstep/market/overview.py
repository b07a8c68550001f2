"""A place at a glance: one period's rows, each with the trend of its median."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from sqlalchemy import Connection

from doorstep.market.periods import Span, first_day, number_of
from doorstep.market.price_index import IndexPoint, price_index
from doorstep.market.rows import MarketRow, children, latest_period, places_in, series

TREND = 12  # periods
_FADING = timedelta(weeks=8)
_MOST_BEDROOMS = 6  # adverts for whole blocks would add dozens of lines


class Line(NamedTuple):
    label: str
    row: MarketRow
    medians: list[float | None]  # oldest first


class Section(NamedTuple):
    """One place on one set of terms: overall, by bedrooms and type, then the places in it."""

    lines: list[Line]
    price_index: list[IndexPoint]


def overview(connection: Connection, place_key: str, span: Span, day: date | None = None) -> list[Section]:
    """By default for the last collected period. With no place, for each country, or for its only city."""
    if not place_key:
        return [
            section
            for country in places_in(connection, "", span)
            for section in overview(connection, _narrowed(connection, country, span, day), span, day)
        ]
    day = day or last_collected(connection, place_key, span)
    if day is None:
        return []
    last = number_of(span, day)
    starts = [first_day(span, number) for number in range(last - TREND + 1, last + 1)]
    own = series(connection, place_key, span, since=starts[0], split=True)
    own = [row for row in own if (row.bedrooms or 0) <= _MOST_BEDROOMS]
    inner = [row for start in starts for row in children(connection, place_key, start, span)]
    sections = []
    for terms in dict.fromkeys(row.terms for row in own if row.week == starts[-1]):
        groups, places = (
            _lines([row for row in rows if row.terms == terms], starts) for rows in (own, inner)
        )
        groups.sort(key=lambda line: line.row.property_type is not None)
        places = [line._replace(label=line.row.place) for line in places]
        places.sort(key=lambda line: (-line.row.active, line.label))
        index = [point for point in price_index(connection, place_key, terms, span) if point.week <= day]
        sections.append(Section(groups + places, index))
    return sorted(sections, key=lambda section: -section.lines[0].row.active)


def last_collected(connection: Connection, place_key: str, span: Span) -> date | None:
    """The latest period or, where only old dumps speak, the last dump's own and not one that it fades in."""
    latest = latest_period(connection, place_key, span)
    rows = series(connection, place_key, span, since=latest and latest - _FADING)
    if not rows or rows[-1].partial:
        return latest
    return min(reversed(rows), key=lambda row: len(row.not_collected)).week


def _narrowed(connection: Connection, country: str, span: Span, day: date | None) -> str:
    day = day or latest_period(connection, country, span) or date.min
    cities = children(connection, country, day, span)
    whole = [row for row in children(connection, "", day, span) if row.place_key == country]
    same = [(row.terms, row.active) for row in cities] == [(row.terms, row.active) for row in whole]
    return cities[0].place_key if same and len({row.place_key for row in cities}) == 1 else country


def _lines(rows: Sequence[MarketRow], starts: Sequence[date]) -> list[Line]:
    medians = {(row.week, row.place_key, _label(row)): row.median for row in rows}
    return [
        Line(_label(row), row, [medians.get((start, row.place_key, _label(row))) for start in starts])
        for row in rows
        if row.week == starts[-1]
    ]


def _label(row: MarketRow) -> str:
    if row.bedrooms is None:
        return row.property_type or "all homes"
    return "1 bedroom" if row.bedrooms == 1 else f"{row.bedrooms} bedrooms"
