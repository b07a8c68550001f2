"""Compares two listings field by field. A field that either lacks gives no evidence."""

import re
from bisect import bisect_right
from functools import lru_cache

from rapidfuzz import fuzz

from doorstep.match.boilerplate import Common, copies
from doorstep.match.location import SAME_BUILDING, address_level, distance_level, names_street, place_level
from doorstep.match.sketch import Sketch, side_by_side
from doorstep.match.text import PHRASES_KEPT

Levels = dict[str, str]  # field -> how it compares, in the words that the model weighs and people read

FEWEST_PHRASES = 6
# What points to one home, to one building, and to a few. Without any, a price and a size fit many homes.
_TELLING = frozenset(
    {
        ("address", "same unit"),
        ("address", "same house"),
        ("description", "same"),
        ("photos", "several in common"),
        ("reference", "same"),
        ("row", "repeated"),
    }
)
_ONE_BUILDING = _TELLING | {
    *(("address", level) for level in SAME_BUILDING),
    ("description", "same but brief"),
    ("description", "alike"),
}
_A_FEW_BUILDINGS = _ONE_BUILDING | {
    ("address", "same street"),
    ("distance", "within 200 m"),
    ("place", "same full postcode"),
    ("agent", "same"),
    ("photos", "one in common"),  # which may be a placeholder, or the front of the building
}
SAME_SIZE = ("same", "same to the decimal")
_RECOUNTED = {("price", "same"), ("rooms", "one apart")}
_BARE_NUMBER = re.compile(r"\b\d+[a-z]?\b")  # "4b" may name a flat; "4br" is a count, compared elsewhere
_WORD = re.compile(r"\b[^\W\d]+\b")


def compare(a: Sketch, b: Sketch, common: Common) -> Levels:
    """How far two adverts agree, as a level for each field. `common` is what `a` shares with other homes."""
    if a.row_key and a.row_key == b.row_key and a.prices[:1] == b.prices[:1]:
        return {"row": "repeated"}
    # Side by side on one portal, neighbours are likelier than copies.
    neighbours = side_by_side(a, b)
    new_building = neighbours and common.new_building
    if new_building:  # its flats share their words and renders, whether or not another has shown that yet
        common = Common(set(a.phrases), set(a.photos), set(a.photo_urls), True, common.reference)
    agent = agent_level(a, b)
    description = _description(a, b, agent, common)
    levels = {
        **_whereabouts(a, b),
        "price": _price(a, b),
        "size": _size(a, b),
        "rooms": rooms_level(a, b),
        "bathrooms": _count(a.bathrooms, b.bathrooms),
        "floor": _count(a.floor, b.floor),
        "type": _type(a, b),
        "portal": _portal(a, b),
        "listed": _listed(a, b),
        "agent": agent,
        "reference": _reference(a, b, agent, common),
        "title": _title(a, b, common.title or description == "only boilerplate"),
        "description": description,
        "photos": _photos(a, b, common),
    }
    known = {field: level for field, level in levels.items() if level}
    if known.get("price") == "same" and a.round_price and b.round_price:
        known["rarity"] = "a round price"
    elif known.get("price") == "same" and a.odd_price and b.odd_price and not neighbours:
        known["rarity"] = "an odd price"
    if neighbours and known.items() >= _RECOUNTED and known.get("size") in SAME_SIZE:
        # Twin flats have one layout. This is one flat that is posted twice, to be found by more searches.
        known["portal"] = "same, under two counts of rooms"
    if new_building:
        known["building"] = "new"
    if (_ONE_BUILDING if neighbours else _A_FEW_BUILDINGS).isdisjoint(known.items()):
        known["basis"] = "figures alone"
    return known


def names_one_property(levels: Levels) -> bool:
    """Whether the evidence goes beyond a building and its figures."""
    return not _TELLING.isdisjoint(levels.items())


def _whereabouts(a: Sketch, b: Sketch) -> dict[str, str | None]:
    """The levels for where two adverts are.

    Address, distance and place mostly say one thing, so only the most exact agreement counts.
    """
    address = address_level(a.address, b.address)
    if address is None and (names_street(a.title, b.address) or names_street(b.title, a.address)):
        address = "same street"
    distance, place = distance_level(a, b), place_level(a, b)
    if address in SAME_BUILDING:
        if address == "same building" and a.property_type == b.property_type == "house":
            address = "same house"
        elif address == "same unit" and "room" in (a.property_type, b.property_type):
            address = "same building"  # a flat's rooms share its address
        return {"address": address, "place": "other city" if place == "other city" else None}
    if distance == "within 200 m":
        return {
            "address": None if address in ("same street", "other name") else address,
            "distance": distance,
        }
    if address == "same street" and place == "same district":
        place = None
    return {"address": address, "distance": distance, "place": place}


def _price(a: Sketch, b: Sketch) -> str | None:
    if not a.prices or not b.prices or (a.currency != b.currency and a.currency and b.currency):
        return None
    gap = min([abs(one - other) / max(one, other, 1) for one in a.prices for other in b.prices])
    if gap < 0.00005:
        return "same"
    if gap <= 0.05:
        return "within 3%" if gap <= 0.03 else "within 5%"
    return "within 15%" if gap <= 0.15 else "over 15% apart"


