"""Stop checking adverts that only a user's browser has shown, at a host that refuses Doorstep."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, exists, select

from doorstep.collect.runs import VISIT
from doorstep.store.batches import update_rows
from doorstep.store.database import lock_catalog
from doorstep.store.schema.collect import feed_listings, runs, sources
from doorstep.store.schema.history import events, listings

ASK_AGAIN_AFTER = timedelta(days=90)

_ONLY_VISITED = exists().where(
    events.c.listing_id == listings.c.id,
    events.c.kind == "listed",
    runs.c.id == events.c.run_id,
    runs.c.kind == VISIT,
) & ~exists().where(feed_listings.c.listing_id == listings.c.id)


def note_refusal(connection: Connection, source_id: int, now: datetime) -> set[int]:
    """Record that a source refused a check, and drop its refused checks. Returns their listings' ids."""
    lock_catalog(connection)
    connection.execute(sources.update().filter_by(id=source_id).values(refused_at=now))
    return drop_refused_checks(connection, source_id, now)


def drop_refused_checks(connection: Connection, source_id: int, now: datetime) -> set[int]:
    """If a source refuses Doorstep, stop checking its listings that only visits showed. Returns their ids."""
    refuses = (sources.c.trouble == "blocked") | (sources.c.refused_at > now - ASK_AGAIN_AFTER)
    if not connection.scalar(select(sources.c.id).filter_by(id=source_id).where(refuses)):
        return set()
    lock_catalog(connection)
    visited = select(*listings.c["id", "next_check_at"]).filter_by(source_id=source_id, status="active")
    rows = connection.execute(visited.where(_ONLY_VISITED)).all()
    update_rows(connection, listings, {row.id: {"next_check_at": None} for row in rows if row.next_check_at})
    return {row.id for row in rows}
