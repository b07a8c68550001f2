"""Lists of properties, their batches, the do-not-mail list, and the search for a parcel."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Request, Response
from pydantic import BaseModel
from sqlalchemy import Connection

from doorstep.alerts.destinations import list_destinations
from doorstep.exports.lists import new_batch
from doorstep.exports.table import Format
from doorstep.model import UsageError
from doorstep.model.signal import LAND_USES, SIGNAL_KINDS
from doorstep.records.counties import county_names
from doorstep.records.lists import batches, builder, do_not_mail, saved
from doorstep.records.lists.other_columns import other_headers
from doorstep.records.lists.parcel_search import search_parcels
from doorstep.records.lists.rows import list_page
from doorstep.web.pages.downloads import download_list
from doorstep.web.pages.render import fragment, go_to, page
from doorstep.web.security import SeesOwners, SignedIn, mailing_role
from doorstep.web.site import Checkbox, Id, TheInstallation

router = APIRouter()

PAGE = 50


class ListForm(BaseModel):
    name: str = ""
    county: str = ""
    destinations: list[int] = []


class ExportForm(BaseModel):
    format: Format = "csv"
    by_owner: bool = False


async def _controls(request: Request) -> builder.Controls:
    form = await request.form()
    return {name: [one for one in form.getlist(name) if isinstance(one, str)] for name in form}


async def _own_list(installation: TheInstallation, caller: SignedIn, list_id: Id) -> saved.SavedList:
    return await installation.reading(saved.own_list, caller.user.id, list_id)


Controls = Annotated[builder.Controls, Depends(_controls)]
OwnList = Annotated[saved.SavedList, Depends(_own_list)]


@router.get("/lists")
async def lists(
    request: Request, installation: TheInstallation, caller: SignedIn, owners: SeesOwners
) -> Response:
    found = await installation.reading(saved.lists_of, caller.user.id)
    choices = await installation.reading(_choices, caller.user.id, owners)
    return await page(request, "records/lists.html", lists=found, controls={}, **choices)


@router.post("/lists")
async def add_list(
    request: Request,
    installation: TheInstallation,
    caller: SignedIn,
    owners: SeesOwners,
    controls: Controls,
    form: Annotated[ListForm, Form()],
) -> Response:
    def add(db: Connection) -> int:
        saved.refuse_clash(db, caller.user.id, form.name)
        options: dict[str, Any] = {
            "county": form.county,
            "destination_ids": form.destinations,
            "owners": owners,
        }
        rule = builder.rule_from(controls)
        return saved.save_list(db, caller.user.id, form.name, rule, installation.now(), **options)["id"]

    return go_to(request, f"/lists/{await installation.writing(add)}", "List saved.")


@router.post("/lists/count")
async def count_rule(
    request: Request,
    installation: TheInstallation,
    caller: SignedIn,
    owners: SeesOwners,
    controls: Controls,
    form: Annotated[ListForm, Form()],
) -> Response:
    """Show how many parcels the form's rule picks, or what is wrong with it, as it may be half typed."""
    try:
        rule = builder.rule_from(controls)
        trial = await installation.reading(
            saved.try_rule, rule, form.county, installation.now(), owners=owners
        )
    except UsageError as fault:
        return fragment(request, "records/list_count.html", trial=None, fault=str(fault))
    return fragment(request, "records/list_count.html", trial=trial, rule=rule)


@router.get("/lists/{list_id}")
async def one_list(
    request: Request, installation: TheInstallation, found: OwnList, owners: SeesOwners, cursor: str = ""
) -> Response:
    return await page(
        request,
        "records/list.html",
        list=found,
        rows=await installation.reading(
            list_page, found, installation.now(), owners=owners, cursor=cursor, limit=PAGE
        ),
        batches=await installation.reading(batches.batches_of, found),
        controls=builder.controls_for(found["rule"]),
        alerted_at=await installation.reading(saved.alerted_at, found["id"]),
        **await installation.reading(_choices, found["owner_id"], owners),
    )


@router.post("/lists/{list_id}")
async def change_list(
    request: Request,
    installation: TheInstallation,
    found: OwnList,
    owners: SeesOwners,
    controls: Controls,
    form: Annotated[ListForm, Form()],
) -> Response:
    await installation.writing(
        saved.save_list,
        found["owner_id"],
        found["name"],
        builder.rule_from(controls),
        installation.now(),
        county=form.county,
        destination_ids=form.destinations,
        owners=owners,
    )
    return go_to(request, f"/lists/{found['id']}", "List saved.")


