"""The places that a user travels to, and the times from homes to them."""

from datetime import datetime, time
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field

from doorstep.commute import saved
from doorstep.model.commute import LONGEST, Mode
from doorstep.search.commutes import travel_times
from doorstep.search.properties import get_property
from doorstep.web.api.searches import TimeOfDay
from doorstep.web.api.shapes import Input, Latitude, Line, Longitude, Output, Paged, PageOf
from doorstep.web.security import Reader, Writer
from doorstep.web.site import Id, TheInstallation

router = APIRouter(tags=["commutes"])


class CommuteInput(Input):
    name: Line
    latitude: Latitude
    longitude: Longitude
    mode: Mode
    arrive_by: TimeOfDay | None = None
    """For `transit`, on the owner's clock. By default, 09:00."""


class Commute(Output):
    id: int
    name: str
    latitude: float
    longitude: float
    mode: Mode
    arrive_by: time | None
    routed_at: datetime | None
    """Null until a router has given its times."""
    error: str | None


class AreaQuery(Input):
    minutes: int = Field(30, ge=1, le=LONGEST)


class TravelTime(Output):
    name: str
    mode: Mode
    min_minutes: int | None
    """Null if the time is not known."""
    max_minutes: int | None
    """Also null if the home is out of reach."""


@router.get("/commutes")
async def list_commutes(paging: Paged, installation: TheInstallation, caller: Reader) -> PageOf[Commute]:
    found = await installation.reading(saved.list_commutes, caller.user.id)
    return PageOf[Commute].model_validate(paging.of(found))


@router.post("/commutes", status_code=201)
async def save_commute(wanted: CommuteInput, installation: TheInstallation, caller: Writer) -> Commute:
    """A place that has this name already is replaced. The router is asked in the background."""
    point = (wanted.latitude, wanted.longitude)
    arrive_by = time.fromisoformat(wanted.arrive_by) if wanted.arrive_by else None
    return Commute.model_validate(
        await installation.writing(
            saved.save_commute, installation, caller.user.id, wanted.name, point, wanted.mode, arrive_by
        )
    )


@router.delete("/commutes/{commute_id}", status_code=204)
async def remove_commute(commute_id: Id, installation: TheInstallation, caller: Writer) -> None:
    """Refused while a search goes by it."""
    await installation.writing(saved.remove_commute, caller.user.id, commute_id)


@router.get("/commutes/{commute_id}/area")
async def get_reachable_area(
    commute_id: Id, query: Annotated[AreaQuery, Query()], installation: TheInstallation, caller: Reader
) -> dict[str, Any]:
    """A GeoJSON feature. Its geometry is null while the times are not known."""
    return await installation.reading(saved.reachable_area, caller.user.id, commute_id, query.minutes)


@router.get("/properties/{property_id}/commutes")
async def get_travel_times(
    property_id: Id, installation: TheInstallation, caller: Reader
) -> list[TravelTime]:
    """From this home to each of your places."""
    survivor = (await installation.reading(get_property, property_id)).facts["id"]
    times = await installation.reading(travel_times, [caller.user.id], [survivor])
    return [TravelTime.model_validate(one) for one in times[survivor]]
