"""New places, from what portals say of their own listings."""

from doorstep.model import Listing
from doorstep.places.gazetteer import Gazetteer
from doorstep.places.place import NO_COUNTRY, Place, new_place


def learn(listing: Listing, gazetteer: Gazetteer) -> list[Place]:
    """The places that a listing implies and the gazetteer lacks, parents first. Adds nothing itself."""
    if not listing.city or gazetteer.find(listing.city, listing.country):
        return []
    return [new_place((listing.country or NO_COUNTRY).lower(), listing.city)]
