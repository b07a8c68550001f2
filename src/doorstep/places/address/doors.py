"""A United States address as rolls, courts and scanners write it, with its ranges and aliases."""

import re
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import OSA

from doorstep.model.text import fold
from doorstep.places.address.postcodes import read_ending
from doorstep.places.address.words import (
    US_DIRECTIONS,
    US_LAST_WORDS,
    US_NAMES,
    US_ORDINALS,
    US_TENS,
    US_TYPES,
    US_UNITS,
)

LONGEST = 400

_TYPE = "|".join(US_TYPES)
_PLAIN = re.compile(r"([1-9]\d{0,5}) ([a-z]{2}[a-z ]*|[nsew] [a-z ]{4,})")
_NOT_PLAIN = re.compile(rf"\b(?:{'|'.join(US_UNITS)}|aka|and|as|at|address|rear)\b")
_ALIAS = re.compile(
    r"\b(?:[af] ?[/.] ?k ?[/.] ?a\b\.?|k/a\b|aka\b|(?:also )?known as\b|located at\b|street address\b)|[;()]"
    rf"|(?:\b(?:{_TYPE})\b\.?,? )(?=(?:and|&) \d)"
    r"|(?<=\d-\d\d)(?:/| and | & )(?=\d+-\d)"
)
_UNIT = re.compile(
    rf"(?:\b(?:{'|'.join(US_UNITS)})\b[ .:]*(?:no\b\.?|number|#)?|#) ?"
    rf"([a-z]{{0,3}}-?\d[\w-]*|[a-z]{{1,2}}\b)"
)
_BUILDING = re.compile(r"\b(?:bldg|building)\W+\w{1,3}\b(?=\W*(?:unit|apt|apartment|suite|ste|#))")
_GRID_NUMBER = re.compile(r"([nsew]\d{1,3}) ?([nsew])(\d{3,5}) ")  # W156N11500, as in Wisconsin
_QUARTER_APART = re.compile(r", ?([ns])\.? ?([ew])\b\.?(?=,|$)")  # K Street, N.W.
_NO_NUMBER = re.compile(r"^\W*(?:no ?#|no number|n/a|vacant (?:lot|land)(?: on)?|0+\b)\W*")
# The street may itself be a number, so a second number counts only if a name is left after it.
_STREET_FOLLOWS = rf"(?= ?[a-z]?[ ,-]| 1/)(?!\W* (?:th|nd|{_TYPE})\b\.?(?! [a-z]+ (?:{_TYPE})\b| [a-z]\b))"
_NUMBERS = re.compile(
    r"(?<![\w/-])(?P<first>\d{1,6})(?!\d|st\b|nd\b|rd\b|th\b)"
    rf"(?P<more>(?:[a-z]?(?: ?[-/&,] ?|,? and | to | thru | )(?!1/)\d{{1,6}}{_STREET_FOLLOWS})*)"
    r"(?P<suffix> 1/2?(?= )|-?[a-z](?![a-z'])| [a-df-mp-rt-vx-z](?! (?:st|street|ave|avenue)\W+[ns][ew]\b)"
    r"(?= \w\w+\W* \w| \d\W* \w| [nsew]\W* \w))?"
)
_BARE_UNIT = re.compile(r"[a-z]{0,2}\d{1,4}[a-z]{0,2}|[a-z]")
_SPELT_OUT = {"n": "north", "s": "south", "e": "east", "w": "west"}
_NUMBERED_ROAD = re.compile(
    r"(?:(?P<minor>\b(?:county|co|township|twp) (?:route|rte?|highway|hwy|road|rd)|(?:^|(?<=^[nsew] ))cr)"
    r"|\b(?:(?:state|st|us|u s|farm to market) (?:route|rte?|highway|hwy|road|rd)"
    r"|farm to market|sr|us|fm|route|rte?|highway|hwy)) (?P<number>\d+[a-z]?\b)"
    r"(?: (?:road|rd|highway|hwy)\b)?"
)
_ORDINAL = re.compile(r"\b0*(\d+)(?:st|nd|rd|th|tm|d|h|t)\b|\b(\d+) (?:nd|th)\b")
_SPELT_ORDINAL = re.compile(rf"\b({'|'.join(US_TENS)}) ?({'|'.join(US_ORDINALS[:9])})\b")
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
    """The parts of a street's name. An empty one is unknown.

    `North Rock Hill Avenue` has direction `n`, name `rockhill` and type `ave`.
    """

    direction: str
    name: str
    type: str

    @property
    def key(self) -> str:
        return f"{self.name} {self.type}"

    @property
    def whole(self) -> str:
        """The street's name with its direction, for when that is part of it, as in West Wood and Westwood."""
        return _SPELT_OUT.get(self.direction, self.direction) + self.name


