"""Street, number and unit from an address as written, whether the number comes first or last.

Stored listings and parcels are compared by the spellings that they were stored with, so a change to how a
street or a unit is read needs a migration.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

from doorstep.model.text import fold
from doorstep.places.address import words
from doorstep.places.address.postcodes import without_postcodes
from doorstep.places.countries import Country, country_facts
from doorstep.places.words import BUILDINGS, ELSEWHERE, NUMBERED, is_street, split
from doorstep.places.words import words as words_in

LONGEST = 300

_UNIT_NAME = r"(?P<unit>[a-z]{0,2}-?\d+(?:[-/.]\d+)?-?[a-z]?|[a-z])(?![\w'])"
_NAMED_UNIT = re.compile(
    rf"(?:\b(?:{'|'.join(words.UNITS)})\b\.? ?(?:no\.? ?|#)?|# ?){_UNIT_NAME}", re.IGNORECASE
)
_UNIT_AFTER_NUMBER = re.compile(
    r"(?:(?<=\d)|(?<=\d[a-z])|(?<=\d [a-z]))[ ,/]+"
    rf"(?:{'|'.join(map(re.escape, words.UNITS_AFTER_NUMBER))})(?:\.? |\.|(?=\d)){_UNIT_NAME}"
)
# A floor and its door: `3º B`, `2º 1ª`, `bajo A`, `2. tv`. The signs º and ª fold to letters.
_LANDING = re.compile(
    r"(?<=\w)[ ,-]+(?:(?P<floor>\d\d?)(?:\.?[oa°]|\.(?= ))|(?P<named>bajo|atico))[ .-]*"
    rf"(?P<door>{'|'.join(words.SIDES)}|[a-z]|\d\d?)a?\.?(?=,|$)"
)
_NUMBER_FIRST = re.compile(
    r"(?:(?:no|plot|house)\.? ?)?(?P<number>\d{1,5})(?P<suffix>[a-z]\b| ?(?:bis|ter)\b| 1/2)?"
    r"(?: ?[-/] ?(?P<second>\d{1,5})[a-z]?)? (?P<street>.*[^\W\d].*)"
)
_NUMBER_LAST = re.compile(
    r"(?P<street>.*?[^\W\d]{2}.*?)(?: (?:no|nr|n)\.?)?[ .](?!19\d\d \d)(?P<number>\d{1,4})"
    r"(?P<suffix> ?(?:bis|[a-z])\b)?(?:/(?P<slash>\w{1,4}))?(?P<rest>[ /-].*)?"
)
_COUNT = re.compile(rf"\b\d+[ -]?(?:{'|'.join(words.COUNTED)})\b(?: (?:flat|house|apartment))?(?: in| at)?")
_BARE_NUMBER = re.compile(r"(?:(?:no|nr|n)\.? ?)?\d{1,4} ?(?:bis|ter|[a-z])?")
_UNIT = re.compile(
    r"[ /-]*((?:[a-z][ -]?)?\d{1,4}(?:[ .-]{0,2}[a-z]|/\d{1,3})?|[a-z]|hs|huis|bg|i{2,3}|iv)(?= |$)"
)
_UNIT_AFTER_STREET = re.compile(r"\d{1,3}-?[a-z]|[a-z]{1,2}-\d{1,4}|ph\d*[a-z]?")  # "12 Main St, 4B"
_JOINED_DOOR = re.compile(r"(?<=\d) ([a-z])(?=\d{1,3}(?:,|$| ))|(?<=\d)(hs|bg)\b")  # "4 A5", "12hs"
_FLOOR_ALONE = re.compile(r"(?<=\d)[ ,]+\d\d?\.?[º°](?=,|$)")
# Its letters would pass for "Street", or for the end of "21st".
_DUTCH_POSTCODE = re.compile(r"\b[1-9]\d{3} ?(?:ST|ND|RD|TH)\b(?=,|$| (?:[A-Z][a-z]|'))")
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b")
_JOINED_TYPE = re.compile(r"(?<=\w{3}) ?(?:strasse|straat|str)\b")
_WORD = re.compile(r"[^\W_]+")
_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "hs": "h", "huis": "h"}


class Address(NamedTuple):
    """The parts of an address, folded and spelt one way. An empty part is unknown.

    `Flat 3, 12b North Main Street` has name `main`, type `st`, direction `n`, number `12`, suffix `b`
    and unit `3`. With no number, the name may be that of a building or an estate.
    """

    name: str = ""
    type: str = ""
    direction: str = ""
    number: str = ""
    suffix: str = ""
    unit: str = ""

    @property
    def short_name(self) -> str:
        """The name with an initial for its first names: `Martinus Nijhofflaan` as `M. Nijhofflaan`."""
        first, _, last = self.name.rpartition(" ")
        return f"{first[0]} {last}" if first and len(last) > 4 and last.isalpha() else self.name

    @property
    def street(self) -> str:
        return " ".join(filter(None, (self.direction, self.name, self.type)))


def parse_address(text: str | None, country: str | None = None, places: Collection[str] = ()) -> Address:
    """Read the street, number and unit of an address.

    `places` are the names of the areas around the address, which are then not taken for its street.
    """
    facts, text = country_facts(country), (text or "")[:LONGEST]
    if not facts.number_first:
        text = _FLOOR_ALONE.sub(",", _DUTCH_POSTCODE.sub(",", text))
    text = without_postcodes(re.sub(r"\(.*?\)", ",", fold(text)), country)
    text, unit = _take_unit(_COUNT.sub(",", text), facts)
    areas = {fold(place) for place in places}
    parts = [part for piece in text.split(",") if (part := _without_area(piece.strip(" .-"), areas))]
    address = _first_numbered(parts, facts) or _first_street(parts)
    return address._replace(unit=unit) if unit else address


def street_in(address: str, country: str | None = None) -> str | None:
    """The street and number as written, for a geocoder: `Kansikatu 8 A 28, Keskusta` gives `Kansikatu 8`."""
    pieces = split(address)
    for piece, following in zip(pieces, [*pieces[1:], ""], strict=False):
        part = words_in(piece)
        if not part or not ELSEWHERE.isdisjoint(part):
            continue
        door = parse_address(piece, country)
        if part[0] in words.DWELLINGS:  # "Apartment Damrak 12"
            piece = piece.partition(" ")[2]
        is_door = door.number and door.name.rpartition(" ")[2] not in BUILDINGS | NUMBERED
        number = re.search(rf"(?<=\D )0*{door.number}(?!\d)", piece) if is_door else None
        unit = _NAMED_UNIT.search(piece, 1)
        if number and not (unit and unit.start() < number.end()):
            return piece[: number.end()]
        if is_street(part):
            street = piece[: unit.start()].strip() if unit else piece
            return f"{street} {following}" if following.isdigit() and len(following) < 5 else street
    return None


def _take_unit(text: str, country: Country) -> tuple[str, str]:
    """The text without a unit that a word or a sign marks, and that unit."""
    if country.unit_after == "/":
        text = re.sub(r"(\d[a-z]?) m (?=\d)", r"\1 m. ", text)
    if found := _NAMED_UNIT.search(text) or _UNIT_AFTER_NUMBER.search(text):
        unit = found["unit"]
    elif not country.number_first and (found := _LANDING.search(text)) and _has_number(text[: found.start()]):
        unit = (found["floor"] or found["named"]) + words.SIDES.get(found["door"], found["door"])
    else:
        return (text if country.number_first else _JOINED_DOOR.sub(r" \1\2 ", text)), ""
    return f"{text[: found.start()]},{text[found.end() :]}", _plain_unit(unit)


def _has_number(text: str) -> bool:
    return any(map(str.isdigit, text))


def _without_area(part: str, areas: Collection[str]) -> str:
    """A street without the area after it: `Markt in Delft` gives `Markt`, but `Oude Delft` stays."""
    if part in areas or part in words.DWELLINGS:
        return ""
    for area in areas:
        if part.endswith(f" {area}"):
            street, _, link = part.removesuffix(f" {area}").rpartition(" ")
            if street and link in words.BEFORE_TOWN and not (len(link) == 1 and street[-1].isdigit()):
                return "" if street in words.DWELLINGS else street
    return part


def _first_numbered(parts: list[str], country: Country) -> Address | None:
    for index, part in enumerate(parts):
        following = parts[index + 1 :]
        if following and _BARE_NUMBER.fullmatch(part):  # "12, rue de la Paix"
            part = f"{part} {following[0]}"
        elif following and _BARE_NUMBER.fullmatch(following[0]) and not _number_first(part, country):
            part = " ".join((part, *following[:2]))  # "Calle Mayor, 5"
        street, _, last = part.rpartition(" ")
        after_type = street.count(" ") > 1 and street.rpartition(" ")[2] in words.TYPES
        if country.number_first and after_type and _UNIT_AFTER_STREET.fullmatch(last):
            part, following = street, [last]
        if address := _number_first(part, country) or _number_last(part, country):
            if (
                following
                and country.number_first
                and not address.unit
                and _UNIT_AFTER_STREET.fullmatch(following[0])
            ):
                return address._replace(unit=_plain_unit(following[0]))
            return address
    return None


def _number_first(part: str, country: Country) -> Address | None:
    found = _NUMBER_FIRST.fullmatch(part)
    if not found:
        return None
    street = _street(found["street"])
    is_postcode = len(found["number"]) >= (5 if country.number_first else 4)
    if not street.name or (is_postcode and not street.type and not country.five_digit_numbers):
        return None
    if not country.number_first and _NUMBER_LAST.fullmatch(part) and not street.type:
        return None  # "1 Mei Plein 4"
    if found["second"] and country.unit_before_number:
        return street._replace(number=found["second"], unit=found["number"])
    suffix = f"-{found['second']}" if found["second"] else (found["suffix"] or "").strip()
    return street._replace(number=found["number"].lstrip("0"), suffix=suffix)


def _number_last(part: str, country: Country) -> Address | None:
    found = _NUMBER_LAST.fullmatch(part)
    if not found or found["street"].split()[-1] in words.BEFORE_OTHER_NUMBERS:
        return None
    street = _street(found["street"])
    if country.number_first and not street.type:
        return None  # "Marina Gate 2" is a name
    suffix, slash = (found["suffix"] or "").strip(), found["slash"] or ""
    unit = _UNIT.match(found["rest"] or "")
    if slash and country.unit_after == "/":
        deeper = re.match(r"(?:/\w{1,4})*", found["rest"] or "")  # staircase, floor and door: "5/2/7"
        door = "/".join(map(_plain_unit, f"{slash}{deeper[0] if deeper else ''}".split("/")))
        return street._replace(number=found["number"], suffix=suffix, unit=door)
    if not slash and country.unit_after != "-" and (span := re.match(r"-\d+(?= |$)", found["rest"] or "")):
        suffix, unit = suffix + span[0], _UNIT.match(found["rest"], span.end())  # "5-7" is two houses
    elif slash:
        suffix = f"{suffix}/{slash}"
    if unit and suffix and re.fullmatch("[a-z]", unit[1]):
        suffix, unit = suffix + unit[1], None  # "4a B" is a staircase, which has many flats
    return street._replace(number=found["number"], suffix=suffix, unit=_plain_unit(unit[1]) if unit else "")


def _first_street(parts: list[str]) -> Address:
    streets = [_street(part.removeprefix("off ")) for part in parts if not re.match(r"\d{4}", part)]
    named = [street for street in streets if street.name]
    return next((street for street in named if street.type), named[0] if named else Address())


def _street(text: str) -> Address:
    text = _ORDINAL.sub("", text.replace("'", ""))
    tokens = _WORD.findall(text)
    if len(tokens) > 2 and tokens[0] == "st":
        tokens[0] = "saint"
    direction = kind = ""
    if len(tokens) > 2 and tokens[-1] in words.DIRECTIONS:
        direction = words.DIRECTIONS[tokens.pop()]
    if len(tokens) > 1 and tokens[-1] in words.TYPES:
        kind = words.TYPES[tokens.pop()]
    elif len(tokens) > 1 and tokens[0] in words.TYPES:
        kind = words.TYPES[tokens.pop(0)]
    if len(tokens) > 1 and tokens[0] in words.DIRECTIONS:
        direction = words.DIRECTIONS[tokens.pop(0)]
    return Address(street_spelling(" ".join(tokens)), kind, direction)


def street_spelling(folded: str) -> str:
    """Spell folded words as street names are compared: each in one form, and without particles."""
    kept = (words.NAMES.get(token, token) for token in folded.split() if token not in words.PARTICLES)
    return _JOINED_TYPE.sub("str", " ".join(kept))


def _plain_unit(text: str) -> str:
    unit = "".join(_WORD.findall(text)).lstrip("0")
    return _ROMAN.get(unit, unit)
