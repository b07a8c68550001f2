"""Adverts that turn out to be an erased person's, as when only their own page names the advertiser."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import Connection, select

from doorstep.history.aliases import known_listings
from doorstep.history.events import ERASE, cancel_alerts
from doorstep.history.listings import stated_listing
from doorstep.model import Listing
from doorstep.store import work
from doorstep.store.database import lock_catalog
from doorstep.store.erasures import Erased, extend_erasure, listing_hashes
from doorstep.store.schema.history import events


def keep_out(connection: Connection, erased: Erased, seen: Iterable[Listing], now: datetime) -> None:
    """Add the adverts that name an erased advertiser to that erasure, and queue the stored ones' deletion.

    They are then barred wherever they are shown without the name.
    """
    theirs = {(one.source or "", one.external_id or ""): one for one in seen if erased.owns(one)}
    if not theirs:
        return
    lock_catalog(connection)
    rows = known_listings(connection, theirs)
    for key, listing in theirs.items():
        as_stored = listing_hashes(stated_listing(rows[key])) if key in rows else set()
        extend_erasure(connection, listing, listing_hashes(listing) | as_stored)
    ids = [row["id"] for row in rows.values()]
    cancel_alerts(
        connection, connection.scalars(select(events.c.id).where(events.c.listing_id.in_(ids))).all()
    )
    work.enqueue(connection, ERASE, ids, now, priority=work.NEWS)
