"""A batch of a file's rows, into the catalog."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, exists, select

from doorstep.catalog.dumps.lookalikes import Known, deal, is_content_key, key_of
from doorstep.catalog.dumps.rebuilding import rebuild
from doorstep.catalog.dumps.restoring import Past
from doorstep.catalog.dumps.series import Dump
from doorstep.catalog.dumps.sightings import Seen, listings_under, remember
from doorstep.catalog.observing import Sighting
from doorstep.catalog.record import record
from doorstep.catalog.rejects import close_rejects_of
from doorstep.catalog.stored import Row, lock_catalog, stated_listing
from doorstep.model import Listing
from doorstep.store.batches import batches
from doorstep.store.home import Home
from doorstep.store.schema.catalog import events, listings


class Entry(NamedTuple):
    row: int
    listing: Listing
    description: bytes
    past: Past | None = None  # only a row of an export has one


# All of a file's rows that share a key come together: one for an id, any number for a content key.
Groups = Mapping[str, Sequence[Entry]]


def store_rows(
    home: Home, connection: Connection, dump: Dump, groups: Groups, run_id: int, *, newest: bool
) -> Counter[str]:
    """`newest` says that no other file of the source is as late."""
    lock_catalog(connection)
    seen = (
        Seen(key, dump.at, dump.id, row, "gone" if listing.availability == "gone" else "live", description)
        for key, entries in groups.items()
        for row, listing, description, _ in entries
    )
    remember(connection, dump.source_id, seen)
    alike = {key: len(entries) for key, entries in groups.items() if is_content_key(key)}
    known = listings_under(connection, dump.source, dump.source_id, alike) if newest else {}
    names = [*groups.keys() - alike.keys(), *(name for group in known.values() for name in group)]
    late = _known_later(connection, dump, names) if newest else set(groups)
    replayed = [key for key in groups if key in late]

    fresh = []
    for key, entries in groups.items():
        if key not in late:
            fresh += _identified(key, [entry.listing for entry in entries], known.get(key))
    sighting = Sighting(via="file", at=dump.at, run_id=run_id, silent=dump.silent)
    counts = record(home, connection, fresh, sighting).counts if fresh else Counter()
    close_rejects_of(connection, dump.source_id, groups.keys() - alike.keys() - late, home.now())
    if replayed:
        rows = sum(len(groups[key]) for key in replayed)
        rebuilt = rebuild(home, connection, dump, replayed, run_id)
        rebuilt["updated"] = min(rebuilt["updated"], rows - rebuilt["new"])  # not its absent look-alikes
        counts += rebuilt + Counter(unchanged=rows - rebuilt["new"] - rebuilt["updated"])
    return counts


def _identified(key: str, rows: list[Listing], stored: Mapping[str, Row] | None) -> list[Listing]:
    if stored is not None:
        known = {name: Known(stated_listing(row), row["status"] != "removed") for name, row in stored.items()}
        for listing, name in zip(rows, deal(key, rows, known), strict=True):
            listing.external_id = name
    return rows


def _known_later(connection: Connection, dump: Dump, names: Collection[str]) -> set[str]:
    """The keys of the listings that a crawl or a check has met since the dump's moment."""
    happened = exists().where(events.c.listing_id == listings.c.id, events.c.at >= dump.at)
    later = happened | (listings.c.last_seen_at >= dump.at) | (listings.c.first_seen_at >= dump.at)
    query = select(listings.c.external_id).where(listings.c.source_id == dump.source_id, later)
    return {
        key_of(name)
        for batch in batches(names)
        for name in connection.scalars(query.where(listings.c.external_id.in_(batch)))
    }
