"""The places that a user travels to."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel
from sqlalchemy import Connection

from doorstep.commute.position import find_position
from doorstep.commute.saved import list_commutes, offered_modes, reachable_area, remove_commute, save_commute
from doorstep.model.commute import MODES, Mode
from doorstep.search.maps import extent
from doorstep.search.scope import Browse
from doorstep.search.values import read_commute_limit
from doorstep.web.pages.properties import Selected
from doorstep.web.pages.render import fragment, from_htmx, go_to, page
from doorstep.web.pages.searches import TimeOfDay
from doorstep.web.security import SignedIn
from doorstep.web.site import Id, TheCollector, TheInstallation

router = APIRouter()


class CommuteForm(BaseModel):
    name: str = ""
    position: str = ""
    mode: Mode
    arrive_by: TimeOfDay = None


@router.get("/commutes")
async def commutes(request: Request, installation: TheInstallation, caller: SignedIn) -> Response:
    own = await installation.reading(list_commutes, caller.user.id)
    if from_htmx(request):
        return fragment(request, "commutes/places.html", commutes=own)
    settings = installation.settings
    return await page(
        request,
        "commutes/index.html",
        commutes=own,
        modes={mode: MODES[mode].capitalize() for mode in offered_modes(settings.commute)},
        has_geocoder=bool(settings.geocoder.service),
        uses_transitous=settings.commute.uses_transitous,
        extent=await installation.reading(extent, Browse()),
    )


@router.post("/commutes")
async def add_commute(
    request: Request, collector: TheCollector, caller: SignedIn, form: Annotated[CommuteForm, Form()]
) -> Response:
    installation = collector.installation
    point = await find_position(installation, collector.client, form.position)
    await installation.writing(
        save_commute, installation, caller.user.id, form.name, point, form.mode, form.arrive_by
    )
    return go_to(request, "/commutes", "Place saved.")


@router.post("/commutes/{commute_id}/delete")
async def delete_commute(
    request: Request, installation: TheInstallation, caller: SignedIn, commute_id: Id
) -> Response:
    await installation.writing(remove_commute, caller.user.id, commute_id)
    return go_to(request, "/commutes", "Place removed.")


@router.get("/map/commutes")
async def reachable_areas(installation: TheInstallation, selection: Selected) -> list[dict[str, Any]]:
    """The area that is within reach for each of the list's commute limits."""

    def areas(connection: Connection) -> list[dict[str, Any]]:
        limits = map(read_commute_limit, selection.filters.max_commute)
        return [reachable_area(connection, selection.user_id, *limit) for limit in limits]

    return await installation.reading(areas)
