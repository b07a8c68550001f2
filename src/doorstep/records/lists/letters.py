"""Whom a parcel's letter goes to, and whether the post can deliver it."""

import re
from collections.abc import Hashable, Mapping
from typing import Any

from doorstep.model.text import fold
from doorstep.places.address.doors import read_doors
from doorstep.places.address.words import US_UNITS

Row = Mapping[Any, Any]

_UNIT_OR_BOX = re.compile(rf"#|(?:{'|'.join(US_UNITS)}|p\W*o\W*box|box)\b", re.I)
_NUMBER = re.compile(
    r"[1-9]|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|box|general delivery)\b", re.I
)


def undeliverable(row: Row) -> str | None:
    """What the envelope would lack. It is not checked against the postal service's own list."""
    if not row["mail_address"]:
        return "no mailing address"
    if not _NUMBER.search(row["mail_address"]):
        return "no house or box number"
    is_placed = row["mail_postcode"] or (row["mail_town"] and row["mail_state"])
    if not is_placed and not _ends_with_a_place(row["mail_address"]):
        return "no ZIP code, nor a town and state"
    return None if row["mail_name"] or row["owner"] else "no name"


def _ends_with_a_place(address: str) -> bool:
    """Whether an address has a town in a line of its own after the street, as one abroad does."""
    before, _, last = address.rpartition(", ")
    is_of_the_street = _UNIT_OR_BOX.match(last) or any(door.street.type for door in read_doors(last))
    return bool(_NUMBER.search(before)) and not is_of_the_street


def letter_of(row: Row) -> Hashable:
    """A key that is the same for the parcels of one name at one mailing address.

    Namesakes with no address stay apart.
    """
    letters = filter(str.isalnum, fold(row["owner"] or row["mail_name"] or ""))
    name = "".join(sorted(letters))  # so that neither the order of its words nor their spacing counts
    doors = [door._replace(town="") for door in read_doors(row["mail_address"] or "")]
    if not (name and doors):
        return row["county"], row["parcel_id"]
    return name, *doors, row["mail_postcode"] or fold(row["mail_town"] or "")
