"""Puts a listing in the most specific place that its address, neighbourhood, city and pin agree on.

Smaller places are looked for only in the city: by a name or an alias, then without noise words, and then by
likeness. Numbers and compass points must agree, and a road counts only if nothing better is named.
"""

from functools import cache

from doorstep.model import Listing
from doorstep.places.cities import choose_city
from doorstep.places.gazetteer import Gazetteer
from doorstep.places.locality import read_locality
from doorstep.places.names import Mention
from doorstep.places.place import Place, Point, city_key, kilometres
from doorstep.places.starter import is_starter
from doorstep.places.towns.clues import clues_of, own_point
from doorstep.places.towns.evidence import Verdict, weigh
from doorstep.places.towns.postcodes import country_of_postcode, is_postcode_elsewhere
from doorstep.places.towns.world import CLEAR_LEAD_ABROAD, Town, clear_favourite
from doorstep.places.words import Words, parts, words

NEXT_DOOR_KM = 8  # between two centres
_SLIP_KM = 5  # from a pin to the centre of a place whose name the listing may have misspelt
_MOST_REMEMBERED = 50_000
_MOST_NAMESAKES = 40


def named_place(listing: Listing, gazetteer: Gazetteer) -> Place | None:
    """The most specific place that a listing's words name.

    It may be a town of the world's list that the gazetteer does not hold yet.
    """
    clues = clues_of(listing)
    verdict = weigh(clues)
    # Once it is weighed, the point only tells towns apart, so it is rounded and the answer is remembered.
    near = clues.point and (round(clues.point[0], 1), round(clues.point[1], 1))
    is_pinned = (clues.address or clues.neighbourhood) and listing.geo_precision != "city"
    pin = (round(clues.point[0], 2), round(clues.point[1], 2)) if clues.point and is_pinned else None
    question = (clues.address, clues.neighbourhood, clues.city, near, pin, verdict)
    if question not in gazetteer.matches:
        if len(gazetteer.matches) > _MOST_REMEMBERED:
            gazetteer.matches.clear()
        gazetteer.matches[question] = _match(gazetteer, *question)
    return gazetteer.matches[question]


def _match(
    gazetteer: Gazetteer,
    address: str | None,
    neighbourhood: str | None,
    city: str | None,
    near: Point | None,
    pin: Point | None,
    verdict: Verdict,
) -> Place | None:
    written = parts(address) + parts(neighbourhood)
    stated = parts(city)
    if not stated and address and (locality := read_locality(address, verdict.country)).marked:
        stated = parts(locality.town)

    def inside(key: str) -> Place | None:
        said = written + stated or parts(verdict.part)
        mentions = [mention for part in said for mention in _mentions(gazetteer, key, part, pin)]
        return gazetteer.get(_narrow(gazetteer, key, mentions))

    listed = _listed(gazetteer, verdict)
    choice = choose_city(gazetteer, written, stated, verdict.country, near, verdict.region)
    known = inside(choice.key) if choice else None
    if is_contested(gazetteer, verdict) and (known is None or known.level == "city"):
        return None
    if choice and known and _is_upheld(gazetteer, known, choice.is_named, listed, verdict, near):
        return known
    if listed is None or not gazetteer.get(listed.key):
        return listed
    if (
        verdict.by == "name"
        and not (near or verdict.postcode)
        and _is_shared(gazetteer, listed, written + stated)
    ):
        return None
    within = inside(city_key(listed.key))
    return within if within and (listed.level == "city" or within.level != "city") else listed


def _mentions(gazetteer: Gazetteer, city: str, part: Words, pin: Point | None) -> list[Mention]:
    """The places of a city that a part names. A likeness to a starter place far from the pin is chance."""
    index = gazetteer.names(city)
    found = index.mentions(part, fuzzy=True)
    guesses = [key for mention in found if mention.similarity < 100 for key in mention.keys]
    if pin and guesses and all(_is_far_starter(gazetteer, key, pin) for key in guesses):
        return index.mentions(part, fuzzy=False)
    return found


def _is_far_starter(gazetteer: Gazetteer, key: str, pin: Point) -> bool:
    """Whether a key is a starter district's, with no place in it near the pin."""
    if key == city_key(key) or not is_starter(key):
        return False
    return all(kilometres(one.centre, pin) > _SLIP_KM for one in gazetteer.within(key) if one.centre)


def is_contested(gazetteer: Gazetteer, verdict: Verdict) -> bool:
    """Whether several known cities have the verdict's name, and none is far larger than the rest."""
    towns = list(_known_namesakes(gazetteer, verdict).values())
    return len(towns) > 1 and not clear_favourite(towns, verdict.written or "", CLEAR_LEAD_ABROAD)


