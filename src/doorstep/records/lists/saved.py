"""Lists by name, each with its owner, and which parcels are on it since when."""

from collections.abc import Collection
from datetime import datetime
from typing import TypedDict

from sqlalchemy import ColumnElement, Connection, Select, exists, func, literal, select

from doorstep.model import UsageError
from doorstep.model.errors import Conflict, NotFound
from doorstep.records.counties import LISTS, ONLY, find_county
from doorstep.records.lists.conditions import PARCELS, holds
from doorstep.records.lists.rules import read_rule
from doorstep.store import work
from doorstep.store.batches import batches, upsert
from doorstep.store.database import lock_catalog
from doorstep.store.rows import fetch
from doorstep.store.schema.alerts import destinations
from doorstep.store.schema.columns import Moment
from doorstep.store.schema.records import counties, list_destinations, list_members, parcel_lists, parcels

LONGEST_NAME = 100
MOST_LISTS = 100  # of one user


class SavedList(TypedDict):
    id: int
    owner_id: int
    name: str
    rule: str
    county_id: int | None
    county: str | None
    size: int


def meeting(saved: SavedList, now: datetime) -> Select[int]:
    """The parcels that meet the list's rule at this moment."""
    query = select(parcels.c.id).select_from(PARCELS).where(holds(read_rule(saved["rule"]), now))
    return query.where(parcels.c.county_id == saved["county_id"]) if saved["county_id"] else query


def refresh_members(connection: Connection, saved: SavedList, now: datetime) -> list[int]:
    """Returns the parcels that have joined. Hold the catalog's lock."""
    if not connection.scalar(
        select(exists().where(parcel_lists.c.id == saved["id"], parcel_lists.c.rule == saved["rule"]))
    ):
        return []  # it was changed or removed in the meantime
    own, wanted = list_members.c.list_id == saved["id"], meeting(saved, now)
    still_there = exists(wanted.where(parcels.c.id == list_members.c.parcel).correlate(list_members))
    connection.execute(list_members.delete().where(own, ~still_there))
    joining = wanted.where(~exists().where(own, list_members.c.parcel == parcels.c.id))
    rows = joining.add_columns(literal(saved["id"]), literal(now, Moment))
    insert = list_members.insert().from_select(["parcel", "list_id", "joined_at"], rows)
    return sorted(connection.scalars(insert.returning(list_members.c.parcel)))


def mark_exported(connection: Connection, list_id: int, parcel_ids: list[int], now: datetime) -> None:
    for batch in batches(parcel_ids):
        rows = list_members.update().where(
            list_members.c.list_id == list_id, list_members.c.parcel.in_(batch)
        )
        connection.execute(rows.values(exported_at=now))


def save_list(
    connection: Connection,
    owner_id: int,
    name: str,
    rule: str,
    now: datetime,
    *,
    county: str | None = None,
    destination_ids: Collection[int] = (),
) -> SavedList:
    """Replaces the owner's list of that name. Nobody is alerted to what is on it from the start."""
    name = " ".join(name.split())
    if not name or len(name) > LONGEST_NAME or not name.isprintable():
        raise UsageError(f"A list needs a name of at most {LONGEST_NAME} characters.")
    read_rule(rule)
    lock_catalog(connection)
    others = (parcel_lists.c.owner_id == owner_id, parcel_lists.c.name != name)
    if (connection.scalar(select(func.count()).where(*others)) or 0) >= MOST_LISTS:
        raise UsageError(f"You can have {MOST_LISTS} lists. Remove one first.")
    own = select(destinations.c.id).filter_by(owner_id=owner_id)
    if strange := set(destination_ids) - set(connection.scalars(own)):
        raise NotFound(f"You have no destination {min(strange)}.")
    values = {
        "rule": " ".join(rule.split()),
        "county_id": find_county(connection, county)["id"] if county else None,
    }
    insert = upsert(connection, parcel_lists).values(owner_id=owner_id, name=name, created_at=now, **values)
    connection.execute(insert.on_conflict_do_update(index_elements=["owner_id", "name"], set_=values))
    saved = list_named(connection, owner_id, name)
    connection.execute(list_destinations.delete().filter_by(list_id=saved["id"]))
    if rows := [{"list_id": saved["id"], "destination_id": one} for one in set(destination_ids)]:
        connection.execute(list_destinations.insert(), rows)
    refresh_members(connection, saved, now)
    work.enqueue(connection, LISTS, [ONLY], now)
    return list_named(connection, owner_id, name)


def find_lists(connection: Connection, *conditions: ColumnElement[bool]) -> list[SavedList]:
    size = select(func.count()).where(list_members.c.list_id == parcel_lists.c.id).scalar_subquery()
    query = select(parcel_lists, counties.c.name.label("county"), size.label("size")).outerjoin(counties)
    return fetch(connection, SavedList, query.where(*conditions).order_by(parcel_lists.c.name))


def lists_of(connection: Connection, owner_id: int) -> list[SavedList]:
    return find_lists(connection, parcel_lists.c.owner_id == owner_id)


def list_named(connection: Connection, owner_id: int, name: str) -> SavedList:
    if not (
        found := find_lists(connection, parcel_lists.c.owner_id == owner_id, parcel_lists.c.name == name)
    ):
        raise NotFound(f"There is no list '{name}'. See: doorstep lists show")
    return found[0]


def own_list(connection: Connection, owner_id: int, list_id: int) -> SavedList:
    if not (
        found := find_lists(connection, parcel_lists.c.owner_id == owner_id, parcel_lists.c.id == list_id)
    ):
        raise NotFound(f"There is no list {list_id}.")
    return found[0]


def remove_list(connection: Connection, owner_id: int, list_id: int) -> None:
    lock_catalog(connection)
    connection.execute(parcel_lists.delete().filter_by(id=own_list(connection, owner_id, list_id)["id"]))


def alerted_at(connection: Connection, list_id: int) -> list[int]:
    """The ids of its destinations."""
    return sorted(connection.scalars(select(list_destinations.c.destination_id).filter_by(list_id=list_id)))


def refuse_clash(connection: Connection, owner_id: int, name: str) -> None:
    """For a form or a request that means to make a new list, and so must not replace one."""
    if any(saved["name"] == " ".join(name.split()) for saved in lists_of(connection, owner_id)):
        raise Conflict(f"You already have a list named '{name}'.")
