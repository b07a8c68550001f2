"""New places, from what portals say of their own listings."""

import re
from dataclasses import replace

from doorstep.model import Listing
from doorstep.model.text import squeeze
from doorstep.places.countries import country_facts
from doorstep.places.gazetteer import Gazetteer
from doorstep.places.listed import in_region, place_with_key
from doorstep.places.locality import area_name, read_locality, town_name
from doorstep.places.location import is_contested, named_place
from doorstep.places.place import NO_COUNTRY, Place, Point, city_key, new_place
from doorstep.places.starter import is_starter
from doorstep.places.towns.clues import clues_of, own_point
from doorstep.places.towns.evidence import Verdict, weigh
from doorstep.places.towns.pieces import read_pieces
from doorstep.places.towns.regions import regions_named
from doorstep.places.towns.world import cities_around
from doorstep.places.words import split, words


def learn(listing: Listing, gazetteer: Gazetteer) -> list[Place]:
    """The places that a listing implies and the gazetteer lacks, parents first. Call it before `locate`.

    A known place that had no centre is returned too, once a listing gives it one. Nothing is added here.
    """
    point = own_point(listing)
    if point and (bounded := gazetteer.at(point)) and bounded.level != "city":
        return []  # the user has drawn this area's places
    centre = point and (round(point[0], 3), round(point[1], 3))
    known, verdict = named_place(listing, gazetteer), weigh(clues_of(listing))
    if known is None and is_contested(gazetteer, verdict):
        return []
    if known is None or gazetteer.get(known.key) is None:
        city = known or _unlisted_city(listing, verdict, gazetteer, centre)
        return [city, *_new_areas(listing, verdict, gazetteer, city, city, centre)] if city else []
    chain = gazetteer.chain(known.key)
    middle = verdict.town.centre if verdict.town else centre
    centres = [(chain[-1], middle), *((area, _own(listing, centre)) for area in reversed(chain[:-1]))]
    centred = [replace(place, centre=point) for place, point in centres if point and not place.centre]
    return centred + _new_areas(listing, verdict, gazetteer, chain[-1], known, centre)


def _own(listing: Listing, centre: Point | None) -> Point | None:
    """The listing's point as an area's centre. None if it is only the middle of the city."""
    return None if listing.geo_precision == "city" else centre


def _unlisted_city(
    listing: Listing, verdict: Verdict, gazetteer: Gazetteer, centre: Point | None
) -> Place | None:
    """A new city for a town that the world's list lacks, or for namesakes that nothing tells apart."""
    if listing.city:
        pieces = split(listing.city)
        # "Austin, TX" names a city; "12 Main Street, Austin" is an address in the wrong field.
        name = town_name(pieces[0], verdict.country) if 0 < len(pieces) <= 3 else None
    else:
        name = read_locality(listing.address or "", verdict.country).town
        name = name or (verdict.written if verdict.towns else None)
    if name is None:
        return None
    city = new_place((verdict.country or NO_COUNTRY).lower(), name, centre=centre)
    is_anothers = not verdict.towns and place_with_key(city.key)
    if verdict.region and (is_anothers or country_facts(verdict.country).ends_with == "state"):
        city = in_region(city, verdict.region)
    elif centre and (is_anothers or gazetteer.get(city.key)):
        city = city.namesake_at(centre)
    return None if gazetteer.get(city.key) else city


def _new_areas(
    listing: Listing, verdict: Verdict, gazetteer: Gazetteer, city: Place, known: Place, centre: Point | None
) -> list[Place]:
    areas: list[Place] = []
    parent = known
    for name in _area_names(listing, verdict, city, known):
        if _is_known(name, gazetteer, city) or any(words(name) == words(area.name) for area in areas):
            continue
        parent = new_place(parent.key, name, centre=_own(listing, centre))
        areas.append(parent)
    return [area for area in areas if gazetteer.get(area.key) is None]


def _area_names(listing: Listing, verdict: Verdict, city: Place, known: Place) -> list[str]:
    """The names of a listing's areas, the largest first, from its neighbourhood or else its address.

    In a starter district the address is not read, as the rest of it names estates.
    """
    if known != city and is_starter(known.key) and not listing.neighbourhood:
        return []
    part = verdict.part and area_name(verdict.part, verdict.country)
    if listing.neighbourhood:
        pieces = [piece for piece in split(listing.neighbourhood) if not _means_city(piece, verdict, city)]
        names = [area_name(piece, verdict.country) for piece in pieces]
        ends_with_city = len(split(listing.neighbourhood)) > 2 and len(pieces) == 2  # street, area, city
        areas = names[1:] if ends_with_city else names[:1] if len(names) <= 2 else []
    else:
        areas = [
            *read_locality(listing.address or "", verdict.country, verdict.written or part or city.name).areas
        ]
    found = areas if part is None or part in areas else [part, *areas]
    return [name for name in found if name and not _means_city(name, verdict, city)]


def _means_city(text: str, verdict: Verdict, city: Place) -> bool:
    """Whether a text only names the city, or the larger one beside it.

    By a name, its region's, or a short form: `Praha 6`, `IL`, the `CHI` of `CHI - Uptown`.
    """
    name = squeeze(next(iter(read_pieces(text, verdict.country).names), text))
    if name == squeeze(city.name) or any(name in town.names for town in verdict.towns):
        return True
    if verdict.town and any(name in larger.names for larger in cities_around(verdict.town)):
        return True
    whole = squeeze(verdict.town.name if verdict.town else city.name)
    is_short_form = text.isupper() and 1 < len(name) <= 4 and re.match(".*".join(name), whole)
    own_regions = {verdict.region, *(town.region for town in verdict.towns)}
    return bool(is_short_form) or regions_named(text).get(verdict.country or "", "") in own_regions


def _is_known(name: str, gazetteer: Gazetteer, city: Place) -> bool:
    """Whether a name is known already, and so is no new area.

    As a spelling of a place in the city, as a part of a starter place, or as another town.
    """
    part = words(name)
    mentions = gazetteer.names(city.key).mentions(part, fuzzy=True)
    if len(mentions) > 1:  # "Villilä Tampere"
        return True
    for mention in mentions:
        if mention.whole or any(key != city.key and is_starter(key) for key in mention.keys):
            return True
    town = gazetteer.names(city.parent_key).named(part, fuzzy=False)
    return town is not None and any(key == city_key(key) and is_starter(key) for key in town.keys)
