"""Small questions that the dashboard asks of the stored homes."""

from collections.abc import Sequence

from sqlalchemy import Connection, exists, func, select

from doorstep.places import Place
from doorstep.places.place import NO_COUNTRY
from doorstep.places.starter import starter_countries, starter_places
from doorstep.places.stored import stored_places
from doorstep.search.geometry import Box
from doorstep.store.schema.collect import feeds, sources
from doorstep.store.schema.history import listings, properties
from doorstep.store.schema.places import places


def has_begun(connection: Connection) -> bool:
    """Whether anything has been collected, or is about to be."""
    return bool(connection.scalar(select(exists(feeds.select()) | exists(listings.select()))))


def latest_property_id(connection: Connection) -> int:
    return connection.scalar(select(func.max(properties.c.id))) or 0


def only_country(connection: Connection) -> str | None:
    """The country of the homes, if they are all in one. A place's key begins with it, and is indexed."""
    key = properties.c.place_key
    placed = ~key.startswith(f"{NO_COUNTRY}/")
    ends = (connection.scalar(select(end(key)).where(placed)) for end in (func.min, func.max))
    first, last = (end and end.partition("/")[0].upper() for end in ends)
    return first if first == last else None


def source_names(connection: Connection) -> Sequence[str]:
    """The names of the sources that bring adverts."""
    query = select(sources.c.name).where(sources.c.kind != "records").order_by(sources.c.name)
    return connection.scalars(query).all()


def places_inside(connection: Connection, box: Box, limit: int) -> list[Place]:
    """The places whose centres are in the box, the larger first."""
    in_box = places.c.latitude.between(box.south, box.north) & places.c.longitude.between(box.west, box.east)
    shipped = (place for country in starter_countries() for place in starter_places(country).values())
    known = {place.key: place for place in (*shipped, *stored_places(connection, in_box))}
    inside = [place for place in known.values() if place.centre and box.holds(*place.centre)]
    return sorted(inside, key=lambda place: place.key.count("/"))[:limit]
