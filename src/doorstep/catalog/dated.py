"""Store listings as a page or a message showed them at some moment, which may be long past."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection, select

from doorstep.catalog.observing import Sighting
from doorstep.catalog.record import Recorded, find_listings, identity, record
from doorstep.catalog.stored import lock_catalog
from doorstep.model import Listing
from doorstep.store.home import Home
from doorstep.store.schema.collection import sources


def record_dated(home: Home, connection: Connection, seen: Sequence[Listing], sighting: Sighting) -> Recorded:
    lock_catalog(connection)
    return record(home, connection, without_past_states(connection, seen, sighting.at), sighting)


def without_past_states(connection: Connection, seen: Sequence[Listing], at: datetime) -> list[Listing]:
    """An older account fills gaps. But its "under offer" or "let" is a state of that day, and fills none."""
    named = select(sources.c.name, sources.c.id).where(sources.c.name.in_({one.source for one in seen}))
    source_ids = {row.name: row.id for row in connection.execute(named)}
    rows = find_listings(connection, source_ids, [identity(one) for one in seen if one.source in source_ids])
    seen_since = {key for key, row in rows.items() if at < (row["last_seen_at"] or row["first_seen_at"])}
    return [replace(one, availability=None) if identity(one) in seen_since else one for one in seen]
