"""Saved searches. Each belongs to a user, and nobody else can see or change it."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Literal, get_args
from zoneinfo import available_timezones

from sqlalchemy import ColumnElement, Connection, select

from doorstep.alerts.destinations import owned_destinations, remove_terminal
from doorstep.alerts.held import held_for, reconsider
from doorstep.alerts.messages import describe_match
from doorstep.alerts.timing import Timing
from doorstep.channels.message import Message
from doorstep.history.properties import surviving_id
from doorstep.model import UsageError
from doorstep.search.commutes import with_own_commutes, with_travel_times
from doorstep.search.filters import PLACE_FILTERS, Filters
from doorstep.search.find import find_properties
from doorstep.search.scope import Browse
from doorstep.store.batches import upsert
from doorstep.store.database import lock_outbox
from doorstep.store.schema.accounts import users
from doorstep.store.schema.alerts import search_destinations, search_revision, searches
from doorstep.store.schema.history import listings, properties

Event = Literal["new", "price_drop", "back", "removed"]

USUAL_EVENTS: tuple[Event, ...] = ("new", "price_drop", "back")
FOLLOWED_EVENTS: tuple[Event, ...] = (*USUAL_EVENTS, "removed")
USUAL_MIN_DROP = 0.01  # less is usually one portal's rounding
LONGEST_NAME = 500
AT_ONCE = Timing()


@dataclass(frozen=True, slots=True, kw_only=True)
class Search:
    id: int
    owner_id: int
    name: str
    filters: Filters
    feed_ids: list[int] | None
    property_id: int | None  # the one that it follows
    events: tuple[Event, ...]
    min_drop: float  # a share of the old price
    timing: Timing
    destination_ids: list[int]
    paused: bool


def save_search(
    connection: Connection,
    owner_id: int,
    name: str,
    filters: Filters,
    destination_ids: Collection[int],
    *,
    now: datetime,
    feed_ids: Collection[int] | None = None,
    property_id: int | None = None,
    events: Collection[Event] | None = None,
    min_drop: float = USUAL_MIN_DROP,
    timing: Timing = AT_ONCE,
) -> Search:
    """Check and store a search.

    Replaces the owner's search of that name. With `property_id`, it follows that one property. What the
    search had queued is moved to its new times, or cancelled if it is no longer wanted.
    """
    lock_outbox(connection)
    if events is None:
        events = USUAL_EVENTS if property_id is None else FOLLOWED_EVENTS
    name = name.strip()
    _check(name, events, min_drop)
    if property_id is not None and filters != Filters():
        raise UsageError("A search that follows one home takes no filters. Clear them, or follow no home.")
    owned_destinations(connection, owner_id, destination_ids)
    values = asdict(timing) | {
        "filters": with_own_commutes(connection, filters, owner_id).to_json(),
        "feed_ids": None if feed_ids is None else sorted(feed_ids),
        "followed_listing_id": None if property_id is None else _listing_of(connection, property_id),
        "events": [event for event in get_args(Event) if event in events],
        "min_drop": min_drop,
        "revision": next_revision(connection),
    }
    insert = upsert(connection, searches).values(owner_id=owner_id, name=name, created_at=now, **values)
    saving = insert.on_conflict_do_update(index_elements=["owner_id", "name"], set_=values)
    search_id = connection.execute(saving.returning(searches.c.id)).scalar_one()
    connection.execute(search_destinations.delete().filter_by(search_id=search_id))
    if links := [{"search_id": search_id, "destination_id": n} for n in set(destination_ids)]:
        connection.execute(search_destinations.insert(), links)
    _reconsider(connection, owner_id, [search_id], "The search was changed, and does not ask for this.", now)
    return load_searches(connection, searches.c.id == search_id)[0]


def choose_searches(
    connection: Connection, owner_id: int, destination_id: int, sends: Mapping[int, bool], now: datetime
) -> None:
    """Link searches to a destination, or unlink them.

    `sends` says of some searches whether they send to the destination. Only the owner's are changed.
    """
    lock_outbox(connection)
    owned_destinations(connection, owner_id, [destination_id])
    changed = []
    for search in list_searches(connection, owner_id):
        is_linked = destination_id in search.destination_ids
        if sends.get(search.id, is_linked) != is_linked:
            link = {"search_id": search.id, "destination_id": destination_id}
            change = (
                search_destinations.delete().filter_by(**link)
                if is_linked
                else search_destinations.insert().values(link)
            )
            connection.execute(change)
            connection.execute(
                searches.update().filter_by(id=search.id).values(revision=next_revision(connection))
            )
            changed.append(search.id)
    _reconsider(connection, owner_id, changed, "The search no longer sends to this destination.", now)


def what_arrives(connection: Connection, owner_id: int, destination_id: int) -> str:
    """The sentence for a test message that says whether any search sends to the destination."""
    sending = [one for one in list_searches(connection, owner_id) if destination_id in one.destination_ids]
    if not sending:
        return "No search sends its alerts here yet. Choose this destination in a search."
    if all(search.paused for search in sending):
        return "Your alerts will arrive here once you resume a search."
    return "Your alerts will arrive here."


def list_searches(connection: Connection, owner_id: int) -> list[Search]:
    return load_searches(connection, searches.c.owner_id == owner_id)


def remove_search(connection: Connection, owner_id: int, name: str, now: datetime) -> None:
    """Delete a search, and cancel what it had queued unless another search wants that too."""
    lock_outbox(connection)
    search_id = _id_of(connection, owner_id, name)
    connection.execute(search_destinations.delete().filter_by(search_id=search_id))
    _reconsider(connection, owner_id, [search_id], "The search was deleted.", now)
    connection.execute(searches.delete().filter_by(id=search_id))
    remove_terminal(connection, owner_id, name)


def pause_search(connection: Connection, owner_id: int, name: str, now: datetime) -> None:
    """Pause a search, and cancel what it had queued as a removal does."""
    lock_outbox(connection)
    search_id = _id_of(connection, owner_id, name)
    connection.execute(searches.update().filter_by(id=search_id, paused_at=None).values(paused_at=now))
    _reconsider(connection, owner_id, [search_id], "The search was paused.", now)


def resume_search(connection: Connection, owner_id: int, name: str, now: datetime) -> None:
    """Resume a search. What happened during the pause is not told."""
    lock_outbox(connection)
    paused = searches.update().where(searches.c.paused_at.is_not(None))
    connection.execute(
        paused.filter_by(id=_id_of(connection, owner_id, name)).values(paused_at=None, created_at=now)
    )


def current_matches(connection: Connection, search: Search, *, limit: int | None = None) -> list[Message]:
    """The homes on offer that suit a search now, newest first."""
    followed = (
        None if search.property_id is None else select(properties.c.id).filter_by(id=search.property_id)
    )
    browse = Browse(search.filters, among=followed, feed_ids=search.feed_ids)
    found = {one.facts["id"]: one for one in find_properties(connection, browse, limit=limit)}
    timed = with_travel_times(connection, [search.owner_id], found)
    return [describe_match(one, search.filters) for one in timed.values()]


def set_time_zone(connection: Connection, owner_id: int, name: str, now: datetime) -> None:
    """Set the time zone of a user's digests and quiet hours, and reschedule what is waiting."""
    zone = next((zone for zone in available_timezones() if zone.lower() == name.strip().lower()), None)
    if zone is None:
        raise UsageError(f"'{name}' is not a time zone. Write it like Europe/Amsterdam.")
    lock_outbox(connection)
    connection.execute(users.update().filter_by(id=owner_id).values(time_zone=zone))
    own = connection.scalars(select(searches.c.id).filter_by(owner_id=owner_id)).all()
    _reconsider(connection, owner_id, own, "The home no longer suits the search.", now)


