"""Puts a listing in the most specific place that its address, neighbourhood, city and pin agree on."""

from functools import cache

from doorstep.model import Listing
from doorstep.places.cities import choose_city
from doorstep.places.gazetteer import Gazetteer
from doorstep.places.locality import read_locality
from doorstep.places.names import Mention
from doorstep.places.place import Place, Point, kilometres
from doorstep.places.words import parts

NEXT_DOOR_KM = 8  # between two centres
_MOST_REMEMBERED = 50_000


def match(
    gazetteer: Gazetteer,
    *,
    address: str | None = None,
    neighbourhood: str | None = None,
    city: str | None = None,
    country: str | None = None,
    near: Point | None = None,
) -> Place | None:
    """`near` only tells towns of one name apart, so it is rounded and the answer is remembered."""
    question = (address, neighbourhood, city, country, near and (round(near[0], 1), round(near[1], 1)))
    try:
        return gazetteer.matches[question]
    except KeyError:
        if len(gazetteer.matches) > _MOST_REMEMBERED:
            gazetteer.matches.clear()
        place = gazetteer.matches[question] = _match(gazetteer, *question)
        return place


def _match(
    gazetteer: Gazetteer,
    address: str | None,
    neighbourhood: str | None,
    city: str | None,
    country: str | None,
    near: Point | None,
) -> Place | None:
    written = parts(address) + parts(neighbourhood)
    stated = parts(city)
    if not stated and address and (locality := read_locality(address, country)).marked:
        stated = parts(locality.town)
    key = choose_city(gazetteer, written, stated, country, near)
    if key is None:
        return None
    index = gazetteer.names(key)
    mentions = [mention for part in written + stated for mention in index.mentions(part, fuzzy=True)]
    return gazetteer.get(_narrow(gazetteer, key, mentions))


def _narrow(gazetteer: Gazetteer, city: str, mentions: list[Mention]) -> str:
    """Steps down from the city. The last name leads, as an address ends with what is surest."""
    last_first = mentions[::-1]
    by_trust = sorted(last_first, key=lambda mention: (mention.road, mention.similarity < 100))
    key, steps = city, []
    while step := next(((m, inner) for m in by_trust if (inner := _only_one_inside(key, m))), None):
        steps.append(step[0])
        key = step[1]
    if len(steps) == 1 and (neighbour := _named_before(gazetteer, city, key, mentions, steps[0])):
        return neighbour
    return key


def _only_one_inside(key: str, mention: Mention) -> str | None:
    """A name that two places in the area share decides nothing, unless one of them holds the other."""
    if key in mention.keys:
        return None
    inside = sorted(inner for inner in mention.keys if inner.startswith(key + "/"))
    return inside[0] if inside and all(other.startswith(inside[0] + "/") for other in inside[1:]) else None


def _named_before(
    gazetteer: Gazetteer, city: str, key: str, mentions: list[Mention], last: Mention
) -> str | None:
    """People draw districts loosely: "Oniru, Lekki" is in Oniru, although that is part of Victoria Island."""
    position = mentions.index(last)
    if position == 0 or not last.whole:
        return None
    before = mentions[position - 1]
    other = _only_one_inside(city, before)
    if not other or not before.whole or before.road or before.generic or key.startswith(other + "/"):
        return None
    here = gazetteer.centre(key)
    there = [centre for place in gazetteer.chain(other)[:-1] if (centre := place.centre)]
    is_far = here and there and all(kilometres(here, centre) > NEXT_DOOR_KM for centre in there)
    return None if is_far else other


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
