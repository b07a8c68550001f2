"""Destinations and searches as the dashboard and the API handle them, for users who may be strangers."""

from sqlalchemy import Connection, func, select, true

from doorstep.alerts.destinations import Destination, add_destination, complete_url, owned_destinations
from doorstep.alerts.destinations import list_destinations as all_destinations
from doorstep.alerts.searches import Search, list_searches
from doorstep.channels.registry import needs_trust, read_recipients
from doorstep.installation import Installation
from doorstep.model.errors import Conflict, Forbidden, NotFound
from doorstep.net import Client
from doorstep.store.cursors import ResultPage, newest_rows
from doorstep.store.rows import DeliveryRow
from doorstep.store.schema.accounts import users
from doorstep.store.schema.alerts import deliveries, searches
from doorstep.store.schema.history import listings

MOST_DESTINATIONS = 100
MOST_SEARCHES = 500


async def add_own_destination(
    installation: Installation, client: Client, owner_id: int, url: str, *, notices: bool = False
) -> list[Destination]:
    """No webhook may be private. Only an admin may use other services, or mail other people."""
    url = await complete_url(installation, client, owner_id, url)

    def add(connection: Connection) -> list[Destination]:
        owner = connection.execute(select(users).filter_by(id=owner_id)).one()
        if owner.role != "admin":
            _require_own_mailbox(url, owner.email if owner.verified_at else None)
        trusted = needs_trust(url)  # never so for a webhook
        ids = add_destination(connection, owner_id, url, installation.now(), trusted=trusted, notices=notices)
        if len(all_destinations(connection, owner_id)) > MOST_DESTINATIONS:
            raise Conflict(f"You can have {MOST_DESTINATIONS} destinations. Remove one first.")
        return owned_destinations(connection, owner_id, ids)

    return await installation.writing(add)


def own_destination(connection: Connection, owner_id: int, destination_id: int) -> Destination:
    for destination in all_destinations(connection, owner_id):
        if destination.id == destination_id:
            return destination
    raise NotFound(f"You have no destination {destination_id}.")


def delivery_page(
    connection: Connection,
    owner_id: int,
    *,
    destination_id: int | None = None,
    status: str | None = None,
    cursor: str | None = None,
    limit: int = 50,
) -> ResultPage[DeliveryRow]:
    own = [one.id for one in all_destinations(connection, owner_id) if destination_id in (None, one.id)]
    query = select(deliveries, listings.c.property_id).outerjoin_from(deliveries, listings)
    query = query.where(
        deliveries.c.destination_id.in_(own), deliveries.c.status == status if status else true()
    )
    return newest_rows(connection, DeliveryRow, query, deliveries.c.id, cursor, limit)


def own_search(connection: Connection, owner_id: int, search_id: int) -> Search:
    for search in list_searches(connection, owner_id):
        if search.id == search_id:
            return search
    raise NotFound(f"You have no search {search_id}.")


def claim_name(connection: Connection, owner_id: int, name: str, search_id: int | None = None) -> None:
    """Call before `save_search`, which would replace a search of that name. `search_id` is renamed to it."""
    name, own = name.strip(), searches.c.owner_id == owner_id
    if connection.scalar(select(searches.c.id).where(own, searches.c.name == name)) not in (None, search_id):
        raise Conflict(f"You already have a search called '{name}'.")
    if search_id is not None:
        connection.execute(searches.update().where(own, searches.c.id == search_id).values(name=name))
    elif connection.execute(select(func.count()).where(own)).scalar_one() >= MOST_SEARCHES:
        raise Conflict(f"You can have {MOST_SEARCHES} searches. Remove one first.")


def _require_own_mailbox(url: str, verified_email: str | None) -> None:
    if needs_trust(url):
        raise Forbidden("Only an admin can add this. Give Telegram, Discord, a webhook or your address.")
    for address in read_recipients(url):
        if address.channel == "email" and address.label.lower() != verified_email:
            raise Forbidden("Alerts can go only to your account's own address, once you have verified it.")
