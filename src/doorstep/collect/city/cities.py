"""The cities whose sites are gathered."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, select

from doorstep.model import Remedy, Transaction, UsageError
from doorstep.model.errors import NotFound
from doorstep.places import Place, new_place
from doorstep.places.lookup import filter_keys, find_places, unique_name
from doorstep.places.place import Point, city_key
from doorstep.places.stored import stored_gazetteer
from doorstep.store.batches import upsert
from doorstep.store.schema.cities import cities

LEAST_RADIUS_KM, MOST_RADIUS_KM = 5, 25


@dataclass(frozen=True)
class KnownCity:
    id: int
    key: str
    name: str
    country: str
    place: str | None  # its name in a filter; None for a town that no gazetteer has
    latitude: float | None
    longitude: float | None
    radius_km: float
    following: list[Transaction]

    @property
    def centre(self) -> Point | None:
        return None if self.latitude is None or self.longitude is None else (self.latitude, self.longitude)


def find_cities(connection: Connection, *conditions: ColumnElement[bool]) -> list[KnownCity]:
    query = select(cities).where(*conditions).order_by(cities.c.name)
    return [KnownCity(**row) for row in connection.execute(query).mappings()]


def get_city(connection: Connection, city_id: int) -> KnownCity:
    if not (found := find_cities(connection, cities.c.id == city_id)):
        raise NotFound(f"There is no city {city_id}.")
    return found[0]


def city_named(connection: Connection, name: str, country: str | None = None) -> KnownCity:
    """The followed city with this name. Raises UsageError if it has not been added."""
    place = _place_named(connection, name, country)
    if not (found := find_cities(connection, cities.c.key == place.key)):
        raise UsageError(
            f"No sites have been gathered for {place.name}.",
            Remedy("Follow the city first.", in_terminal="See `doorstep sources discover`."),
        )
    return found[0]


def add_city(connection: Connection, name: str, country: str | None = None) -> KnownCity:
    """The followed city with this name, which is added if it is new."""
    gazetteer, place = stored_gazetteer(connection), _place_named(connection, name, country)
    town, centre = gazetteer.town_of(place), place.centre or (None, None)
    values = {
        "name": place.name,
        "country": place.country,
        "place": unique_name(gazetteer, place) if gazetteer.resolve(place.key) else None,
        "latitude": centre[0],
        "longitude": centre[1],
        "radius_km": min(max(town.outskirts_km if town else 0, LEAST_RADIUS_KM), MOST_RADIUS_KM),
    }
    insert = upsert(connection, cities).values(key=place.key, following=[], **values)
    connection.execute(insert.on_conflict_do_update(index_elements=["key"], set_=values))
    return find_cities(connection, cities.c.key == place.key)[0]


def start_following(connection: Connection, city: KnownCity, transactions: Collection[Transaction]) -> None:
    """From now on, follow each of the city's sites that turns out to have homes for these transactions."""
    following = sorted({*get_city(connection, city.id).following, *transactions})
    connection.execute(cities.update().filter_by(id=city.id).values(following=following))


def keys_of(connection: Connection, city: KnownCity) -> list[str]:
    """The place keys that a search for this city would have."""
    return filter_keys(stored_gazetteer(connection), city.place) if city.place else []


def _place_named(connection: Connection, name: str, country: str | None) -> Place:
    """The place for a city's name.

    Portals spell a city in their own language: The Hague is Den Haag.
    """
    gazetteer, name = stored_gazetteer(connection), " ".join(name.split())
    # With a country, a name that is only like a known one is a town that the gazetteer lacks.
    named = find_places(gazetteer, name, country, fuzzy=not country)
    found = [place for place in named if place.level == "city" and place.country]
    if len({place.country for place in found}) > 1:
        raise UsageError(f"Several countries have a city called '{name}'. Give its country too.")
    if len(found) > 1 and found[0].key != name:
        choices = "; ".join(unique_name(gazetteer, place) for place in found[:6])
        raise UsageError(f"Several towns are called '{name}'. Choose one of: {choices}.")
    if found:
        return found[0]
    if named and not country and (around := gazetteer.get(city_key(named[0].key))):
        raise UsageError(f"{named[0].name} is a part of {around.name}. Give the city, and filter by place.")
    if not (country and any(map(str.isalnum, name))):
        raise UsageError(f"No city is called '{name}'. Give its country too, or the URL of a search.")
    return new_place(country.lower(), name)
