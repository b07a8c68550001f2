"""The list of homes, beside its map."""

import asyncio
from dataclasses import replace
from typing import Annotated, Any, get_args

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import Connection

from doorstep.catalog.browsing import count_matches, search_properties
from doorstep.catalog.browsing_map import extent
from doorstep.catalog.gazetteer import stored_gazetteer
from doorstep.catalog.overviews import has_begun, latest_property_id, source_names
from doorstep.exports.table import Format
from doorstep.model import PropertyType
from doorstep.model.text import fold
from doorstep.store.schema.catalog import properties
from doorstep.web.pages.downloads import download_homes
from doorstep.web.pages.filter_chips import chips_of
from doorstep.web.pages.filter_form import full_name
from doorstep.web.pages.rendering import fragment, from_htmx, page, url
from doorstep.web.pages.selection import Selected, Selection, for_display
from doorstep.web.site import LARGEST_ID, TheHome

router = APIRouter()

MOST_COUNTED = 1000
MOST_SUGGESTIONS = 12


@router.get("/homes")
async def homes(request: Request, home: TheHome, selection: Selected, cursor: str | None = None) -> Response:
    found = await home.reading(_cards, selection, cursor)
    if cursor and from_htmx(request):
        return fragment(request, "homes/cards.html", **found)
    found |= await home.reading(_overview, selection)
    if not from_htmx(request):
        return await page(request, "homes/index.html", **found)
    response = fragment(request, "homes/results.html", **found)
    response.headers["HX-Replace-Url"] = url("/homes", selection.pairs)
    return response


@router.get("/homes/arrivals")
async def arrivals(
    request: Request, home: TheHome, selection: Selected, after: Annotated[int, Query(ge=0, le=LARGEST_ID)]
) -> Response:
    """How many matches have come in since the list was drawn."""
    newer = properties.select().with_only_columns(properties.c.id).where(properties.c.id > after)
    browse = replace(selection.browse, among=newer.correlate(None))
    return fragment(request, "homes/arrivals.html", count=await home.reading(count_matches, browse))


@router.get("/homes/export")
async def export(home: TheHome, selection: Selected, format: Format = "csv") -> Response:
    return await asyncio.to_thread(download_homes, home, selection.browse, format)


@router.get("/places/suggestions")
async def suggest_places(request: Request, home: TheHome, typed: str = "") -> Response:
    return fragment(request, "homes/suggestions.html", names=await home.reading(_place_names, typed))


def _cards(connection: Connection, selection: Selection, cursor: str | None) -> dict[str, Any]:
    found = search_properties(connection, selection.browse, selection.sort, cursor)
    return {
        "selection": selection,
        "cards": for_display(connection, selection.user_id, found.items),
        "next_cursor": found.next_cursor,
    }


def _overview(connection: Connection, selection: Selection) -> dict[str, Any]:
    return {
        "count": count_matches(connection, selection.browse, MOST_COUNTED + 1),
        "most_counted": MOST_COUNTED,
        "chips": chips_of(connection, selection.filters),
        "extent": extent(connection, selection.browse),
        "latest_id": latest_property_id(connection),
        "has_begun": has_begun(connection),
        "source_names": source_names(connection),
        "property_types": get_args(PropertyType),
    }


def _place_names(connection: Connection, typed: str) -> list[str]:
    gazetteer, wanted = stored_gazetteer(connection), fold(typed.strip())
    found = [place for place in gazetteer.within() if wanted in fold(place.name)] if wanted else []
    found.sort(key=lambda place: (not fold(place.name).startswith(wanted), place.key.count("/")))
    return [full_name(gazetteer, place.key) for place in found[:MOST_SUGGESTIONS]]
