"""The hashes of a submission's photos, so that the same pictures are known under new URLs."""

import asyncio
from contextlib import suppress

from sqlalchemy import Connection, select

from doorstep.collect.photos import hash_of, urls_digest
from doorstep.installation import Installation
from doorstep.model import Listing
from doorstep.net import Client, Unreachable
from doorstep.store import work
from doorstep.store.batches import put_rows
from doorstep.store.schema.collect import sources
from doorstep.store.schema.history import listings
from doorstep.store.schema.match import listing_photos

PATIENCE = 20  # seconds for one submission's photos


async def photo_hashes(installation: Installation, client: Client, listing: Listing) -> bytes:
    """The packed hashes of those of a listing's photos that can be had soon, as the submitter is waiting."""
    urls = listing.photos[: installation.settings.matching.photos]
    if not urls:
        return b""
    if known := await installation.reading(stored_hashes, installation, listing):
        return known
    hashes = []
    with suppress(TimeoutError):
        async with asyncio.timeout(PATIENCE):
            for url in urls:
                with suppress(Unreachable, work.Later):
                    hashes.append(await hash_of(client, url, listing.source or ""))
    return b"".join(dict.fromkeys(filter(None, hashes)))


def stored_hashes(connection: Connection, installation: Installation, listing: Listing) -> bytes:
    """The photo hashes of the listing's stored version, if that has the same photos. Otherwise empty."""
    urls = listing.photos[: installation.settings.matching.photos]
    query = (
        select(listings.c.photos, listing_photos.c.hashes)
        .select_from(listing_photos.join(listings).join(sources))
        .where(sources.c.name == listing.source, listings.c.external_id == listing.external_id)
    )
    row = connection.execute(query).first()
    return row.hashes if row and row.photos[: len(urls)] == urls else b""


def keep_hashes(connection: Connection, listing_id: int, listing: Listing, hashes: bytes) -> bool:
    """Store a listing's photo hashes, and return whether they differ from those that it had."""
    if hashes == (connection.scalar(select(listing_photos.c.hashes).filter_by(listing_id=listing_id)) or b""):
        return False
    row = {"listing_id": listing_id, "urls_digest": urls_digest(listing.photos), "hashes": hashes}
    put_rows(connection, listing_photos, [row])
    return True
