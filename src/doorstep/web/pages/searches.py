"""Saved searches."""

from datetime import datetime, time
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import BaseModel, BeforeValidator, Field
from sqlalchemy import Connection

from doorstep.alerts.coverage import is_covered, may_be_covered, sources_lost
from doorstep.alerts.destinations import list_destinations, owned_destinations
from doorstep.alerts.searches import Event, Search, list_searches, pause_search, remove_search, resume_search
from doorstep.alerts.timing import Timing
from doorstep.alerts.web_users import act_on_search, add_own_destination, own_search, save_own_search
from doorstep.channels.message import clip
from doorstep.collect.collector import Collector
from doorstep.installation import Installation
from doorstep.search.filters import Filters
from doorstep.search.find import count_by_certainty
from doorstep.search.properties import get_property
from doorstep.search.scope import Browse
from doorstep.web.pages.destinations import tested, typed_url
from doorstep.web.pages.filters import chips_of, filter_form, name_after, read_filters, write_filters
from doorstep.web.pages.formats import property_name
from doorstep.web.pages.render import go_to, page, url
from doorstep.web.security import SignedIn, limit_strictly
from doorstep.web.site import LARGEST_ID, Id, TheCollector, TheInstallation

router = APIRouter()

MOST_COUNTED = 1000
_BLANK_IS_NONE = BeforeValidator(lambda text: text or None)
TimeOfDay = Annotated[time | None, _BLANK_IS_NONE]


class SearchForm(BaseModel):
    """What the form holds besides its filters."""

    name: str = ""
    destinations: list[int] = []
    events: list[Event] = []
    min_drop: float = Field(1, ge=0, lt=100)
    digest_at: TimeOfDay = None
    quiet_from: TimeOfDay = None
    quiet_until: TimeOfDay = None
    property_id: int | None = Field(None, ge=1, le=LARGEST_ID)
    first_run: bool = False
    address: str = ""  # of a destination that was typed, and not added


@router.get("/searches")
async def searches(request: Request, installation: TheInstallation, caller: SignedIn) -> Response:
    return await page(
        request,
        "alerts/searches.html",
        **await installation.reading(_listed, caller.user.id, installation.now()),
    )


@router.get("/searches/new")
async def new_search(
    request: Request,
    installation: TheInstallation,
    caller: SignedIn,
    property_id: Annotated[int | None, Query(ge=1, le=LARGEST_ID)] = None,
    first_run: bool = False,
) -> Response:
    filters = await installation.reading(read_filters, request.query_params, caller.user.id)
    form = await installation.reading(_form, caller.user.id, filters)
    if property_id:
        followed = await installation.reading(get_property, property_id)
        form["name"] = clip(property_name(followed.facts), 100)
    return await page(
        request, "alerts/search.html", search=None, property_id=property_id, first_run=first_run, **form
    )


@router.get("/searches/{search_id}")
async def edit_search(
    request: Request, installation: TheInstallation, caller: SignedIn, search_id: Id
) -> Response:
    search = await installation.reading(own_search, caller.user.id, search_id)
    form = await installation.reading(_form, caller.user.id, search.filters)
    # A name that only describes the filters is left empty, so that it goes on describing them.
    if search.name != await installation.reading(name_after, search.filters):
        form["name"] = search.name
    return await page(
        request, "alerts/search.html", search=search, property_id=search.property_id, first_run=False, **form
    )


@router.post("/searches")
async def add_search(
    request: Request, collector: TheCollector, caller: SignedIn, form: Annotated[SearchForm, Form()]
) -> Response:
    return await _submitted(request, collector, caller.user.id, form, None)


@router.post("/searches/{search_id}")
async def change_search(
    request: Request,
    collector: TheCollector,
    caller: SignedIn,
    search_id: Id,
    form: Annotated[SearchForm, Form()],
) -> Response:
    return await _submitted(request, collector, caller.user.id, form, search_id)


