"""A user's lists of properties, their batches, and the do-not-mail list."""

import asyncio
from datetime import datetime
from operator import itemgetter
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field
from sqlalchemy import Connection

from doorstep.exports.formats import FORMATS
from doorstep.exports.table import Format
from doorstep.records.lists import batches, do_not_mail, rules, saved
from doorstep.records.lists.parcel_search import LONGEST_QUERY, search_parcels
from doorstep.records.lists.rows import list_page
from doorstep.store.cursors import ResultPage, page_by_id
from doorstep.web.api.records import ListRow, ParcelFacts
from doorstep.web.api.shapes import Input, Line, Output, Paged, PageOf, RowId
from doorstep.web.pages.downloads import download_list
from doorstep.web.security import Reader, SeesOwners, Writer, mailing_role
from doorstep.web.site import Id, TheInstallation

router = APIRouter(tags=["lists"])

A_TABLE: dict[str, object] = {"content": {traits.media_type: {} for traits in FORMATS.values()}}


class RuleInCounty(Input):
    rule: str = Field(max_length=rules.LONGEST, examples=["absentee and foreclosure within 90 days"])
    county: Line | None = None
    """Null for every county."""


class ListRule(RuleInCounty):
    destination_ids: list[RowId] = Field([], max_length=100)
    """Where to say that a property has joined."""


class NewList(ListRule):
    name: Line


class ListExport(Input):
    format: Format = "csv"
    by_owner: bool = False
    only_new: bool = False
    """Only what no batch holds. It is stored as a batch, whose number is in the header `Doorstep-Batch`."""
    batch: RowId | None = None
    """The number of a batch to download again."""


class BatchChange(Input):
    taken_back: bool
    """If true, its properties are new again."""


class NewEntries(Input):
    entries: list[Line] = Field(min_length=1, max_length=do_not_mail.MOST_ENTRIES)
    """Each is a name, an address or a parcel id."""


class ParcelQuery(Input):
    q: str = Field(max_length=LONGEST_QUERY)
    """A parcel id, an address, a street or an owner's name."""
    limit: int = Field(50, ge=1, le=200)


class RuleCount(Output):
    size: int
    gaps: list[str]
    """What the rule asks and the data doesn't say."""


class ListBatch(Output):
    number: int
    made_at: datetime
    rule: str
    by_owner: bool
    parcels: int
    letters: int
    """Its rows."""
    undeliverable: int
    """Of its rows."""
    do_not_mail: int
    """The parcels that were left out."""
    taken_back_at: datetime | None


class DoNotMailEntry(Output):
    id: int
    entry: str
    added_at: datetime


class EntriesAdded(Output):
    added: int


class PropertyList(Output):
    id: int
    name: str
    rule: str
    county: str | None
    destination_ids: list[int]
    size: int
    gaps: list[str]
    """What its rule asks and the data doesn't say."""
    created_at: datetime


@router.get("/lists")
async def list_lists(paging: Paged, installation: TheInstallation, caller: Reader) -> PageOf[PropertyList]:
    found = await installation.reading(
        lambda db: [_shown(db, one) for one in saved.lists_of(db, caller.user.id)]
    )
    found.sort(key=lambda one: one.id)
    return PageOf[PropertyList].model_validate(paging.of(found))


@router.post("/lists", status_code=201)
async def add_list(
    wanted: NewList, installation: TheInstallation, caller: Writer, owners: SeesOwners
) -> PropertyList:
    def add(db: Connection) -> PropertyList:
        saved.refuse_clash(db, caller.user.id, wanted.name)
        return _save(db, caller.user.id, wanted.name, wanted, installation.now(), owners)

    return await installation.writing(add)


@router.get("/lists/count")
async def count_rule(
    wanted: Annotated[RuleInCounty, Query()],
    installation: TheInstallation,
    caller: Reader,
    owners: SeesOwners,
) -> RuleCount:
    """What a rule would give, without saving it."""
    return RuleCount.model_validate(
        await installation.reading(
            saved.try_rule, wanted.rule, wanted.county, installation.now(), owners=owners
        )
    )


@router.get("/lists/{list_id}")
async def get_list(list_id: Id, installation: TheInstallation, caller: Reader) -> PropertyList:
    return await installation.reading(lambda db: _shown(db, saved.own_list(db, caller.user.id, list_id)))


