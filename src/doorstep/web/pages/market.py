"""The market page, and the figures that it shows for one place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import Connection

from doorstep.market import MarketRow, PriceTerms, children, latest_period, place_names, price_index, series
from doorstep.market.periods import Span
from doorstep.market.terms import country_of
from doorstep.places.stored import current_keys, stored_gazetteer
from doorstep.web.pages import charts
from doorstep.web.pages.formats import short_money
from doorstep.web.pages.render import page
from doorstep.web.site import TheInstallation

FEW_DISTRICTS = 15  # with no more than this, a city's table goes down to their neighbourhoods
MOST_COMPARED = 5
_LOOKING_BACK = {"week": timedelta(days=730), "month": timedelta(days=3650), "quarter": timedelta(days=7300)}

router = APIRouter()


@dataclass(frozen=True)
class Asked:
    place: str | None  # a key; None for the busiest city
    terms: str
    span: Span
    bedrooms: int | None
    compare: Sequence[str]


def terms_key(terms: PriceTerms) -> str:
    return "-".join(filter(None, terms)) or "unknown"


def market_view(connection: Connection, asked: Asked) -> dict[str, Any] | None:
    """None if there are no figures for the place."""
    key = (
        _busiest_city(connection, asked.span)
        if asked.place is None
        else current_keys(connection, [asked.place])[0]
    )
    if not key or (latest := latest_period(connection, key, asked.span)) is None:
        return None
    since = latest - _LOOKING_BACK[asked.span]
    everything = series(connection, key, asked.span, since=since, split=True)
    whole = [row for row in everything if row.bedrooms is None and row.property_type is None]
    offered = list(dict.fromkeys(row.terms for row in sorted(whole, key=lambda row: -row.active)))
    if not offered:
        return None
    terms = next((terms for terms in offered if terms_key(terms) == asked.terms), offered[0])
    bedrooms = sorted({row.bedrooms for row in everything if row.terms == terms and row.bedrooms is not None})
    compare = [other for other in dict.fromkeys(current_keys(connection, asked.compare)) if other != key][
        :MOST_COMPARED
    ]
    asked = replace(asked, place=key, terms=terms_key(terms), compare=compare)
    asked = asked if asked.bedrooms in bedrooms else replace(asked, bedrooms=None)

    rows = _chosen(everything, asked)
    current = next((row for row in reversed(rows) if not row.partial), rows[-1])
    trail = [key.rsplit("/", depth)[0] for depth in range(key.count("/"), 0, -1)]
    areas = _areas(connection, key, current.week, asked)
    names = place_names(connection, {key, *trail, *compare, *(_parent(area) for area in areas)})
    compared = {key: rows} | {
        other: _chosen(series(connection, other, asked.span, since=since, split=True), asked)
        for other in compare
    }
    return {
        "asked": asked,
        "names": names,
        "trail": trail,
        "country": country_of(key),
        "offered": {terms_key(terms): terms for terms in offered},
        "bedroom_choices": bedrooms,
        "rows": rows,
        "current": current,
        "areas": [(area, _parent(area)) for area in areas],
        "pins": _pins(connection, areas),
        "charts": _charts(connection, current, compared),
        "elsewhere": _elsewhere(connection, key, current.week, asked.span),
    }


def _chosen(rows: Sequence[MarketRow], asked: Asked) -> list[MarketRow]:
    wanted = (asked.terms, asked.bedrooms, None)
    return [row for row in rows if (terms_key(row.terms), row.bedrooms, row.property_type) == wanted]


def _parent(row: MarketRow) -> str:
    return row.place_key.rpartition("/")[0]


def _busiest_city(connection: Connection, span: Span) -> str:
    key = ""
    while "/" not in key and (day := latest_period(connection, key, span)):
        if not (inside := children(connection, key, day, span)):
            break
        key = max(inside, key=lambda row: row.active + row.removed).place_key
    return key


def _elsewhere(connection: Connection, key: str, day: date, span: Span) -> dict[str, str]:
    """The other countries that have figures."""
    countries = children(connection, "", latest_period(connection, "", span) or day, span)
    return {row.place_key: row.place for row in countries if row.place_key != key.partition("/")[0]}


def _areas(connection: Connection, key: str, day: date, asked: Asked) -> list[MarketRow]:
    def inside(place_key: str) -> list[MarketRow]:
        return _chosen(children(connection, place_key, day, asked.span, split=True), asked)

    areas = inside(key)
    if key.count("/") == 1 and len(areas) <= FEW_DISTRICTS:
        areas = [area for district in areas for area in inside(district.place_key) or [district]]
    return sorted(areas, key=lambda area: -(area.median or 0))


def _pins(connection: Connection, areas: Sequence[MarketRow]) -> list[dict[str, Any]]:
    gazetteer = stored_gazetteer(connection)
    return [
        {
            "key": area.place_key,
            "name": area.place,
            "centre": place.centre,
            "value": area.median,
            "label": short_money(area.median, area.currency, country_of(area.place_key)),
        }
        for area in areas
        if area.median and (place := gazetteer.get(area.place_key)) and place.centre
    ]


def _charts(
    connection: Connection, current: MarketRow, by_key: dict[str, list[MarketRow]]
) -> dict[str, charts.Chart]:
    prices = charts.price_style(current.currency, country_of(current.place_key))
    places = [rows for rows in by_key.values() if rows]
    indexes = [
        {"label": row.place, "points": [(point.week.isoformat(), point.price_index) for point in points]}
        for row, *_ in places
        for points in [price_index(connection, row.place_key, current.terms, current.period)]
    ]
    alone = len(places) == 1
    return {
        "price": charts.price_bands(places[0], prices)
        if alone
        else charts.by_place(places, "median", prices),
        "index": {"kind": "lines", "lines": indexes, "style": charts.PLAIN},
        "active": charts.by_place(places, "active", charts.PLAIN) | {"fromZero": True},
        "days": charts.by_place(places, "mean_days_on_market", charts.PLAIN) | {"fromZero": True},
        "cuts": charts.by_place(places, "price_cut_share", charts.PERCENT) | {"fromZero": True},
    }


@router.get("/market")
async def market(
    request: Request,
    installation: TheInstallation,
    compare: Annotated[list[str], Query(default_factory=list)],
    place: str | None = None,
    terms: str = "",
    span: Span = "week",
    bedrooms: Annotated[str, Query(pattern=r"^[0-9]{0,2}$")] = "",
) -> Response:
    asked = Asked(place or None, terms, span, int(bedrooms) if bedrooms else None, compare)
    if (view := await installation.reading(market_view, asked)) is None:
        return await page(request, "market/empty.html", asked=asked)
    return await page(request, "market/index.html", most_compared=MOST_COMPARED, **view)
