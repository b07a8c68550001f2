"""What a column's first cells say about the field that its header suggests."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from doorstep.model.text import fold
from doorstep.places.address.postcodes import read_town, state_code, zip_code
from doorstep.places.address.words import US_DIRECTIONS, US_LAST_WORDS, US_NAMES, US_TYPES

VALUES = ("value", "land_value", "building_value")

_DIGIT = re.compile(r"\d").search
_NAME = re.compile(r"(?!(?:yes|no|true|false)$).*[^\W\d]{2}", re.I).match
_BOX = re.compile(r"\b(?:p\W*o\W*box|c/o)\b", re.I).search
_SUIT = re.compile(r"[A-Z]{1,3}[- ]?20\d\d-\d+|(?:20)?\d\d[- ]?[A-Z]{2}[- ]?\d{3,}").fullmatch
_STREET_TYPES = {*US_TYPES, *US_LAST_WORDS, *US_NAMES}
# `Location` may be coordinates, `Fine` may say yes or no, and `Suffix` may be a house number's.
_LOOKS_RIGHT: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("parcel_id", "house_number", "amount", *VALUES), _DIGIT),
    **dict.fromkeys(("owner", "second_owner", "previous_owner", "mail_town"), _NAME),
    "address": re.compile(r"(?!point ?\()(?:\w.*)?[a-z]{2}|\d+ [nsew] \d", re.I).match,
    "date": re.compile(r"(?=.*\d).{1,60}$").match,
    "direction": lambda text: fold(text).replace(".", "") in US_DIRECTIONS,
    "street_type": lambda text: fold(text).rstrip(".") in _STREET_TYPES,
    "town": re.compile(r"(?!(?:apt|unit|ste|suite|lot)\b)[^\W\d]", re.I).match,
    "state": state_code,
    "postcode": lambda text: zip_code(text.rpartition(" ")[2]) or zip_code(text),
}


def holds(field: str, texts: Sequence[str]) -> bool:
    """A few bad cells are those rows' fault, and not the column's."""
    if field not in _LOOKS_RIGHT or (field in ("date", "amount", "owner", *VALUES) and len(texts) < 3):
        return True
    return sum(bool(_LOOKS_RIGHT[field](text)) for text in texts) >= len(texts) / 4


def weight(field: str, texts: Sequence[str]) -> int:
    """How much a column has to say. An id says nothing by repeating itself, nor a value by being 0."""
    if field == "parcel_id":
        return len(set(texts))
    return sum(bool(text.strip("0.,$ ")) for text in texts) if field in VALUES else len(texts)


def is_doubtful(field: str, texts: Sequence[str]) -> bool:
    """Whether another column for the field should come first."""
    if field == "address":  # `rear porch` has no house number, and no house stands in a post box
        return sum(text[0].isdigit() for text in texts) < len(texts) / 4 or has_boxes(texts)
    if field == "parcel_id":  # a row's number, or a lawsuit's
        return all(text.isdigit() and len(text) < 4 for text in texts) or all(map(_SUIT, texts))
    return field in VALUES and all(len(text.partition(".")[0]) < 3 for text in texts)  # a code


def has_boxes(texts: Sequence[str]) -> bool:
    return sum(bool(_BOX(text)) for text in texts) > len(texts) / 50


def are_street_lines(texts: Sequence[str]) -> bool:
    return sum(bool(re.match(r"\d\S* +\w", text) or _BOX(text)) for text in texts) > len(texts) / 2


def scatters(texts: Sequence[str]) -> bool:
    """Whether these states, ZIP codes or last lines lie far apart, as a county's own can't."""
    regions = Counter(
        region
        for text in texts
        if (region := state_code(text) or (zip_code(text) or "")[:1] or read_town(text).state)
    )
    elsewhere = regions.total() - max(regions.values(), default=0)
    return elsewhere >= max(2, regions.total() / 50)
