"""Find parcels by what a person types: an id, an address, a street or an owner's name."""

import re
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, func, select

from doorstep.model import UsageError
from doorstep.places.address.doors import read_doors
from doorstep.records.lists.conditions import PARCELS, kinds_on
from doorstep.records.lists.rows import parcel_columns
from doorstep.records.match.index import door_keys
from doorstep.records.match.parcel_ids import id_keys
from doorstep.store.schema.records import counties, parcel_keys, parcels

LONGEST_QUERY = 200


def search_parcels(connection: Connection, typed: str, *, owners: bool, limit: int) -> list[dict[str, Any]]:
    """Find parcels by id, address or street and, with `owners`, by name."""
    if len(typed) > LONGEST_QUERY or "\0" in typed:
        raise UsageError(f"A search is plain text of at most {LONGEST_QUERY} characters.")
    doors, key = read_doors(typed), parcel_keys.c.key
    exact = id_keys(typed).union(*(door_keys(door) for door in doors))
    found = _under(connection, key.in_(exact), limit)
    if not (found and any(map(str.isdigit, typed))):  # names have no index, so they are read only if need be
        for name in (door.street.name for door in doors if not door.numbers):
            found[:0] = _under(connection, and_(key > f"{name} ", key < f"{name}!"), limit)
        if owners and (words := re.findall(r"[^\W_]+", typed.lower())):
            named = select(parcels.c.id).where(
                *(func.lower(parcels.c.owner).contains(word) for word in words)
            )
            found[:0] = connection.scalars(named.order_by(parcels.c.id).limit(limit))
    found = list(dict.fromkeys(found))[:limit]
    query = select(*parcel_columns(owners=owners), kinds_on(parcels.c.id).label("kinds_of_signal"))
    rows = connection.execute(query.select_from(PARCELS).where(parcels.c.id.in_(found))).mappings()
    return sorted(map(dict, rows), key=lambda row: found.index(row["id"]))


def _under(connection: Connection, keys: ColumnElement[bool], limit: int) -> list[int]:
    in_any_county = parcel_keys.c.county_id.in_(select(counties.c.id))  # the index starts with the county
    query = select(parcel_keys.c.parcel).where(in_any_county, keys).order_by(*parcel_keys.primary_key)
    return list(connection.scalars(query.limit(limit)))
