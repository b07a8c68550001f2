"""Properties follow from their listings. Every change to one passes through here."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Connection, bindparam, select

from doorstep.catalog.best import best_values
from doorstep.catalog.stored import Row
from doorstep.store.batches import batches, execute_many, insert_rows, update_rows
from doorstep.store.schema.catalog import FACT_NAMES, listings, properties

_MEMBERS = select(*listings.c["id", "property_id", "detailed_at", "photos", *FACT_NAMES])
_MEMBERS_BY = {name: _MEMBERS.where(listings.c[name].in_(bindparam("ids"))) for name in ("id", "property_id")}
_REVISE = (
    properties.update()
    .where(properties.c.id == bindparam("row_id"))
    .values(revision=properties.c.revision + 1)
)


def create_properties(connection: Connection, groups: Sequence[Sequence[int]]) -> list[int]:
    """A new property for each group of listing ids. Returns their ids, in order."""
    rows = {row["id"]: row for row in _members(connection, "id", [n for group in groups for n in group])}
    values = [best_values([rows[n] for n in group]) | {"revision": 1} for group in groups]
    ids = insert_rows(connection, properties, values)
    homes = {n: property_id for property_id, group in zip(ids, groups, strict=True) for n in group}
    _move(connection, rows, homes)
    return ids


def move_listings(connection: Connection, homes: Mapping[int, int]) -> None:
    """Give listings to existing properties. One that is left with none points to where they went."""
    rows = {row["id"]: row for row in _members(connection, "id", homes)}
    _move(connection, rows, homes)
    refresh_properties(connection, set(homes.values()))


def refresh_properties(connection: Connection, ids: Collection[int]) -> set[int]:
    """Call after any change to these properties' listings or events. Returns those that have no listing."""
    members = defaultdict(list)
    for row in _members(connection, "property_id", ids):
        members[row["property_id"]].append(row)
    execute_many(
        connection, _REVISE, [best_values(rows) | {"row_id": n} for n, rows in sorted(members.items())]
    )
    return set(ids) - members.keys()


def surviving_id(connection: Connection, property_id: int) -> int | None:
    """The id under which a property is known now, after any merges."""
    while row := connection.execute(select(properties.c.merged_into).filter_by(id=property_id)).first():
        if row.merged_into is None:
            return property_id
        property_id = row.merged_into
    return None


def _move(connection: Connection, rows: Mapping[int, Row], homes: Mapping[int, int]) -> None:
    update_rows(connection, listings, {n: {"property_id": property_id} for n, property_id in homes.items()})
    went_to = {rows[n]["property_id"]: property_id for n, property_id in homes.items()}
    emptied = refresh_properties(connection, went_to.keys() - {None})
    merged = {"status": "merged", "listing_count": 0}
    execute_many(
        connection, _REVISE, [merged | {"merged_into": went_to[n], "row_id": n} for n in sorted(emptied)]
    )


def _members(connection: Connection, column: str, ids: Collection[int]) -> list[Row]:
    return [
        row
        for batch in batches(ids)
        for row in connection.execute(_MEMBERS_BY[column], {"ids": batch}).mappings()
    ]
