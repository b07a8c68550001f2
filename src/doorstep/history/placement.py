"""Put listings in their places."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypedDict

from sqlalchemy import Connection, func, select

from doorstep.history.properties import property_ids_of, refresh_properties
from doorstep.history.words import with_card_words
from doorstep.installation import Installation
from doorstep.model import GeoPrecision, Listing, PropertyType
from doorstep.model.listing import Attribute
from doorstep.places import Gazetteer, Place, learn, locate
from doorstep.places.edits import Moves, record_moves
from doorstep.places.listed import place_with_key
from doorstep.places.place import city_key
from doorstep.places.stored import save_places, working_gazetteer
from doorstep.store import work
from doorstep.store.batches import Values, update_rows
from doorstep.store.database import lock_catalog
from doorstep.store.rows import fetch
from doorstep.store.schema.history import listings

Pin = tuple[float, float, GeoPrecision]

PLACE_MOVES = "place_moves"  # saved searches are to follow the places that have moved

_BATCH = 2000
_PLACED = ("places", "neighbourhood", "city", "postcode", "country", "latitude", "longitude", "geo_precision")


class PlaceRow(TypedDict):
    """The columns that say where a listing is."""

    id: int
    property_id: int | None
    address: str | None
    postcode: str | None
    country: str | None
    url: str | None
    currency: str | None
    attributes: dict[str, Attribute]
    stated_neighbourhood: str | None
    stated_city: str | None
    place_key: str | None
    places: list[str]
    neighbourhood: str | None
    city: str | None
    latitude: float | None
    longitude: float | None
    geo_precision: GeoPrecision | None
    coordinates_from: str | None
    property_type: PropertyType | None
    words: str


PLACE_ROWS = select(*listings.c[tuple(PlaceRow.__annotations__)])


def place_listings(
    connection: Connection, installation: Installation, listings: Sequence[Listing]
) -> list[str | None]:
    """Fill in each listing's places, and return the key of its most specific one.

    The listings are shallow copies: assign to their fields, never change a list in place.
    """
    if not listings:
        return []
    with working_gazetteer(connection, installation) as gazetteer:
        learned = []
        for listing in listings:
            if new := learn(listing, gazetteer):
                gazetteer.add(new)
                learned += new
        save_places(connection, learned, learned=True)
        if moves := _nested_deeper(learned, gazetteer):
            record_moves(connection, moves)
            work.enqueue(connection, PLACE_MOVES, [0], installation.now(), priority=work.NEWS)
        return [place.key if (place := locate(listing, gazetteer)) else None for listing in listings]


def _nested_deeper(learned: Sequence[Place], gazetteer: Gazetteer) -> Moves:
    """Map the guessed keys of newly learned districts to their real, deeper keys.

    A search can name a district before any listing does, by a key that puts it straight under its city.
    """
    guesses = {f"{city_key(one.key)}/{one.key.rpartition('/')[2]}": one.key for one in learned}
    return {
        guess: key
        for guess, key in guesses.items()
        if key.count("/") > 2 and not gazetteer.get(guess) and place_with_key(guess)
    }


def reapply_places(
    installation: Installation, report: Callable[[int, int], None] = lambda done, total: None
) -> int:
    """Place every stored listing again, a batch to a transaction. Returns how many changed."""
    with installation.db.read() as connection:
        total = connection.scalar(select(func.count()).select_from(listings)) or 0
    last_id = done = changed = 0
    while True:
        with installation.db.write() as connection:
            lock_catalog(connection)
            query = PLACE_ROWS.where(listings.c.id > last_id).order_by(listings.c.id).limit(_BATCH)
            if not (rows := fetch(connection, PlaceRow, query)):
                return changed
            changed += place_again(connection, installation, rows, geocoded={})
        last_id, done = rows[-1]["id"], done + len(rows)
        report(done, total)


def place_again(
    connection: Connection, installation: Installation, rows: Sequence[PlaceRow], geocoded: Mapping[int, Pin]
) -> int:
    """Place stored listings again, and return how many changed.

    `rows` are `PLACE_ROWS`, read under the catalog's lock. `geocoded` has new positions, by listing id.
    """
    placed = [stated_place(row, geocoded.get(row["id"])) for row in rows]
    changes, reworded = {}, {}
    for row, listing, key in zip(rows, placed, place_listings(connection, installation, placed), strict=True):
        origin = "geocoder" if row["id"] in geocoded else row["coordinates_from"]
        if origin not in ("source", "geocoder"):
            origin = None if listing.latitude is None else "place"
        values: Values = {name: getattr(listing, name) for name in _PLACED}
        values |= {"place_key": key, "coordinates_from": origin}
        if any(row.get(name) != value for name, value in values.items()):
            changes[row["id"]] = values
        shown = replace(listing, property_type=row["property_type"])
        if (words := with_card_words(row["words"], shown)) != row["words"]:
            reworded[row["id"]] = {"words": words}
    update_rows(connection, listings, changes)
    update_rows(connection, listings, reworded)
    work.enqueue(connection, "match", changes, installation.now())
    refresh_properties(connection, property_ids_of(row for row in rows if row["id"] in changes))
    return len(changes)


def stated_place(row: PlaceRow, pin: Pin | None = None) -> Listing:
    """What the source said of where it is."""
    listing = Listing(
        address=row["address"],
        neighbourhood=row["stated_neighbourhood"],
        city=row["stated_city"],
        postcode=row["postcode"],
        country=row["country"],
        url=row["url"],
        currency=row["currency"],
        attributes=row["attributes"],
    )
    if pin or row["coordinates_from"] in ("source", "geocoder"):
        stored = row["latitude"], row["longitude"], row["geo_precision"]
        listing.latitude, listing.longitude, listing.geo_precision = pin or stored
    return listing
