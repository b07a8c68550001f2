"""The stored figures, as market rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import groupby
from typing import Any, cast

import numpy as np
from sqlalchemy import ColumnElement, Connection, func, select, true

from doorstep.market.changes import Change, Estimate, change_between
from doorstep.market.coverage import not_collected, sources_around
from doorstep.market.figures import COUNTS, FIGURES, MEASURES
from doorstep.market.groups import ALL
from doorstep.market.ledger import Ledger, read_ledger
from doorstep.market.periods import IN_A_YEAR, Array, Span, day_of, first_day, number_of
from doorstep.market.places import level_of, place_names, within
from doorstep.market.terms import PROPERTY_TYPES, PriceTerms
from doorstep.model import Period, PropertyType, Transaction
from doorstep.store.schema.market import market_figures

M2_IN_A_FT2 = 0.3048**2

_LABELS = ["terms", "bedrooms", "half_rooms", "type"]
_MEDIAN = ["median", "median_low", "median_high"]
_VALUES = ["collected", *COUNTS, *MEASURES]
_ON_PERIOD, _ON_YEAR = (
    [f"change_on_{since}{part}" for part in ("", "_low", "_high", "_significant")]
    for since in ("period", "year")
)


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
    rooms: float | None  # None for all
    collected: bool  # else its homes are only carried on from an earlier period
    priced: int  # the homes behind the percentiles
    sized: int  # and behind the price per area
    median_low: float | None  # each low and high is an end of a 95% interval
    median_high: float | None
    median_per_m2_low: float | None
    median_per_m2_high: float | None
    median_per_ft2: float | None
    median_days_on_market: float | None
    undated_share: float | None  # homes that were there before collection began, so their days are too few
    months_of_supply: float | None
    change_on_period_low: float | None
    change_on_period_high: float | None
    change_on_period_significant: bool | None  # false where chance could explain it
    change_on_year_low: float | None
    change_on_year_high: float | None
    change_on_year_significant: bool | None

    @property
    def terms(self) -> PriceTerms:
        return PriceTerms(self.transaction, self.currency, self.price_period)

    @property
    def is_overall(self) -> bool:
        return self.bedrooms is None and self.rooms is None and self.property_type is None

    def change_since(self, earlier: "MarketRow | None") -> Change | None:
        """The change of the median since an earlier row."""
        return change_between(earlier.median_estimate if earlier else None, self.median_estimate)

    @property
    def median_estimate(self) -> Estimate | None:
        if self.median and self.median_low and self.median_high:
            return Estimate(self.median, self.median_low, self.median_high)
        return None


def series(
    connection: Connection,
    place_key: str,
    span: Span = "week",
    *,
    since: date | None = None,
    only: date | None = None,
    split: bool = False,
    by_rooms: bool = False,
) -> list[MarketRow]:
    """A place's rows, oldest first: one for each terms, and with `split` those by bedrooms and type too.

    Rows by rooms must be asked for, as programs take a row with no bedrooms and no type for the overall one.
    """
    chosen = market_figures.c.place_key == place_key
    return list(_rows(connection, span, chosen, only or since, only, split, by_rooms))


def children(
    connection: Connection,
    place_key: str,
    day: date,
    span: Span = "week",
    *,
    split: bool = False,
    by_rooms: bool = False,
) -> list[MarketRow]:
    """The rows of the places directly in a place, for the period that holds a day. "" holds the countries."""
    return list(_rows(connection, span, market_figures.c.parent_key == place_key, day, day, split, by_rooms))


def every_row(
    connection: Connection,
    place_key: str = "",
    span: Span = "week",
    *,
    since: date | None = None,
    split: bool = True,
    by_rooms: bool = False,
) -> Iterator[MarketRow]:
    """The rows of a place and of everything in it, a place at a time."""
    chosen = within(market_figures.c.place_key, place_key) if place_key else true()
    return _rows(connection, span, chosen, since, None, split, by_rooms)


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


def last_collected(connection: Connection, place_key: str = "", span: Span = "week") -> date | None:
    """The first day of the last period that has data of its own, and doesn't only carry an earlier one on."""
    table = market_figures
    column = table.c.place_key if place_key else table.c.parent_key
    query = select(*table.c["start", "figures"]).where(table.c.period == span, column == place_key)
    latest = None
    with connection.execute(
        query.order_by(table.c.start.desc()), execution_options={"yield_per": 20}
    ) as rows:
        for start, packed in rows:
            if np.frombuffer(packed, FIGURES)["collected"].any():
                return cast(date, start)
            latest = latest or start
    return latest


