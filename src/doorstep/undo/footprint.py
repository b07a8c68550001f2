"""All that one run changed, as its journal tells."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, Table, select

from doorstep.store.batches import batches
from doorstep.store.journal import NOTED, Change, Key, net_changes
from doorstep.store.schema.history import events, listings
from doorstep.store.schema.journal import journals

MATCHED = {"property_id", "copy_of", "copy_warning"}  # the columns of a listing that matching sets


@dataclass(frozen=True)
class Footprint:
    run_id: int
    last_ids: Mapping[str, int]
    changes: Mapping[Table, Mapping[Key, Change]]
    added: set[int]  # listings
    touched: set[int]  # those, and the older listings whose values or events it changed

    @cached_property
    def changed(self) -> set[int]:
        return self.touched - self.added

    def later(self, table: Table) -> ColumnElement[bool]:
        return table.c.id > self.last_ids[table.name]


def read_footprint(connection: Connection, run_id: int, tables: Collection[Table] = NOTED) -> Footprint:
    changes = {table: net_changes(connection, run_id, table) for table in tables}
    last_ids = connection.scalars(select(journals.c.last_ids).filter_by(run_id=run_id)).one()
    added = {n for (n,), change in changes[listings].items() if change.before is None}
    touched = added | {n for (n,), change in changes[listings].items() if set(change.before or ()) - MATCHED}
    restated = []
    for (n,), (before, after) in changes[events].items():
        if listing_id := (before or after or {}).get("listing_id"):
            touched.add(listing_id)
        else:
            restated.append(n)
    touched.update(n for (n,) in among(connection, select(events.c.listing_id), events.c.id, restated))
    return Footprint(run_id, last_ids, changes, added, touched)


def among(
    connection: Connection,
    query: Select[*tuple[Any, ...]],
    column: ColumnElement[Any],
    values: Collection[Any],
) -> Iterator[Row[*tuple[Any, ...]]]:
    """The query's rows in which the column has one of any number of values."""
    for batch in batches(values):
        yield from connection.execute(query.where(column.in_(batch))).all()
