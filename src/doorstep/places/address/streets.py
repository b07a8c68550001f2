"""A street's direction, name and type, and whatever follows them."""

import re
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import OSA

from doorstep.places.address.words import DIRECTIONS, IN_NAMES, LAST_WORDS, ORDINALS, TENS, TYPES

_SPELT_OUT = {"n": "north", "s": "south", "e": "east", "w": "west"}
_NUMBERED_ROAD = re.compile(
    r"(?:(?P<minor>\b(?:county|co|township|twp) (?:route|rte?|highway|hwy|road|rd)|(?:^|(?<=^[nsew] ))cr)"
    r"|\b(?:(?:state|st|us|u s|farm to market) (?:route|rte?|highway|hwy|road|rd)"
    r"|farm to market|sr|us|fm|route|rte?|highway|hwy)) (?P<number>\d+[a-z]?\b)"
    r"(?: (?:road|rd|highway|hwy)\b)?"
)
_ORDINAL = re.compile(r"\b0*(\d+)(?:st|nd|rd|th|tm|d|h|t)\b|\b(\d+) (?:nd|th)\b")
_SPELT_ORDINAL = re.compile(rf"\b({'|'.join(TENS)}) ?({'|'.join(ORDINALS.split()[:9])})\b")
_QUARTER = re.compile(r"\b(n|north|s|south) (e|east|w|west)\b(?= \w+ \w| \d|$)")
_KING = re.compile(
    r"\b(?:(?:rev )?dr )?(?:martin luther king|martin l king|m ?l king|m ?l ?k)\b(?: j(?:unio)?r\b)?"
)
_BEFORE_A_SAINT = ("old", "new", "mount", "mt", "port", "fort", "ft")
# A scanner reads 1 as I or l, 5 as S and 0 as O.
_MISREAD_ORDINAL = re.compile(r"\b(?:[il](?=st\b)|[\dilso]{0,2}[\do](?=th\b)|[ils]\d(?=(?:st|nd|rd)\b))")
_AS_DIGITS = str.maketrans("ilso", "1150")
_GLUED = re.compile(
    r"(?<=[a-z\d]{2})(?=(?:street|avenue|boulevard)\b)|(?<=\bstreet)(?=[a-z]{3})|(?<=parkway)(?=[a-z]{3})"
)


class Street(NamedTuple):
    """`North Rock Hill Avenue` has direction `n`, name `rockhill` and type `ave`. Empty is unknown."""

    direction: str
    name: str
    type: str

    @property
    def key(self) -> str:
        return f"{self.name} {self.type}"

    @property
    def whole(self) -> str:
        """For a direction that is really part of the name, as in West Wood and Westwood."""
        return _SPELT_OUT.get(self.direction, self.direction) + self.name


@lru_cache(maxsize=100_000)
def read_street(text: str) -> tuple[Street, str]:
    """From folded text with no commas. Also returns the words after the street: a unit, or a town."""
    text = _GLUED.sub(" ", re.sub(r"[^a-z\d]+", " ", text.replace("'", "")))
    text = _MISREAD_ORDINAL.sub(lambda found: found[0].translate(_AS_DIGITS), text)
    text = _ORDINAL.sub(lambda found: found[1] or found[2], text)
    text = _SPELT_ORDINAL.sub(lambda found: f"{TENS.index(found[1]) + 2}{IN_NAMES[found[2]]}", text)
    text = _QUARTER.sub(lambda found: found[1][0] + found[2][0], _KING.sub("mlk", text.strip()))
    words = _NUMBERED_ROAD.sub(_as_a_route, text).split()
    if len(words) > 1 and TYPES.keys().isdisjoint(words):
        words[-1] = _mended_type(words[-1])
    end = _end_of_name(words)
    name, after = words[:end], words[end:]
    kind = TYPES[after.pop(0)] if after and after[0] in TYPES else ""
    directions = []
    if len(name) > 1 and name[0] in DIRECTIONS:
        directions.append(name.pop(0))
    if directions and len(name) > 1 and name[0].isdigit() and name[1] in DIRECTIONS:  # a grid: S 400 E
        name, after = [name[0], DIRECTIONS[name[1]]], name[2:] + after
    elif not kind and len(name) > 1 and name[-1] in DIRECTIONS and name[0] not in TYPES:
        directions.append(name.pop())
    # In "Main St West Haven" the direction is the town's.
    if after and after[0] in DIRECTIONS and (len(after) == 1 or len(after[0]) < 3):
        directions.append(after.pop(0))
    if len(name) == 1 and len(name[0]) > 2 and name[0] in DIRECTIONS:
        name = [DIRECTIONS[name[0]]]
    spelt = "".join(IN_NAMES.get(word) or TYPES.get(word, word) for word in name)
    return Street(DIRECTIONS[directions[0]] if directions else "", spelt, kind), " ".join(after)


def _as_a_route(found: re.Match[str]) -> str:
    """County Road 48 and State Route 48 are two roads."""
    return f"route{found['number']} {'rd' if found['minor'] else 'hwy'}"


def _mended_type(word: str) -> str:
    """`cirlce` and `avenu` are types, where a street has no other."""
    slips = (kind for kind in TYPES if len(kind) > 5 and OSA.distance(word, kind, score_cutoff=1) == 1)
    return next(slips, word)


def _end_of_name(words: list[str]) -> int:
    first = 1 if len(words) > 2 and words[0] in DIRECTIONS else 0
    if len(words) > first + 1 and TYPES.get(words[first]) == "ave" and len(words[first + 1]) == 1:
        return first + 2  # Avenue M
    types = [at for at in range(1, len(words)) if _is_a_type(words, at)]
    if not types:
        return max((at + 1 for at, word in enumerate(words) if at and word in LAST_WORDS), default=len(words))
    end = next((at for at in types if at > first), types[0])
    # Of Park Place Drive, only the last word is the type. "St" after a type starts a town.
    while end + 1 in types and words[end + 1] not in ("st", "la"):
        end += 1
    return end


def _is_a_type(words: list[str], at: int) -> bool:
    """Not the La of Via La Paz, nor the St of Old St Charles Road."""
    word, following = words[at], words[at + 1 :]
    if word == "la":
        return not (following and following[0].isalpha() and len(following[0]) > 2)
    is_saint = word == "st" and words[at - 1] in _BEFORE_A_SAINT and not TYPES.keys().isdisjoint(following)
    return word in TYPES and not is_saint
