"""Delete listings with all that was kept of them. A home that has other adverts stays."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, select

from doorstep.history.dumps.lookalikes import key_of
from doorstep.history.events import MATCH, cancel_alerts
from doorstep.history.listings import listing_rows
from doorstep.history.properties import property_ids_of, refresh_properties
from doorstep.installation import Installation
from doorstep.match.clones import mark_clones
from doorstep.match.index import Index
from doorstep.store import work
from doorstep.store.batches import upsert
from doorstep.store.copy import tables_in_order
from doorstep.store.database import lock, lock_catalog, lock_outbox
from doorstep.store.rows import ListingRow
from doorstep.store.schema.alerts import searches
from doorstep.store.schema.collect import documents, rejects, sitemap_entries
from doorstep.store.schema.dumps import descriptions, sightings
from doorstep.store.schema.history import events, listings, properties
from doorstep.store.schema.market import market_ledger
from doorstep.store.schema.search import marks
from doorstep.store.schema.submissions import submissions


def delete_listings(connection: Connection, installation: Installation, ids: Sequence[int]) -> None:
    lock_catalog(connection)
    lock_outbox(connection)
    rows = listing_rows(connection, ids)
    for row in rows:
        _hand_on(connection, row, ids)
        _forget_readings(connection, row)
    index = Index(connection)
    index.withdraw(index.read(ids))
    index.save([])
    mark_clones(connection, ids, [])
    cancel_alerts(
        connection, connection.scalars(select(events.c.id).where(events.c.listing_id.in_(ids))).all()
    )
    connection.execute(
        submissions.update().where(submissions.c.matched_listing_id.in_(ids)).values(evidence=None)
    )
    for table in reversed(tables_in_order()):
        for key in table.foreign_keys:
            if key.references(listings) and key.ondelete is None:
                connection.execute(table.delete().where(key.parent.in_(ids)))
    connection.execute(listings.delete().where(listings.c.id.in_(ids)))
    for kind in (MATCH, "detail", "photos"):
        work.take_over(connection, kind, ids)

    homes = property_ids_of(rows)
    _delete_homes(connection, refresh_properties(connection, homes))
    others = connection.scalars(select(listings.c.id).where(listings.c.property_id.in_(homes))).all()
    work.enqueue(connection, MATCH, others, installation.now())
    lock(connection, "market")
    connection.execute(
        market_ledger.delete()
    )  # an update looks for homes that changed, and misses those gone


def _hand_on(connection: Connection, row: ListingRow, going: Collection[int]) -> None:
    """Users' marks, and their following of a home, sit on one of its listings."""
    same_home = select(listings.c.id).filter_by(property_id=row["property_id"] or 0)
    if heir := connection.scalar(same_home.where(listings.c.id.not_in(going)).limit(1)):
        following = searches.update().filter_by(followed_listing_id=row["id"])
        connection.execute(following.values(followed_listing_id=heir))
        for mark in connection.execute(select(marks).filter_by(listing_id=row["id"])).mappings().all():
            connection.execute(
                upsert(connection, marks).on_conflict_do_nothing(), {**mark, "listing_id": heir}
            )


def _forget_readings(connection: Connection, row: ListingRow) -> None:
    source_id, keys = row["source_id"], (row["external_id"], key_of(row["external_id"]))
    seen = sightings.delete().where(sightings.c.source_id == source_id, sightings.c.key.in_(keys))
    digests = set(connection.scalars(seen.returning(sightings.c.digest)))
    if digests:  # a row that says no more than a price is described once for all
        digests -= set(connection.scalars(select(sightings.c.digest).where(sightings.c.digest.in_(digests))))
    connection.execute(descriptions.delete().where(descriptions.c.digest.in_(digests)))
    for table in (rejects, submissions):
        connection.execute(table.delete().filter_by(source_id=source_id, external_id=row["external_id"]))
    connection.execute(documents.delete().filter_by(listing_id=row["id"]))
    if row["url"] and row["has_page"]:
        connection.execute(sitemap_entries.delete().filter_by(url=row["url"]))


def _delete_homes(connection: Connection, ids: Collection[int]) -> None:
    """With those that were merged into them, which still have their values."""
    while ids:
        connection.execute(properties.delete().where(properties.c.id.in_(ids)))
        ids = connection.scalars(select(properties.c.id).where(properties.c.merged_into.in_(ids))).all()
