"""Lists by name, each with its owner, and which parcels are on it since when."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple, TypedDict

from sqlalchemy import ColumnElement, Connection, Select, exists, func, literal, select

from doorstep.model import Remedy, UsageError
from doorstep.model.errors import Conflict, Forbidden, NotFound
from doorstep.records.counties import LISTS, ONLY, find_county
from doorstep.records.lists.conditions import PARCELS, holds, kinds_on
from doorstep.records.lists.filed_places import read_filed_places
from doorstep.records.lists.gaps import gaps_in
from doorstep.records.lists.rules import Cell, Rule, leaves_of, read_rule
from doorstep.store import work
from doorstep.store.batches import upsert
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
    gaps: list[str]


class Trial(NamedTuple):
    """What a rule would give if it were saved."""

    size: int
    gaps: list[str]


def allowed_rule(text: str, *, owners: bool) -> Rule:
    rule = read_rule(text)
    if not owners and any(isinstance(leaf, Cell) for leaf in leaves_of(rule)):
        raise Forbidden("A roll's other columns may name owners, and your role may not see owners' details.")
    return rule


def try_rule(connection: Connection, text: str, county: str | None, now: datetime, *, owners: bool) -> Trial:
    rule = allowed_rule(text, owners=owners)
    among = _parcels_of(find_county(connection, county)["id"] if county else None)
    size = connection.scalar(among.where(holds(rule, now)).with_only_columns(func.count()))
    return Trial(size or 0, gaps_in(connection, rule, among, now))


def _parcels_of(county_id: int | None) -> Select[int]:
    query = select(parcels.c.id).select_from(PARCELS)
    return query.where(parcels.c.county_id == county_id) if county_id else query


def refresh_members(connection: Connection, saved: SavedList, now: datetime) -> list[int]:
    """Bring a list's members up to date, and return the parcels that joined. Hold the catalog's lock."""
    if not connection.scalar(
        select(exists().where(parcel_lists.c.id == saved["id"], parcel_lists.c.rule == saved["rule"]))
    ):
        return []  # it was changed or removed in the meantime
    rule, among = read_rule(saved["rule"]), _parcels_of(saved["county_id"])
    own, wanted = list_members.c.list_id == saved["id"], among.where(holds(rule, now))
    still_there = exists(wanted.where(parcels.c.id == list_members.c.parcel).correlate(list_members))
    connection.execute(list_members.delete().where(own, ~still_there))
    joining = wanted.where(~exists().where(own, list_members.c.parcel == parcels.c.id))
    rows = joining.add_columns(literal(saved["id"]), literal(now, Moment))
    insert = list_members.insert().from_select(["parcel", "list_id", "joined_at"], rows)
    joined = sorted(connection.scalars(insert.returning(list_members.c.parcel)))
    kinds = kinds_on(list_members.c.parcel)
    connection.execute(
        list_members.update()
        .where(own, list_members.c.kinds_of_signal != kinds)
        .values(kinds_of_signal=kinds)
    )
    if (gaps := gaps_in(connection, rule, among, now)) != saved["gaps"]:
        connection.execute(parcel_lists.update().filter_by(id=saved["id"]).values(gaps=gaps))
    return joined


def save_list(
    connection: Connection,
    owner_id: int,
    name: str,
    rule: str,
    now: datetime,
    *,
    county: str | None = None,
    destination_ids: Collection[int] = (),
    owners: bool = True,
) -> SavedList:
    """Save a list in place of its owner's list of that name. Its first members raise no alert."""
    name = " ".join(name.split())
    if not name or len(name) > LONGEST_NAME or not name.isprintable():
        raise UsageError(f"A list needs a name of at most {LONGEST_NAME} characters.")
    allowed_rule(rule, owners=owners)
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
    read_filed_places(connection)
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
        raise NotFound(
            f"There is no list '{name}'.",
            Remedy("Check its name among your lists.", in_terminal="See: doorstep lists show"),
        )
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
    """The ids of the destinations that a list alerts."""
    return sorted(connection.scalars(select(list_destinations.c.destination_id).filter_by(list_id=list_id)))


def refuse_clash(connection: Connection, owner_id: int, name: str) -> None:
    """Raise `Conflict` if the owner has a list of this name, for a request that must not replace one."""
    if any(saved["name"] == " ".join(name.split()) for saved in lists_of(connection, owner_id)):
        raise Conflict(f"You already have a list named '{name}'. Choose another name.")
