"""A user's saved searches."""

from datetime import time
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import AliasPath, Field, field_validator
from sqlalchemy import Connection

from doorstep.alerts import searches
from doorstep.alerts.timing import Timing
from doorstep.alerts.web_users import act_on_search, own_search, save_own_search
from doorstep.installation import Installation
from doorstep.search.filters import Filters
from doorstep.web.api.filter_shapes import FilterJson
from doorstep.web.api.shapes import Input, Line, Output, Paged, PageOf, RowId
from doorstep.web.security import Reader, Writer
from doorstep.web.site import Id, TheInstallation

router = APIRouter(prefix="/searches", tags=["searches"])

TimeOfDay = Annotated[str, Field(pattern="^([01][0-9]|2[0-3]):[0-5][0-9](:00)?$")]


class SearchInput(Input):
    name: Line
    filters: FilterJson = FilterJson()
    destination_ids: list[RowId] = Field([], max_length=100)
    property_id: RowId | None = None
    """Follow this one property, in place of filters."""
    events: list[searches.Event] | None = None
    min_drop: float = searches.USUAL_MIN_DROP
    """The least price drop that is told, as a share of the old price."""
    digest_at: TimeOfDay | None = None
    """On the owner's clock, as are the quiet hours."""
    quiet_from: TimeOfDay | None = None
    quiet_until: TimeOfDay | None = None


class Search(Output):
    id: int
    name: str
    filters: dict[str, Any]
    destination_ids: list[int]
    property_id: int | None
    events: list[searches.Event]
    min_drop: float
    paused: bool
    digest_at: time | None = Field(validation_alias=AliasPath("timing", "digest_at"))
    quiet_from: time | None = Field(validation_alias=AliasPath("timing", "quiet_from"))
    quiet_until: time | None = Field(validation_alias=AliasPath("timing", "quiet_until"))

    @field_validator("filters", mode="before")
    @classmethod
    def _plain(cls, filters: Filters) -> dict[str, Any]:
        return filters.to_json()


@router.get("")
async def list_searches(paging: Paged, installation: TheInstallation, caller: Reader) -> PageOf[Search]:
    found = await installation.reading(searches.list_searches, caller.user.id)
    return PageOf[Search].model_validate(paging.of(found))


@router.post("", status_code=201)
async def add_search(wanted: SearchInput, installation: TheInstallation, caller: Writer) -> Search:
    return await installation.writing(_save, installation, caller.user.id, wanted, None)


@router.get("/{search_id}")
async def get_search(search_id: Id, installation: TheInstallation, caller: Reader) -> Search:
    return Search.model_validate(await installation.reading(own_search, caller.user.id, search_id))


@router.put("/{search_id}")
async def replace_search(
    search_id: Id, wanted: SearchInput, installation: TheInstallation, caller: Writer
) -> Search:
    return await installation.writing(_save, installation, caller.user.id, wanted, search_id)


@router.delete("/{search_id}", status_code=204)
async def remove_search(search_id: Id, installation: TheInstallation, caller: Writer) -> None:
    """What it had queued is cancelled."""
    await installation.writing(
        act_on_search, searches.remove_search, caller.user.id, search_id, installation.now()
    )


@router.post("/{search_id}/pause")
async def pause_search(search_id: Id, installation: TheInstallation, caller: Writer) -> Search:
    """It sends nothing until it is resumed, and what it had queued is cancelled."""
    await installation.writing(
        act_on_search, searches.pause_search, caller.user.id, search_id, installation.now()
    )
    return await get_search(search_id, installation, caller)


@router.post("/{search_id}/resume")
async def resume_search(search_id: Id, installation: TheInstallation, caller: Writer) -> Search:
    """What happened during the pause is not told."""
    await installation.writing(
        act_on_search, searches.resume_search, caller.user.id, search_id, installation.now()
    )
    return await get_search(search_id, installation, caller)


def _save(
    db: Connection, installation: Installation, owner_id: int, wanted: SearchInput, search_id: int | None
) -> Search:
    times = (wanted.digest_at, wanted.quiet_from, wanted.quiet_until)
    saved = save_own_search(
        db,
        owner_id,
        search_id,
        wanted.name,
        wanted.filters.read(db),
        wanted.destination_ids,
        now=installation.now(),
        property_id=wanted.property_id,
        events=wanted.events,
        min_drop=wanted.min_drop,
        timing=Timing(*(time.fromisoformat(text) if text else None for text in times)),
    )
    return Search.model_validate(saved)
