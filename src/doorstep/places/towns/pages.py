"""What a page of results says of its cards' towns, that no card says alone."""

from collections.abc import Sequence

from doorstep.model import Listing
from doorstep.places.towns.urls import towns_in_url
from doorstep.places.towns.world import towns_named

_SAME_TOWN = 4  # the first characters of a postcode


def put_districts_in_their_town(listings: Sequence[Listing], url: str) -> None:
    """Where a card's city is a district, give it the town of the page's other cards with such postcodes.

    Some portals write a district where others write the town: `88214 Weißenau`, among Ravensburg's.
    The town must be the one that the page is for, with a card of its own at much the same postcode.
    """
    cards = [(one, one.city, one.postcode[:_SAME_TOWN]) for one in listings if one.city and one.postcode]
    country = next((one.country for one in listings if one.country), None)
    if country is None or len({city for _, city, _ in cards}) < 2:
        return
    searched = {town for _, towns in towns_in_url(url, country) for town in towns}
    towns = {start: city for _, city, start in cards if not searched.isdisjoint(towns_named(city, country))}
    for listing, city, start in cards:
        if start in towns and not towns_named(city, country):
            listing.city, listing.neighbourhood = towns[start], listing.neighbourhood or city
