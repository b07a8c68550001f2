"""Puts a listing in its place."""

from doorstep.model import Listing
from doorstep.places.gazetteer import Gazetteer
from doorstep.places.place import Place


def locate(listing: Listing, gazetteer: Gazetteer | None = None) -> Place | None:
    gazetteer = gazetteer or Gazetteer()
    found = gazetteer.find(listing.neighbourhood or listing.city or "", listing.country)
    if not found:
        return None
    listing.places = [place.name for place in gazetteer.chain(found[0].key)]
    return found[0]
