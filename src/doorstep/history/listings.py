"""Listings to and from their rows, and their sources by name."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import cast

from sqlalchemy import Connection, bindparam, select

from doorstep.history.words import text_words, with_card_words
from doorstep.model import Listing
from doorstep.model.listing import copied
from doorstep.model.money import per_period
from doorstep.model.plain import LISTING_KEYS
from doorstep.store.batches import Values, batches, upsert
from doorstep.store.bulk import among
from doorstep.store.descriptions import DESCRIPTION, packed_description
from doorstep.store.rows import ListingRow, fetch, pick
from doorstep.store.schema.collect import sources
from doorstep.store.schema.history import listings

Identity = tuple[str, str]  # source, external id

LISTING_ROWS = select(listings, DESCRIPTION, sources.c.name.label("source")).join_from(listings, sources)
_BY_IDS = LISTING_ROWS.where(among(listings.c.id, "ids"))
_BY_IDENTITY = LISTING_ROWS.where(
    listings.c.source_id == bindparam("source_id"), among(listings.c.external_id, "external_ids")
)
_COLUMNS = tuple(key for key in LISTING_KEYS if key not in ("source", "description"))

_BY_NAMES = select(sources.c.name, sources.c.id).where(among(sources.c.name, "names"))


def listing_rows(connection: Connection, ids: Collection[int]) -> list[ListingRow]:
    return [
        row
        for batch in batches(sorted(ids))
        for row in fetch(connection, ListingRow, _BY_IDS, {"ids": batch})
    ]


def find_listings(
    connection: Connection, sources: dict[str, int], keys: Iterable[Identity]
) -> dict[Identity, ListingRow]:
    wanted = defaultdict(list)
    for source, external_id in keys:
        wanted[sources[source]].append(external_id)
    return {
        (row["source"], row["external_id"]): row
        for source_id, external_ids in wanted.items()
        for batch in batches(external_ids)
        for row in fetch(
            connection, ListingRow, _BY_IDENTITY, {"source_id": source_id, "external_ids": batch}
        )
    }


def stored_listing(row: ListingRow) -> Listing:
    return Listing(**pick(row, LISTING_KEYS), has_page=row["has_page"])


def stated_listing(row: ListingRow) -> Listing:
    """The listing as its source gave it, without what the gazetteer or the geocoder added."""
    stated = stored_listing(row)
    stated.places, stated.neighbourhood, stated.city = [], row["stated_neighbourhood"], row["stated_city"]
    if row["coordinates_from"] != "source":
        stated.latitude = stated.longitude = stated.geo_precision = None
    return stated


def stated_row(stated: Listing, bookkeeping: Values) -> ListingRow:
    """An unsaved row from which `stated_listing` gives this listing back. It has no id and no place."""
    own = {
        "has_page": stated.has_page,
        "stated_neighbourhood": stated.neighbourhood,
        "stated_city": stated.city,
        "coordinates_from": "source",
    }
    return cast(ListingRow, {key: getattr(stated, key) for key in LISTING_KEYS} | own | bookkeeping)


def as_stated(listing: Listing) -> Listing:
    """A copy without the chain of places, which is ours to work out."""
    precision = listing.geo_precision or (None if listing.latitude is None else "exact")
    return copied(listing, places=[], row=None, geo_precision=precision)


def listing_values(stated: Listing, placed: Listing, place_key: str | None) -> Values:
    """Every column that follows from what the source said, and from where that places it."""
    values = {key: getattr(placed, key) for key in _COLUMNS}
    words = text_words(placed)
    from_place = None if placed.latitude is None else "place"
    return values | {
        "has_page": stated.has_page,
        "comparable_price": placed.price and per_period(placed.price, placed.price_period, "month"),
        "words": with_card_words(words, placed),
        "packed_description": packed_description(placed.description, words),
        "place_key": place_key,
        "stated_neighbourhood": stated.neighbourhood,
        "stated_city": stated.city,
        "coordinates_from": from_place if stated.latitude is None else "source",
    }


def source_ids(connection: Connection, names: Collection[str], kind: str, now: datetime) -> dict[str, int]:
    """The id of each named source. A new name becomes a source of this kind."""
    wanted = {"names": list(names)}
    known = {row.name: row.id for row in connection.execute(_BY_NAMES, wanted)}
    if len(known) == len(names):
        return known
    rows = [{"name": name, "kind": kind, "created_at": now} for name in sorted(set(names) - known.keys())]
    connection.execute(upsert(connection, sources).on_conflict_do_nothing(), rows)
    return {row.name: row.id for row in connection.execute(_BY_NAMES, wanted)}