@router.post("/lists/{list_id}/export")
async def export_list(
    installation: TheInstallation, found: OwnList, owners: SeesOwners, form: Annotated[ExportForm, Form()]
) -> Response:
    return await asyncio.to_thread(
        download_list, installation, found, form.format, owners=owners, by_owner=form.by_owner
    )


@router.get("/lists/{list_id}/new")
async def next_batch(
    request: Request, installation: TheInstallation, found: OwnList, owners: SeesOwners
) -> Response:
    """Show what a list's next batch would hold. It loads apart from the page, as it reads the whole list."""
    outlook = await installation.reading(batches.next_batch, found, owners=owners)
    return fragment(request, "records/next_batch.html", outlook=outlook, owners=owners)


@router.post("/lists/{list_id}/batches")
async def add_batch(
    request: Request,
    installation: TheInstallation,
    found: OwnList,
    owners: SeesOwners,
    by_owner: Checkbox = False,
) -> Response:
    made = await asyncio.to_thread(new_batch, installation, found, owners=owners, by_owner=by_owner)
    message = (
        f"Batch {made['number']} is ready to download." if made else "Nothing is new, so no batch was made."
    )
    return go_to(request, f"/lists/{found['id']}", message)


@router.get("/lists/{list_id}/batches/{number}")
async def download_batch(
    installation: TheInstallation, found: OwnList, owners: SeesOwners, number: Id, format: Format = "csv"
) -> Response:
    return await asyncio.to_thread(download_list, installation, found, format, owners=owners, batch=number)


@router.post("/lists/{list_id}/batches/{number}")
async def take_back(
    request: Request, installation: TheInstallation, found: OwnList, number: Id, undo: bool = False
) -> Response:
    await installation.writing(batches.take_back, found, number, None if undo else installation.now())
    outcome = "counts as exported again" if undo else "is taken back, so its properties are new again"
    return go_to(request, f"/lists/{found['id']}", f"Batch {number} {outcome}.")


@router.post("/lists/{list_id}/delete")
async def delete_list(request: Request, installation: TheInstallation, found: OwnList) -> Response:
    await installation.writing(saved.remove_list, found["owner_id"], found["id"])
    return go_to(request, "/lists", "List deleted.")


@router.get("/do-not-mail", dependencies=[mailing_role])
async def entries(request: Request, installation: TheInstallation, caller: SignedIn, q: str = "") -> Response:
    found = await installation.reading(do_not_mail.entries_of, caller.user.id)
    shown = [one for one in reversed(found) if q.strip().casefold() in one["entry"].casefold()]
    return await page(request, "records/do_not_mail.html", entries=shown[:PAGE], total=len(found), q=q)


@router.post("/do-not-mail", dependencies=[mailing_role])
async def add_entries(
    request: Request,
    installation: TheInstallation,
    caller: SignedIn,
    lines: Annotated[str, Form()] = "",
) -> Response:
    added = await installation.writing(
        do_not_mail.add_entries, caller.user.id, lines.splitlines(), installation.now()
    )
    return go_to(request, "/do-not-mail", f"Added {added:,} to your do-not-mail list.")


@router.post("/do-not-mail/{entry_id}/delete", dependencies=[mailing_role])
async def remove_entry(
    request: Request, installation: TheInstallation, caller: SignedIn, entry_id: Id
) -> Response:
    await installation.writing(do_not_mail.remove_entry, caller.user.id, entry_id)
    return go_to(request, "/do-not-mail", "Entry removed.")


@router.get("/parcels")
async def find_parcels(
    request: Request, installation: TheInstallation, caller: SignedIn, owners: SeesOwners, q: str = ""
) -> Response:
    rows = await installation.reading(search_parcels, q, owners=owners, limit=PAGE + 1)
    return await page(
        request, "records/parcels.html", q=q, rows=rows[:PAGE], more=len(rows) > PAGE, owners=owners
    )


def _choices(connection: Connection, owner_id: int, owners: bool) -> dict[str, Any]:
    return {
        "owners": owners,
        "counties": {name: name for name in county_names(connection)},
        "destinations": list_destinations(connection, owner_id),
        "kinds": SIGNAL_KINDS,
        "land_uses": LAND_USES,
        "owner_tests": builder.OWNER_TESTS,
        "ranges": builder.RANGES,
        "headers": other_headers(connection) if owners else [],
    }
