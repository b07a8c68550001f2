"""The one way that listings are stored. A change, its events and its work commit together."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Final

from sqlalchemy import Connection

from doorstep.history.aliases import add_keys, known_listings
from doorstep.history.erased import keep_out
from doorstep.history.events import MATCH, announce_again, append_events, reword_latest_events
from doorstep.history.listings import Identity, find_listings, listing_values, source_ids
from doorstep.history.placement import place_listings
from doorstep.history.properties import property_ids_of, refresh_properties
from doorstep.history.sightings import Change, Sighting, first_sighting, in_order, later_sighting
from doorstep.installation import Installation
from doorstep.model import Listing
from doorstep.model.garbage import cycle_collector_paused
from doorstep.model.listing import copied
from doorstep.store import work
from doorstep.store.batches import Values, insert_rows, update_rows
from doorstep.store.database import lock_catalog
from doorstep.store.erasures import load_erased
from doorstep.store.rows import ListingRow
from doorstep.store.schema.history import listings

_POINT: Final = ("latitude", "longitude", "geo_precision")


@dataclass
class StoredSighting:
    ids: dict[Identity, int] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)  # new, updated, unchanged, and events by kind


def identity(listing: Listing) -> Identity:
    if not (listing.source and listing.external_id):
        raise ValueError("a listing needs a source and an external id before it is stored")
    return listing.source, listing.external_id


@cycle_collector_paused()
def store_sightings(
    connection: Connection,
    installation: Installation,
    seen: Sequence[Listing],
    sighting: Sighting,
    moments: Mapping[Identity, datetime] | None = None,
) -> StoredSighting:
    """Store a batch of listings. Of several with one identity, the first counts. An erased one gets no id.

    `moments` says when each was seen, if not all at the sighting's own.
    """
    lock_catalog(connection)
    erased = load_erased(connection)
    if sighting.via != "file":  # whose ids may be row numbers
        keep_out(connection, erased, seen, installation.now())
    batch: dict[Identity, Listing] = {}
    for listing in erased.admitted(seen):
        batch.setdefault(identity(listing), listing)
    kind = "file" if sighting.via == "file" else "portal"
    sources = source_ids(connection, {source for source, _ in batch}, kind, installation.now())
    from_url = sighting.via != "file"
    rows = known_listings(connection, batch) if from_url else find_listings(connection, sources, batch)
    speakers = {row["id"]: key for key, row in reversed(rows.items())}  # one listing may come under two ids
    now = installation.now()
    own = {key: replace(sighting, at=at) for key, at in (moments or {}).items()}
    changes = {
        key: later_sighting(
            rows[key], listing, in_order(own.get(key, sighting), rows[key], now), installation.settings
        )
        if key in rows
        else first_sighting(listing, own.get(key, sighting), installation.settings)
        for key, listing in batch.items()
        if key not in rows or speakers[rows[key]["id"]] == key
    }
    stored = save_changes(connection, installation, sources, rows, changes, sighting)
    if from_url:
        add_keys(connection, {key: one for key, one in batch.items() if key not in rows}, stored.ids)
    stored.ids |= {key: row["id"] for key, row in rows.items()}
    return stored


def save_changes(
    connection: Connection,
    installation: Installation,
    sources: dict[str, int],
    rows: dict[Identity, ListingRow],
    changes: dict[Identity, Change],
    sighting: Sighting,
) -> StoredSighting:
    _fill_fact_columns(connection, installation, rows, changes)
    new = [key for key in changes if key not in rows]
    new_rows = [changes[key].values | {"source_id": sources[key[0]]} for key in new]
    ids = {key: rows[key]["id"] for key in changes if key in rows}
    update_rows(connection, listings, _updates([(rows[key], changes[key].values) for key in ids]))
    ids |= zip(new, insert_rows(connection, listings, new_rows), strict=True)

    by_id = {ids[key]: change for key, change in changes.items()}
    reword_latest_events(connection, {n: change.reworded for n, change in by_id.items() if change.reworded})
    happened: list[Values] = [
        {"listing_id": n, "run_id": sighting.run_id, "silent": sighting.silent} | event
        for n, change in by_id.items()
        for event in change.events
    ]
    altered = {key for key, change in changes.items() if change.restated or change.events}
    work.enqueue(connection, MATCH, (ids[key] for key in altered), installation.now())
    waiting = {n for n, change in by_id.items() if change.wants_details}
    append_events(connection, installation, happened, awaiting_details=waiting)
    if sighting.via == "detail" and not sighting.silent:
        announce_again(connection, installation, list(by_id))

    refresh_properties(connection, property_ids_of(rows[key] for key in altered & rows.keys()))
    for source in sources:
        wanted = (ids[key] for key in changes if key[0] == source and ids[key] in waiting)
        priority = work.ROUTINE if sighting.silent else work.NEWS
        work.enqueue(connection, "detail", wanted, installation.now(), lane=source, priority=priority)

    counts = Counter(new=len(new), updated=len(altered) - len(new), unchanged=len(changes) - len(altered))
    return StoredSighting(
        ids, counts + Counter(event["kind"] for event in happened if event["kind"] != "listed")
    )


def _updates(changed: Sequence[tuple[ListingRow, Values]]) -> dict[int, Values]:
    """The values to write for each row, without the columns that no row changes."""
    differing = {name for row, values in changed for name, value in values.items() if value != row.get(name)}
    return {
        row["id"]: {name: values[name] for name in values if name in differing} for row, values in changed
    }


def _fill_fact_columns(
    connection: Connection,
    installation: Installation,
    rows: dict[Identity, ListingRow],
    changes: dict[Identity, Change],
) -> None:
    restated = {key: change for key, change in changes.items() if change.restated}
    placed = {key: copied(change.stated) for key, change in restated.items()}
    geocoded = {key for key, listing in placed.items() if key in rows and _keeps_its_pin(rows[key], listing)}
    for key in geocoded:  # before placing, as a boundary places a listing by its point
        for name in _POINT:
            setattr(placed[key], name, rows[key][name])
    place_keys = place_listings(connection, installation, list(placed.values()))
    for (key, change), place_key in zip(restated.items(), place_keys, strict=True):
        change.values |= listing_values(change.stated, placed[key], place_key)
        if key in geocoded:
            change.values["coordinates_from"] = "geocoder"


def _keeps_its_pin(row: ListingRow, stated: Listing) -> bool:
    return (
        row["coordinates_from"] == "geocoder" and row["address"] == stated.address and stated.latitude is None
    )


def store_dated(
    connection: Connection, installation: Installation, seen: Sequence[Listing], sighting: Sighting
) -> StoredSighting:
    lock_catalog(connection)
    return store_sightings(
        connection, installation, without_past_states(connection, seen, sighting.at), sighting
    )


def without_past_states(connection: Connection, seen: Sequence[Listing], at: datetime) -> list[Listing]:
    """Clear the availability of listings that have been seen since `at`, as it is out of date."""
    rows = known_listings(connection, {identity(one): one for one in reversed(seen)})
    seen_since = {key for key, row in rows.items() if at < (row["last_seen_at"] or row["first_seen_at"])}
    return [replace(one, availability=None) if identity(one) in seen_since else one for one in seen]
