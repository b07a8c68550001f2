"""What Doorstep knows of the adverts on a page, as one user may see it."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import TypeVar

from sqlalchemy import Connection

from doorstep.history.properties import listing_warnings
from doorstep.history.timeline import Timeline
from doorstep.model.money import per_period
from doorstep.search.history import timelines
from doorstep.search.marks import Mark, marks_of
from doorstep.search.properties import Property, load_properties
from doorstep.store.rows import ListingRow

Key = TypeVar("Key")

ROUNDING = Decimal("0.01")  # a smaller gap is one portal's way of writing the same price


@dataclass(frozen=True)
class KnownListing:
    listing: ListingRow
    property: Property
    mark: Mark
    timeline: Timeline
    was: Decimal | None  # its price before the latest change, if that was a cut

    def others(self) -> list[ListingRow]:
        """The same home's other adverts that are live."""
        live = (one for one in self.property.listings if one["status"] == "active")
        return [one for one in live if one["id"] != self.listing["id"]]

    def saving_at(self, other: ListingRow) -> Decimal | None:
        """How much less another advert asks, on this one's terms. A suspect advert is never a bargain."""
        own, price = self.listing, self.listing["price"]
        is_alike = (other["currency"], other["transaction"]) == (own["currency"], own["transaction"])
        if not (price and other["price"] and is_alike) or listing_warnings(other):
            return None
        saving = price - per_period(other["price"], other["price_period"], own["price_period"])
        return saving if saving >= price * ROUNDING else None


def look_up(connection: Connection, user_id: int, rows: Mapping[Key, ListingRow]) -> dict[Key, KnownListing]:
    """What is known of each advert: its home, the user's mark, its timeline and its price before a cut.

    It takes a fixed number of queries. An advert that is not matched yet is left out.
    """
    properties = load_properties(connection, {n for row in rows.values() if (n := row["property_id"])})
    marks = marks_of(connection, user_id, properties.keys())
    past = timelines(connection, properties)

    def known(row: ListingRow, home: Property) -> KnownListing:
        n = home.facts["id"]
        was = past[n].price_before_cut(row["id"], row, home.facts["on_market_since"])
        return KnownListing(row, home, marks[n], past[n], was)

    return {
        key: known(row, properties[n])
        for key, row in rows.items()
        if (n := row["property_id"]) and n in properties
    }
