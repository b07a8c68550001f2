"""Following a home with one press, which is a saved search that tells all of the user's destinations."""

from datetime import datetime

from sqlalchemy import Connection

from doorstep.alerts.destinations import list_destinations
from doorstep.alerts.searches import Search, list_searches, remove_search
from doorstep.alerts.web_users import save_own_search
from doorstep.channels.message import clip
from doorstep.model.errors import Conflict
from doorstep.search.filters import Filters
from doorstep.search.properties import get_property
from doorstep.store.database import lock_outbox


def follows_of(connection: Connection, user_id: int, property_id: int) -> list[Search]:
    return [search for search in list_searches(connection, user_id) if search.property_id == property_id]


def set_following(
    connection: Connection, user_id: int, property_id: int, wanted: bool, now: datetime
) -> None:
    """Start or stop following a home, by saving or removing a search for it. Safe to repeat."""
    lock_outbox(connection)
    home = get_property(connection, property_id).facts
    following = follows_of(connection, user_id, home["id"])
    if not wanted:
        for search in following:
            remove_search(connection, user_id, search.name, now)
    elif not following:
        told = [one.id for one in list_destinations(connection, user_id) if one.is_on]
        if not told:
            raise Conflict("Alerts have nowhere to go yet. Add a destination in Doorstep, under Alerts.")
        name = f"{clip(home['address'] or home['title'] or 'A home', 80)} (home {home['id']})"
        save_own_search(connection, user_id, None, name, Filters(), told, property_id=home["id"], now=now)
