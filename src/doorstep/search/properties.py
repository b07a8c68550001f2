"""Properties with their listings, by id or by filters."""

from collections import defaultdict
from collections.abc import Collection
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, exists, func, select

from doorstep.history.listings import LISTING_ROWS
from doorstep.search.estimates import ESTIMATE_NAMES
from doorstep.search.filters import Filters
from doorstep.search.sql import matching
from doorstep.store.batches import Row, batches
from doorstep.store.schema.collect import feed_listings
from doorstep.store.schema.history import listings, properties
from doorstep.store.schema.market import estimates

Order = Literal["newest", "price", "area"]

_VALUED = select(properties, *estimates.c[ESTIMATE_NAMES]).outerjoin_from(properties, estimates)
_ORDERS = {
    "newest": (properties.c.on_market_since.desc(),),
    "price": (properties.c.currency.nulls_last(), properties.c.comparable_price.nulls_last()),
    "area": (properties.c.area_m2.desc().nulls_last(),),
}


class Property(NamedTuple):
    facts: Row
    listings: list[Row]


def load_properties(connection: Connection, ids: Collection[int]) -> dict[int, Property]:
    found = {}
    for batch in batches(ids):
        by_property: dict[int, list[Row]] = defaultdict(list)
        members = LISTING_ROWS.where(listings.c.property_id.in_(batch)).order_by(listings.c.id)
        for row in connection.execute(members).mappings():
            by_property[row["property_id"]].append(row)
        for row in connection.execute(_VALUED.where(properties.c.id.in_(batch))).mappings():
            found[row["id"]] = Property(row, by_property[row["id"]])
    return found


def on_offer(filters: Filters, feed_ids: Collection[int] | None = None) -> ColumnElement[bool]:
    """The condition on `properties` for homes that match and can still be had."""
    live = (properties.c.status == "active") & properties.c.availability.is_distinct_from("gone")
    if feed_ids is not None:
        live &= exists().where(
            listings.c.property_id == properties.c.id,
            feed_listings.c.listing_id == listings.c.id,
            feed_listings.c.feed_id.in_(feed_ids),
        )
    return live & matching(filters, properties)


def find_properties(
    connection: Connection,
    condition: ColumnElement[bool],
    *,
    order: Order = "newest",
    limit: int | None = None,
) -> list[Property]:
    query = select(properties.c.id).where(condition).order_by(*_ORDERS[order], properties.c.id.desc())
    ids = connection.scalars(query.limit(limit)).all()
    found = load_properties(connection, ids)
    return [found[n] for n in ids]


def count_properties(connection: Connection, condition: ColumnElement[bool]) -> int:
    return connection.scalar(select(func.count()).select_from(properties).where(condition)) or 0