def _known_namesakes(gazetteer: Gazetteer, verdict: Verdict) -> dict[Place, Town]:
    """The known cities among a verdict's towns, the likeliest first."""
    known: dict[Place, Town] = {}
    for town in verdict.towns[:_MOST_NAMESAKES]:
        place = gazetteer.place_of(town, verdict.written)
        if place.level == "city" and gazetteer.get(place.key):
            known.setdefault(place, town)
    return known


def _listed(gazetteer: Gazetteer, verdict: Verdict) -> Place | None:
    """The place for the town that a verdict names.

    Of namesakes that nothing tells apart, a known one is meant, as most users follow one market.
    """
    if known := _known_namesakes(gazetteer, verdict):
        return None if is_contested(gazetteer, verdict) else next(iter(known))
    return gazetteer.place_of(verdict.town, verdict.written) if verdict.town else None


def _is_upheld(
    gazetteer: Gazetteer,
    known: Place,
    is_named: bool,
    listed: Place | None,
    verdict: Verdict,
    near: Point | None,
) -> bool:
    """Whether a place that was found by the gazetteer's own names stands against the rest of the evidence."""
    city = gazetteer.chain(known.key)[-1]
    town = gazetteer.town_of(city)
    if listed and city.holds(listed):
        return known != city or listed == city
    if listed is None:
        return is_named or not (town and verdict.postcode and is_postcode_elsewhere(verdict.postcode, town))
    if verdict.by == "name" and verdict.written:
        # A starter district is often a town to the list, under a name that the starter places lack.
        return is_starter(known.key) and known != city and (is_named or _is_close(known, listed.centre))
    if verdict.by == "postcode":
        return False
    return is_named or (verdict.by == "point" and _is_close(known, near))


def _is_shared(gazetteer: Gazetteer, listed: Place, said: list[Words]) -> bool:
    """Whether all that is said is the name of a district that several cities have."""
    mention = gazetteer.names(listed.key[:2]).named(said[0], fuzzy=False) if len(said) == 1 else None
    return mention is not None and sum(key != city_key(key) for key in mention.keys) > 1


def _is_close(place: Place, point: Point | None) -> bool:
    return bool(place.centre and point and kilometres(place.centre, point) <= 2 * NEXT_DOOR_KM)


def _narrow(gazetteer: Gazetteer, city: str, mentions: list[Mention]) -> str:
    """The key of the smallest place in a city that the mentions lead to.

    The last name leads, as an address ends with what is surest.
    """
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
    """The one place inside `key` that a mention can mean.

    A name that two places in the area share decides nothing, unless one of them holds the other.
    """
    if key in mention.keys:
        return None
    inside = sorted(inner for inner in mention.keys if inner.startswith(key + "/"))
    return inside[0] if inside and all(other.startswith(inside[0] + "/") for other in inside[1:]) else None


def _named_before(
    gazetteer: Gazetteer, city: str, key: str, mentions: list[Mention], last: Mention
) -> str | None:
    """The place that an address names before its last one, if that is to be taken instead.

    People draw districts loosely: "Oniru, Lekki" is in Oniru, although that is part of Victoria Island.
    """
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
    """Fills `places`, `neighbourhood`, `city`, and a missing country, postcode and pin."""
    gazetteer = gazetteer or _starter_gazetteer()
    point = own_point(listing)
    if point and listing.geo_precision is None:
        listing.geo_precision = "exact"
    place = named_place(listing, gazetteer)
    if point and listing.geo_precision in ("exact", "street"):
        place = _reconcile(place, gazetteer.at(point), gazetteer)
    verdict = weigh(clues_of(listing))
    is_known = place and gazetteer.get(place.key)
    chain = [] if place is None else gazetteer.chain(place.key) if is_known else [place]
    listing.places = [link.name for link in chain]
    listing.country = listing.country or (place and place.country) or verdict.country
    if not listing.postcode and country_of_postcode(verdict.postcode or ""):  # else it may be any number
        listing.postcode = verdict.postcode
    if not chain:
        return None
    listing.city = chain[-1].name
    if len(chain) > 1:
        listing.neighbourhood = chain[0].name
    elif words(listing.neighbourhood or "") == words(listing.city):  # a town is no part of itself
        listing.neighbourhood = None
    else:
        listing.neighbourhood = listing.neighbourhood or verdict.part
    if is_known and (listing.latitude is None or listing.longitude is None):
        _pin_to_centre(listing, chain)
    return place


def _reconcile(named: Place | None, bounded: Place | None, gazetteer: Gazetteer) -> Place | None:
    """Choose between the place that the text names and the one whose boundary holds the pin.

    A boundary beats the text, which can still name a smaller place inside it that has no boundary.
    """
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
