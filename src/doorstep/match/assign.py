"""Give each listing its property."""

from collections.abc import Collection

from sqlalchemy import Connection

from doorstep.catalog.properties import create_properties
from doorstep.catalog.stored import listing_rows, lock_catalog
from doorstep.store.home import Home


def assign_properties(home: Home, connection: Connection, listing_ids: Collection[int]) -> None:
    lock_catalog(connection)
    unmatched = [row["id"] for row in listing_rows(connection, listing_ids) if row["property_id"] is None]
    create_properties(connection, [[listing_id] for listing_id in unmatched])
