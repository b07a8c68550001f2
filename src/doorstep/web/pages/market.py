"""The market page. All that it shows follows from its address."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, BeforeValidator, Field
from sqlalchemy import Connection

from doorstep.alerts.destinations import list_destinations
from doorstep.alerts.monthly_reports import list_monthly_reports
from doorstep.market import Span, place_names, wording
from doorstep.market.freshness import waiting_to_be_matched
from doorstep.market.periods import last_day
from doorstep.market.places import places_like
from doorstep.market.rows import places_in
from doorstep.market.summary import Asked, Line, Summary, busiest_city, summarise, terms_key, trend_of
from doorstep.market.terms import country_of, parent_of
from doorstep.normalise.display import short_money
from doorstep.places.stored import current_keys, stored_gazetteer
from doorstep.web.api.market import Day, read_figures
from doorstep.web.pages import charts
from doorstep.web.pages.render import fragment, go_to, page, url
from doorstep.web.security import SignedIn
from doorstep.web.site import TheInstallation

MOST_COMPARED = 5
MOST_OFFERED = 30  # places that fit what was typed

_OR_BLANK = BeforeValidator(lambda value: value or None)

router = APIRouter()


class Choices(BaseModel):
    place: str = ""  # a key; without one, the busiest city
    terms: str = ""
    span: Span = "week"
    at: Annotated[Day | None, _OR_BLANK] = None
    bedrooms: Annotated[int | None, _OR_BLANK] = None
    rooms: Annotated[float | None, _OR_BLANK] = None
    compare: list[str] = []


class Lookup(Choices):
    typed: str = Field("", max_length=200)
    adding: bool = False  # to those compared


def market_view(connection: Connection, choices: Choices, user_id: int) -> dict[str, Any] | None:
    """The values that the market page is drawn from, or None if there are no figures for the place."""
    key, *compare = current_keys(connection, [choices.place, *choices.compare])
    key = key or busiest_city(connection, choices.span)
    trend = trend_of(connection, Asked(key, **choices.model_dump(exclude={"place", "compare"})))
    if trend is None:
        return None
    asked, summary = trend.asked, summarise(connection, trend)
    compare = [other for other in dict.fromkeys(compare) if other != key][:MOST_COMPARED]
    others = [found for other in compare if (found := trend_of(connection, replace(asked, place=other)))]
    trail = [key.rsplit("/", depth)[0] for depth in range(key.count("/"), 0, -1)]
    countries = [other for other in places_in(connection, "", asked.span) if other != key]
    parents = (parent_of(area.row.place_key) for area in summary.areas)
    return {
        "asked": asked,
        "choices": _address(asked),
        "summary": summary,
        "current": trend.current,
        "names": place_names(connection, {key, *trail, *countries, *parents}),
        "trail": trail,
        "countries": countries,
        "offered": {terms_key(terms): wording.terms_name(terms) for terms in trend.offered},
        # A period goes by its last day, so that a month leads to its last week with data.
        "periods": {
            last_day(asked.span, start): wording.period_name(asked.span, start).removeprefix("the week ")
            for start in reversed(trend.periods)
        },
        "chosen_period": asked.at and last_day(asked.span, trend.current.week),
        "compared": [
            Line(one.current.place, one.current, one.current.change_since(one.earlier)) for one in others
        ],
        "apart": [
            one.current.place for one in others if not charts.is_comparable(one.current, trend.current)
        ],
        "pins": _pins(connection, summary.areas),
        "charts": charts.market_charts([trend, *others]),
        "monthly": list_monthly_reports(connection, user_id, key),
        "destinations": list_destinations(connection, user_id),
        "unmatched": waiting_to_be_matched(connection),
    } | {f"{size}_choices": _sizes(summary, size) for size in ("bedrooms", "rooms")}


def _address(asked: Asked | Choices) -> list[tuple[str, object]]:
    """The query parameters that stay when the place changes."""
    return [(name, getattr(asked, name)) for name in ("terms", "span", "at", "bedrooms", "rooms")]


def _sizes(summary: Summary, name: str) -> dict[float, str]:
    lines = (summary.whole, *summary.groups)
    return dict(sorted((size, line.label) for line in lines if (size := getattr(line.row, name)) is not None))


def _pins(connection: Connection, areas: Sequence[Line]) -> list[dict[str, Any]]:
    gazetteer = stored_gazetteer(connection)
    return [
        {
            "key": area.place_key,
            "name": area.place,
            "centre": place.centre,
            "value": area.median,
            "label": short_money(area.median, area.currency, country_of(area.place_key)),
        }
        for area in (line.row for line in areas)
        if area.median and (place := gazetteer.get(area.place_key)) and place.centre
    ]


@router.get("/market")
async def market(
    request: Request, installation: TheInstallation, caller: SignedIn, choices: Annotated[Choices, Query()]
) -> Response:
    if view := await read_figures(
        installation, lambda connection: market_view(connection, choices, caller.user.id)
    ):
        return await page(request, "market/index.html", most_compared=MOST_COMPARED, wording=wording, **view)
    unmatched = await installation.reading(waiting_to_be_matched)
    return await page(request, "market/empty.html", place=choices.place, unmatched=unmatched)


@router.get("/market/suggestions")
async def suggest_places(
    request: Request, installation: TheInstallation, typed: Annotated[str, Query(max_length=200)] = ""
) -> Response:
    found = await installation.reading(places_like, typed)
    return fragment(request, "homes/suggestions.html", names=list(found.values())[:MOST_OFFERED])


@router.get("/market/find")
async def find_place(
    request: Request, installation: TheInstallation, lookup: Annotated[Lookup, Query()]
) -> Response:
    """Goes to the place that was typed, or compares with it. Of several that fit, the user picks one."""

    def address(key: str) -> str:
        place, *compare = [lookup.place, *lookup.compare, key] if lookup.adding else [key, *lookup.compare]
        return url("/market", [*_address(lookup), *(("compare", one) for one in compare)], place=place)

    found = await read_figures(installation, lambda connection: places_like(connection, lookup.typed))
    links = {address(key): name for key, name in list(found.items())[:MOST_OFFERED]}
    if len(links) == 1:
        return go_to(request, *links)
    return await page(request, "market/places.html", typed=lookup.typed, links=links, count=len(found))
