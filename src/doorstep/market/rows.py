"""The stored figures, as market rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import groupby
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, func, select, true

from doorstep.market.coverage import not_collected, sources_around
from doorstep.market.figures import FIGURES
from doorstep.market.groups import ALL
from doorstep.market.ledger import Ledger, read_ledger
from doorstep.market.periods import IN_A_YEAR, Array, Span, day_of, first_day, number_of
from doorstep.market.places import level_of, place_names, within
from doorstep.market.terms import PROPERTY_TYPES, PriceTerms
from doorstep.model import Period, PropertyType, Transaction
from doorstep.store.schema.market import market_figures

_DECIMALS = (2, 2, 2, 2, 2, 2, 4)  # of the measures, in order


@dataclass(frozen=True)
class MarketRow:
    """One place, period and set of terms. Rows with different terms can't be compared."""

    week: date  # the period's first day
    place: str
    transaction: Transaction | None
    currency: str | None
    price_period: Period | None
    bedrooms: int | None  # None for all
    property_type: PropertyType | None  # None for all homes
    active: int
    new: int
    removed: int
    p25: float | None
    median: float | None
    p75: float | None
    p90: float | None
    median_per_m2: float | None
    mean_days_on_market: float | None
    price_cut_share: float | None
    change_on_period: float | None  # of the median, as a share: 0.05 is 5% up
    change_on_year: float | None
    period: Span
    partial: bool
    not_collected: tuple[str, ...]  # sources
    place_key: str
    level: str

    @property
    def terms(self) -> PriceTerms:
        return PriceTerms(self.transaction, self.currency, self.price_period)


def series(
    connection: Connection,
    place_key: str,
    span: Span = "week",
    *,
    since: date | None = None,
    split: bool = False,
) -> list[MarketRow]:
    """A place's rows, oldest first: one for each terms, and with `split` those by bedrooms and type too."""
    return list(_rows(connection, span, market_figures.c.place_key == place_key, since, None, split))


def children(
    connection: Connection, place_key: str, day: date, span: Span = "week", *, split: bool = False
) -> list[MarketRow]:
    """The rows of the places directly in a place, for the period that holds a day. "" holds the countries."""
    return list(_rows(connection, span, market_figures.c.parent_key == place_key, day, day, split))


def every_row(
    connection: Connection,
    place_key: str = "",
    span: Span = "week",
    *,
    since: date | None = None,
    split: bool = True,
) -> Iterator[MarketRow]:
    """Of a place and everything in it, a place at a time."""
    chosen = within(market_figures.c.place_key, place_key) if place_key else true()
    return _rows(connection, span, chosen, since, None, split)


def places_in(connection: Connection, place_key: str, span: Span = "week") -> list[str]:
    """The keys of the places directly in a place that have figures for any period."""
    query = select(market_figures.c.place_key).filter_by(period=span, parent_key=place_key)
    return sorted(connection.scalars(query.distinct()))


def latest_period(
    connection: Connection, place_key: str = "", span: Span = "week", *, complete: bool = False
) -> date | None:
    """The first day of the last period that has figures."""
    column = market_figures.c.place_key if place_key else market_figures.c.parent_key
    query = select(func.max(market_figures.c.start)).where(
        market_figures.c.period == span, column == place_key
    )
    if complete:
        query = query.where(market_figures.c.start < first_day(span, _current(read_ledger(connection), span)))
    latest: date | None = connection.scalar(query)
    return latest


def _rows(
    connection: Connection,
    span: Span,
    chosen: ColumnElement[bool],
    since: date | None,
    only: date | None,
    split: bool,
) -> Iterator[MarketRow]:
    table, ledger = market_figures, read_ledger(connection)
    if span not in ledger.as_of:
        return
    first = number_of(span, since) if since else None
    conditions = [table.c.period == span, chosen]
    # Earlier periods are read too, for the changes.
    if first is not None and only:
        conditions.append(table.c.start.in_([first_day(span, first - n) for n in (0, 1, IN_A_YEAR[span])]))
    elif first is not None:
        conditions.append(table.c.start >= first_day(span, first - IN_A_YEAR[span]))
    names = place_names(connection, set(connection.scalars(select(table.c.place_key).where(*conditions))))
    # The empty text keeps a table of children off the index that would read every place in order.
    order = table.c.place_key + "" if only else table.c.place_key
    query = (
        select(*table.c["place_key", "start", "figures"]).where(*conditions).order_by(order, table.c.start)
    )
    with connection.execute(query, execution_options={"yield_per": 500}) as stored:
        for key, found in groupby(stored, lambda row: row.place_key):
            periods = {number_of(span, row.start): _groups(row.figures, split) for row in found}
            yield from _rows_of_place(ledger, span, key, names.get(key, key), periods, first)


def _groups(packed: bytes, split: bool) -> Array:
    figures = np.frombuffer(packed, FIGURES)
    return figures if split else figures.compress((figures["bedrooms"] == ALL) & (figures["type"] == ALL))


def _rows_of_place(
    ledger: Ledger, span: Span, key: str, name: str, periods: Mapping[int, Array], first: int | None
) -> Iterator[MarketRow]:
    sources, current, level = sources_around(ledger, key), _current(ledger, span), level_of(key)
    medians: dict[tuple[int, int, int, int], float | None] = {}
    for number, figures in periods.items():
        week, missed = first_day(span, number), not_collected(ledger, sources, span, number)
        rows = []
        for _, terms, bedrooms, kind, active, new, removed, *stored in figures.tolist():
            measures = [_rounded(value, digits) for value, digits in zip(stored, _DECIMALS, strict=True)]
            median = medians[number, terms, bedrooms, kind] = measures[1]
            earlier = (medians.get((number - n, terms, bedrooms, kind)) for n in (1, IN_A_YEAR[span]))
            changes = [round(median / was - 1, 4) if median and was else None for was in earlier]
            group = (None if bedrooms == ALL else bedrooms, None if kind == ALL else PROPERTY_TYPES[kind])
            about = (span, number == current, missed, key, level)
            values: list[Any] = [*group, active, new, removed, *measures, *changes, *about]
            rows.append(MarketRow(week, name, *ledger.terms[terms], *values))
        if first is None or number >= first:
            yield from sorted(rows, key=lambda row: _in_order(row.terms))


@cache
def _in_order(terms: PriceTerms) -> tuple[str, ...]:
    """Codes depend on what was met first, so they can't give the order."""
    return tuple(part or "~" for part in terms)


def _rounded(value: float, digits: int) -> float | None:
    return None if value != value else round(value, digits)


def _current(ledger: Ledger, span: Span) -> int:
    return number_of(span, day_of(ledger.as_of.get(span, 0)))