@router.put("/lists/{list_id}")
async def replace_list(
    list_id: Id, wanted: ListRule, installation: TheInstallation, caller: Writer, owners: SeesOwners
) -> PropertyList:
    owner_id = caller.user.id
    return await installation.writing(
        lambda db: _save(
            db, owner_id, saved.own_list(db, owner_id, list_id)["name"], wanted, installation.now(), owners
        )
    )


@router.delete("/lists/{list_id}", status_code=204)
async def remove_list(list_id: Id, installation: TheInstallation, caller: Writer) -> None:
    await installation.writing(saved.remove_list, caller.user.id, list_id)


@router.get("/lists/{list_id}/rows")
async def rows_of_list(
    list_id: Id, paging: Paged, installation: TheInstallation, caller: Reader, owners: SeesOwners
) -> PageOf[ListRow]:
    found = await installation.reading(saved.own_list, caller.user.id, list_id)
    rows = await installation.reading(
        list_page, found, installation.now(), owners=owners, cursor=paging.cursor, limit=paging.limit
    )
    return PageOf[ListRow].model_validate(rows)


@router.post("/lists/{list_id}/export", response_class=Response, responses={200: A_TABLE})
async def export_list(
    list_id: Id, how: ListExport, installation: TheInstallation, caller: Reader, owners: SeesOwners
) -> Response:
    """The headers `Doorstep-Undeliverable` and `Doorstep-Do-Not-Mail` count the rows that the post can't
    deliver and the parcels that were left out."""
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
        batch=how.batch,
    )


@router.get("/lists/{list_id}/batches")
async def list_batches(
    list_id: Id, paging: Paged, installation: TheInstallation, caller: Reader
) -> PageOf[ListBatch]:
    found = await installation.reading(
        lambda db: batches.batches_of(db, saved.own_list(db, caller.user.id, list_id))
    )
    page = page_by_id(found[::-1], itemgetter("number"), paging.cursor, paging.limit)
    return PageOf[ListBatch].model_validate(page)


@router.patch("/lists/{list_id}/batches/{number}")
async def change_batch(
    list_id: Id, number: Id, change: BatchChange, installation: TheInstallation, caller: Writer
) -> ListBatch:
    found = await installation.reading(saved.own_list, caller.user.id, list_id)
    at = installation.now() if change.taken_back else None
    return ListBatch.model_validate(await installation.writing(batches.take_back, found, number, at))


@router.get("/do-not-mail", dependencies=[mailing_role])
async def list_entries(
    paging: Paged, installation: TheInstallation, caller: Reader
) -> PageOf[DoNotMailEntry]:
    found = await installation.reading(do_not_mail.entries_of, caller.user.id)
    return PageOf[DoNotMailEntry].model_validate(
        page_by_id(found, itemgetter("id"), paging.cursor, paging.limit)
    )


@router.post("/do-not-mail", status_code=201, dependencies=[mailing_role])
async def add_entries(wanted: NewEntries, installation: TheInstallation, caller: Writer) -> EntriesAdded:
    added = await installation.writing(
        do_not_mail.add_entries, caller.user.id, wanted.entries, installation.now()
    )
    return EntriesAdded(added=added)


@router.delete("/do-not-mail/{entry_id}", status_code=204, dependencies=[mailing_role])
async def remove_entry(entry_id: Id, installation: TheInstallation, caller: Writer) -> None:
    await installation.writing(do_not_mail.remove_entry, caller.user.id, entry_id)


@router.get("/parcels")
async def find_parcels(
    wanted: Annotated[ParcelQuery, Query()], installation: TheInstallation, caller: Reader, owners: SeesOwners
) -> PageOf[ParcelFacts]:
    """One page, of the best matches."""
    rows = await installation.reading(search_parcels, wanted.q, owners=owners, limit=wanted.limit)
    return PageOf[ParcelFacts].model_validate(ResultPage(rows, None))


def _save(
    db: Connection, owner_id: int, name: str, wanted: ListRule, now: datetime, owners: bool
) -> PropertyList:
    row = saved.save_list(
        db,
        owner_id,
        name,
        wanted.rule,
        now,
        county=wanted.county,
        destination_ids=wanted.destination_ids,
        owners=owners,
    )
    return _shown(db, row)


def _shown(db: Connection, row: saved.SavedList) -> PropertyList:
    return PropertyList.model_validate({**row, "destination_ids": saved.alerted_at(db, row["id"])})
