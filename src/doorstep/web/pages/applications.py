"""The homes that a user is after, their viewings, and the user's letter."""

from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Form, Request, Response

from doorstep.exports.calendar import viewing_file
from doorstep.model.errors import NotFound
from doorstep.search.applications import applications_of, set_application
from doorstep.search.letters import FIELDS, own_letter, save_letter
from doorstep.search.marks import Status, marks_of
from doorstep.search.properties import get_property
from doorstep.web.pages.formats import property_name, property_place, web_url
from doorstep.web.pages.render import fragment, from_htmx, go_to, page
from doorstep.web.pages.texts import answer_save
from doorstep.web.security import SignedIn
from doorstep.web.site import Id, Text, TheInstallation

router = APIRouter()


@router.get("/applications")
async def list_applications(request: Request, installation: TheInstallation, caller: SignedIn) -> Response:
    groups = await installation.reading(applications_of, caller.user.id)
    return await page(request, "applications/index.html", groups=groups)


@router.post("/homes/{property_id}/application")
async def save_application(
    request: Request,
    installation: TheInstallation,
    caller: SignedIn,
    property_id: Id,
    application: Annotated[Status | None, Form()] = None,
    viewing_at: Annotated[datetime | None, Form()] = None,
) -> Response:
    if viewing_at and not viewing_at.tzinfo:  # it was typed on their own clock
        zone = caller.user.time_zone
        viewing_at = viewing_at.replace(tzinfo=ZoneInfo(zone) if zone else None)
    mark = await installation.writing(set_application, caller.user.id, property_id, application, viewing_at)
    if not from_htmx(request):
        return go_to(request, f"/homes/{property_id}")
    return fragment(request, "applications/saved.html", property={"id": property_id, "mark": mark})


@router.get("/homes/{property_id}/viewing.ics")
async def viewing(
    request: Request, installation: TheInstallation, caller: SignedIn, property_id: Id
) -> Response:
    facts = (await installation.reading(get_property, property_id)).facts
    [mark] = (await installation.reading(marks_of, caller.user.id, [facts["id"]])).values()
    if not mark.viewing_at:
        raise NotFound("You have no viewing of this home. Give it a date first.")
    event = viewing_file(
        f"viewing-{facts['id']}-{caller.user.id}@{request.url.hostname}",
        mark.viewing_at,
        installation.now(),
        title=property_name(facts),
        place=property_place(facts),
        url=web_url(facts["url"]),
    )
    headers = {"Content-Disposition": 'attachment; filename="viewing.ics"'}
    return Response(event, headers=headers, media_type="text/calendar")


@router.get("/letter")
async def letter(request: Request, installation: TheInstallation, caller: SignedIn) -> Response:
    written = await installation.reading(own_letter, caller.user.id)
    return await page(request, "applications/letter.html", letter=written, fields=FIELDS)


@router.post("/letter")
async def write_letter(
    request: Request, installation: TheInstallation, caller: SignedIn, letter: Text = "", was: Text = ""
) -> Response:
    saving = installation.writing(save_letter, caller.user.id, letter, was)
    return await answer_save(request, saving, "/letter")
