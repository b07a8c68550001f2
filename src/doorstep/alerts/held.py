"""What becomes of an alert that has yet to go, when its search, its home or its owner's mind changes."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from sqlalchemy import ColumnElement, Connection, select

from doorstep.alerts.outbox import UNSENT, cancel, cancelled, schedule
from doorstep.history.prices import in_terms_of
from doorstep.model.money import Price
from doorstep.search.checks import match
from doorstep.search.commutes import with_travel_times
from doorstep.search.filters import Filters
from doorstep.search.marks import Mark, marked, set_mark
from doorstep.search.properties import Property, load_properties
from doorstep.store.batches import Values, batches, update_rows
from doorstep.store.database import lock_outbox
from doorstep.store.rows import DeliveryRow, fetch
from doorstep.store.schema.accounts import users
from doorstep.store.schema.alerts import deliveries, destinations
from doorstep.store.schema.collect import feed_listings
from doorstep.store.schema.history import listings

if TYPE_CHECKING:
    from doorstep.alerts.searches import Search

HIDDEN = "You have hidden this home."
NOTICES_LAST = timedelta(days=30)


class HeldDelivery(DeliveryRow):
    property_id: int | None
    time_zone: str | None


_HELD = (
    select(deliveries, listings.c.property_id, users.c.time_zone)
    .select_from(deliveries.join(destinations).join(users).outerjoin(listings))
    .where(UNSENT)
)


def corrections(
    delivery: DeliveryRow, property: Property | None, filters: Filters | None, now: datetime
) -> Values:
    """What must change for a delivery to be true now: nothing, its price, or that it is cancelled."""
    if property is None:
        is_old = delivery["kind"] == "notice" and not delivery["topic"]
        return (
            cancelled("It is out of date.") if is_old and now - delivery["created_at"] > NOTICES_LAST else {}
        )
    facts = property.facts
    if delivery["kind"] == "removed":
        return {} if facts["status"] == "removed" else cancelled("The home is on the market again.")
    if facts["status"] != "active" or facts["availability"] == "gone":
        return cancelled("The home has left the market.")
    if facts["price"] is None or delivery["price"] is None:
        return {}
    told = Price(delivery["price"], delivery["currency"], delivery["price_period"])
    price = in_terms_of(Price(facts["price"], facts["currency"], facts["price_period"]), told)
    if price is None or price <= told.amount:  # a fall has an alert of its own
        return {}
    old_price = delivery["old_price"] if (delivery["old_price"] or 0) > price else None
    if (delivery["kind"] == "price_drop" and not old_price) or (
        filters and match(filters, *property) is None
    ):
        return cancelled("Its price has gone up since.")
    return {"price": price, "old_price": old_price}


def held_for(connection: Connection, search_ids: Collection[int]) -> list[HeldDelivery]:
    lock_outbox(connection)
    return fetch(connection, HeldDelivery, _HELD.where(deliveries.c.search_id.in_(search_ids)))


def reconsider(
    connection: Connection,
    held: Sequence[HeldDelivery],
    searches: Sequence["Search"],
    reason: str,
    now: datetime,
) -> None:
    """Reschedule or cancel waiting deliveries after their searches have changed.

    Each goes when the soonest of these searches that wants it would send it, or else is cancelled. One alert
    stands for all of a destination's searches, so it may outlive the one that it was queued for.
    """
    properties = load_properties(connection, {n for row in held if (n := row["property_id"])})
    properties = with_travel_times(connection, {one.owner_id for one in searches}, properties)
    feeds, changes = _feeds_of(connection, properties), dict[int, Values]()
    for row in held:
        property = properties.get(row["property_id"] or 0)
        offers = [
            (_due(search, row, now), search.id != row["search_id"], search.id)
            for search in searches
            if _wants(search, row, property, feeds[row["property_id"] or 0])
        ]
        if offers:
            due_at, _, search_id = min(offers)
            changes[row["id"]] = {"due_at": due_at, "search_id": search_id}
        else:
            changes[row["id"]] = cancelled(reason)
    update_rows(connection, deliveries, changes)
    schedule(connection, {row["destination_id"] for row in held}, now)


def mark_property(connection: Connection, /, user_id: int, property_id: int, **choices: Any) -> Mark:
    """Store a user's mark on a home, and cancel its waiting alerts if the mark hides it."""
    lock_outbox(connection)
    mark = set_mark(connection, user_id, property_id, **choices)
    if mark.hidden:
        own = select(destinations.c.id).filter_by(owner_id=user_id)
        cancel(connection, deliveries.c.destination_id.in_(own) & is_hidden_by(user_id), HIDDEN)
    return mark


def is_hidden_by(user_id: int | ColumnElement[int]) -> ColumnElement[bool]:
    """The condition that a delivery is about a home that this user has hidden."""
    adverts = listings.alias("hidden_listing")
    return deliveries.c.listing_id.in_(
        select(adverts.c.id).where(adverts.c.property_id.in_(marked(user_id, "hidden")))
    )


def _wants(search: "Search", row: HeldDelivery, property: Property | None, feed_ids: set[int]) -> bool:
    if search.paused or row["destination_id"] not in search.destination_ids:
        return False
    if property is None:
        return search.id == row["search_id"]
    # A fall into a search's range is news to one that chose only new homes.
    if row["kind"] not in search.events and not (row["kind"] == "price_drop" and "new" in search.events):
        return False
    if search.property_id is not None:
        return search.property_id == row["property_id"]
    in_scope = search.feed_ids is None or not feed_ids.isdisjoint(search.feed_ids)
    return in_scope and match(search.filters, *property) is not None


def _due(search: "Search", row: HeldDelivery, now: datetime) -> datetime:
    """When a waiting delivery goes under this search's timing.

    What is late already does not wait for another day's digest, and nor does a notice.
    """
    if row["kind"] == "notice" or row["attempts"] or row["due_at"] <= now:
        return search.timing.after_quiet(now, row["time_zone"])
    return search.timing.due(now, row["time_zone"])


def _feeds_of(connection: Connection, property_ids: Collection[int]) -> dict[int, set[int]]:
    found: dict[int, set[int]] = defaultdict(set)
    shown = select(listings.c.property_id, feed_listings.c.feed_id).join_from(feed_listings, listings)
    for batch in batches(property_ids):
        for property_id, feed_id in connection.execute(shown.where(listings.c.property_id.in_(batch))):
            found[property_id].add(feed_id)
    return found
