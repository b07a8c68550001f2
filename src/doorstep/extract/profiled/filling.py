"""The generic reader fills what a profile leaves open, and shows where the profile has drifted."""

from collections.abc import Collection

from doorstep.extract.profiled.listing import Reading
from doorstep.model import Listing
from doorstep.sources import Layout
from doorstep.sources.format import FIELDS

# These mean something only beside the value that they were read with.
_BELONGS_TO = {"currency": "price", "price_period": "price", "geo_precision": "latitude"}


def lost_fields(layout: Layout, readings: Collection[Reading]) -> list[str]:
    """The fields that the layout expects and that no listing of the page has."""
    return [
        name
        for name in layout.fields
        if name not in layout.optional and all(_is_open(reading, name) for reading in readings)
    ]


def fill(reading: Reading, generic: Listing, layout: Layout, lost: Collection[str]) -> list[str]:
    """Returns the lost fields that the generic reader did find."""
    listing = reading.listing
    wanted = [name for name in FIELDS if not layout.complete or name in lost or _BELONGS_TO.get(name) in lost]
    filled = []
    for name in wanted:
        value = getattr(generic, name)
        owner = _BELONGS_TO.get(name)
        if owner and getattr(listing, owner) != getattr(generic, owner):
            continue
        if value not in (None, []) and _is_open(reading, name):
            setattr(listing, name, value)
            listing.origins[name] = generic.origins.get(name, "generic reader")
            filled.append(name)
    if not layout.complete:
        listing.attributes = generic.attributes | listing.attributes
    return [name for name in filled if name in lost]


def _is_open(reading: Reading, name: str) -> bool:
    return name not in reading.found and getattr(reading.listing, name) in (None, [])