@router.post("/searches/{search_id}/delete")
async def delete_search(
    request: Request, installation: TheInstallation, caller: SignedIn, search_id: Id
) -> Response:
    await installation.writing(act_on_search, remove_search, caller.user.id, search_id, installation.now())
    return go_to(request, "/searches", "Search deleted.")


@router.post("/searches/{search_id}/pause")
async def pause(request: Request, installation: TheInstallation, caller: SignedIn, search_id: Id) -> Response:
    await installation.writing(act_on_search, pause_search, caller.user.id, search_id, installation.now())
    return go_to(request, "/searches", "Paused. It sends nothing until you resume it.")


@router.post("/searches/{search_id}/resume")
async def resume(
    request: Request, installation: TheInstallation, caller: SignedIn, search_id: Id
) -> Response:
    await installation.writing(act_on_search, resume_search, caller.user.id, search_id, installation.now())
    return go_to(request, "/searches", "Resumed. You hear of what is new from now on.")


async def _submitted(
    request: Request, collector: Collector, owner_id: int, form: SearchForm, search_id: int | None
) -> Response:
    """Save the form's search, with any destination that was only typed, and say whether alerts can arrive."""
    installation, added = collector.installation, []
    filters = await installation.reading(read_filters, await request.form(), owner_id)
    if typed := typed_url(form.address):
        limit_strictly(request)
        added = await add_own_destination(installation, collector.client, owner_id, typed)
        form.destinations += [one.id for one in added]
    search = await installation.writing(_save, installation, owner_id, form, filters, search_id)
    if added and (failure := await tested(collector, owner_id, added[0].id)):
        return go_to(request, "/searches", f"Search saved, but the test message did not arrive. {failure}")
    own = await installation.reading(owned_destinations, owner_id, search.destination_ids)
    if not any(one.status == "active" for one in own):
        return go_to(
            request,
            "/searches",
            "Search saved, but it has no working destination yet. Add one under Destinations.",
        )
    if not form.first_run:
        return go_to(request, "/searches", "Search saved.")
    if not await installation.reading(may_be_covered, search):
        said = "Search saved, but nothing that you follow brings such homes yet. See Sources."
    else:
        said = "All set. New matches will be sent to you."
    return go_to(request, url("/homes", write_filters(filters)), said)


def _listed(connection: Connection, owner_id: int, now: datetime) -> dict[str, Any]:
    searches = [
        {
            "search": search,
            "chips": chips_of(connection, search.filters),
            "pairs": write_filters(search.filters),
            "counts": count_by_certainty(connection, Browse(search.filters), MOST_COUNTED + 1),
            "covered": is_covered(connection, search, now),
            "lost": sources_lost(connection, search),
        }
        for search in list_searches(connection, owner_id)
    ]
    destinations = {one.id: one for one in list_destinations(connection, owner_id)}
    return {"searches": searches, "destinations": destinations, "most_counted": MOST_COUNTED}


def _form(connection: Connection, owner_id: int, filters: Filters) -> dict[str, Any]:
    return {
        "name": "",
        **filter_form(connection, filters, owner_id),
        "pairs": write_filters(filters),
        "destinations": list_destinations(connection, owner_id),
    }


def _save(
    connection: Connection,
    installation: Installation,
    owner_id: int,
    form: SearchForm,
    filters: Filters,
    search_id: int | None,
) -> Search:
    name, destinations = form.name.strip() or name_after(connection, filters), form.destinations
    # Finish is pressed again after Back, or in a second tab.
    for earlier in list_searches(connection, owner_id) if form.first_run else ():
        if (earlier.name, earlier.filters) == (name, filters):
            search_id, destinations = earlier.id, sorted({*earlier.destination_ids, *destinations})
    return save_own_search(
        connection,
        owner_id,
        search_id,
        name,
        filters,
        destinations,
        now=installation.now(),
        property_id=form.property_id,
        events=form.events,
        min_drop=form.min_drop / 100,
        timing=Timing(form.digest_at, form.quiet_from, form.quiet_until),
    )
