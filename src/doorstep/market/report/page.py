"""The report's page. It has figures of groups only: no advert, address, agent or user is in it."""

import re
from collections.abc import Sequence
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from sqlalchemy import Connection

from doorstep.market import wording
from doorstep.market.changes import Estimate
from doorstep.market.overview import size_label
from doorstep.market.periods import Span, last_day, number_of
from doorstep.market.places import full_names
from doorstep.market.report import charts
from doorstep.market.report.sources import sources_of
from doorstep.market.rows import MarketRow
from doorstep.market.summary import Asked, Line, Summary, Trend, summarise, terms_key, trend_of
from doorstep.market.terms import NOT_PROPERTIES, country_of
from doorstep.model.errors import NotFound
from doorstep.model.text import fold
from doorstep.normalise.display import counted, number, percent, short_money

MOST_AREAS = 40
MOST_SOURCES = 20
PERIODS_LISTED = 13

_ADDRESS = re.compile(r"\S+@\S+")  # a source may be named after a mailbox


class Report(NamedTuple):
    title: str
    file_name: str
    html: str
    lines: list[str]  # its headline figures, for a message
    period: date  # the first day of the last one that it describes


def make_report(
    connection: Connection, place_key: str, today: date, span: Span = "month", at: date | None = None
) -> Report:
    """Render a place's report for the last period with data up to `at`, with parts for rents and sales."""
    [name] = full_names(connection, {place_key}).values()
    everything = _trends(connection, Asked(place_key, span, at=at))
    if not everything:
        raise NotFound(f"No home had been seen in {name}" + (f" by {at}." if at else "."))
    trends = [trend for trend in everything if _is_worth_a_part(trend, everything)] or everything[:1]
    summaries = [summarise(connection, trend) for trend in trends]
    place, period = trends[0].current.place, max(trend.current.week for trend in trends)
    when = wording.period_name(span, period)
    title = f"The market in {place}, {when}"
    html = (
        _templates()
        .get_template("report.html")
        .render(
            title=title,
            place=place,
            around=name.removeprefix(place).lstrip(", "),
            when=when,
            span=span,
            today=today,
            parts=[_part(summary) for summary in summaries],
            left_out=[trend.current for trend in everything if trend not in trends],
            yields=_yields(summaries),
            sources=sources_of(connection, place_key, last_day(span, period)),
            most_sources=MOST_SOURCES,
        )
    )
    stem = "-".join(re.findall("[a-z0-9]+", fold(place))) or "market"
    return Report(title, f"{stem}-{period}.html", html, list(map(_in_a_line, summaries)), period)


def _trends(connection: Connection, asked: Asked) -> list[Trend]:
    first = trend_of(connection, asked)
    found = (
        trend_of(connection, Asked(asked.place, asked.span, terms_key(terms), asked.at))
        for terms in (first.offered if first else ())
    )
    return [trend for trend in found if trend and trend.current.week <= (asked.at or date.max)]


def _is_worth_a_part(trend: Trend, everything: Sequence[Trend]) -> bool:
    """Whether these terms have enough homes for a part of the report. A few holiday lets don't."""
    row = trend.current
    usual = next(one.current for one in everything if one.current.transaction == row.transaction)
    return row.median is not None and row.active >= usual.active / 10


def _part(summary: Summary) -> dict[str, Any]:
    rows, current = summary.trend.rows, summary.trend.current
    told = [line for line in summary.areas if line.row.median]
    largest = {line.row.place_key for line in sorted(told, key=lambda line: -line.row.active)[:MOST_AREAS]}
    areas = [line for line in told if line.row.place_key in largest]
    return {
        "current": current,
        "headlines": wording.headlines(summary),
        "charts": _charts(summary.trend),
        "groups": _table(
            [
                line
                for line in summary.groups
                if line.row.median and line.row.property_type not in NOT_PROPERTIES
            ]
        ),
        "areas": _table(areas),
        "areas_left_out": len(summary.areas) - len(areas),
        "rows": rows[-PERIODS_LISTED:],
        "index": {point.week: point for point in summary.trend.index},
        "periods": (
            len(rows),
            number_of(current.period, current.week) - number_of(current.period, rows[0].week) + 1,
        ),
        "in_an_area": sum(line.row.active for line in summary.areas),
    }


def _table(lines: Sequence[Line]) -> dict[str, Any] | None:
    if not lines:
        return None
    headings, rows = wording.figure_table(lines)
    return {
        "headings": headings,
        "rows": rows,
        "bars": charts.bars([line.row.median_estimate for line in lines]),
    }


def _charts(trend: Trend) -> dict[str, charts.TimeChart]:
    current, span = trend.current, trend.asked.span

    def price(value: float) -> str:
        return short_money(value, current.currency, country_of(current.place_key))

    def exact(rows: Sequence[MarketRow], figure: str) -> charts.TimeChart | None:
        values = ((row.week, getattr(row, figure)) for row in rows)
        points = [(day, Estimate(value, value, value)) for day, value in values if value is not None]
        return charts.time_chart(points, span, number, from_zero=True)

    medians = [(row.week, median) for row in trend.rows if (median := row.median_estimate)]
    index = [(point.week, Estimate(point.price_index, point.low, point.high)) for point in trend.index]
    watched = [row for row in trend.rows if not wording.is_first_look(row)]
    drawn = {
        "Median asking price": charts.time_chart(medians, span, price),
        "Like-for-like index": charts.time_chart(index, span, number),
        "Homes on the market": exact(trend.rows, "active"),
        "Median days on the market": exact(watched, "median_days_on_market"),
    }
    return {title: chart for title, chart in drawn.items() if chart}


def _yields(summaries: Sequence[Summary]) -> list[dict[str, Any]]:
    """The place's own yields, overall and by size, each with a label. Its areas' are in their tables."""
    own = (
        one for summary in summaries for one in summary.yields if one.place_key == summary.trend.asked.place
    )
    return [
        {"label": size_label(one.bedrooms, one.rooms) or "All homes", "found": one}
        for one in dict.fromkeys(own)
    ]


def _in_a_line(summary: Summary) -> str:
    figures = "; ".join(
        f"{one.label.lower()}: {one.text.lower() if one.is_noise else one.text}"
        for one in wording.headlines(summary)
    )
    return f"{wording.describe(summary.trend.current)}. {figures[0].upper()}{figures[1:]}."


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(wording=wording)
    templates.filters.update(
        counted=counted,
        number=number,
        percent=percent,
        day=lambda day: f"{day.day} {day:%b %Y}",
        impersonal=lambda name: _ADDRESS.sub("a mailbox", name),
    )
    return templates