def _rows(
    connection: Connection,
    span: Span,
    chosen: ColumnElement[bool],
    since: date | None,
    only: date | None,
    split: bool,
    by_rooms: bool,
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
            periods = {number_of(span, row.start): _groups(row.figures, split, by_rooms) for row in found}
            yield from _rows_of_place(ledger, span, key, names.get(key, key), periods, first)


def _groups(packed: bytes, split: bool, by_rooms: bool) -> Array:
    figures = np.frombuffer(packed, FIGURES)
    if not split:
        figures = figures.compress((figures["bedrooms"] == ALL) & (figures["type"] == ALL))
    return figures if by_rooms else figures.compress(figures["half_rooms"] == ALL)


def _rows_of_place(
    ledger: Ledger, span: Span, key: str, name: str, periods: Mapping[int, Array], first: int | None
) -> Iterator[MarketRow]:
    sources, current = sources_around(ledger, key), _current(ledger, span)
    place = {"place": name, "place_key": key, "level": level_of(key), "period": span}
    medians: dict[tuple[int, ...], Estimate | None] = {}
    for number, figures in periods.items():
        groups = [(number, *labels) for labels in figures[_LABELS].tolist()]
        medians |= zip(groups, map(_median, figures[_MEDIAN].tolist()), strict=True)
        if first is not None and number < first:
            continue
        when = {"week": first_day(span, number), "partial": number == current}
        about: dict[str, Any] = place | when | {"not_collected": not_collected(ledger, sources, span, number)}
        rows = []
        for group, stored in zip(groups, figures[_VALUES].tolist(), strict=True):
            values = about | _group(ledger, *group[1:]) | _figures(stored)
            for names, back in ((_ON_PERIOD, 1), (_ON_YEAR, IN_A_YEAR[span])):
                change = change_between(medians.get((number - back, *group[1:])), medians[group])
                values |= zip(names, change or (None,) * len(names), strict=True)
            rows.append(MarketRow(**values))
        yield from sorted(rows, key=lambda row: _in_order(row.terms))


def _group(ledger: Ledger, terms: int, bedrooms: int, half_rooms: int, kind: int) -> dict[str, Any]:
    return ledger.terms[terms]._asdict() | {
        "bedrooms": None if bedrooms == ALL else bedrooms,
        "rooms": None if half_rooms == ALL else half_rooms / 2,
        "property_type": None if kind == ALL else PROPERTY_TYPES[kind],
    }


def _figures(stored: tuple[Any, ...]) -> dict[str, Any]:
    values = dict(zip(_VALUES, stored, strict=True))
    values["median_per_ft2"] = _rounded(values["median_per_m2"] * M2_IN_A_FT2, 2)
    return values | {name: _rounded(values[name], digits) for name, digits in MEASURES.items()}


def _median(stored: tuple[float, ...]) -> Estimate | None:
    return None if stored[0] != stored[0] else Estimate(*(round(value, 2) for value in stored))


@cache
def _in_order(terms: PriceTerms) -> tuple[str, ...]:
    """A sort key for terms. Their codes won't do, as they depend on what was met first."""
    return tuple(part or "~" for part in terms)


def _rounded(value: float, digits: int) -> float | None:
    return None if value != value else round(value, digits)


def _current(ledger: Ledger, span: Span) -> int:
    return number_of(span, day_of(ledger.as_of.get(span, 0)))
