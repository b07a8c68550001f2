"""Rows whose ids may only be a scraper's count meet their stored listings by URL."""

from collections.abc import Iterable, Iterator
from functools import cache

from sqlalchemy import select

from doorstep.collect.files.staged_rows import StagedRow
from doorstep.installation import Installation
from doorstep.store.schema.collect import sources
from doorstep.store.schema.history import listings


def under_stored_ids(
    installation: Installation, rows: Iterable[StagedRow], source: str | None, fallback_source: str
) -> Iterator[StagedRow]:
    """Yield the rows, each with the id of the listing that is stored under its URL, if there is one."""

    @cache
    def ids_by_url(name: str) -> dict[str, str]:
        query = (
            select(listings.c.url, listings.c.external_id)
            .join(sources, sources.c.id == listings.c.source_id)
            .where(sources.c.name == name, listings.c.url.is_not(None))
            .order_by(listings.c.last_seen_at, listings.c.id)
        )
        with installation.db.read() as connection:
            return {row.url: row.external_id for row in connection.execute(query)}

    for row in rows:
        listing = row.listing
        if stored := ids_by_url(source or listing.source or fallback_source).get(listing.url or ""):
            listing.external_id = stored
            if row.reject:
                row.reject.external_id = stored
        yield row
