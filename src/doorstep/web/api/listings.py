"""Adverts, and what has happened to them."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import AwareDatetime, Field

from doorstep.search import find, history
from doorstep.store.rows import EventKind
from doorstep.web.api.properties import SearchQuery
from doorstep.web.api.property_shapes import Event, Listing, ListingMatch
from doorstep.web.api.shapes import Line, PageOf, Paging
from doorstep.web.security import Reader
from doorstep.web.site import Id, TheInstallation

router = APIRouter(tags=["listings"])


class EventQuery(Paging):
    kinds: list[EventKind] = Field([], max_length=10)
    source: Line | None = None
    since: AwareDatetime | None = None


@router.get("/listings")
async def search_listings(
    query: Annotated[SearchQuery, Query()], installation: TheInstallation, caller: Reader
) -> PageOf[ListingMatch]:
    """The sure matches in order, and then the possible ones."""
    page = await installation.reading(
        lambda db: find.search_listings(
            db, query.read(db, caller.user.id), query.sort, query.cursor, query.limit
        )
    )
    return PageOf[ListingMatch].model_validate(page)


@router.get("/listings/{listing_id}")
async def get_listing(listing_id: Id, installation: TheInstallation, _: Reader) -> Listing:
    return Listing.model_validate(await installation.reading(history.get_listing, listing_id))


@router.get("/listings/{listing_id}/history")
async def listing_history(listing_id: Id, installation: TheInstallation, _: Reader) -> list[Event]:
    rows = await installation.reading(history.listing_history, listing_id)
    return [Event.model_validate(row) for row in rows]


@router.get("/events")
async def list_events(
    query: Annotated[EventQuery, Query()], installation: TheInstallation, _: Reader
) -> PageOf[Event]:
    """The last to be recorded comes first."""
    return PageOf[Event].model_validate(await installation.reading(history.list_events, **dict(query)))