class Door(NamedTuple):
    numbers: tuple[str, ...]  # as written: none, one, or the parts of `45-47` or `104-47`
    suffix: str  # of 12A or 12 1/2
    street: Street
    unit: str
    town: str


def read_doors(address: str) -> list[Door]:
    """Read each address that a text gives a property, such as both of a corner's."""
    text = fold(address[:LONGEST].replace("½", " 1/2"))
    if (plain := _PLAIN.fullmatch(text)) and not _NOT_PLAIN.search(text):  # most rows of a roll
        return [_door((plain[1],), "", plain[2], "")]
    text = _QUARTER_APART.sub(r" \1\2", _BUILDING.sub("", read_ending(text).before))
    text = re.sub(r"^one (?=\w+ \w)", "1 ", text)
    unit = found[1] if (found := _UNIT.search(text.replace("no #", ""))) else ""
    text = _ALIAS.sub(
        lambda alias: f"{alias[0] if alias[0][0].isalpha() and alias[0].endswith(' ') else ''}\n", text
    )
    doors: list[Door] = []
    waiting: list[Door] = []  # the 21 of "21 a/k/a 23 Elm Street"
    for alias in text.split("\n"):
        door = _read_alias(_UNIT.sub(",", _NO_NUMBER.sub("", alias)), unit)
        if door.street.name:
            doors += [door, *(door._replace(numbers=one.numbers, suffix=one.suffix) for one in waiting)]
        waiting = [door] if door.numbers and not door.street.name else []
    numbered = [door for door in doors if door.numbers]
    town = next((door.town for door in reversed(doors) if door.town), "")
    return [door._replace(town=town) for door in dict.fromkeys(numbered or doors[:1])]


def _read_alias(text: str, unit: str) -> Door:
    text = text.strip(" ,:.")
    if grid := _GRID_NUMBER.match(text):
        return _door((grid[3].lstrip("0") or "0",), grid[1] + grid[2], text[grid.end() :], unit)
    found = _NUMBERS.search(f"{text} ")
    before = text[: found.start()].split() if found else []
    is_street = found and (
        (before and (before[-1] in US_DIRECTIONS or before[-1] in US_TYPES or before[-1] in ("route", "rt")))
        or text[found.end() :].partition(",")[0].strip(" .") in US_TYPES
        or (before and not re.match(r"\W*\w", text[found.end() :].partition(",")[0]))
    )
    if not found or is_street:
        return _door((), "", text, unit)
    numbers = (str(int(found["first"])), *re.findall(r"\d+", found["more"]))
    suffix, rest = (found["suffix"] or "").strip(" -"), text[found.end() :]
    if suffix in ("n", "s", "e", "w") and re.match(r" ?\d", rest):  # 220W 148th Street
        suffix, rest = "", f"{suffix} {rest}"
    return _door(numbers, "1/2" if suffix.startswith("1/") else suffix, rest, unit)


def _door(numbers: tuple[str, ...], suffix: str, text: str, unit: str) -> Door:
    first, *others = text.strip(" ,").split(",")
    street, after = _read_street(first)
    parts = [part for part in (after, *(other.strip(" .") for other in others)) if part]
    if parts and _BARE_UNIT.fullmatch(word := parts[0].split()[0]):
        unit, parts[0] = unit or word, parts[0].removeprefix(word).strip()
    town = next((part for part in parts if part and not any(map(str.isdigit, part))), "")
    return Door(numbers, suffix, street, unit.replace("-", "").lstrip("0"), town)


