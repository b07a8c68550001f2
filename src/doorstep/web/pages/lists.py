"""Lists of properties."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import BaseModel
from sqlalchemy import Connection

from doorstep.alerts.destinations import list_destinations
from doorstep.exports.table import Format
from doorstep.model.signal import SIGNAL_KINDS
from doorstep.records.counties import county_names
from doorstep.records.lists import saved
from doorstep.records.lists.rows import list_rows
from doorstep.web.pages.downloads import download_list
from doorstep.web.pages.render import go_to, page
from doorstep.web.security import SeesOwners, SignedIn
from doorstep.web.site import LARGEST_ID, Id, TheInstallation

router = APIRouter()

PAGE = 50


class ListForm(BaseModel):
    name: str = ""
    rule: str = ""
    county: str = ""
    destinations: list[int] = []


class ExportForm(BaseModel):
    format: Format = "csv"
    by_owner: bool = False
    only_new: bool = False


@router.get("/lists")
async def lists(request: Request, installation: TheInstallation, caller: SignedIn) -> Response:
    found = await installation.reading(saved.lists_of, caller.user.id)
    return await page(
        request, "records/lists.html", lists=found, **await installation.reading(_choices, caller.user.id)
    )


@router.post("/lists")
async def add_list(
    request: Request, installation: TheInstallation, caller: SignedIn, form: Annotated[ListForm, Form()]
) -> Response:
    def add(db: Connection) -> int:
        saved.refuse_clash(db, caller.user.id, form.name)
        options: dict[str, Any] = {"county": form.county, "destination_ids": form.destinations}
        return int(
            saved.save_list(db, caller.user.id, form.name, form.rule, installation.now(), **options)["id"]
        )

    return go_to(request, f"/lists/{await installation.writing(add)}", "List saved.")


@router.get("/lists/{list_id}")
async def one_list(
    request: Request,
    installation: TheInstallation,
    caller: SignedIn,
    owners: SeesOwners,
    list_id: Id,
    after: Annotated[int, Query(ge=0, le=LARGEST_ID)] = 0,
) -> Response:
    found = await installation.reading(saved.own_list, caller.user.id, list_id)
    rows = await installation.reading(
        list_rows, found, installation.now(), owners=owners, after=after, limit=PAGE + 1
    )
    return await page(
        request,
        "records/list.html",
        list=found,
        rows=rows[:PAGE],
        after=rows[PAGE - 1]["id"] if len(rows) > PAGE else None,
        owners=owners,
        alerted_at=await installation.reading(saved.alerted_at, list_id),
        **await installation.reading(_choices, caller.user.id),
    )


@router.post("/lists/{list_id}")
async def change_list(
    request: Request,
    installation: TheInstallation,
    caller: SignedIn,
    list_id: Id,
    form: Annotated[ListForm, Form()],
) -> Response:
    name = (await installation.reading(saved.own_list, caller.user.id, list_id))["name"]
    await installation.writing(
        saved.save_list,
        caller.user.id,
        name,
        form.rule,
        installation.now(),
        county=form.county,
        destination_ids=form.destinations,
    )
    return go_to(request, f"/lists/{list_id}", "List saved.")


@router.post("/lists/{list_id}/export")
async def export_list(
    installation: TheInstallation,
    caller: SignedIn,
    owners: SeesOwners,
    list_id: Id,
    form: Annotated[ExportForm, Form()],
) -> Response:
    found = await installation.reading(saved.own_list, caller.user.id, list_id)
    return await asyncio.to_thread(
        download_list,
        installation,
        found,
        form.format,
        owners=owners,
        by_owner=form.by_owner,
        only_new=form.only_new,
    )


@router.post("/lists/{list_id}/delete")
async def delete_list(
    request: Request, installation: TheInstallation, caller: SignedIn, list_id: Id
) -> Response:
    await installation.writing(saved.remove_list, caller.user.id, list_id)
    return go_to(request, "/lists", "List deleted.")


def _choices(connection: Connection, owner_id: int) -> dict[str, Any]:
    return {
        "counties": {name: name for name in county_names(connection)},
        "destinations": list_destinations(connection, owner_id),
        "kinds": SIGNAL_KINDS,
    }
