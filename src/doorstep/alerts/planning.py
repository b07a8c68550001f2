"""From events to deliveries: one for each property, change and destination."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, select

from doorstep.alerts.changes import Change, read_change
from doorstep.alerts.deciding import Alert, decide
from doorstep.alerts.homes import load_properties
from doorstep.alerts.index import SearchIndex, search_index
from doorstep.alerts.outbox import owe
from doorstep.alerts.timing import Timing
from doorstep.catalog.query_match import match
from doorstep.catalog.stored import Row, lock_catalog
from doorstep.market.valuation import ensure_estimates
from doorstep.model.filters import Filters
from doorstep.store.batches import Values, batches
from doorstep.store.home import Home
from doorstep.store.paused import is_paused
from doorstep.store.schema.accounts import users
from doorstep.store.schema.alerts import deliveries, destinations, search_destinations, searches
from doorstep.store.schema.catalog import events, listings
from doorstep.store.schema.collection import feed_listings

_EVENTS = select(events, listings.c.property_id).join_from(events, listings)
_TOLD = select(deliveries, listings.c.property_id).join_from(deliveries, listings).order_by(deliveries.c.id)
_SIGHTINGS = select(feed_listings, listings.c.property_id).join_from(feed_listings, listings)
_FOLLOWERS = select(searches.c.id, listings.c.property_id).join_from(searches, listings)
# A search with one of its destinations.
_ROUTES = (
    select(
        *searches.c["id", "feed_ids", "events", "min_drop", "digest_at", "quiet_from", "quiet_until"],
        searches.c.created_at,
        users.c.time_zone,
        search_destinations.c.destination_id,
        *destinations.c["status", "error"],
    )
    .select_from(searches.join(users).join(search_destinations))
    .join(destinations, destinations.c.id == search_destinations.c.destination_id)
    .where(destinations.c.status != "unsubscribed")
)
_NO_FILTERS = Filters()


class _Match(NamedTuple):
    search_id: int
    filters: Filters
    unknown: list[str]


def plan_deliveries(home: Home, connection: Connection, event_ids: Collection[int]) -> int:
    """Call once the events' listings have their properties. Safe to repeat. Returns how many it added."""
    lock_catalog(connection)
    index = search_index(connection, home)
    if not index.revision:  # nobody has ever saved a search
        return 0
    changes = _changes(connection, event_ids, index, home.now())
    ids = {change.now.facts["id"] for change in changes}
    followers = _grouped(connection, _FOLLOWERS, "property_id", ids)
    matches = {
        n: [_Match(*found) for found in index.matches(*one)]
        + [_Match(row["id"], _NO_FILTERS, []) for row in followers[n]]
        for n, one in {change.now.facts["id"]: change.now for change in changes}.items()
    }
    # Nothing is owed to a paused user, so nothing has piled up when they pay again.
    unpaused = _ROUTES.where(~is_paused(home.settings, searches.c.owner_id))
    routes = _grouped(
        connection, unpaused, "id", {one.search_id for found in matches.values() for one in found}
    )
    sightings = _grouped(connection, _SIGHTINGS, "property_id", ids)
    earlier = _grouped(connection, _TOLD, "property_id", ids)
    now, owed = home.now(), list[Values]()
    for change in changes:
        n = change.now.facts["id"]
        offers = _offers(change, matches[n], routes, sightings[n], earlier[n], now)
        # Of several searches with one destination, the one that would tell soonest speaks.
        ranked = sorted(
            offers, key=lambda offer: (offer["due_at"], len(offer["unknown"]), offer["search_id"])
        )
        chosen = {offer["destination_id"]: offer for offer in reversed(ranked)}.values()
        earlier[n] += chosen
        owed += chosen
    owe(connection, owed, now)
    return len(owed)


def _changes(
    connection: Connection, event_ids: Collection[int], index: SearchIndex, now: datetime
) -> list[Change]:
    found = _grouped(connection, _EVENTS.where(~events.c.silent), "id", event_ids)
    news = sorted((event for [event] in found.values()), key=lambda event: (event["at"], event["id"]))
    homes = load_properties(connection, {event["property_id"] for event in news} - {None})
    if to_value := [n for n, one in homes.items() if index.needs_estimate(one.facts)]:
        ensure_estimates(connection, to_value, now)  # only what has changed since `value_for_alerts`
        homes |= load_properties(connection, to_value)
    history = _grouped(connection, _EVENTS.order_by(events.c.at, events.c.id), "property_id", homes)
    return [
        change
        for event in news
        if (n := event["property_id"]) and (change := read_change(event, homes[n], history[n]))
    ]


def _offers(
    change: Change,
    matches: Sequence[_Match],
    routes: dict[int, list[Row]],
    sightings: Sequence[Row],
    earlier: Sequence[Row],
    now: datetime,
) -> Iterator[Values]:
    told = defaultdict(list)
    for delivery in earlier:
        if delivery["happened_at"] >= change.now.facts["on_market_since"]:
            told[delivery["destination_id"]].append(delivery)
    feeds_now, feeds_before = {seen["feed_id"] for seen in sightings}, _feeds_before(change, sightings)
    for search_id, filters, unknown in matches:
        for route in routes[search_id]:
            if route["created_at"] > change.event["recorded_at"] or not _in_scope(route, feeds_now):
                continue
            matched_before = _in_scope(route, feeds_before) and _suited(change, filters)
            known = told[route["destination_id"]]
            if alert := decide(change, route["events"], route["min_drop"], matched_before, known):
                yield _delivery(change, alert, route, now) | {"unknown": unknown}


def _in_scope(route: Row, feed_ids: set[int]) -> bool:
    return route["feed_ids"] is None or not feed_ids.isdisjoint(route["feed_ids"])


def _feeds_before(change: Change, sightings: Sequence[Row]) -> set[int]:
    event, advertised = change.event, {one["id"] for one in change.before.adverts} if change.before else set()
    return {
        seen["feed_id"]
        for seen in sightings
        if seen["listing_id"] in advertised
        and (seen["listing_id"] != event["listing_id"] or seen["first_seen_at"] < event["at"])
    }


def _suited(change: Change, filters: Filters) -> bool:
    before = change.before
    return bool(before and before.facts["availability"] != "gone" and match(filters, *before) is not None)


def _delivery(change: Change, alert: Alert, route: Row, now: datetime) -> Values:
    timing = Timing(route["digest_at"], route["quiet_from"], route["quiet_until"])
    # What a disabled destination misses is kept as failed, so that its owner can have it sent later.
    missed = {"status": "failed", "error": route["error"]} if route["status"] == "disabled" else {}
    return missed | {
        "destination_id": route["destination_id"],
        "search_id": route["id"],
        "listing_id": change.event["listing_id"],
        "event_id": change.event["id"],
        "kind": alert.kind,
        "happened_at": change.event["at"],
        "old_price": alert.old_price,
        **{name: change.now.facts[name] for name in ("price", "currency", "price_period")},
        "due_at": timing.due(now, route["time_zone"]),
        "created_at": now,
    }


def _grouped(
    connection: Connection, query: Select[Any], key: str, ids: Collection[int]
) -> dict[int, list[Row]]:
    """The query's rows for these values of one column. A value with none gives an empty list."""
    groups: dict[int, list[Row]] = defaultdict(list)
    for batch in batches(ids):
        for row in connection.execute(query.where(query.selected_columns[key].in_(batch))).mappings():
            groups[row[key]].append(row)
    return groups
