"""Saved searches follow a place that an alias or an import has replaced."""

from collections.abc import Mapping

from sqlalchemy import Connection, select

from doorstep.alerts.searches import next_revision
from doorstep.store.schema.alerts import searches


def follow_moved_places(connection: Connection, moves: Mapping[str, str]) -> None:
    """`moves` gives the new key for each old one."""
    for search_id, filters in connection.execute(select(searches.c.id, searches.c.filters)).all():
        keys = filters.get("places", ())
        if any(key in moves for key in keys):
            moved = filters | {"places": list(dict.fromkeys(moves.get(key, key) for key in keys))}
            change = searches.update().filter_by(id=search_id)
            connection.execute(change.values(filters=moved, revision=next_revision(connection)))