@lru_cache(maxsize=100_000)
def _read_street(text: str) -> tuple[Street, str]:
    """Read a street from folded text with no commas, and return the words after it too."""
    text = _GLUED.sub(" ", re.sub(r"[^a-z\d]+", " ", text.replace("'", "")))
    text = _MISREAD_ORDINAL.sub(lambda found: found[0].translate(_AS_DIGITS), text)
    text = _ORDINAL.sub(lambda found: found[1] or found[2], text)
    text = _SPELT_ORDINAL.sub(lambda found: f"{US_TENS.index(found[1]) + 2}{US_NAMES[found[2]]}", text)
    text = _QUARTER.sub(lambda found: found[1][0] + found[2][0], _KING.sub("mlk", text.strip()))
    words = _NUMBERED_ROAD.sub(_as_a_route, text).split()
    if len(words) > 1 and US_TYPES.keys().isdisjoint(words):
        words[-1] = _mended_type(words[-1])
    end = _end_of_name(words)
    name, after = words[:end], words[end:]
    kind = US_TYPES[after.pop(0)] if after and after[0] in US_TYPES else ""
    directions = []
    if len(name) > 1 and name[0] in US_DIRECTIONS:
        directions.append(name.pop(0))
    if directions and len(name) > 1 and name[0].isdigit() and name[1] in US_DIRECTIONS:  # a grid: S 400 E
        name, after = [name[0], US_DIRECTIONS[name[1]]], name[2:] + after
    elif not kind and len(name) > 1 and name[-1] in US_DIRECTIONS and name[0] not in US_TYPES:
        directions.append(name.pop())
    # In "Main St West Haven" the direction is the town's.
    if after and after[0] in US_DIRECTIONS and (len(after) == 1 or len(after[0]) < 3):
        directions.append(after.pop(0))
    if len(name) == 1 and len(name[0]) > 2 and name[0] in US_DIRECTIONS:
        name = [US_DIRECTIONS[name[0]]]
    spelt = "".join(US_NAMES.get(word) or US_TYPES.get(word, word) for word in name)
    return Street(US_DIRECTIONS[directions[0]] if directions else "", spelt, kind), " ".join(after)


def _as_a_route(found: re.Match[str]) -> str:
    """Spell a numbered route so that County Road 48 and State Route 48 stay two roads."""
    return f"route{found['number']} {'rd' if found['minor'] else 'hwy'}"


def _mended_type(word: str) -> str:
    """The street type that a word such as `cirlce` or `avenu` is a slip for, or else the word."""
    slips = (kind for kind in US_TYPES if len(kind) > 5 and OSA.distance(word, kind, score_cutoff=1) == 1)
    return next(slips, word)


def _end_of_name(words: list[str]) -> int:
    first = 1 if len(words) > 2 and words[0] in US_DIRECTIONS else 0
    if len(words) > first + 1 and US_TYPES.get(words[first]) == "ave" and len(words[first + 1]) == 1:
        return first + 2  # Avenue M
    types = [at for at in range(1, len(words)) if _is_a_type(words, at)]
    if not types:
        return max(
            (at + 1 for at, word in enumerate(words) if at and word in US_LAST_WORDS), default=len(words)
        )
    end = next((at for at in types if at > first), types[0])
    # Of Park Place Drive, only the last word is the type. "St" after a type starts a town.
    while end + 1 in types and words[end + 1] not in ("st", "la"):
        end += 1
    return end


def _is_a_type(words: list[str], at: int) -> bool:
    """Whether a word is a street's type, unlike the La of Via La Paz or the St of Old St Charles Road."""
    word, following = words[at], words[at + 1 :]
    if word == "la":
        return not (following and following[0].isalpha() and len(following[0]) > 2)
    is_saint = word == "st" and words[at - 1] in _BEFORE_A_SAINT and not US_TYPES.keys().isdisjoint(following)
    return word in US_TYPES and not is_saint
