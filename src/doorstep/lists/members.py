"""Which parcels are on a list, and since when."""

from datetime import datetime

from sqlalchemy import Connection, Select, exists, literal, select

from doorstep.catalog.stored import Row
from doorstep.lists.conditions import PARCELS, holds
from doorstep.lists.rules import read_rule
from doorstep.store.batches import batches
from doorstep.store.schema.columns import Moment
from doorstep.store.schema.records import list_members, parcel_lists, parcels


def meeting(saved: Row, now: datetime) -> Select[int]:
    """The parcels that meet the list's rule at this moment."""
    query = select(parcels.c.id).select_from(PARCELS).where(holds(read_rule(saved["rule"]), now))
    return query.where(parcels.c.county_id == saved["county_id"]) if saved["county_id"] else query


def refresh_members(connection: Connection, saved: Row, now: datetime) -> list[int]:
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
