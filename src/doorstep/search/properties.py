"""Properties with their listings."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select

from doorstep.history.listings import LISTING_ROWS
from doorstep.history.properties import surviving_id
from doorstep.model.errors import NotFound
from doorstep.search.estimates import ESTIMATE_NAMES, applies, tenths_over
from doorstep.store.batches import batches
from doorstep.store.rows import ListingRow, PropertyRow, fetch
from doorstep.store.schema.collect import sources
from doorstep.store.schema.history import listings, properties
from doorstep.store.schema.market import estimates

_LEAD = listings.alias("lead_listing")  # so that a filter's own query on listings stays apart
PROPERTY_ROWS = (
    select(properties, *_LEAD.c["external_id", "url"], sources.c.name.label("source"))
    .add_columns(*estimates.c[ESTIMATE_NAMES])
    .add_columns(tenths_over(properties).label("over_estimate"))
    .join_from(properties, _LEAD, _LEAD.c.id == properties.c.lead_listing_id)
    .join(sources, sources.c.id == _LEAD.c.source_id)
    .outerjoin(estimates, applies(properties))
)


class Property(NamedTuple):
    """A property's values and its listings, which alerts, pages and the API all show."""

    facts: PropertyRow
    listings: list[ListingRow]


def property_rows(connection: Connection, ids: Sequence[int]) -> list[PropertyRow]:
    """The rows of these properties, in the order of `ids`."""
    query = PROPERTY_ROWS.where(properties.c.id.in_(ids))
    rows = {row["id"]: row for row in fetch(connection, PropertyRow, query)}
    return [rows[n] for n in ids if n in rows]


def load_properties(connection: Connection, ids: Collection[int]) -> dict[int, Property]:
    found: dict[int, Property] = {}
    for batch in batches(ids):
        by_property = defaultdict(list)
        own = LISTING_ROWS.where(listings.c.property_id.in_(batch)).order_by(listings.c.id)
        for row in fetch(connection, ListingRow, own):
            by_property[row["property_id"]].append(row)
        found |= {
            row["id"]: Property(row, by_property[row["id"]]) for row in property_rows(connection, batch)
        }
    return found


def get_property(connection: Connection, property_id: int) -> Property:
    """Load a property, or raise `NotFound`.

    The id of a property that has been merged gives the one that it is part of.
    """
    if survivor := surviving_id(connection, property_id):
        return load_properties(connection, [survivor])[survivor]
    raise NotFound(f"There is no home {property_id}.")
