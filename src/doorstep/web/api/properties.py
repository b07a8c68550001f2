"""Homes: search, nearby, the map, and one with its history."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from doorstep.search import find, history, maps, properties
from doorstep.search.values import Circle
from doorstep.web.api.filter_shapes import BrowseQuery
from doorstep.web.api.property_shapes import Event, Listing, Property, PropertyMatch
from doorstep.web.api.shapes import Latitude, Longitude, Output, PageOf, Paging
from doorstep.web.security import Reader
from doorstep.web.site import Id, TheInstallation

router = APIRouter(prefix="/properties", tags=["properties"])


class SearchQuery(Paging, BrowseQuery):
    sort: find.Sort = "newest"


class NearbyQuery(Paging, BrowseQuery):
    latitude: Latitude
    longitude: Longitude
    km: float = Field(2, gt=0, le=1000)


class CountQuery(BrowseQuery):
    most: int = Field(1000, ge=1, le=100_000)
    """Where each count stops."""


class MapQuery(BrowseQuery):
    across: int = Field(12, ge=1, le=64)
    """The most cells across the box, each way."""


class NearbyProperty(PropertyMatch):
    distance_km: float


class Box(Output):
    south: float
    north: float
    west: float
    east: float


class Cluster(Output):
    latitude: float
    longitude: float
    homes: int
    possible: int
    """How many of its homes are only possible matches."""
    approximate: bool
    """Its pins stand for a neighbourhood or a city."""
    box: Box
    property_id: int | None
    """Set if it is known to be one home."""


class Map(Output):
    clusters: list[Cluster]
    homes: int
    estimated: bool
    """The counts are scaled up from an even sample."""


class Counts(Output):
    sure: int
    possible: int


class PropertyInFull(Property):
    days_on_market: int
    listings: list[Listing]


@router.get("")
async def search_properties(
    query: Annotated[SearchQuery, Query()], installation: TheInstallation, caller: Reader
) -> PageOf[PropertyMatch]:
    """The sure matches in order, and then the possible ones."""
    page = await installation.reading(
        lambda db: find.search_properties(
            db, query.read(db, caller.user.id), query.sort, query.cursor, query.limit
        )
    )
    return PageOf[PropertyMatch].model_validate(page)


@router.get("/count")
async def count_properties(
    query: Annotated[CountQuery, Query()], installation: TheInstallation, caller: Reader
) -> Counts:
    counts = await installation.reading(
        lambda db: find.count_by_certainty(db, query.read(db, caller.user.id), query.most)
    )
    return Counts.model_validate(counts)


@router.get("/nearby")
async def nearby_properties(
    query: Annotated[NearbyQuery, Query()], installation: TheInstallation, caller: Reader
) -> PageOf[NearbyProperty]:
    """The nearest first. Homes with no pin are left out."""
    around = Circle(query.latitude, query.longitude, query.km)
    page = await installation.reading(
        lambda db: maps.nearby_properties(
            db, query.read(db, caller.user.id), around, query.cursor, query.limit
        )
    )
    return PageOf[NearbyProperty].model_validate(page)


@router.get("/map")
async def map_properties(
    query: Annotated[MapQuery, Query()], installation: TheInstallation, caller: Reader
) -> Map:
    """The homes in `bbox`, clustered on a grid."""
    found = await installation.reading(
        lambda db: maps.map_clusters(db, query.read(db, caller.user.id), query.across)
    )
    return Map.model_validate(found)


@router.get("/{property_id}")
async def get_property(property_id: Id, installation: TheInstallation, _: Reader) -> PropertyInFull:
    """The id of a property that has been merged gives the one that it is now part of."""
    facts, listings = await installation.reading(properties.get_property, property_id)
    days = history.days_on_market(facts, installation.now())
    return PropertyInFull.model_validate({**facts, "listings": listings, "days_on_market": days})


@router.get("/{property_id}/history")
async def get_property_history(property_id: Id, installation: TheInstallation, _: Reader) -> list[Event]:
    """The events of all its adverts, the oldest first."""
    return list(map(Event.model_validate, await installation.reading(history.property_history, property_id)))
