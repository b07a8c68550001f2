"""Batches: what was new on a list, stored as it was exported. A parcel in one is not new again."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from typing import Any, TypedDict

from sqlalchemy import Connection, exists, func, select

from doorstep.model.errors import NotFound
from doorstep.model.plain import plain
from doorstep.model.signal import OWNER_DETAILS, PARCEL_DETAILS
from doorstep.records.lists.conditions import PARCELS, POSTCODE
from doorstep.records.lists.do_not_mail import do_not_mail_test
from doorstep.records.lists.letters import letter_of, undeliverable
from doorstep.records.lists.rows import ranked, rows_of
from doorstep.records.lists.saved import SavedList, own_list
from doorstep.store.batches import batches, insert_rows
from doorstep.store.bulk import execute_many
from doorstep.store.database import lock_catalog
from doorstep.store.rows import fetch, fetch_one
from doorstep.store.schema.records import batch_parcels, counties, list_batches, list_members, parcels

_ADD_PARCELS = batch_parcels.insert()


def _money(amount: float) -> Decimal:
    return Decimal(str(amount))


_READ_AS: dict[str, Callable[[Any], Any]] = {
    "joined_at": datetime.fromisoformat,
    "value": _money,
    **{name: date.fromisoformat for name, kind in PARCEL_DETAILS.items() if kind == "date"},
    **{name: _money for name, kind in PARCEL_DETAILS.items() if kind == "money"},
}


class Batch(TypedDict):
    id: int
    list_id: int
    number: int
    made_at: datetime
    rule: str
    by_owner: bool
    parcels: int
    letters: int
    undeliverable: int
    do_not_mail: int
    taken_back_at: datetime | None


@dataclass
class Outlook:
    """What a list's next batch would hold, and leave out."""

    new: list[int] = field(default_factory=list)
    undeliverable: int = 0
    do_not_mail: int = 0
    undeliverable_in_list: int = 0  # new or not


def next_batch(connection: Connection, saved: SavedList, *, owners: bool) -> Outlook:
    """Work out what a list's next batch would hold, and leave out.

    A parcel that went out with no address to deliver to is new again once it has one.
    """
    held = (
        select(batch_parcels.c.place)
        .join_from(batch_parcels, list_batches)
        .where(list_batches.c.list_id == saved["id"], list_batches.c.taken_back_at.is_(None))
        .where(batch_parcels.c.parcel_id == parcels.c.parcel_id, batch_parcels.c.county_key == counties.c.key)
    )
    query = (
        ranked(saved)
        .add_columns(*parcels.c[("parcel_id", "address", *OWNER_DETAILS)], POSTCODE.label("postcode"))
        .add_columns(
            exists(held).label("held"), exists(held.where(batch_parcels.c.deliverable)).label("mailed")
        )
        .select_from(PARCELS.join(list_members))
    )
    outlook, entry_for = Outlook(), do_not_mail_test(connection, saved["owner_id"])
    for row in connection.execute(query).mappings():
        is_lost = bool(undeliverable(row))
        outlook.undeliverable_in_list += is_lost
        if row["held" if is_lost else "mailed"]:
            continue
        if owners and entry_for(row):
            outlook.do_not_mail += 1
        else:
            outlook.new.append(row["parcel"])
            outlook.undeliverable += is_lost
    return outlook


def make_batch(
    connection: Connection, saved: SavedList, now: datetime, *, owners: bool, by_owner: bool
) -> Batch | None:
    """Store what is new on a list as a batch. None if nothing is new."""
    lock_catalog(connection)
    saved = own_list(connection, saved["owner_id"], saved["id"])
    outlook = next_batch(connection, saved, owners=owners)
    if not (new := outlook.new):
        return None
    last = connection.scalar(select(func.max(list_batches.c.number)).filter_by(list_id=saved["id"]))
    number = (last or 0) + 1
    made = {
        "list_id": saved["id"],
        "number": number,
        "made_at": now,
        "rule": saved["rule"],
        "by_owner": by_owner,
    }
    [batch_id] = insert_rows(
        connection,
        list_batches,
        [made | {"parcels": len(new), "letters": 0, "undeliverable": 0, "do_not_mail": outlook.do_not_mail}],
    )
    keys = dict(connection.execute(select(counties.c.name, counties.c.key)).all())
    is_lost: dict[object, bool] = {}
    rows = (row for some in batches(new) for row in rows_of(connection, saved, some, now, owners=True))
    for some in batches(enumerate(rows)):
        stored = []
        for place, row in some:
            lost = bool(undeliverable(row))
            is_lost.setdefault(letter_of(row) if by_owner else place, lost)
            stored.append(
                {"batch_id": batch_id, "place": place, "county_key": keys[row["county"]]}
                | {"parcel_id": row["parcel_id"], "deliverable": not lost}
                | {"row": {str(name): plain(value) for name, value in row.items() if value is not None}}
            )
        execute_many(connection, _ADD_PARCELS, stored)
    counts = {"letters": len(is_lost), "undeliverable": sum(is_lost.values())}
    connection.execute(list_batches.update().filter_by(id=batch_id).values(counts))
    return get_batch(connection, saved, number)


def batches_of(connection: Connection, saved: SavedList) -> list[Batch]:
    """A list's batches, the latest first."""
    query = select(list_batches).filter_by(list_id=saved["id"]).order_by(list_batches.c.number.desc())
    return fetch(connection, Batch, query)


def get_batch(connection: Connection, saved: SavedList, number: int) -> Batch:
    query = select(list_batches).filter_by(list_id=saved["id"], number=min(number, 2**31 - 1))
    if batch := fetch_one(connection, Batch, query):
        return batch
    raise NotFound(f"{saved['name']} has no batch {number}.")


def batch_rows(connection: Connection, batch: Batch, *, owners: bool) -> Iterator[dict[str, Any]]:
    query = select(batch_parcels.c.row).filter_by(batch_id=batch["id"]).order_by(batch_parcels.c.place)
    for stored in connection.scalars(query.execution_options(yield_per=1000)):
        row = dict.fromkeys(("address", "postcode", "value", *OWNER_DETAILS)) | stored
        row |= {name: read(stored[name]) for name, read in _READ_AS.items() if name in stored}
        if not owners:
            row |= dict.fromkeys(OWNER_DETAILS)
            row["documents"] = [one | {"name": f"document {one['id']}"} for one in row["documents"]]
        yield row


def take_back(connection: Connection, saved: SavedList, number: int, now: datetime | None) -> Batch:
    """Mark a batch as never sent, so that its parcels are new again. With `now` as None, remove that mark."""
    lock_catalog(connection)
    batch = get_batch(connection, saved, number)
    connection.execute(list_batches.update().filter_by(id=batch["id"]).values(taken_back_at=now))
    return batch | {"taken_back_at": now}


def forget_batch(connection: Connection, batch: Batch) -> None:
    """Delete a batch whose file was never written."""
    connection.execute(list_batches.delete().filter_by(id=batch["id"]))
