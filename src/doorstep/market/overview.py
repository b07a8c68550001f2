"""A place at a glance: one period's rows, each with the trend of its median."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from sqlalchemy import Connection

from doorstep.market.periods import Span, first_day, number_of
from doorstep.market.price_index import IndexPoint, price_index
from doorstep.market.rows import MarketRow, children, last_collected, places_in, series
from doorstep.market.terms import PriceTerms
from doorstep.market.yields import Yield, yields_on

TREND = 12  # periods
_LARGEST = {"bedrooms": 6, "rooms": 7}  # adverts for whole blocks would add dozens of lines


class Line(NamedTuple):
    label: str
    row: MarketRow
    medians: list[float | None]  # oldest first


class Section(NamedTuple):
    """One place on one set of terms: overall, by size and type, then the places in it."""

    lines: list[Line]
    price_index: list[IndexPoint]
    gross_yield: Yield | None


def overview(connection: Connection, place_key: str, span: Span, day: date | None = None) -> list[Section]:
    """The sections of a place's market summary.

    By default for the last collected period. With no place, for each country, or for its only city.
    """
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
    own = series(connection, place_key, span, since=starts[0], split=True, by_rooms=True)
    own = usual_groups(own)
    inner = [row for start in starts for row in children(connection, place_key, start, span)]
    sections = []
    for terms in dict.fromkeys(row.terms for row in own if row.week == starts[-1]):
        groups, places = (
            _lines([row for row in rows if row.terms == terms], starts) for rows in (own, inner)
        )
        groups.sort(key=lambda line: (line.row.property_type is not None, line.row.rooms is not None))
        places = [line._replace(label=line.row.place) for line in places]
        places.sort(key=lambda line: (-line.row.active, line.label))
        index = [point for point in price_index(connection, place_key, terms, span) if point.week <= day]
        yields = yields_on(connection, place_key, terms, day, span)
        sections.append(Section(groups + places, index, yields[0] if yields else None))
    return sorted(sections, key=lambda section: -section.lines[0].row.active)


def _narrowed(connection: Connection, country: str, span: Span, day: date | None) -> str:
    day = day or last_collected(connection, country, span) or date.min
    cities = children(connection, country, day, span)
    whole = [row for row in children(connection, "", day, span) if row.place_key == country]
    same = [(row.terms, row.active) for row in cities] == [(row.terms, row.active) for row in whole]
    return cities[0].place_key if same and len({row.place_key for row in cities}) == 1 else country


def _lines(rows: Sequence[MarketRow], starts: Sequence[date]) -> list[Line]:
    medians = {(row.week, row.place_key, group_label(row)): row.median for row in rows if row.collected}
    return [
        Line(
            group_label(row), row, [medians.get((start, row.place_key, group_label(row))) for start in starts]
        )
        for row in rows
        if row.week == starts[-1]
    ]


def usual_groups(rows: Sequence[MarketRow]) -> list[MarketRow]:
    """Keep the rows that are worth showing.

    That drops very large sizes, and rows by bedrooms where people count rooms, or the reverse.
    """
    stated: Counter[tuple[PriceTerms, str]] = Counter()
    for row in rows:
        for size in _LARGEST:
            stated[row.terms, size] += row.active if getattr(row, size) is not None else 0

    def is_usual(row: MarketRow, size: str) -> bool:
        count, most_stated = getattr(row, size), max(stated[row.terms, one] for one in _LARGEST)
        return count is None or (count <= _LARGEST[size] and stated[row.terms, size] >= most_stated / 3)

    return [row for row in rows if all(is_usual(row, size) for size in _LARGEST)]


def group_label(row: MarketRow) -> str:
    return size_label(row.bedrooms, row.rooms) or row.property_type or "all homes"


def size_label(bedrooms: int | None, rooms: float | None) -> str | None:
    count, noun = (rooms, "room") if bedrooms is None else (bedrooms, "bedroom")
    return None if count is None else f"{count:g} {noun}{'' if count == 1 else 's'}"
