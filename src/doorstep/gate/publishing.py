"""An approved submission, into the catalog."""

from dataclasses import replace

from sqlalchemy import Connection

from doorstep.catalog.observing import Sighting, later_sighting
from doorstep.catalog.record import identity, record, save_changes
from doorstep.catalog.stored import LISTING_ROWS, Row, as_stated, stated_listing
from doorstep.match import assign_properties
from doorstep.model import Listing
from doorstep.store import work
from doorstep.store.home import Home
from doorstep.store.schema.catalog import listings
from doorstep.store.schema.collection import sources

_FROM_HISTORY = ("price", "currency", "price_period", "listed_at", "availability")


def stored_version(connection: Connection, source: str, external_id: str) -> Row | None:
    query = LISTING_ROWS.where(sources.c.name == source, listings.c.external_id == external_id)
    return connection.execute(query).mappings().first()


def publish(connection: Connection, home: Home, listing: Listing, *, silent: bool) -> int:
    """Returns the listing's id. It is matched at once, so that the next submission is compared with it."""
    key, sighting = identity(listing), Sighting(via="file", at=home.now(), silent=silent)
    if (row := stored_version(connection, *key)) is None:
        recorded = record(home, connection, [listing], sighting)
    else:
        # A page may leave out what is still true, but an edit is the whole advert: what it lacks is erased.
        change = later_sighting(row, listing, sighting, home.settings)
        kept = {name: getattr(change.stated, name) for name in _FROM_HISTORY}
        change.stated = replace(as_stated(listing), **kept)
        change.restated = change.stated != stated_listing(row)
        recorded = save_changes(
            home, connection, {key[0]: row["source_id"]}, {key: row}, {key: change}, sighting
        )
    listing_id = recorded.ids[key]
    assign_properties(home, connection, work.take_over(connection, "match", [listing_id]))
    return listing_id
