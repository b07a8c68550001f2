"""The market's charts as plain data. frontend/scripts/charts.js draws them."""

from collections.abc import Mapping, Sequence
from typing import Any

from doorstep.market import IndexPoint, MarketRow, Span
from doorstep.market.summary import Trend, with_gaps
from doorstep.market.terms import country_of
from doorstep.market.wording import is_first_look
from doorstep.normalise.display import local_style

Chart = dict[str, Any]
PERCENT = {"locale": "en", "options": {"style": "percent", "maximumFractionDigits": 1}}
PLAIN = {"locale": "en", "options": {"maximumFractionDigits": 1}}

_PRICE_BANDS = {
    "75th percentile": "p75",
    "Median at most": "median_high",
    "Median": "median",
    "Median at least": "median_low",
    "25th percentile": "p25",
}
_INDEX_BANDS = {"At most": "high", "Index": "price_index", "At least": "low"}


def price_style(currency: str | None, country: str | None) -> dict[str, Any]:
    """The arguments with which the browser's `Intl.NumberFormat` writes these prices."""
    options: dict[str, Any] = {
        "minimumFractionDigits": 0,
        "maximumFractionDigits": 2,
        "numberingSystem": "latn",
    }
    if currency:
        options |= {"style": "currency", "currency": currency}
    return {"locale": str(local_style(country)).replace("_", "-"), "options": options}


def market_charts(trends: Sequence[Trend]) -> dict[str, Chart]:
    """The charts of the first place beside the others, by name. Only comparable prices are drawn together."""
    current = trends[0].current
    span, prices = current.period, price_style(current.currency, country_of(current.place_key))
    rows = [(trend.current.place, trend.rows) for trend in trends]
    watched = [(place, [row for row in own if not is_first_look(row)]) for place, own in rows]
    charts = {
        "active": _lines(rows, "active", span, PLAIN) | {"fromZero": True},
        "days": _lines(watched, "median_days_on_market", span, PLAIN) | {"fromZero": True},
        "cuts": _lines(watched, "price_cut_share", span, PERCENT) | {"fromZero": True},
    }
    if len(trends) == 1:
        return charts | {
            "price": _bands(trends[0].rows, _PRICE_BANDS, span, prices),
            "index": _bands(trends[0].index, _INDEX_BANDS, span, PLAIN),
        }
    alike = [(place, own if is_comparable(own[-1], current) else []) for place, own in rows]
    return charts | {
        "price": _lines(alike, "median", span, prices),
        "index": _lines([(trend.current.place, trend.index) for trend in trends], "price_index", span, PLAIN),
    }


def is_comparable(one: MarketRow, other: MarketRow) -> bool:
    return (one.terms, one.bedrooms, one.rooms) == (other.terms, other.bedrooms, other.rooms)


def _line(label: str, rows: Sequence[MarketRow | IndexPoint], figure: str, span: Span) -> dict[str, Any]:
    points = with_gaps([(row.week, getattr(row, figure)) for row in rows], span)
    return {"label": label, "points": [(day.isoformat(), value) for day, value in points]}


def _lines(
    places: Sequence[tuple[str, Sequence[MarketRow | IndexPoint]]],
    figure: str,
    span: Span,
    style: Mapping[str, Any],
) -> Chart:
    return {"kind": "lines", "lines": [_line(*place, figure, span) for place in places], "style": style}


def _bands(
    rows: Sequence[MarketRow | IndexPoint], figures: Mapping[str, str], span: Span, style: Mapping[str, Any]
) -> Chart:
    lines = [_line(label, rows, name, span) for label, name in figures.items()]
    return {"kind": "bands", "lines": lines, "style": style}
