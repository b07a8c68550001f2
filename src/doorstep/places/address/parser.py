"""Street, number and unit from an address as written, whether the number comes first or last."""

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

_NAMED_UNIT = re.compile(
    rf"(?:\b(?:{'|'.join(words.UNITS)})\b\.? ?(?:no\.? ?|#)?|# ?)"
    r"([a-z]{0,2}-?\d+(?:[-/.]\d+)?-?[a-z]?|[a-z])(?![\w'])",
    re.IGNORECASE,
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
_UNIT = re.compile(r"[ /-]*(\d{1,4}(?:[ .o-]{0,2}[a-z])?|[a-z]|hs|bg|i{2,3}|iv)(?= |$)")
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b")
_JOINED_TYPE = re.compile(r"(?<=\w{3}) ?(?:strasse|straat|str)\b")
_WORD = re.compile(r"[^\W_]+")
_DWELLINGS = ("apartment", "flat", "house", "room", "studio", "appartement", "huis", "kamer")
_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "hs": "h"}


class Address(NamedTuple):
    """Folded, and spelt one way. An empty part is unknown.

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
    def street(self) -> str:
        return " ".join(filter(None, (self.direction, self.name, self.type)))


def parse_address(text: str | None, country: str | None = None, places: Collection[str] = ()) -> Address:
    """`places` are the names of the areas around the address, which are then not taken for its street."""
    text = without_postcodes(re.sub(r"\(.*?\)", ",", fold((text or "")[:LONGEST])), country)
    text = _COUNT.sub(",", text)
    named_unit = _NAMED_UNIT.search(text)
    if named_unit:
        text = f"{text[: named_unit.start()]},{text[named_unit.end() :]}"
    areas = {fold(place) for place in places}
    parts = [part for piece in text.split(",") if (part := piece.strip(" .-")) and part not in areas]
    address = _first_numbered(parts, country_facts(country)) or _first_street(parts)
    return address._replace(unit=_plain_unit(named_unit[1])) if named_unit else address


def street_in(address: str, country: str | None = None) -> str | None:
    """As written, for a geocoder: `Kansikatu 8 A 28, Keskusta` gives `Kansikatu 8`."""
    pieces = split(address)
    for piece, following in zip(pieces, [*pieces[1:], ""], strict=False):
        part = words_in(piece)
        if not part or not ELSEWHERE.isdisjoint(part):
            continue
        door = parse_address(piece, country)
        if part[0] in _DWELLINGS:  # "Apartment Damrak 12"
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


def _first_numbered(parts: list[str], country: Country) -> Address | None:
    for index, part in enumerate(parts):
        following = parts[index + 1 :]
        if following and _BARE_NUMBER.fullmatch(part):  # "12, rue de la Paix"
            part = f"{part} {following[0]}"
        elif following and _BARE_NUMBER.fullmatch(following[0]):  # "Calle Mayor, 5, 3ºB"
            part = " ".join((part, *following[:2]))
        if address := _number_first(part, country) or _number_last(part, country):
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
        return street._replace(number=found["number"], suffix=suffix, unit=_plain_unit(slash))
    if unit and not slash and country.unit_after != "-" and re.fullmatch(r"-\d+", unit[0]):
        return street._replace(number=found["number"], suffix=f"{suffix}{unit[0]}")
    suffix = f"{suffix}/{slash}" if slash else suffix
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
    name = " ".join(words.NAMES.get(token, token) for token in tokens if token not in words.PARTICLES)
    return Address(_JOINED_TYPE.sub("str", name), kind, direction)


def _plain_unit(text: str) -> str:
    unit = "".join(_WORD.findall(re.sub(r"(?<=\d)o(?= ?[a-z])", "", text))).lstrip("0")  # º folds to o
    return _ROMAN.get(unit, unit)
