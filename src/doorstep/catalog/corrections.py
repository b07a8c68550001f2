"""Store what a reparse has found. None of it is news, and no listing's status changes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection, Select, func, select

from doorstep.catalog.observing import Sighting
from doorstep.catalog.record import Identity, find_listings, record, save_changes
from doorstep.catalog.rereading import Evidence, correction
from doorstep.catalog.sources import source_ids
from doorstep.catalog.stored import lock_catalog
from doorstep.store.batches import upsert
from doorstep.store.home import Home
from doorstep.store.schema.catalog import events
from doorstep.store.schema.collection import feed_listings, feeds
from doorstep.store.schema.dumps import dumps


def correct_listings(
    home: Home,
    connection: Connection,
    found: Mapping[Identity, Evidence],
    feed_ids: Mapping[Identity, int | None],
    run_id: int,
) -> Counter[str]:
    """`feed_ids` says where each card was shown. Counts the `listings`, the `corrected` and the `new`."""
    lock_catalog(connection)
    now = home.now()
    sources = source_ids(connection, {source for source, _ in found}, "portal", now)
    rows = find_listings(connection, sources, found)
    ids = [row["id"] for row in rows.values()]
    shown, repriced = _last_shown(connection, ids), _last_repriced(connection, ids)
    imported = set(connection.scalars(select(dumps.c.source_id).distinct()))
    changes = {
        key: correction(
            row,
            replace(found[key], whole=False) if row["source_id"] in imported else found[key],
            now,
            shown_at=shown.get(row["id"]),
            repriced_at=repriced.get(row["id"]),
        )
        for key, row in rows.items()
    }
    quietly = Sighting(via="card", at=now, run_id=run_id, silent=True)
    corrected = save_changes(home, connection, sources, rows, changes, quietly).counts["corrected"]
    missed = {key: evidence for key, evidence in found.items() if key not in rows}
    _add_missed(home, connection, missed, feed_ids, quietly)
    return Counter(listings=len(found), corrected=corrected, new=len(missed))


def _add_missed(
    home: Home,
    connection: Connection,
    missed: Mapping[Identity, Evidence],
    feed_ids: Mapping[Identity, int | None],
    quietly: Sighting,
) -> None:
    by_date = defaultdict(list)
    for card in filter(None, (evidence.card for evidence in missed.values())):
        by_date[card.at].append(card.listing)
    still_there = set(connection.scalars(select(feeds.c.id)))
    for at, cards in sorted(by_date.items()):
        shown = [
            {"feed_id": feed_ids[key], "listing_id": listing_id, "first_seen_at": at, "last_seen_at": at}
            for key, listing_id in record(home, connection, cards, replace(quietly, at=at)).ids.items()
            if feed_ids[key] in still_there
        ]
        if shown:
            connection.execute(upsert(connection, feed_listings).on_conflict_do_nothing(), shown)


def _last_shown(connection: Connection, ids: Collection[int]) -> dict[int, datetime]:
    query = select(feed_listings.c.listing_id, func.max(feed_listings.c.last_seen_at))
    return _by_listing(connection, query, ids)


def _last_repriced(connection: Connection, ids: Collection[int]) -> dict[int, datetime]:
    moved = events.c.kind.in_(("price_changed", "relisted")) & events.c.old_price.is_distinct_from(
        events.c.new_price
    )
    return _by_listing(connection, select(events.c.listing_id, func.max(events.c.at)).where(moved), ids)


def _by_listing(
    connection: Connection, query: Select[int, datetime], ids: Collection[int]
) -> dict[int, datetime]:
    listing_id = query.selected_columns.listing_id
    latest = query.where(listing_id.in_(ids)).group_by(listing_id)
    return {row[0]: row[1] for row in connection.execute(latest)}
