"""Sources by name."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Connection, bindparam, select

from doorstep.store.batches import upsert
from doorstep.store.schema.collection import sources

_BY_NAMES = select(sources.c.name, sources.c.id).where(sources.c.name.in_(bindparam("names")))


def source_ids(connection: Connection, names: Collection[str], kind: str, now: datetime) -> dict[str, int]:
    """A name that is new becomes a source of this kind."""
    wanted = {"names": list(names)}
    known = {row.name: row.id for row in connection.execute(_BY_NAMES, wanted)}
    if len(known) == len(names):
        return known
    rows = [{"name": name, "kind": kind, "created_at": now} for name in sorted(set(names) - known.keys())]
    connection.execute(upsert(connection, sources).on_conflict_do_nothing(), rows)
    return {row.name: row.id for row in connection.execute(_BY_NAMES, wanted)}
