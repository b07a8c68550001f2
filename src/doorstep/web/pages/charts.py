"""Charts as plain data. frontend/scripts/charts.js draws them."""

from collections.abc import Mapping, Sequence
from typing import Any

from doorstep.market import MarketRow
from doorstep.web.pages.formats import local_style

Chart = dict[str, Any]
PERCENT = {"locale": "en", "options": {"style": "percent", "maximumFractionDigits": 1}}
PLAIN = {"locale": "en", "options": {"maximumFractionDigits": 1}}


def price_style(currency: str | None, country: str | None) -> dict[str, Any]:
    """The arguments of the browser's `Intl.NumberFormat`."""
    options: dict[str, Any] = {
        "minimumFractionDigits": 0,
        "maximumFractionDigits": 2,
        "numberingSystem": "latn",
    }
    if currency:
        options |= {"style": "currency", "currency": currency}
    return {"locale": str(local_style(country)).replace("_", "-"), "options": options}


def line(label: str, rows: Sequence[MarketRow], figure: str) -> dict[str, Any]:
    return {"label": label, "points": [(row.week.isoformat(), getattr(row, figure)) for row in rows]}


def by_place(places: Sequence[Sequence[MarketRow]], figure: str, style: Mapping[str, Any]) -> Chart:
    return {"kind": "lines", "lines": [line(rows[0].place, rows, figure) for rows in places], "style": style}


def price_bands(rows: Sequence[MarketRow], style: Mapping[str, Any]) -> Chart:
    figures = {
        "90th percentile": "p90",
        "75th percentile": "p75",
        "Median": "median",
        "25th percentile": "p25",
    }
    return {
        "kind": "bands",
        "lines": [line(label, rows, name) for label, name in figures.items()],
        "style": style,
    }
