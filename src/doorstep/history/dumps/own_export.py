"""Rows of Doorstep's own export, which say for themselves when each listing was seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import Connection

from doorstep.history.dumps.series import Dump
from doorstep.history.intake import identity, save_changes
from doorstep.history.listings import find_listings, stated_listing, stored_listing
from doorstep.history.placement import place_listings
from doorstep.history.prices import price_of
from doorstep.history.sightings import Change, Sighting, event, first_sighting, later_sighting, removal
from doorstep.installation import Installation
from doorstep.model import Listing
from doorstep.model.cells import as_text
from doorstep.model.plain import plain_listing
from doorstep.settings import Settings
from doorstep.store.database import lock_catalog
from doorstep.store.rows import ListingRow

_PLACED = (("neighbourhood", "city"), ("latitude", "longitude", "geo_precision"))
_WHERE = attrgetter(*_PLACED[0], *_PLACED[1])


class Past(NamedTuple):
    status: str
    first_seen_at: datetime
    last_seen_at: datetime | None
    on_market_since: datetime
    off_market_at: datetime | None


def restore(
    connection: Connection,
    installation: Installation,
    dump: Dump,
    exported: Sequence[tuple[Listing, Past]],
    run_id: int,
) -> Counter[str]:
    lock_catalog(connection)
    sources = {dump.source: dump.source_id}
    rows = find_listings(connection, sources, (identity(listing) for listing, _ in exported))
    unknown = [listing for listing, _ in exported if identity(listing) not in rows]
    new = {identity(listing): listing for listing in _as_first_stated(connection, installation, unknown)}
    changes = {}
    for listing, past in exported:
        if (key := identity(listing)) in rows:
            changes[key] = _known(rows[key], listing, past, dump.at, installation.settings)
        else:
            changes[key] = _new(new[key], past, installation.settings)
    sighting = Sighting(via="file", at=dump.at, run_id=run_id, silent=True)
    return save_changes(connection, installation, sources, rows, changes, sighting).counts


def _as_first_stated(
    connection: Connection, installation: Installation, exported: Sequence[Listing]
) -> list[Listing]:
    """Strip from exported listings the places and centres that Doorstep derived from their addresses."""
    bare = [replace(listing, neighbourhood=None, city=None, places=[]) for listing in exported]
    for listing in bare:
        if listing.geo_precision in ("neighbourhood", "city"):
            listing.latitude = listing.longitude = listing.geo_precision = None
    placed = [replace(listing) for listing in bare]
    place_listings(connection, installation, placed)
    return [
        without if _WHERE(again) == _WHERE(listing) else listing
        for listing, without, again in zip(exported, bare, placed, strict=True)
    ]


def _new(listing: Listing, past: Past, settings: Settings) -> Change:
    change = first_sighting(listing, Sighting(via="file", at=past.first_seen_at), settings)
    change.values |= past._asdict()
    change.events = [event("listed", past.first_seen_at, price_of(listing))] if past.last_seen_at else []
    if past.last_seen_at and past.off_market_at:
        _leave(change, past.status, past.off_market_at)
    return change


def _known(row: ListingRow, listing: Listing, past: Past, now: datetime, settings: Settings) -> Change:
    """Work out what an exported row changes in its stored listing.

    An export that is as stored, or older, changes nothing. One that was edited, or is newer, does.
    """
    stored, stated = stored_listing(row), stated_listing(row)
    last_seen = row["last_seen_at"] or row["first_seen_at"]
    exported_seen = past.last_seen_at or past.first_seen_at
    change = Change(stated, restated=False)
    if exported_seen < last_seen.replace(microsecond=0):
        return change
    if exported_seen > last_seen or _as_written(listing) != _as_written(stored):
        for names in _PLACED:  # what Doorstep worked out is not thereby the source's word
            if all(getattr(listing, name) == getattr(stored, name) for name in names):
                listing = replace(listing, **{name: getattr(stated, name) for name in names})
        edited_while_live = exported_seen <= last_seen and past.status == row["status"] == "active"
        sighting = Sighting(via="file", at=now if edited_while_live else exported_seen)
        change = later_sighting(row, listing, sighting, settings)
    if past.off_market_at and change.values.get("status", row["status"]) == "active":
        _leave(change, past.status, max(past.off_market_at, last_seen))
    return change


def _leave(change: Change, status: str, at: datetime) -> None:
    change.values |= {"status": status, "off_market_at": at}
    gone = removal(at, price_of(change.stated), "unknown", "removed in an imported export")
    change.events.append(event("stale", at) if status == "stale" else gone)


def _as_written(listing: Listing) -> dict[str, object]:
    """The listing's values as a file would hold them, for comparing it with an export."""
    attributes = {name: as_text(value) for name, value in listing.attributes.items() if value != ""}
    return plain_listing(replace(listing, places=[], row=None)) | {"attributes": attributes}
