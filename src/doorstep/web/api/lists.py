"""A user's lists of properties."""

import asyncio
from datetime import datetime

from fastapi import APIRouter, Response
from pydantic import Field
from sqlalchemy import Connection

from doorstep.exports.formats import FORMATS
from doorstep.exports.table import Format
from doorstep.records.lists import rules, saved
from doorstep.records.lists.rows import list_rows
from doorstep.store.cursors import Position, page_of, read_cursor
from doorstep.web.api.records import ListRow
from doorstep.web.api.shapes import Input, Line, Output, Paged, PageOf, RowId
from doorstep.web.pages.downloads import download_list
from doorstep.web.security import Reader, SeesOwners, Writer
from doorstep.web.site import Id, TheInstallation

router = APIRouter(prefix="/lists", tags=["lists"])

A_TABLE: dict[str, object] = {"content": {traits.media_type: {} for traits in FORMATS.values()}}


class ListRule(Input):
    rule: str = Field(max_length=rules.LONGEST, examples=["absentee and foreclosure within 90 days"])
    county: Line | None = None
    """Null for every county."""
    destination_ids: list[RowId] = Field([], max_length=100)
    """Where to say that a property has joined."""


class NewList(ListRule):
    name: Line


class ListExport(Input):
    format: Format = "csv"
    by_owner: bool = False
    only_new: bool = False
    """Only what no earlier export with `only_new` held."""


class PropertyList(Output):
    id: int
    name: str
    rule: str
    county: str | None
    destination_ids: list[int]
    size: int
    created_at: datetime


@router.get("")
async def list_lists(paging: Paged, installation: TheInstallation, caller: Reader) -> PageOf[PropertyList]:
    found = await installation.reading(
        lambda db: [_shown(db, one) for one in saved.lists_of(db, caller.user.id)]
    )
    found.sort(key=lambda one: one.id)
    return PageOf[PropertyList].model_validate(paging.of(found))


@router.post("", status_code=201)
async def add_list(wanted: NewList, installation: TheInstallation, caller: Writer) -> PropertyList:
    def add(db: Connection) -> PropertyList:
        saved.refuse_clash(db, caller.user.id, wanted.name)
        return _save(db, caller.user.id, wanted.name, wanted, installation.now())

    return await installation.writing(add)


@router.get("/{list_id}")
async def get_list(list_id: Id, installation: TheInstallation, caller: Reader) -> PropertyList:
    return await installation.reading(lambda db: _shown(db, saved.own_list(db, caller.user.id, list_id)))


@router.put("/{list_id}")
async def replace_list(
    list_id: Id, wanted: ListRule, installation: TheInstallation, caller: Writer
) -> PropertyList:
    owner_id = caller.user.id
    return await installation.writing(
        lambda db: _save(
            db, owner_id, saved.own_list(db, owner_id, list_id)["name"], wanted, installation.now()
        )
    )


@router.delete("/{list_id}", status_code=204)
async def remove_list(list_id: Id, installation: TheInstallation, caller: Writer) -> None:
    await installation.writing(saved.remove_list, caller.user.id, list_id)


@router.get("/{list_id}/rows")
async def rows_of_list(
    list_id: Id, paging: Paged, installation: TheInstallation, caller: Reader, owners: SeesOwners
) -> PageOf[ListRow]:
    found = await installation.reading(saved.own_list, caller.user.id, list_id)
    after = read_cursor("rows", paging.cursor)
    rows = await installation.reading(
        list_rows,
        found,
        installation.now(),
        owners=owners,
        after=after.id if after else 0,
        limit=paging.limit + 1,
    )
    return PageOf[ListRow].model_validate(
        page_of(rows, paging.limit, "rows", lambda row: Position(None, row["id"]))
    )


@router.post("/{list_id}/export", response_class=Response, responses={200: A_TABLE})
async def export_list(
    list_id: Id, how: ListExport, installation: TheInstallation, caller: Reader, owners: SeesOwners
) -> Response:
    if how.only_new:
        caller.require("write")
    found = await installation.reading(saved.own_list, caller.user.id, list_id)
    return await asyncio.to_thread(
        download_list,
        installation,
        found,
        how.format,
        owners=owners,
        by_owner=how.by_owner,
        only_new=how.only_new,
    )


def _save(db: Connection, owner_id: int, name: str, wanted: ListRule, now: datetime) -> PropertyList:
    row = saved.save_list(
        db, owner_id, name, wanted.rule, now, county=wanted.county, destination_ids=wanted.destination_ids
    )
    return _shown(db, row)


def _shown(db: Connection, row: saved.SavedList) -> PropertyList:
    return PropertyList.model_validate({**row, "destination_ids": saved.alerted_at(db, row["id"])})
