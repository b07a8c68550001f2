"""Store a batch of a file's rows, and what follows once all of them are in."""

import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from sqlalchemy import Connection, exists, select

from doorstep.collect.rejects import close_rejects, close_rejects_of
from doorstep.history.dumps.lookalikes import Known, deal, is_content_key, key_of
from doorstep.history.dumps.own_export import Past
from doorstep.history.dumps.rebuild import rebuild
from doorstep.history.dumps.series import Dump, find_dumps, is_newest, mark
from doorstep.history.dumps.sightings import REJECTED, Seen, absent_keys, listings_under, remember
from doorstep.history.intake import store_sightings
from doorstep.history.listings import stated_listing
from doorstep.history.sightings import Sighting
from doorstep.installation import Installation
from doorstep.model import Listing
from doorstep.store.batches import batches
from doorstep.store.database import lock_catalog
from doorstep.store.rows import ListingRow
from doorstep.store.schema.dumps import dumps, sightings
from doorstep.store.schema.history import events, listings

BATCH = 1000
BREATH_SECONDS = 0.005


class Entry(NamedTuple):
    row: int
    listing: Listing
    description: bytes
    past: Past | None = None  # only a row of an export has one
    sheet_row: int | None = None


# All of a file's rows that share a key come together: one for an id, any number for a content key.
Groups = Mapping[str, Sequence[Entry]]


def store_rows(
    connection: Connection,
    installation: Installation,
    dump: Dump,
    groups: Groups,
    run_id: int,
    *,
    newest: bool,
) -> Counter[str]:
    """Store a batch of a file's rows, and bring their listings and events into line.

    `newest` says that no other file of the source is as late.
    """
    lock_catalog(connection)
    seen = (
        Seen(key, dump.at, dump.id, row, "gone" if listing.availability == "gone" else "live", description)
        for key, entries in groups.items()
        for row, listing, description, *_ in entries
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
    counts = store_sightings(connection, installation, fresh, sighting).counts if fresh else Counter()
    close_rejects_of(connection, dump.source_id, groups.keys() - alike.keys() - late, installation.now())
    if replayed:
        rows = sum(len(groups[key]) for key in replayed)
        rebuilt = rebuild(connection, installation, dump, replayed, run_id)
        rebuilt["updated"] = min(rebuilt["updated"], rows - rebuilt["new"])  # not its absent look-alikes
        counts += rebuilt + Counter(unchanged=rows - rebuilt["new"] - rebuilt["updated"])
    return counts


def _identified(key: str, rows: list[Listing], stored: Mapping[str, ListingRow] | None) -> list[Listing]:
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


@contextmanager
def one_batch(installation: Installation) -> Iterator[Connection]:
    """A transaction of a long job, after which others get their turn to write."""
    with installation.db.write() as connection:
        lock_catalog(connection)
        yield connection
    time.sleep(BREATH_SECONDS)


def finish_dump(installation: Installation, dump: Dump, run_id: int, *, complete: bool) -> Counter[str]:
    """Apply what follows once all of a file's rows are in, such as removals. It is safe to repeat."""
    same_bytes = (dumps.c.source_id == dump.source_id) & (dumps.c.hash == dump.hash) & (dumps.c.at == dump.at)
    with one_batch(installation) as connection:
        readings = find_dumps(connection, same_bytes)
        complete = complete or any(one.complete for one in readings)
        mark(connection, dump, complete=complete)
    for earlier in readings:
        if earlier.id != dump.id:
            _forget(installation, earlier, dump, run_id)
    removed = _remove_absent(installation, dump, run_id) if complete else 0
    with one_batch(installation) as connection:
        mark(connection, dump, finished=True)
    return Counter(removed=removed)


def _remove_absent(installation: Installation, dump: Dump, run_id: int) -> int:
    with installation.db.read() as connection:
        absent = absent_keys(connection, dump.source, dump.source_id, dump.at)
    removed = 0
    for keys in batches(absent, BATCH):
        with one_batch(installation) as connection:
            news = not dump.silent and is_newest(connection, dump)
            removed += rebuild(connection, installation, dump, keys, run_id, news=news)["removed"]
    return removed


def _forget(installation: Installation, earlier: Dump, dump: Dump, run_id: int) -> None:
    """Delete the dump of the same file as it was read with other options, and all that it said."""
    of_source = sightings.c.source_id == dump.source_id
    its_own = of_source & (sightings.c.dump_id == earlier.id)
    with installation.db.read() as connection:
        keys = connection.scalars(select(sightings.c.key).where(its_own).distinct()).all()
    for batch in batches(keys, BATCH):
        with one_batch(installation) as connection:
            forgetting = sightings.delete().where(its_own, sightings.c.key.in_(batch))
            rows = connection.execute(forgetting.returning(*sightings.c["key", "kind", "digest"])).all()
            rebuild(
                connection, installation, dump, {row.key for row in rows if row.kind != "rejected"}, run_id
            )
            refused = {row.digest for row in rows if row.kind == "rejected"}
            still = select(sightings.c.digest).where(of_source, REJECTED, sightings.c.digest.in_(refused))
            close_rejects(connection, refused - set(connection.scalars(still)), installation.now())
    with one_batch(installation) as connection:
        connection.execute(dumps.delete().filter_by(id=earlier.id))
