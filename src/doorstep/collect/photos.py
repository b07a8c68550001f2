"""Fetch a few of a listing's photos, and keep only their perceptual hashes."""

import asyncio
import logging
from collections.abc import Callable, Collection, Sequence
from zlib import crc32

from sqlalchemy import Connection, select

from doorstep.history.listings import listing_rows
from doorstep.installation import Installation
from doorstep.net import Client, FetchError, Paused, Unreachable
from doorstep.store import work
from doorstep.store.batches import Values, batches, put_rows
from doorstep.store.bulk import among
from doorstep.store.database import lock_catalog
from doorstep.store.schema.collect import sources
from doorstep.store.schema.history import listings
from doorstep.store.schema.match import listing_photos

log = logging.getLogger(__name__)

MOST_BYTES = 5_000_000

_CRAWLED = (
    select(listings.c.id, listings.c.photos, sources.c.name.label("source"), listing_photos.c.urls_digest)
    .join_from(listings, sources)
    .outerjoin(listing_photos)
    # Joined to an empty text, the status can't lead SQLite through the index of every active listing.
    .where(among(listings.c.id, "ids"), sources.c.kind == "portal", listings.c.status + "" == "active")
)


def ask_for_photos(connection: Connection, installation: Installation, listing_ids: Collection[int]) -> None:
    """Enqueue `photos` work for those that are live on a portal and have photos not yet hashed."""
    wanted: dict[str, list[int]] = {}
    for batch in batches(listing_ids):
        for row in connection.execute(_CRAWLED, {"ids": batch}):
            urls = row.photos[: installation.settings.matching.photos]
            if urls and urls_digest(urls) != row.urls_digest:
                wanted.setdefault(row.source, []).append(row.id)
    for source, ids in wanted.items():
        work.enqueue(connection, "photos", ids, installation.now(), lane=source)


async def fetch_photos(
    installation: Installation, client: Client, held: work.Claim
) -> Callable[[Connection], None]:
    """Hash the claimed listings' photos. Returns a commit that stores the hashes and asks for matching."""
    rows: list[Values] = []
    for row in await installation.reading(listing_rows, held.subjects):
        urls = row["photos"][: installation.settings.matching.photos]
        hashes = [await hash_of(client, url, row["source"]) for url in urls]
        packed = b"".join(dict.fromkeys(filter(None, hashes)))
        rows.append({"listing_id": row["id"], "urls_digest": urls_digest(urls), "hashes": packed})

    def keep(connection: Connection) -> None:
        lock_catalog(connection)
        put_rows(connection, listing_photos, rows)
        work.enqueue(
            connection, "match", [row["listing_id"] for row in rows if row["hashes"]], installation.now()
        )

    return keep


async def hash_of(client: Client, url: str, source: str) -> bytes | None:
    """Fetch a photo and hash it. None if it is lost for good; a passing failure raises, so the work waits."""

    from doorstep.collect.photo_hash import photo_hash  # numpy and Pillow, which a crawl does without

    try:
        response = await client.get(url, source=source, max_bytes=MOST_BYTES)
    except Paused as error:
        raise work.Later(error.until, str(error)) from error
    except Unreachable:
        raise
    except FetchError as error:
        log.debug("A photo was passed over: %s", error)
        return None
    if response.status == 429 or response.status >= 500:
        raise Unreachable(f"A photo's server answered {response.status}.")
    return await asyncio.to_thread(photo_hash, response.body) if response.status == 200 else None


def urls_digest(urls: Sequence[str]) -> int:
    """A checksum of photos' URLs, without their queries, which often hold a signature that changes daily."""
    return crc32("\n".join(url.partition("?")[0] for url in urls).encode(errors="replace"))
