"""The keys under which a parcel is found."""

from collections.abc import Iterable

from doorstep.match.parcels.ids import id_keys, lot_keys
from doorstep.match.parcels.numbers import indexed
from doorstep.normalise.postal import Door


def door_keys(door: Door, names: Iterable[str] = ()) -> set[str]:
    """`names` are the streets that it could be on, if that isn't known."""
    if not door.numbers:
        return {f"={door.street.name}"}
    return {f"{name} {number}" for number in indexed(door.numbers) for name in names or [door.street.name]}


def parcel_keys_of(parcel_id: str, block: str | None, lot: str | None, doors: list[Door]) -> set[str]:
    keys = id_keys(parcel_id)
    if block and lot:
        keys |= lot_keys(parcel_id, block, lot)
    for door in doors:
        keys |= door_keys(door)
    return keys
