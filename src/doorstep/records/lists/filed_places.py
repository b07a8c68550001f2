"""The town and ZIP code that each filing states, for parcels whose roll has none."""

from collections.abc import Collection

from sqlalchemy import Connection, select

from doorstep.model.signal import OR
from doorstep.places.address.doors import read_doors
from doorstep.places.address.postcodes import read_ending
from doorstep.records.match.decision import shared
from doorstep.store.batches import Values, batches, put_rows
from doorstep.store.database import lock_catalog
from doorstep.store.schema.records import counties, parcels, signal_places, signals

_UNREAD = (
    select(*signals.c["id", "digest", "address", "town", "postcode"], counties.c.state)
    .join_from(signals, parcels)
    .join(counties, counties.c.id == signals.c.county_id)
    .outerjoin(signal_places)
    .where(signal_places.c.digest.is_distinct_from(signals.c.digest))
    .where(parcels.c.town.is_(None) | parcels.c.postcode.is_(None))
)


def read_filed_places(connection: Connection, signal_ids: Collection[int] | None = None) -> None:
    """Stores the place of each signal that is new or has changed, among the given ones or else all."""
    lock_catalog(connection)
    unread = _UNREAD if signal_ids is None else _UNREAD.where(signals.c.id.in_(signal_ids))
    for rows in batches(connection.execute(unread).all()):
        places = [
            {"signal_id": row.id, "digest": row.digest}
            | _place(row.address, row.town, row.postcode, row.state)
            for row in rows
        ]
        put_rows(connection, signal_places, places)


def _place(address: str | None, town: str | None, postcode: str | None, state: str | None) -> Values:
    places = [_place_of(one, town, postcode, state) for one in (address or "").split(OR)]
    return {part: shared(one[part] for one in places) for part in ("town", "postcode")}


def _place_of(address: str, town: str | None, postcode: str | None, state: str | None) -> Values:
    ending = read_ending(address)
    if state and ending.state and ending.state != state:  # it is the owner's address, then
        return {"town": None, "postcode": None}
    if not town and (ending.state or ending.postcode):  # or what follows the street may be anything
        town = next((door.town for door in read_doors(address) if door.town), None)
    return {"town": town.upper() if town else None, "postcode": ending.postcode or postcode}
