"""Put listings in their places."""

from collections.abc import Callable, Mapping, Sequence

from sqlalchemy import Connection, func, select

from doorstep.history.properties import refresh_properties
from doorstep.installation import Installation
from doorstep.model import GeoPrecision, Listing
from doorstep.places import learn, locate
from doorstep.places.stored import save_places, working_gazetteer
from doorstep.store import work
from doorstep.store.batches import Row, update_rows
from doorstep.store.database import lock_catalog
from doorstep.store.schema.history import listings

Pin = tuple[float, float, GeoPrecision]

_BATCH = 2000
_PLACED = ("places", "neighbourhood", "city", "latitude", "longitude", "geo_precision")
PLACE_ROWS = select(
    *listings.c["id", "property_id", "address", "postcode", "country", "stated_neighbourhood", "stated_city"],
    *listings.c["place_key", "coordinates_from", *_PLACED],
)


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
        return [place.key if (place := locate(listing, gazetteer)) else None for listing in listings]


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
            rows = connection.execute(query).mappings().all()
            if not rows:
                return changed
            changed += place_again(connection, installation, rows, geocoded={})
        last_id, done = rows[-1]["id"], done + len(rows)
        report(done, total)


def place_again(
    connection: Connection, installation: Installation, rows: Sequence[Row], geocoded: Mapping[int, Pin]
) -> int:
    """`rows` are `PLACE_ROWS`, read under the catalog's lock. `geocoded` has new positions, by listing id."""
    placed = [_as_stated(row, geocoded.get(row["id"])) for row in rows]
    changes = {}
    for row, listing, key in zip(rows, placed, place_listings(connection, installation, placed), strict=True):
        origin = "geocoder" if row["id"] in geocoded else row["coordinates_from"]
        if origin not in ("source", "geocoder"):
            origin = None if listing.latitude is None else "place"
        values = {name: getattr(listing, name) for name in _PLACED}
        values |= {"place_key": key, "coordinates_from": origin}
        if any(row[name] != value for name, value in values.items()):
            changes[row["id"]] = values
    update_rows(connection, listings, changes)
    work.enqueue(connection, "match", changes, installation.now())
    refresh_properties(connection, {row["property_id"] for row in rows if row["id"] in changes} - {None})
    return len(changes)


def _as_stated(row: Row, pin: Pin | None) -> Listing:
    listing = Listing(
        address=row["address"],
        neighbourhood=row["stated_neighbourhood"],
        city=row["stated_city"],
        country=row["country"],
    )
    if pin is None and row["coordinates_from"] in ("source", "geocoder"):
        pin = row["latitude"], row["longitude"], row["geo_precision"]
    if pin:
        listing.latitude, listing.longitude, listing.geo_precision = pin
    return listing
