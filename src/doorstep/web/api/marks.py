"""A user's favourites, hidden homes, notes and applications."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import AwareDatetime, Field

from doorstep.alerts.held import mark_property
from doorstep.search import applications, marks
from doorstep.search.filters import Filters
from doorstep.search.find import search_properties
from doorstep.search.properties import get_property
from doorstep.search.scope import Browse
from doorstep.web.api.property_shapes import Property
from doorstep.web.api.shapes import Input, Output, PageOf, Paging
from doorstep.web.security import Reader, Writer
from doorstep.web.site import Id, TheInstallation

router = APIRouter(tags=["marks"])


class MarkInput(Input):
    """What is left out stays as it is."""

    favourite: bool | None = None
    hidden: bool | None = None
    note: str | None = Field(None, max_length=marks.LONGEST_NOTE)


class Mark(Output):
    favourite: bool
    hidden: bool
    note: str
    application: marks.Status | None
    viewing_at: datetime | None


class ApplicationInput(Input):
    status: marks.Status | None
    """Null takes the home off the list."""
    viewing_at: AwareDatetime | None = None
    """Kept only with the status `viewing`."""


class MarkedQuery(Paging):
    mark: Literal["favourite", "hidden", "application"] = "favourite"


@router.get("/marked")
async def list_marked(
    query: Annotated[MarkedQuery, Query()], installation: TheInstallation, caller: Reader
) -> PageOf[Property]:
    """On the market or not."""
    browse = Browse(Filters(include_swaps=True), "any", among=marks.marked(caller.user.id, query.mark))
    page = await installation.reading(search_properties, browse, cursor=query.cursor, limit=query.limit)
    return PageOf[Property].model_validate(page)


@router.get("/properties/{property_id}/mark")
async def get_mark(property_id: Id, installation: TheInstallation, caller: Reader) -> Mark:
    survivor = (await installation.reading(get_property, property_id)).facts["id"]
    found = await installation.reading(marks.marks_of, caller.user.id, [survivor])
    return Mark.model_validate(found[survivor])


@router.put("/properties/{property_id}/application")
async def set_application(
    property_id: Id, given: ApplicationInput, installation: TheInstallation, caller: Writer
) -> Mark:
    return Mark.model_validate(
        await installation.writing(
            applications.set_application, caller.user.id, property_id, given.status, given.viewing_at
        )
    )


@router.patch("/properties/{property_id}/mark")
async def set_mark(property_id: Id, given: MarkInput, installation: TheInstallation, caller: Writer) -> Mark:
    return Mark.model_validate(
        await installation.writing(mark_property, caller.user.id, property_id, **dict(given))
    )
