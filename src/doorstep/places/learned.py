"""New places, from what portals say of their own listings."""

from dataclasses import replace

from doorstep.model import Listing
from doorstep.places.gazetteer import Gazetteer
from doorstep.places.locality import area_name, read_locality, town_name
from doorstep.places.location import named_place, own_point
from doorstep.places.place import NO_COUNTRY, Place, Point, city_key, new_place
from doorstep.places.starter import is_starter
from doorstep.places.words import split, words


def learn(listing: Listing, gazetteer: Gazetteer) -> list[Place]:
    """The places that a listing implies and the gazetteer lacks, parents first. Call it before `locate`.

    A known place that had no centre is returned too, once a listing gives it one. Nothing is added here.
    """
    point = own_point(listing)
    if point and (bounded := gazetteer.at(point)) and bounded.level != "city":
        return []  # the user has drawn this area's places
    centre = point and (round(point[0], 3), round(point[1], 3))
    known = named_place(listing, gazetteer)
    if known is None:
        city = _new_city(listing, gazetteer, centre)
        return [city, *_new_areas(listing, gazetteer, city, city, centre)] if city else []
    chain = gazetteer.chain(known.key)
    centred = [
        replace(place, centre=centre)
        for place in reversed(chain)
        if centre and not place.centre and (listing.geo_precision != "city" or place.level == "city")
    ]
    return centred + _new_areas(listing, gazetteer, chain[-1], known, centre)


def _new_city(listing: Listing, gazetteer: Gazetteer, centre: Point | None) -> Place | None:
    if listing.city:
        pieces = split(listing.city)
        # "Austin, TX" names a city; "12 Main Street, Austin" is an address in the wrong field.
        name = town_name(pieces[0], listing.country) if 0 < len(pieces) <= 3 else None
    else:
        name = read_locality(listing.address or "", listing.country).town
    if name is None:
        return None
    city = new_place((listing.country or NO_COUNTRY).lower(), name, centre=centre)
    if gazetteer.get(city.key) is None:
        return city
    namesake = centre and city.namesake_at(centre)
    return namesake if namesake and gazetteer.get(namesake.key) is None else None


def _new_areas(
    listing: Listing, gazetteer: Gazetteer, city: Place, known: Place, centre: Point | None
) -> list[Place]:
    areas: list[Place] = []
    parent = known
    for name in _area_names(listing, city, known):
        if _is_known(name, gazetteer, city) or any(words(name) == words(area.name) for area in areas):
            continue
        parent = new_place(parent.key, name, centre=None if listing.geo_precision == "city" else centre)
        areas.append(parent)
    return [area for area in areas if gazetteer.get(area.key) is None]


def _area_names(listing: Listing, city: Place, known: Place) -> tuple[str, ...]:
    """The portal's own field. Else the address, unless in a starter district, where the rest is estates."""
    if listing.neighbourhood:
        pieces = split(listing.neighbourhood)
        names = [area_name(piece, listing.country) for piece in pieces]
        return (names[0],) if 0 < len(names) <= 2 and names[0] else ()
    if not listing.address or (known is not city and is_starter(known.key)):
        return ()
    return read_locality(listing.address, listing.country, city.name).areas


def _is_known(name: str, gazetteer: Gazetteer, city: Place) -> bool:
    """As a spelling of a place in the city, as a part of a starter place, or as another town."""
    part = words(name)
    if part == words(city.name):
        return True
    mentions = gazetteer.names(city.key).mentions(part, fuzzy=True)
    if len(mentions) > 1:  # "Villilä Tampere"
        return True
    for mention in mentions:
        if mention.whole or any(key != city.key and is_starter(key) for key in mention.keys):
            return True
    town = gazetteer.names(city.parent_key).named(part, fuzzy=False)
    return town is not None and any(key == city_key(key) and is_starter(key) for key in town.keys)
