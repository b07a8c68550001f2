"""Puts a listing in its place."""

from functools import cache

from doorstep.model import Listing
from doorstep.places.gazetteer import Gazetteer
from doorstep.places.matching import match
from doorstep.places.place import Place, Point


def locate(listing: Listing, gazetteer: Gazetteer | None = None) -> Place | None:
    """Fills `places`, `neighbourhood`, `city` and missing coordinates. Unmatched text stays as written."""
    gazetteer = gazetteer or _starter_gazetteer()
    point = own_point(listing)
    if point and listing.geo_precision is None:
        listing.geo_precision = "exact"
    place = named_place(listing, gazetteer)
    if point and listing.geo_precision in ("exact", "street"):
        place = _reconcile(place, gazetteer.at(point), gazetteer)
    chain = gazetteer.chain(place.key) if place else []
    listing.places = [link.name for link in chain]
    if not chain:
        return None
    listing.city = chain[-1].name
    if len(chain) > 1:
        listing.neighbourhood = chain[0].name
    if listing.latitude is None or listing.longitude is None:
        _pin_to_centre(listing, chain)
    return place


def named_place(listing: Listing, gazetteer: Gazetteer) -> Place | None:
    return match(
        gazetteer,
        address=listing.address,
        neighbourhood=listing.neighbourhood,
        city=listing.city,
        country=listing.country,
        near=own_point(listing),
    )


def own_point(listing: Listing) -> Point | None:
    """Portals write 0, 0 for a position that they do not know."""
    if listing.latitude is None or listing.longitude is None or listing.latitude == listing.longitude == 0:
        return None
    return listing.latitude, listing.longitude


def _reconcile(named: Place | None, bounded: Place | None, gazetteer: Gazetteer) -> Place | None:
    """A boundary beats the text, which can still name a smaller place inside it that has no boundary."""
    if named is None or bounded is None:
        return named or bounded
    if not bounded.holds(named):
        return bounded
    for place in reversed(gazetteer.chain(named.key)):
        if place.boundary and not place.holds(bounded):  # the point is known to lie outside this one
            return gazetteer.get(place.parent_key)
    return named


def _pin_to_centre(listing: Listing, chain: list[Place]) -> None:
    for place in chain:
        if place.centre:
            listing.latitude, listing.longitude = place.centre
            listing.geo_precision = "city" if place.level == "city" else "neighbourhood"
            return


@cache
def _starter_gazetteer() -> Gazetteer:
    return Gazetteer()
