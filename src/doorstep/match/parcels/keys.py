"""The keys under which a parcel is found."""

from doorstep.match.parcels.ids import id_keys, lot_keys
from doorstep.match.parcels.numbers import indexed
from doorstep.normalise.postal import Door

_LETTERS = 4


def door_keys(door: Door) -> set[str]:
    """The number with each end of the street's name, so that a slip in one end loses nothing."""
    name = door.street.name
    if not door.numbers:
        return {f"={name}"}
    ends = (f"<{name}",) if name.isdigit() else (f"<{name[: _LETTERS - 1]}", f">{name[-_LETTERS:]}")
    return {f"{end} {number}" for number in indexed(door.numbers) for end in ends}


def parcel_keys_of(parcel_id: str, block: str | None, lot: str | None, doors: list[Door]) -> set[str]:
    keys = id_keys(parcel_id)
    if block and lot:
        keys |= lot_keys(parcel_id, block, lot)
    for door in doors:
        keys |= door_keys(door)
    return keys
