"""The list of properties, beside its map."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from sqlalchemy import Connection

from doorstep.exports.table import Format
from doorstep.places.stored import place_suggestions
from doorstep.search.commutes import travel_times
from doorstep.search.filters import Filters
from doorstep.search.find import Sort, count_by_certainty, count_matches, is_among_possible, search_properties
from doorstep.search.history import timelines
from doorstep.search.maps import extent
from doorstep.search.marks import marked, marks_of
from doorstep.search.overview import has_begun, latest_property_id
from doorstep.search.scope import Browse, Status, properties_after
from doorstep.store.rows import PropertyRow
from doorstep.web.pages.downloads import download_properties
from doorstep.web.pages.filters import Pairs, filter_form, read_filters, write_filters
from doorstep.web.pages.render import fragment, from_htmx, page
from doorstep.web.security import SignedIn
from doorstep.web.site import LARGEST_ID, TheInstallation

Show = Literal["active", "removed", "any", "favourites", "hidden"]

router = APIRouter()

MOST_COUNTED = 1000
MOST_SUGGESTIONS = 12


@dataclass(frozen=True)
class Selection:
    user_id: int
    filters: Filters
    show: Show
    sort: Sort

    @property
    def browse(self) -> Browse:
        hidden = marked(self.user_id, "hidden")
        if self.show in ("hidden", "favourites"):
            among = hidden if self.show == "hidden" else marked(self.user_id, "favourite")
            return Browse(replace(self.filters, include_swaps=True), "any", among=among)
        status: Status = self.show
        return Browse(self.filters, status, without=hidden)

    @property
    def view(self) -> Pairs:
        """The query parameters for `show` and `sort`, where they are not the defaults."""
        chosen = (("show", self.show, "active"), ("sort", self.sort, "newest"))
        return [(name, value) for name, value, usual in chosen if value != usual]

    @property
    def pairs(self) -> Pairs:
        return write_filters(self.filters) + self.view


async def _selection(
    request: Request,
    installation: TheInstallation,
    caller: SignedIn,
    show: Show = "active",
    sort: Sort = "newest",
) -> Selection:
    filters = await installation.reading(read_filters, request.query_params, caller.user.id)
    return Selection(caller.user.id, filters, show, sort)


Selected = Annotated[Selection, Depends(_selection)]


def for_display(connection: Connection, user_id: int, cards: Sequence[PropertyRow]) -> list[dict[str, Any]]:
    """The cards with the user's `mark` and `commutes`, a `timeline`, and what the price `was` if cut."""
    marks = marks_of(connection, user_id, [card["id"] for card in cards])
    times = travel_times(connection, [user_id], marks)
    past = timelines(connection, marks)
    return [
        {
            **card,
            "mark": marks[card["id"]],
            "commutes": times[card["id"]],
            "timeline": past[card["id"]],
            "was": past[card["id"]].price_before_cut(card["lead_listing_id"], card, card["on_market_since"]),
        }
        for card in cards
    ]


@router.get("/homes")
async def list_properties(
    request: Request, installation: TheInstallation, selection: Selected, cursor: str | None = None
) -> Response:
    found = await installation.reading(_cards, selection, cursor)
    if cursor and from_htmx(request):
        return fragment(request, "homes/cards.html", **found)
    found |= await installation.reading(_overview, selection)
    if not from_htmx(request):
        return await page(request, "homes/index.html", **found)
    return fragment(request, "homes/results.html", **found)


@router.get("/homes/arrivals")
async def arrivals(
    request: Request,
    installation: TheInstallation,
    selection: Selected,
    after: Annotated[int, Query(ge=0, le=LARGEST_ID)],
) -> Response:
    """How many matches have come in since the list was drawn."""
    browse = replace(selection.browse, among=properties_after(after))
    return fragment(request, "homes/arrivals.html", count=await installation.reading(count_matches, browse))


@router.get("/homes/export")
async def export(installation: TheInstallation, selection: Selected, format: Format = "csv") -> Response:
    return await asyncio.to_thread(
        download_properties, installation, selection.browse, selection.sort, format
    )


@router.get("/places/suggestions")
async def suggest_places(request: Request, installation: TheInstallation, typed: str = "") -> Response:
    names = await installation.reading(place_suggestions, typed, MOST_SUGGESTIONS)
    return fragment(request, "homes/suggestions.html", names=names)


def _cards(connection: Connection, selection: Selection, cursor: str | None) -> dict[str, Any]:
    found = search_properties(connection, selection.browse, selection.sort, cursor)
    return {
        "selection": selection,
        "cards": for_display(connection, selection.user_id, found.items),
        "next_cursor": found.next_cursor,
        "among_possible": is_among_possible(cursor),
    }


def _overview(connection: Connection, selection: Selection) -> dict[str, Any]:
    return {
        "counts": count_by_certainty(connection, selection.browse, MOST_COUNTED + 1),
        "most_counted": MOST_COUNTED,
        **filter_form(connection, selection.filters, selection.user_id),
        "extent": extent(connection, selection.browse),
        "latest_id": latest_property_id(connection),
        "has_begun": has_begun(connection),
    }
