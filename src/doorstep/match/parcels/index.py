"""Candidates from the index, for many records at a time."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, select

from doorstep.match.parcels.deciding import Candidate, County, Sought, Verdict, decide
from doorstep.match.parcels.ids import id_keys
from doorstep.match.parcels.keys import door_keys
from doorstep.match.parcels.street_names import like_names
from doorstep.store.batches import batches
from doorstep.store.schema.records import counties, parcel_keys, parcel_streets, parcels

_CANDIDATES = select(parcel_keys.c.key, *parcels.c[Candidate._fields]).join_from(
    parcel_keys, parcels, parcels.c.id == parcel_keys.c.parcel
)


def read_counties(connection: Connection) -> dict[int, County]:
    return {
        row.id: County(row.id, row.state, frozenset(row.towns), frozenset(row.postcodes), row.hyphenated)
        for row in connection.execute(select(counties))
    }


def find_parcels(
    connection: Connection, county: County, records: Sequence[Sought], least: float
) -> list[Verdict]:
    if not records:
        return []
    streets = frozenset(
        connection.scalars(select(parcel_streets.c.street).filter_by(county_id=county.id)).all()
    )
    like = like_names({door.street for record in records for door in record.doors}, streets)
    keys = [
        id_keys(record.parcel_id or "").union(*(door_keys(door, like[door.street]) for door in record.doors))
        for record in records
    ]
    found = defaultdict(list)
    for batch in batches(sorted(set().union(*keys))):
        query = _CANDIDATES.where(parcel_keys.c.county_id == county.id, parcel_keys.c.key.in_(batch))
        for key, *columns in connection.execute(query):
            found[key].append(Candidate(*columns))
    county = county._replace(streets=streets)
    return [
        decide(record, {one for key in its_keys for one in found.get(key, ())}, county, least)
        for record, its_keys in zip(records, keys, strict=True)
    ]
