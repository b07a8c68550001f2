"""The keys under which a parcel is found, and the candidates for many signals at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from rapidfuzz import process
from rapidfuzz.distance import OSA
from sqlalchemy import Connection, Row, select

from doorstep.model.signal import Parcel
from doorstep.places.address.doors import Door, Street
from doorstep.records.match.decision import Candidate, County, ParcelMatch, Sought, decide
from doorstep.records.match.house_numbers import indexed
from doorstep.records.match.parcel_ids import id_keys, lot_keys
from doorstep.store.batches import batches
from doorstep.store.schema.records import counties, parcel_keys, parcel_streets, parcels

_CANDIDATES = select(parcel_keys.c.key, *parcels.c[Candidate._fields]).join_from(
    parcel_keys, parcels, (parcels.c.id == parcel_keys.c.parcel) & ~parcels.c.retired
)


def door_keys(door: Door, names: Iterable[str] = ()) -> set[str]:
    """The index keys of a street address.

    `names` are the streets that it could be on, if that isn't known.
    """
    if not door.numbers:
        return {f"={door.street.name}"}
    return {f"{name} {number}" for number in indexed(door.numbers) for name in names or [door.street.name]}


def parcel_keys_of(parcel: Parcel | Row[Any], doors: list[Door]) -> set[str]:
    keys = id_keys(parcel.parcel_id).union(*map(id_keys, parcel.other_ids or ()))
    if parcel.block and parcel.lot:
        keys |= lot_keys(parcel.parcel_id, parcel.block, parcel.lot)
    for door in doors:
        keys |= door_keys(door)
    return keys


def like_names(written: Iterable[Street], in_roll: Collection[str]) -> dict[Street, set[str]]:
    """For each written street, the roll's street names that are spelt like it.

    `in_roll` has each street's key. Only names that share one end are compared.
    """
    by_start, by_end = defaultdict(list), defaultdict(list)
    for name in {key.partition(" ")[0] for key in in_roll}:
        by_start[name[:3]].append(name)
        by_end[name[-4:]].append(name)
    # A street that the roll has is hardly two slips for another.
    return {
        one: _like(one.name, by_start[one.name[:3]], by_end[one.name[-4:]], 1 if one.key in in_roll else 2)
        for one in written
    }


def _like(name: str, same_start: list[str], same_end: list[str], most: int) -> set[str]:
    if name.isdigit():
        return {name}
    slips = process.extract(name, same_start + same_end, scorer=OSA.distance, score_cutoff=most, limit=None)
    return {
        name,
        *(other for other, _, _ in slips),
        *(other for other in same_start if other.startswith(name) or name.startswith(other)),  # cut short
        *(other for other in same_end if other.endswith(name) or name.endswith(other)),  # West Wood
    }


def read_counties(connection: Connection) -> dict[int, County]:
    return {
        row.id: County(row.id, row.state, frozenset(row.towns), frozenset(row.postcodes), row.hyphenated)
        for row in connection.execute(select(counties))
    }


def find_parcels(
    connection: Connection, county: County, records: Sequence[Sought], least: float
) -> list[ParcelMatch]:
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
        decide(
            record, {one.id: one for key in its_keys for one in found.get(key, ())}.values(), county, least
        )
        for record, its_keys in zip(records, keys, strict=True)
    ]
