"""Compares where two listings are: address, coordinates and named places."""

import re
from math import cos, hypot, radians

from rapidfuzz import fuzz

from doorstep.match.blocks import METRES_A_DEGREE
from doorstep.match.sketch import Sketch
from doorstep.places.address.parser import Address, street_spelling
from doorstep.places.address.words import STREET_ENDINGS

CLOSE_METRES = 200
FAR_METRES = 2000
SAME_BUILDING = frozenset({"same unit", "same house", "same building", "same number"})
_DIGITS = re.compile(r"\d+")


def metres_apart(a: Sketch, b: Sketch) -> tuple[float, float] | None:
    """The distance between two points, and how much of it their imprecision could explain."""
    if not a.point or not b.point:
        return None
    east = (a.point[1] - b.point[1] + 180) % 360 - 180
    degrees = hypot(a.point[0] - b.point[0], east * cos(radians(a.point[0])))
    return degrees * METRES_A_DEGREE, a.point[2] + b.point[2]


def address_level(a: Address, b: Address) -> str | None:
    if not a.name or not b.name:
        return "other unit" if a.unit and b.unit and a.unit != b.unit else None
    if a.number and b.number and a.number != b.number:
        return "other building"
    if not _same_street(a, b):
        if a.number and b.number:
            return "other street, same number"
        if a.unit and b.unit and a.unit != b.unit:
            return "other unit"
        # A name with neither a number nor a word like "street" may be a district's or a building's.
        return "other street" if (a.number or a.type) and (b.number or b.type) else "other name"
    return _door_level(a, b)


def _door_level(a: Address, b: Address) -> str:
    numbered = bool(a.number and b.number)
    # One portal's "33 A" is another's "33-A", so the suffix and the unit are also read together.
    door_a, door_b = (f"{one.suffix}{one.unit}".replace("/", "").replace("-", "") for one in (a, b))
    if door_a == door_b and (a.unit or b.unit):
        return "same unit"
    if a.unit and b.unit and a.unit != b.unit:
        return "other unit"
    if (a.unit or b.unit) and door_a.isalpha() and door_b.isalpha() and door_a[0] != door_b[0]:
        return "other unit"
    if not numbered:
        return "same street"
    if a.suffix == b.suffix:
        return "same building"
    if a.suffix and b.suffix:
        shorter, longer = sorted((a.suffix, b.suffix), key=len)
        return "same number" if longer.startswith(f"{shorter}/") else "other building"
    return "same number"


def _same_street(a: Address, b: Address) -> bool:
    if (a.type and b.type and a.type != b.type) or (
        a.direction and b.direction and a.direction != b.direction
    ):
        return False
    if a.name == b.name:
        return True
    if _DIGITS.findall(a.name) != _DIGITS.findall(b.name):
        return False
    if a.short_name == b.short_name and _has_initials(a.name, b.name):
        return True
    # "Poska" for "Jaan Poska", and slips of the keyboard.
    words_a, words_b = ({word for word in one.name.split() if len(word) > 1} for one in (a, b))
    shortened = bool(words_a and words_b) and (words_a < words_b or words_b < words_a)
    return (shortened and a.number == b.number != "") or fuzz.ratio(a.name, b.name) >= 90


def _has_initials(a: str, b: str) -> bool:
    """Whether one shortens the other's first names: `M. Nijhofflaan`."""
    pairs = [sorted(pair, key=len) for pair in zip(a.split()[:-1], b.split()[:-1], strict=False)]
    return all(whole == short or (len(short) < 3 and whole.startswith(short)) for short, whole in pairs)


def names_street(title: str, address: Address) -> bool:
    """Whether an advert with no address has another's street in its title."""
    if not (address.number or address.type) and not address.name.endswith(STREET_ENDINGS):
        return False
    return len(address.name) > 5 and f" {address.name} " in f" {street_spelling(title)} "


def distance_level(a: Sketch, b: Sketch) -> str | None:
    apart = metres_apart(a, b)
    if apart is None or apart[1] > FAR_METRES:  # a district's centre says nothing of closeness
        return None
    metres, slack = apart
    if metres <= CLOSE_METRES:
        return "within 200 m"
    return "within 500 m" if metres - slack <= 500 else "over 500 m"


def place_level(a: Sketch, b: Sketch) -> str | None:
    if a.postcode and a.postcode == b.postcode:
        # A Dutch, British or Canadian postcode is a few doors. One of digits alone is a district.
        return "same full postcode" if len(a.postcode) > 4 and not a.postcode.isdigit() else "same district"
    if a.places and b.places and (a.places[0] in b.places or b.places[0] in a.places):
        return "same district"
    if _other_city(a, b):
        return "other city"
    if a.postcode and b.postcode and len(a.postcode) == len(b.postcode):
        return "other district"
    return "other district" if a.places and b.places else None


def _other_city(a: Sketch, b: Sketch) -> bool:
    if not a.city or not b.city or a.city in b.city or b.city in a.city:
        return False
    return a.city not in b.places and b.city not in a.places
