"""The house numbers, street and unit of an address, and of each of its aliases."""

import re
from typing import NamedTuple

from doorstep.model.text import fold
from doorstep.places.address.locality import read_locality
from doorstep.places.address.streets import Street, read_street
from doorstep.places.address.words import DIRECTIONS, TYPES, UNIT_WORDS

LONGEST = 400

_TYPE = "|".join(TYPES)
_PLAIN = re.compile(r"([1-9]\d{0,5}) ([a-z]{2}[a-z ]*|[nsew] [a-z ]{4,})")
_NOT_PLAIN = re.compile(rf"\b(?:{'|'.join(UNIT_WORDS)}|aka|and|as|at|address|rear)\b")
_ALIAS = re.compile(
    r"\b(?:[af] ?[/.] ?k ?[/.] ?a\b\.?|k/a\b|aka\b|(?:also )?known as\b|located at\b|street address\b)|[;()]"
    rf"|(?:\b(?:{_TYPE})\b\.?,? )(?=(?:and|&) \d)"
    r"|(?<=\d-\d\d)(?:/| and | & )(?=\d+-\d)"
)
_UNIT = re.compile(
    rf"(?:\b(?:{'|'.join(UNIT_WORDS)})\b[ .:]*(?:no\b\.?|number|#)?|#) ?"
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


class Door(NamedTuple):
    numbers: tuple[str, ...]  # as written: none, one, or the parts of `45-47` or `104-47`
    suffix: str  # of 12A or 12 1/2
    street: Street
    unit: str
    town: str


def read_doors(address: str) -> list[Door]:
    """One for each address that the text gives the property, such as both of a corner's."""
    text = fold(address[:LONGEST].replace("½", " 1/2"))
    if (plain := _PLAIN.fullmatch(text)) and not _NOT_PLAIN.search(text):  # most rows of a roll
        return [_door((plain[1],), "", plain[2], "")]
    text = _QUARTER_APART.sub(r" \1\2", _BUILDING.sub("", read_locality(text).before))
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
        (before and (before[-1] in DIRECTIONS or before[-1] in TYPES or before[-1] in ("route", "rt")))
        or text[found.end() :].partition(",")[0].strip(" .") in TYPES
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
    street, after = read_street(first)
    parts = [part for part in (after, *(other.strip(" .") for other in others)) if part]
    if parts and _BARE_UNIT.fullmatch(word := parts[0].split()[0]):
        unit, parts[0] = unit or word, parts[0].removeprefix(word).strip()
    town = next((part for part in parts if part and not any(map(str.isdigit, part))), "")
    return Door(numbers, suffix, street, unit.replace("-", "").lstrip("0"), town)
