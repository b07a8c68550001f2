"""Whether a text that is much like a place's name is a slip for it, or the name of another place."""

import re

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from doorstep.places.place import Place, kilometres
from doorstep.places.starter import is_starter
from doorstep.places.towns.world import towns_named
from doorstep.places.words import COMPASS, NAME_ENDINGS, SIMILAR, Words

_SAME_SPOT_KM, _SAME_CITY_KM = 5, 40
_SAME_SOUND = {
    "ae": "a",
    "oe": "o",
    "ue": "u",
    "tz": "z",
    "ck": "k",
    "ph": "f",
    "th": "t",
    "ij": "i",
    "y": "i",
}
_SPELLINGS = re.compile("|".join(_SAME_SOUND))


def is_slip(written: Words, name: Words, place: Place) -> bool:
    """Whether what is written is a misspelling of a place's name.

    Kennington is one letter from Kensington, so likeness is not enough.
    Where a city's places are all known, a name that is none of them is likely to be a slip. Elsewhere it
    is likely to be one more place, unless it is the same name by ear.
    """
    one, other = "".join(written), "".join(name)
    if _markers(written) != _markers(name):
        return False
    if place.centre and place.country:
        gaps = [kilometres(town.centre, place.centre) for town in towns_named(one, place.country)]
        if gaps and min(gaps) <= _SAME_SPOT_KM and is_starter(place.key):
            return True
        if gaps and (place.level == "city" or min(gaps) <= _SAME_CITY_KM):
            return False
    if _by_ear(one)[0] != _by_ear(other)[0]:  # people seldom mistype a first letter: Obadore is not Badore
        return False
    if not (is_starter(place.key) or place.boundary):
        return _by_ear(one) == _by_ear(other) or (
            OSA.distance(one, other) == 1 and sorted(one) == sorted(other)
        )
    if OSA.distance(one, other) <= 1:
        return True
    for ending in NAME_ENDINGS:
        if one.endswith(ending) and other.endswith(ending):
            return fuzz.ratio(one.removesuffix(ending), other.removesuffix(ending)) >= SIMILAR
    return True


def _by_ear(name: str) -> str:
    return re.sub(r"(.)\1+", r"\1", _SPELLINGS.sub(lambda found: _SAME_SOUND[found[0]], name))


def _markers(name: Words) -> list[str]:
    return [word for word in name if word in COMPASS or word[0].isdigit() or len(word) == 1]
