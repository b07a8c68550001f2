"""Give listings that an earlier release took from mail their public addresses and their own ids.

The upgrade has already withheld their links, so nothing leaks while this work waits.
"""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Connection, select

from doorstep.collect.collector import Collector
from doorstep.extract.mail.links import unwrap
from doorstep.extract.mail.message import BY_FACTS, identify
from doorstep.extract.mail.public import public_url
from doorstep.extract.page.reader import listing_id
from doorstep.extract.tables import content_key
from doorstep.history.aliases import add_aliases, known_listings, note_same_property
from doorstep.history.due import next_check
from doorstep.history.intake import identity
from doorstep.history.listings import listing_rows, source_ids, stated_listing
from doorstep.history.properties import property_ids_of, refresh_properties
from doorstep.stage import Commit, Stage
from doorstep.store.batches import Values, update_rows
from doorstep.store.database import lock_catalog
from doorstep.store.rows import ListingRow
from doorstep.store.schema.collect import feed_listings
from doorstep.store.schema.history import listings, private_links
from doorstep.store.work import Claim

CLEAN_LINKS = "mail_links"


def stored_links_stage(collector: Collector) -> Stage:
    async def prepare(held: Claim) -> Commit:
        return lambda connection: clean_stored_links(connection, collector, held.subjects)

    return Stage(CLEAN_LINKS, prepare, batch=100)


def clean_stored_links(connection: Connection, collector: Collector, ids: Collection[int]) -> None:
    """Give these listings public URLs and ids in place of the private links that they were stored with.

    It is no news, so there is no event. Each listing keeps its row, and so its history.
    """
    lock_catalog(connection)
    query = select(private_links).where(private_links.c.listing_id.in_(ids))
    links = {row.listing_id: row.url for row in connection.execute(query)}
    crawled = set(
        connection.scalars(select(feed_listings.c.listing_id).where(feed_listings.c.listing_id.in_(ids)))
    )
    rows, now = listing_rows(connection, links), collector.installation.now()
    for row in rows:
        url = public_url(unwrap(links[row["id"]], collector.profiles), collector.profiles)
        values = _with_its_page(connection, collector, row, url, now) if url else {}
        if row["id"] not in crawled:
            values |= _identity(connection, collector, row, url, now)
        if values:
            update_rows(connection, listings, {row["id"]: values})
    refresh_properties(connection, property_ids_of(rows))


def _with_its_page(
    connection: Connection, collector: Collector, row: ListingRow, url: str, now: datetime
) -> Values:
    connection.execute(private_links.delete().filter_by(listing_id=row["id"]))
    due = next_check(collector.installation.settings, row["source"], row["on_market_since"], now)
    return {"url": row["url"] or url, "next_check_at": due if row["status"] == "active" else None}


def _identity(
    connection: Connection, collector: Collector, row: ListingRow, url: str | None, now: datetime
) -> Values:
    """The source and the id that a listing from mail is to have.

    Of several copies of one advert, each once stored under its own token, the first takes its id.
    """
    listing = stated_listing(row)
    if url:
        identify(listing, url, collector.profiles)
    elif row["external_id"].startswith(f"{BY_FACTS}row-"):
        return {}
    else:
        listing.external_id = f"{BY_FACTS}{content_key(listing)}"
    source, external_id = identity(listing)
    keys = {(source, external_id), (source, listing_id(url, collector.profiles) if url else external_id)}
    found = known_listings(connection, dict.fromkeys(keys, listing)).values()
    if twin := next((one["id"] for one in found if one["id"] != row["id"]), None):
        if url:
            note_same_property(connection, twin, row["id"], now)
        return {"external_id": f"{BY_FACTS}{row['id']}"}
    add_aliases(connection, dict.fromkeys(keys - {(source, external_id)}, row["id"]))
    return {"source_id": source_ids(connection, [source], "portal", now)[source], "external_id": external_id}