def _size(one: Sketch, other: Sketch) -> str | None:
    if not (a := one.area) or not (b := other.area):
        return None
    gap = abs(a - b)
    if a % 1 and b % 1 and gap < 0.06:
        return "same to the decimal"
    if one.submitted or other.submitted:  # by the gap alone, so that a closer copy never fares better
        if gap <= 0.5:
            return "same"
    elif a % 1 and b % 1:
        if one.source == other.source and gap <= 0.08 * max(a, b):
            return "exact but different, on one portal"
    elif gap <= 0.5:
        return "same"
    elif gap < 1 and not min(a, b) % 1:
        return "same if cut short"
    gap /= max(a, b)
    if gap <= 0.03:
        return "within 3%"
    return "within 8%" if gap <= 0.08 else "over 8% apart"


def rooms_level(a: Sketch, b: Sketch) -> str | None:
    pairs = ((a.bedrooms, b.bedrooms), (a.rooms, b.rooms))
    if gaps := [abs(one - other) for one, other in pairs if one is not None and other is not None]:
        # Agents count a study or a double living room either way.
        return "same" if max(gaps) < 1 else "one apart" if max(gaps) < 2 else "different"
    for rooms, bedrooms in ((a.rooms, b.bedrooms), (b.rooms, a.bedrooms)):
        if rooms is not None and bedrooms is not None:
            return "fit the bedrooms" if 0 <= rooms - bedrooms <= 2 else "different"
    return None


def _count(a: float | None, b: float | None) -> str | None:
    if a is None or b is None:
        return None
    return "same" if abs(a - b) < 1 else "different"


def _type(a: Sketch, b: Sketch) -> str | None:
    if a.property_type == b.property_type:
        return "both rooms" if a.property_type == "room" else None  # one house holds many alike
    types = {a.property_type, b.property_type}
    return None if None in types or types == {"studio", "apartment"} else "different"


def _portal(a: Sketch, b: Sketch) -> str:
    if a.source != b.source:
        return "different"
    if not side_by_side(a, b):
        return "same, one after the other"
    return "same, listed on one day" if a.day and a.day == b.day else "same"


def _listed(a: Sketch, b: Sketch) -> str | None:
    if a.day is None or b.day is None or a.source == b.source:
        return None
    return "within 2 days" if abs(a.day - b.day) <= 2 else "at other times"


def agent_level(a: Sketch, b: Sketch) -> str | None:
    if not a.agent or not b.agent:
        return None
    return "same" if a.agent == b.agent or fuzz.token_set_ratio(a.agent, b.agent) >= 85 else "different"


def _reference(a: Sketch, b: Sketch, agent: str | None, common: Common) -> str | None:
    if not a.reference or not b.reference:
        return None
    if a.reference != b.reference:
        # Some portals show their own number as the reference, so only one portal's are comparable.
        return "different at one agent" if agent == "same" and a.source == b.source else None
    if common.reference:
        return "shared with other homes"
    return "same" if agent == "same" or len(a.reference) >= 6 else "same but short"


def _title(a: Sketch, b: Sketch, from_template: bool) -> str | None:
    if not a.title or not b.title:
        return None
    (form_a, words_a), (form_b, words_b) = _title_form(a.title), _title_form(b.title)
    if a.title != b.title and form_a == form_b:
        return "same but for a number"
    likeness = fuzz.token_sort_ratio(a.title, b.title)
    if likeness < 70:
        return "different"
    if from_template or min(words_a, words_b) < 4:
        return "alike but commonplace" if a.source != b.source else "commonplace on one portal"
    return "same" if likeness >= 90 else "alike"


@lru_cache(maxsize=4096)
def _title_form(title: str) -> tuple[str, int]:
    """The title without its bare numbers, and how many words it has."""
    return _BARE_NUMBER.sub("#", title), len(_WORD.findall(title))


def _description(a: Sketch, b: Sketch, agent: str | None, common: Common) -> str | None:
    if len(a.phrases) < FEWEST_PHRASES or len(b.phrases) < FEWEST_PHRASES:
        return None
    # Two samples are comparable only up to the hash at which the first full one stops.
    ceiling = min(one.phrases[-1] if len(one.phrases) == PHRASES_KEPT else 2**32 for one in (a, b))
    own_a, own_b = (set(one.phrases[: bisect_right(one.phrases, ceiling)]) - common.phrases for one in (a, b))
    fewest = min(len(own_a), len(own_b))
    if fewest < FEWEST_PHRASES / 2:
        return "only boilerplate" if common.phrases else None
    shared = len(own_a & own_b)
    if shared >= 0.75 * fewest and shared >= FEWEST_PHRASES:
        return "same" if shared >= 2 * FEWEST_PHRASES else "same but brief"
    if shared >= 0.4 * fewest:
        return "alike"
    # The little that boilerplate leaves may be only a line that was written for each portal.
    telling = a.source == b.source or fewest > PHRASES_KEPT / 4
    return "different at one agent" if agent == "same" and telling else "different"


def _photos(a: Sketch, b: Sketch, common: Common) -> str | None:
    if not (a.photos and b.photos) and not (a.photo_urls and b.photo_urls):
        return None
    copied = copies(a.photos, b.photos)
    linked = set(a.photo_urls).intersection(b.photo_urls)
    shared = max(len(copied - common.photos), len(linked - common.photo_urls))
    if shared:
        return "one in common" if shared == 1 else "several in common"
    if copied or linked:
        return "shared with other homes"
    return "none in common" if a.photos and b.photos else None