def next_revision(connection: Connection) -> int:
    insert = upsert(connection, search_revision).values(id=1, latest=1)
    rising = insert.on_conflict_do_update(
        index_elements=["id"], set_={"latest": search_revision.c.latest + 1}
    )
    revision: int = connection.execute(rising.returning(search_revision.c.latest)).scalar_one()
    return revision


def _id_of(connection: Connection, owner_id: int, name: str) -> int:
    named = select(searches.c.id).filter_by(owner_id=owner_id, name=name.strip())
    if (search_id := connection.scalar(named)) is None:
        raise UsageError(f"You have no search called '{name}'.")
    return int(search_id)


def _reconsider(
    connection: Connection, owner_id: int, search_ids: Collection[int], reason: str, now: datetime
) -> None:
    if held := held_for(connection, search_ids):
        reconsider(connection, held, list_searches(connection, owner_id), reason, now)


def _check(name: str, events: Collection[str], min_drop: float) -> None:
    if not name or len(name) > LONGEST_NAME or not name.isprintable():
        raise UsageError(f"A search's name is one line of at most {LONGEST_NAME} characters.")
    if not events or not set(events) <= set(get_args(Event)):
        raise UsageError(f"A search's events are one or more of {', '.join(get_args(Event))}.")
    if not 0 <= min_drop < 1:
        raise UsageError("The least price drop is from 0% up to 100%.")


def _listing_of(connection: Connection, property_id: int) -> int:
    survivor = surviving_id(connection, property_id) if 0 < property_id < 2**31 else None
    listing_id: int | None = connection.scalar(select(properties.c.lead_listing_id).filter_by(id=survivor))
    if listing_id is None:
        raise UsageError(f"There is no home {property_id}.")
    return listing_id


def load_searches(connection: Connection, condition: ColumnElement[bool]) -> list[Search]:
    links = defaultdict(list)
    for link in connection.execute(select(search_destinations).join(searches).where(condition)):
        links[link.search_id].append(link.destination_id)
    query = select(searches, listings.c.property_id).outerjoin_from(searches, listings).where(condition)
    return [
        Search(
            id=row.id,
            owner_id=row.owner_id,
            name=row.name,
            filters=Filters.from_json(row.filters, row.owner_id),
            feed_ids=row.feed_ids,
            property_id=row.property_id,
            events=tuple(row.events),
            min_drop=row.min_drop,
            timing=Timing(row.digest_at, row.quiet_from, row.quiet_until),
            destination_ids=sorted(links[row.id]),
            paused=row.paused_at is not None,
        )
        for row in connection.execute(query.order_by(searches.c.id))
    ]


def follow_moved_places(connection: Connection, moves: Mapping[str, str]) -> None:
    """Rewrite the place keys in saved searches. `moves` gives the new key for each old one."""
    lock_outbox(connection)  # or a search that is saved meanwhile would get its old filters back
    for search_id, filters in connection.execute(select(searches.c.id, searches.c.filters)).all():
        named = {name: keys for name in PLACE_FILTERS if moves.keys() & (keys := filters.get(name, ()))}
        if named:
            moved = filters | {
                name: [*dict.fromkeys(moves.get(key, key) for key in keys)] for name, keys in named.items()
            }
            change = searches.update().filter_by(id=search_id)
            connection.execute(change.values(filters=moved, revision=next_revision(connection)))
