"""Tell apart the rows of a list that have no page of their own and differ only in price.

The reader numbers such rows in the page's order, so their ids shift when one leaves or they are sorted anew.
Before they are stored, they take the ids of the stored rows with the same or the nearest prices.
"""

import re
from collections import defaultdict
from dataclasses import replace

from sqlalchemy import Connection, select

from doorstep.history.dumps.lookalikes import Known, deal, numbered
from doorstep.history.listings import LISTING_ROWS, Identity, stated_listing
from doorstep.model import Listing, Page
from doorstep.store.batches import batches
from doorstep.store.rows import ListingRow, fetch
from doorstep.store.schema.collect import sources
from doorstep.store.schema.history import listings

_ROW_ID = re.compile(r"(unit-[0-9a-f]{16})(?:-\d+)?")  # the first of its kind has no number


def with_stored_ids(connection: Connection, page: Page) -> Page:
    """The page, with each such row under the id of the stored listing that it continues."""
    ruled_out = set(map(_key, page.left_out))  # a user's correction names those by their place
    positions = defaultdict(list)
    for position, row in enumerate(page.listings):
        if (key := _key(row)) and key not in ruled_out:
            positions[key].append(position)
    if not positions:
        return page
    rows = list(page.listings)
    for key in _with_twins(connection, positions):
        shown = [rows[position] for position in positions[key]]
        for position, name in zip(positions[key], deal(key[1], shown, _stored(connection, key)), strict=True):
            rows[position] = replace(rows[position], external_id=name.removesuffix("-1"))
    return replace(page, listings=rows)


def _key(row: Listing) -> Identity | None:
    """The source and the id without its number, or None for an advert with a page."""
    found = None if row.has_page else _ROW_ID.fullmatch(row.external_id or "")
    return (row.source or "", found[1]) if found else None


def _with_twins(connection: Connection, positions: dict[Identity, list[int]]) -> list[Identity]:
    """The keys that several rows have on this page, or have had before."""
    query = select(sources.c.name, listings.c.external_id).join_from(listings, sources)
    query = query.where(sources.c.name.in_({source for source, _ in positions}))
    seconds = {
        (source, name.removesuffix("-2"))
        for batch in batches(numbered(key, 2) for _, key in positions)
        for source, name in connection.execute(query.where(listings.c.external_id.in_(batch)))
    }
    return [key for key, found in positions.items() if len(found) > 1 or key in seconds]


def _stored(connection: Connection, key: Identity) -> dict[str, Known]:
    """The stored rows of one key, by their ids with a number."""
    source, stem = key
    query = LISTING_ROWS.where(sources.c.name == source, listings.c.external_id.startswith(stem))
    return {
        numbered(stem, 1) if row["external_id"] == stem else row["external_id"]: Known(
            stated_listing(row), row["status"] != "removed"
        )
        for row in fetch(connection, ListingRow, query)
    }
