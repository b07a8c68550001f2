"""Where a place is, from what a person typed: coordinates, or an address if the geocoder is on."""

import re

from doorstep.collect.geocoder import open_geocoder
from doorstep.installation import Installation
from doorstep.model import DoorstepError, UsageError
from doorstep.net import Client
from doorstep.places.place import kilometres
from doorstep.search.values import Point

SAME_PLACE_KM = 1

_DEGREES = r"([-+]?\d{1,3}(?:[.,]\d+)?)\s*°?\s*"
_COORDINATES = re.compile(
    rf"\(?{_DEGREES}([NS])?(?:\s*[,;]\s*|\s+){_DEGREES}([EW])?\)?", re.ASCII | re.IGNORECASE
)
_EXAMPLE = "latitude and longitude, like 52.3731, 4.8926"


def read_coordinates(text: str) -> Point | None:
    """Parse a position such as `52.37, 4.89`, `52,37 4,89` or `33.87° S, 151.21° E`. None if it isn't one."""
    found = _COORDINATES.fullmatch(" ".join(text.replace("−", "-").split()))
    if not found or found[1].lstrip("+-").isdigit() or found[3].lstrip("+-").isdigit():
        return None  # whole degrees are no building: "52,37" is half a position
    latitude, longitude = (
        -abs(float(number.replace(",", ".")))
        if side in ("S", "s", "W", "w")
        else float(number.replace(",", "."))
        for number, side in (found.group(1, 2), found.group(3, 4))
    )
    return latitude, longitude


async def find_position(installation: Installation, client: Client, text: str) -> Point:
    if point := read_coordinates(text):
        return point
    if not installation.settings.geocoder.service or not any(map(str.isalpha, text)) or len(text) > 200:
        raise UsageError(f"Give the place's {_EXAMPLE}.")
    try:
        async with open_geocoder(installation, client) as geocoder:
            points = [one[:2] for one in await geocoder.streets(text.strip(), None)]
    except DoorstepError:
        raise UsageError(f"The geocoder gave no answer. Try later, or give the place's {_EXAMPLE}.") from None
    if not points:
        raise UsageError(f"That address wasn't found. Give its street and town, or its {_EXAMPLE}.")
    if any(kilometres(points[0], other) > SAME_PLACE_KM for other in points):
        raise UsageError(
            f"That address fits several places. Add its number and town, or give its {_EXAMPLE}."
        )
    return points[0]
