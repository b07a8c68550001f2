"""What the maps ask for as they are moved."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from sqlalchemy import Connection

from doorstep.normalise.display import short_money
from doorstep.search.find import count_matches, search_properties
from doorstep.search.geometry import Box
from doorstep.search.maps import map_clusters
from doorstep.search.overview import places_inside
from doorstep.search.properties import property_rows
from doorstep.search.scope import Browse
from doorstep.web.pages.properties import Selected
from doorstep.web.pages.render import fragment
from doorstep.web.site import TheInstallation

router = APIRouter()

MOST_LABELS = 150
MOST_IN_A_POPUP = 20

Latitude = Annotated[float, Query(ge=-90, le=90)]
Longitude = Annotated[float, Query(ge=-180, le=180)]


async def _box(south: Latitude, north: Latitude, west: Longitude, east: Longitude) -> Box:
    return Box(south, north, west, east)


InView = Annotated[Box, Depends(_box)]


@router.get("/map/clusters")
async def clusters(
    installation: TheInstallation,
    selection: Selected,
    box: InView,
    across: Annotated[int, Query(ge=1, le=64)] = 12,
) -> list[dict[str, Any]]:
    return await installation.reading(_priced_clusters, replace(selection.browse, box=box), across)


@router.get("/map/homes")
async def properties_at_a_pin(
    request: Request, installation: TheInstallation, selection: Selected, box: InView
) -> Response:
    browse = replace(selection.browse, box=box)
    found = await installation.reading(search_properties, browse, selection.sort, limit=MOST_IN_A_POPUP)
    return fragment(
        request,
        "homes/popup.html",
        cards=found.items,
        count=await installation.reading(count_matches, browse),
    )


@router.get("/map/places")
async def place_labels(installation: TheInstallation, box: InView) -> list[dict[str, Any]]:
    """The names of the places in view, to find one's way by when the map has no tiles."""
    places = await installation.reading(places_inside, box, MOST_LABELS)
    return [{"name": place.name, "level": place.level, "centre": place.centre} for place in places]


def _priced_clusters(connection: Connection, browse: Browse, across: int) -> list[dict[str, Any]]:
    found = map_clusters(connection, browse, across).clusters
    alone = property_rows(connection, [cluster.property_id for cluster in found if cluster.property_id])
    pins: dict[int | None, dict[str, Any]] = {
        card["id"]: {
            "price": card["price"] and short_money(card["price"], card["currency"], card["country"]),
            "approximate": card["geo_precision"] not in (None, "exact"),
        }
        for card in alone
    }
    return [one._asdict() | {"box": one.box._asdict()} | pins.get(one.property_id, {}) for one in found]
