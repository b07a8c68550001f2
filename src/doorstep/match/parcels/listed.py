"""Link advertised properties to their parcels."""

from typing import Any

from sqlalchemy import Connection, Row, or_, select

from doorstep.match.parcels.deciding import County, Sought, sought
from doorstep.match.parcels.index import find_parcels, read_counties
from doorstep.model.text import fold
from doorstep.normalise.postal import read_locality, zip_code
from doorstep.store.batches import batches, upsert
from doorstep.store.home import Home
from doorstep.store.schema.catalog import properties
from doorstep.store.schema.records import property_parcels

_CHANGED = (
    select(*properties.c["id", "revision", "address", "city", "postcode"])
    .outerjoin(property_parcels)
    .where(
        or_(properties.c.country == "US", properties.c.country.is_(None)), properties.c.address.is_not(None)
    )
    .where(property_parcels.c.revision.is_distinct_from(properties.c.revision))
)


def link_properties(home: Home) -> None:
    """Those that are new or have changed since they were last looked for."""
    with home.db.read() as connection:
        counties = list(read_counties(connection).values())
        changed = connection.execute(_CHANGED).all() if counties else []
    for batch in batches(changed, 1000):
        with home.db.write() as connection:
            _link(connection, batch, counties, home.settings.records.least_confidence)


def _link(
    connection: Connection, rows: list[Row[*tuple[Any, ...]]], counties: list[County], least: float
) -> None:
    records = {row.id: sought(None, row.address, row.city, zip_code(row.postcode or ""), ()) for row in rows}
    found: dict[int, list[tuple[int | None, float | None]]] = {row.id: [] for row in rows}
    for county in counties:
        inside = [row.id for row in rows if _is_in(county, records[row.id], row.address)]
        for one, verdict in zip(
            inside, find_parcels(connection, county, [records[n] for n in inside], least), strict=True
        ):
            if verdict.parcel:
                found[one].append((verdict.parcel, verdict.confidence))
    links = []
    for row in rows:
        parcel, confidence = found[row.id][0] if len(found[row.id]) == 1 else (None, None)
        links.append(
            {"property_id": row.id, "revision": row.revision, "parcel": parcel, "confidence": confidence}
        )
    insert = upsert(connection, property_parcels)
    newer = {name: insert.excluded[name] for name in ("revision", "parcel", "confidence")}
    connection.execute(insert.on_conflict_do_update(index_elements=["property_id"], set_=newer), links)


def _is_in(county: County, record: Sought, address: str) -> bool:
    """A signal comes with its county. A listing has to show it: every town has a 12 Main Street."""
    state = read_locality(address).state
    if state and county.state and state != county.state:
        return False
    if record.postcode and county.postcodes:
        return record.postcode in county.postcodes
    return any(fold(town) in county.towns for town in record.towns)
