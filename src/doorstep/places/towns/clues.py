"""What a listing says of where it is."""

import re
from typing import NamedTuple

from doorstep.model import Listing
from doorstep.places.place import Point

_REGION_LABEL = re.compile(
    r"(?:(?:address|location)[._ ]?)?(?:state|province|region|bundesland|estado|uf)"
    r"(?:[_ ]?(?:or province|code|name))?",
    re.IGNORECASE,
)


class Clues(NamedTuple):
    """A listing's fields that say where it is, as the source wrote them. Any may be missing."""

    address: str | None = None
    neighbourhood: str | None = None
    city: str | None = None
    region: str | None = None
    postcode: str | None = None
    country: str | None = None
    point: Point | None = None
    url: str | None = None
    currency: str | None = None


def clues_of(listing: Listing) -> Clues:
    point = own_point(listing)
    regions = (str(value) for label, value in listing.attributes.items() if _REGION_LABEL.fullmatch(label))
    return Clues(
        listing.address,
        listing.neighbourhood,
        listing.city,
        next(regions, None),
        listing.postcode,
        listing.country,
        point and (round(point[0], 3), round(point[1], 3)),
        listing.url,
        listing.currency,
    )


def own_point(listing: Listing) -> Point | None:
    """The listing's coordinates. None for 0, 0, which portals write when they don't know."""
    if listing.latitude is None or listing.longitude is None or listing.latitude == listing.longitude == 0:
        return None
    return listing.latitude, listing.longitude
