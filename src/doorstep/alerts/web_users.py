"""Destinations and searches as the dashboard and the API handle them, for users who may be strangers."""

from collections.abc import Callable, Collection
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, func, select

from doorstep.alerts.destinations import (
    Destination,
    add_destination,
    change_destination,
    complete_url,
    name_destinations,
    owned_destinations,
)
from doorstep.alerts.destinations import list_destinations as all_destinations
from doorstep.alerts.searches import Search, list_searches, save_search
from doorstep.channels.registry import needs_trust, read_recipients
from doorstep.installation import Installation
from doorstep.model import Remedy
from doorstep.model.errors import Conflict, Forbidden, NotFound
from doorstep.net import Client
from doorstep.search.filters import Filters
from doorstep.store.database import lock_outbox
from doorstep.store.schema.accounts import users
from doorstep.store.schema.alerts import searches

MOST_DESTINATIONS = 100
MOST_SEARCHES = 500


async def add_own_destination(
    installation: Installation,
    client: Client,
    owner_id: int,
    url: str,
    *,
    notices: bool = False,
    name: str | None = None,
) -> list[Destination]:
    """Add a destination for a web user, within their role's rights.

    No webhook may be private. Only an admin may use other services, or mail other people.
    """
    url = await complete_url(installation, client, owner_id, url)

    def add(connection: Connection) -> list[Destination]:
        _require_allowed(connection, owner_id, url)
        trusted = needs_trust(url)  # never so for a webhook
        ids = add_destination(connection, owner_id, url, installation.now(), trusted=trusted, notices=notices)
        name_destinations(connection, owner_id, ids, name, installation.now())
        if len(all_destinations(connection, owner_id)) > MOST_DESTINATIONS:
            raise Conflict(f"You can have {MOST_DESTINATIONS} destinations. Remove one first.")
        return owned_destinations(connection, owner_id, ids)

    return await installation.writing(add)


async def change_own_destination(
    installation: Installation,
    client: Client,
    owner_id: int,
    destination_id: int,
    *,
    url: str | None = None,
    **changes: Any,
) -> Destination:
    """Change a web user's destination. A new URL is held to the same rules as one that is added."""
    await installation.reading(own_destination, owner_id, destination_id)
    url = None if url is None else await complete_url(installation, client, owner_id, url)

    def change(connection: Connection) -> Destination:
        if url is not None:
            _require_allowed(connection, owner_id, url)
            changes.update(url=url, trusted=needs_trust(url))
        return change_destination(connection, owner_id, destination_id, installation.now(), **changes)

    return await installation.writing(change)


def own_destination(connection: Connection, owner_id: int, destination_id: int) -> Destination:
    for destination in all_destinations(connection, owner_id):
        if destination.id == destination_id:
            return destination
    raise NotFound(f"You have no destination {destination_id}.")


def own_search(connection: Connection, owner_id: int, search_id: int) -> Search:
    for search in list_searches(connection, owner_id):
        if search.id == search_id:
            return search
    raise NotFound(f"You have no search {search_id}.")


def act_on_search(
    connection: Connection,
    action: Callable[[Connection, int, str, datetime], None],
    owner_id: int,
    search_id: int,
    now: datetime,
) -> None:
    """Pause, resume or remove a search by its id."""
    action(connection, owner_id, own_search(connection, owner_id, search_id).name, now)


def save_own_search(
    connection: Connection,
    owner_id: int,
    search_id: int | None,
    name: str,
    filters: Filters,
    destination_ids: Collection[int],
    **choices: Any,
) -> Search:
    """Change the search with this id, or add one. Unlike `save_search`, it refuses a name that is taken."""
    lock_outbox(connection)
    earlier = None if search_id is None else own_search(connection, owner_id, search_id)
    name, own = name.strip(), searches.c.owner_id == owner_id
    if connection.scalar(select(searches.c.id).where(own, searches.c.name == name)) not in (None, search_id):
        raise Conflict(f"You already have a search called '{name}'. Give this one another name.")
    if earlier:
        connection.execute(searches.update().filter_by(id=earlier.id).values(name=name))
        # A running `watch` has feeds of its own, and prints through a destination that no list shows.
        unseen = set(earlier.destination_ids) - {one.id for one in all_destinations(connection, owner_id)}
        destination_ids, choices["feed_ids"] = {*destination_ids, *unseen}, earlier.feed_ids
    elif connection.execute(select(func.count()).where(own)).scalar_one() >= MOST_SEARCHES:
        raise Conflict(f"You can have {MOST_SEARCHES} searches. Remove one first.")
    return save_search(connection, owner_id, name, filters, destination_ids, **choices)


def _require_allowed(connection: Connection, owner_id: int, url: str) -> None:
    owner = connection.execute(select(users).filter_by(id=owner_id)).one()
    if owner.role == "admin":
        return
    verified_email = owner.email if owner.verified_at else None
    if needs_trust(url):
        raise Forbidden("Only an admin can add this. Give Telegram, Discord, a webhook or your address.")
    for address in read_recipients(url):
        if address.channel == "email" and address.label.lower() != verified_email:
            raise Forbidden(
                "Alerts can go only to your account's own address, once you have verified it.",
                Remedy("Give that address, or choose another service."),
            )
