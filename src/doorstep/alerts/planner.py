"""From events to deliveries: one for each property, change and destination."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, time
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict, cast

from sqlalchemy import Connection, Select, select

from doorstep.alerts.changes import Alert, Change, decide, read_change
from doorstep.alerts.outbox import CLOSED, owe
from doorstep.alerts.page_wait import unvetted_bargains, wait_for_pages
from doorstep.alerts.timing import Timing
from doorstep.history.events import ALERT, HELD_ALERT
from doorstep.history.properties import property_ids_of
from doorstep.installation import Installation
from doorstep.search.checks import match
from doorstep.search.commutes import with_travel_times
from doorstep.search.filters import Filters
from doorstep.search.properties import load_properties
from doorstep.stage import Commit, Stage
from doorstep.store import work
from doorstep.store.batches import Values, batches
from doorstep.store.database import hold_catalog_still, lock_outbox
from doorstep.store.rows import DeliveryRow, EventRow, R, fetch, pick
from doorstep.store.schema.accounts import users
from doorstep.store.schema.alerts import deliveries, destinations, search_destinations, searches
from doorstep.store.schema.collect import feed_listings
from doorstep.store.schema.history import events, listings, properties
from doorstep.store.schema.market import estimates
from doorstep.store.schema.search import marks
from doorstep.store.users import is_paused

if TYPE_CHECKING:
    from doorstep.alerts.index import SearchIndex

MOMENT_SECONDS = 0.2

_ANY_SEARCH = select(searches.c.id).limit(1)
_NEWS = (
    select(events.c.id, listings.c.property_id)
    .select_from(events.join(listings).join(properties))
    .where(~events.c.silent)
)

_EVENTS = select(events, listings.c.property_id).join_from(events, listings)
_TOLD = (
    select(deliveries, listings.c.property_id)
    .join_from(deliveries, listings)
    .where(deliveries.c.status != "cancelled")
    .order_by(deliveries.c.id)
)
_HIDDEN = select(marks.c.user_id, listings.c.property_id).join_from(marks, listings).where(marks.c.hidden)
_SIGHTINGS = select(feed_listings, listings.c.property_id).join_from(feed_listings, listings)
_FOLLOWERS = select(searches.c.id, listings.c.property_id).join_from(searches, listings)
_ROUTES = (
    select(
        *searches.c["id", "feed_ids", "events", "min_drop", "digest_at", "quiet_from", "quiet_until"],
        *searches.c["created_at", "owner_id"],
        users.c.time_zone,
        search_destinations.c.destination_id,
        *destinations.c["status", "error"],
    )
    .select_from(searches.join(users).join(search_destinations))
    .join(destinations, destinations.c.id == search_destinations.c.destination_id)
    .where(destinations.c.status.not_in(CLOSED), searches.c.paused_at.is_(None))
)
_NO_FILTERS = Filters(include_swaps=True)


def alert_stage(installation: Installation) -> Stage:
    async def prepare(held: work.Claim) -> Commit:
        waiting = await asyncio.to_thread(value_for_alerts, installation, held.subjects)

        def commit(connection: Connection) -> None:
            hold_catalog_still(connection)
            # A detail page may have landed meanwhile. The match that it needs releases these again.
            unmatched = work.pending(connection, HELD_ALERT, held.subjects)
            plan_deliveries(connection, installation, set(held.subjects).difference(waiting, unmatched))
            work.enqueue(connection, ALERT, waiting, installation.now())

        return commit

    return Stage(ALERT, prepare, batch=200)


def value_for_alerts(installation: Installation, event_ids: Collection[int]) -> list[int]:
    """Value the homes that these events are about.

    Blocks. Returns the events that must wait a turn, as a search goes by an estimate that isn't made yet. Any
    other home that there was no time for is told without one.
    """
    with installation.db.read() as connection:
        needed, welcome = _properties_to_value(connection, installation, event_ids)
    if not (needed or welcome):
        return []
    from doorstep.market.valuation import refresh_estimates  # late, like the index

    refresh_estimates(installation, among=needed or welcome, seconds=MOMENT_SECONDS)
    unvalued = _NEWS.outerjoin(estimates, estimates.c.property_id == properties.c.id).where(
        events.c.id.in_(event_ids),
        properties.c.id.in_(needed),
        estimates.c.revision.is_distinct_from(properties.c.revision),
    )
    with installation.db.read() as connection:
        return list(connection.scalars(unvalued))


def _search_index(connection: Connection, installation: Installation) -> "SearchIndex | None":
    """The up-to-date index of saved searches, or None if there are none."""
    if connection.scalar(_ANY_SEARCH) is None:
        return None
    from doorstep.alerts.index import search_index  # and numpy, which a crawl with no alerts does without

    return search_index(connection, installation)


def _properties_to_value(
    connection: Connection, installation: Installation, event_ids: Collection[int]
) -> tuple[set[int], set[int]]:
    """The ids of the homes whose estimate a search filters by, and of those whose message may show it."""
    if (index := _search_index(connection, installation)) is None:
        return set(), set()
    ids = {row.property_id for row in connection.execute(_NEWS.where(events.c.id.in_(event_ids)))}
    subjects = {n: one.facts for n, one in load_properties(connection, ids).items()}
    followed = (
        select(listings.c.property_id).join_from(searches, listings).where(listings.c.property_id.in_(ids))
    )
    wanted = {n for n, facts in subjects.items() if index.may_suit(facts)}.union(connection.scalars(followed))
    needed = {n for n in wanted if index.needs_estimate(subjects[n])}
    return needed, {n for n in wanted if subjects[n]["status"] == "active"}


class Route(TypedDict):
    """A search with one of its destinations."""

    id: int
    feed_ids: list[int] | None
    events: list[str]
    min_drop: float
    digest_at: time | None
    quiet_from: time | None
    quiet_until: time | None
    created_at: datetime
    owner_id: int
    time_zone: str | None
    destination_id: int
    status: str
    error: str | None


class FeedSighting(TypedDict):
    feed_id: int
    listing_id: int
    first_seen_at: datetime


class _Hiding(TypedDict):
    user_id: int


class _Follower(TypedDict):
    id: int  # of the search


class _PropertyEvent(EventRow):
    property_id: int | None


class _Match(NamedTuple):
    search_id: int
    filters: Filters
    unknown: list[str]


def plan_deliveries(connection: Connection, installation: Installation, event_ids: Collection[int]) -> int:
    """Queue the deliveries that these events are owed.

    Call once the events' listings have their properties. Safe to repeat. Returns how many it added.
    """
    hold_catalog_still(connection)
    if (index := _search_index(connection, installation)) is None:
        return 0
    changes = _changes(connection, event_ids, index, installation.now())
    ids = {change.now.facts["id"] for change in changes}
    followers = _grouped(connection, _Follower, _FOLLOWERS, "property_id", ids)
    matches = {
        n: [_Match(*found) for found in index.matches(*one)]
        + [_Match(row["id"], _NO_FILTERS, []) for row in followers[n]]
        for n, one in {change.now.facts["id"]: change.now for change in changes}.items()
    }
    lock_outbox(connection)  # this late, as senders wait for it
    # Nothing is owed to a paused user, so nothing has piled up when they pay again.
    unpaused = _ROUTES.where(~is_paused(installation.settings, searches.c.owner_id))
    routes = _grouped(
        connection, Route, unpaused, "id", {one.search_id for found in matches.values() for one in found}
    )
    sightings = _grouped(connection, FeedSighting, _SIGHTINGS, "property_id", ids)
    earlier = _grouped(connection, DeliveryRow, _TOLD, "property_id", ids)
    for n, hidings in _grouped(connection, _Hiding, _HIDDEN, "property_id", ids).items():
        users_hiding = {row["user_id"] for row in hidings}
        matches[n] = [
            one
            for one in matches[n]
            if users_hiding.isdisjoint(to["owner_id"] for to in routes[one.search_id])
        ]
    now, owed = installation.now(), list[Values]()
    doubted = {n for n, found in matches.items() if any(one.unknown for one in found)}
    suspect = unvetted_bargains(connection, (one for one in changes if matches[one.now.facts["id"]]), now)
    waiting = wait_for_pages(
        connection, {one.event["id"]: one.now.facts["id"] in doubted for one in changes}, now, also=suspect
    )
    for change in (one for one in changes if one.event["id"] not in suspect):
        n = change.now.facts["id"]
        ready = [one for one in matches[n] if not (one.unknown and change.event["id"] in waiting)]
        offers = _offers(change, ready, routes, sightings[n], earlier[n], now)
        # Of several searches with one destination, the one that would tell soonest speaks.
        ranked = sorted(
            offers, key=lambda offer: (offer["due_at"], len(offer["unknown"]), offer["search_id"])
        )
        chosen = {offer["destination_id"]: offer for offer in reversed(ranked)}.values()
        earlier[n] += cast(list[DeliveryRow], list(chosen))  # unsaved, but with all that `decide` reads
        owed += chosen
    owe(connection, owed, now)
    return len(owed)


def _changes(
    connection: Connection, event_ids: Collection[int], index: "SearchIndex", now: datetime
) -> list[Change]:
    found = _grouped(connection, _PropertyEvent, _EVENTS.where(~events.c.silent), "id", event_ids)
    news = sorted((event for [event] in found.values()), key=lambda event: (event["at"], event["id"]))
    properties = load_properties(connection, property_ids_of(news))
    if to_value := [n for n, one in properties.items() if index.needs_estimate(one.facts)]:
        from doorstep.market.valuation import ensure_estimates  # late, like the index

        ensure_estimates(connection, to_value, now)  # only what has changed since `value_for_alerts`
        properties |= load_properties(connection, to_value)
    if commuters := set[int]().union(*(index.commuters(one.facts) for one in properties.values())):
        properties = with_travel_times(connection, commuters, properties)
    history = _grouped(
        connection, _PropertyEvent, _EVENTS.order_by(events.c.at, events.c.id), "property_id", properties
    )
    return [
        change
        for event in news
        if (n := event["property_id"]) and (change := read_change(event, properties[n], history[n]))
    ]


def _offers(
    change: Change,
    matches: Sequence[_Match],
    routes: dict[int, list[Route]],
    sightings: Sequence[FeedSighting],
    earlier: Sequence[DeliveryRow],
    now: datetime,
) -> Iterator[Values]:
    told = defaultdict(list)
    for delivery in earlier:
        if delivery["happened_at"] >= change.now.facts["on_market_since"]:
            told[delivery["destination_id"]].append(delivery)
    feeds_now, feeds_before = {seen["feed_id"] for seen in sightings}, _feeds_before(change, sightings)
    for search_id, filters, unknown in matches:
        if change.kind != "back" and change.dearer and match(filters, *change.dearer) is None:
            continue  # it is the later drop that brings it into range, and that alert has the old price
        for route in routes[search_id]:
            # A search that is dated in the future was saved before the clock went back.
            if change.event["recorded_at"] < route["created_at"] <= now or not _in_scope(route, feeds_now):
                continue
            matched_before = _in_scope(route, feeds_before) and _suited(change, filters)
            known = told[route["destination_id"]]
            if alert := decide(change, route["events"], route["min_drop"], matched_before, known):
                yield _delivery(change, alert, route, now) | {"unknown": unknown}


def _in_scope(route: Route, feed_ids: set[int]) -> bool:
    return route["feed_ids"] is None or not feed_ids.isdisjoint(route["feed_ids"])


def _feeds_before(change: Change, sightings: Sequence[FeedSighting]) -> set[int]:
    event = change.event
    advertised = {one["id"] for one in change.before.listings} if change.before else set()
    return {
        seen["feed_id"]
        for seen in sightings
        if seen["listing_id"] in advertised
        and (seen["listing_id"] != event["listing_id"] or seen["first_seen_at"] < event["at"])
    }


def _suited(change: Change, filters: Filters) -> bool:
    before = change.before
    return bool(before and before.facts["availability"] != "gone" and match(filters, *before) is not None)


def _delivery(change: Change, alert: Alert, route: Route, now: datetime) -> Values:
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
        **pick(change.now.facts, ("price", "currency", "price_period")),
        "due_at": timing.due(now, route["time_zone"]),
        "created_at": now,
    }


def _grouped(
    connection: Connection, shape: type[R], query: Select[Any], key: str, ids: Collection[int]
) -> dict[int, list[R]]:
    """The query's rows for these values of one column. A value with none gives an empty list."""
    groups: dict[int, list[R]] = defaultdict(list)
    for batch in batches(ids):
        for row in fetch(connection, shape, query.where(query.selected_columns[key].in_(batch))):
            groups[row[key]].append(row)
    return groups
