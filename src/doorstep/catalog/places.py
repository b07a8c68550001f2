"""Put listings in their places."""

from collections.abc import Sequence

from sqlalchemy import Connection

from doorstep.model import Listing
from doorstep.places import locate
from doorstep.store.home import Home


def place_listings(home: Home, connection: Connection, listings: Sequence[Listing]) -> list[str | None]:
    """Fill in each listing's places, and return the key of its most specific one.

    The listings are shallow copies: assign to their fields, never change a list in place.
    """
    return [place.key if (place := locate(listing)) else None for listing in listings]
