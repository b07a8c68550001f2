"""What a column's first cells say about the field that its header suggests."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from statistics import median

from doorstep.model.text import fold
from doorstep.places.address.doors import read_doors
from doorstep.places.address.postcodes import read_town, state_code, zip_code
from doorstep.places.address.words import US_DIRECTIONS, US_LAST_WORDS, US_NAMES, US_TYPES
from doorstep.records.read.land_use import is_a_home_or_land
from doorstep.records.read.notation import is_date

Samples = Mapping[str, Sequence[str]]  # each header's first cells, the empty ones too
Test = Callable[[str], object]

_VALUES = ("value", "land_value", "building_value")
_SUMS = (*_VALUES, "amount", "last_sale_price")
_NUMBERS = (*_SUMS, "building_sqft", "lot_sqft", "lot_acres", "homes")
_NAMES = ("owner", "second_owner", "previous_owner", "mail_name")
_OFTEN_EMPTY = ("year_built", "building_sqft", "building_value", "last_sale_price", "delinquency")
_FEW = 20

_DIGIT = re.compile(r"\d").search
_NAME = re.compile(r"(?!(?:yes|no|true|false)$).*[^\W\d]{2}", re.I).match
_NUMBER = re.compile(r"[-($\s]*(?:usd ?)?\.?\d[\d,. ]*(?:e\+?\d+)?\)? ?(?:usd|ac|sf|sq|$)", re.I).match
_BOX = re.compile(r"\b(?:p\W*o\W*box|c/o)\b", re.I).search
_STREET_LINE = re.compile(r"\d\S* +.*[A-Za-z]{2}|\d+ [NSEW] \d").match
_SUIT = re.compile(r"[A-Z]{1,3}[- ]?20\d\d-\d+|(?:20)?\d\d[- ]?[A-Z]{2}[- ]?\d{3,}").fullmatch
_ZIP = re.compile(r"\d{5}(?:-?\d{4})?").fullmatch
_OWNING = re.compile(r"\b(?:LLC|INC|TRUST|TRUSTEE|ET ?AL|ET ?UX|JR)\b", re.I).search
_STREET_TYPES = {*US_TYPES, *US_LAST_WORDS, *US_NAMES}
_TOWN = re.compile(r"(?!(?:apt|unit|ste|suite|lot|yes|no|true|false)\b|.$)[^\W\d]", re.I).match
# `Location` may be coordinates, `Fine` may say yes or no, and `Suffix` may be a house number's.
_LOOKS_RIGHT: dict[str, Test] = {
    **dict.fromkeys(_NUMBERS, _NUMBER),
    **dict.fromkeys(_NAMES, _NAME),
    **dict.fromkeys(("date", "last_sale_date"), is_date),
    **dict.fromkeys(
        ("year_built", "last_sale_year"), re.compile(r"\b(?:1[6-9]|20)\d\d\b|^[12]\W\d{3}$").search
    ),
    "parcel_id": _DIGIT,
    "address": re.compile(
        r"(?!point ?\(|https?:|(?:yes|no)$)(?:[\w%#].*)?[a-z]{2}|\d+ [nsew] \d", re.I
    ).match,
    "house_number": re.compile(r"\d{1,6}(?:\.0+|\D.{0,7})?$").match,
    "street": _NAME,
    "direction": lambda text: fold(text).replace(".", "") in US_DIRECTIONS,
    "direction_after": lambda text: fold(text).replace(".", "") in US_DIRECTIONS,
    "street_type": lambda text: fold(text).rstrip(".") in _STREET_TYPES,
    "closed": lambda text: re.fullmatch(r"[yntf1]|yes|no|true|false", text, re.I) or is_date(text),
    "town": _TOWN,
    "state": state_code,
    "postcode": lambda text: zip_code(text.rpartition(" ")[2]) or zip_code(text),
}


def _filled(texts: Sequence[str]) -> list[str]:
    """The cells that say something. A roll writes 0 for what it doesn't know."""
    return [text for text in texts if text.strip("0.,$ -/")]


def _share(test: Test, texts: Sequence[str]) -> float:
    filled = _filled(texts)
    return sum(bool(test(text)) for text in filled) / (len(filled) or 1)


def holds(field: str, texts: Sequence[str], *, is_sure: bool) -> bool:
    """Whether a column's cells look like this field.

    Under a header that is sure, a few bad cells are those rows' fault, and not the column's.
    """
    if not (filled := _filled(texts)):
        return is_sure or not texts or field == "address"  # later rows may use a second line
    if is_sure and field in ("date", "amount", "owner", *_VALUES) and len(texts) < 3:
        return True
    if _is_something_else(field, filled) or not (is_sure or _bears_out(field, filled)):
        return False
    return field not in _LOOKS_RIGHT or _share(_LOOKS_RIGHT[field], filled) >= (0.25 if is_sure else 0.7)


def _is_something_else(field: str, filled: list[str]) -> bool:
    """Whether the cells plainly hold something other than this field.

    `St` is a street or a state, and `Property_C` a city or a class.
    """
    if field == "street":
        return _share(lambda text: len(text) == 2 and state_code(text), filled) > 0.9
    if field in _NAMES:
        return are_addresses(filled) or "postcode" in parts_within(filled)
    if field == "parcel_id":
        return _share(re.compile("https?:").match, filled) > 0.5 or are_addresses(filled)
    if field == "land_use":
        return len(set(filled)) > max(_FEW, len(filled) * 0.6)
    return field == "town" and _share(is_a_home_or_land, filled) > 0.6


def _bears_out(field: str, filled: list[str]) -> bool:
    """Whether the cells pass the stricter test for a field that their header only hints at."""
    if field in ("owner", "last_sale_date", "year_built", *_SUMS) and len(set(filled)) == 1:
        return len(filled) < _FEW  # the county's name, or the day of the export
    if field.endswith("date") or field == "closed":  # they could count days, but are likelier to be sums
        return not all(re.fullmatch(r"\d{2,6}|\d+\.\d+", text) for text in filled)
    if field in ("block", "lot"):  # a survey has blocks of its own
        return False
    if field == "delinquency":  # a status that is only ever `Taxable` or `Exempt` is another one
        return (
            _share(_NUMBER, filled) > 0.7 or _share(re.compile("delinq|^y(?:es)?$", re.I).search, filled) > 0
        )
    if field == "postcode":  # and not house numbers
        return _share(_ZIP, filled) > 0.7
    if field == "building_sqft":
        return median(len(text.partition(".")[0].replace(",", "")) for text in filled) <= 4 and (
            _share(re.compile(r"[1-3],?\d{3}\b|\d{3}\b").match, filled) > 0.6
        )
    if field == "parcel_id":
        is_prose = _share(re.compile(r"[A-Za-z]{2} [A-Za-z]{2}").search, filled) > 0.3
        return not is_prose and len(set(filled)) > len(filled) / 3
    return True


def weight(field: str, texts: Sequence[str]) -> int:
    """How much a column has to say. An id says nothing by repeating itself."""
    return len(set(_filled(texts)) if field in ("parcel_id", "external_id") else _filled(texts))


def merit(field: str, texts: Sequence[str], most: int) -> float:
    """What the cells add to a header's strength. `most` is the greatest weight among its rivals."""
    filled, share = _filled(texts), weight(field, texts) / (most or 1)
    if not filled:
        return -6
    is_doubtful = False
    if field == "address":  # `rear porch` has no house number, and no house stands in a post box
        is_doubtful = _share(_STREET_LINE, texts) < 0.25 or has_boxes(texts)
    elif field == "parcel_id":
        is_doubtful = _count_rows(filled) or all(map(_SUIT, filled))
    elif field == "postcode":  # the four digits that follow one
        is_doubtful = all(len(text) <= 4 for text in filled)
    elif field in _VALUES:  # a code, or the year of the assessment
        is_doubtful = all(re.fullmatch(r"(?:\d\d?|20\d\d)(?:\.\d+)?", text) for text in filled)
    if field in _OFTEN_EMPTY:
        return -3 * (share < 0.15)
    return -3 * is_doubtful - (4 if share < 0.4 else 2 * (1 - share))


def _count_rows(texts: Sequence[str]) -> bool:
    return _counts_up(texts) or all(text.isdigit() and len(text) < 4 for text in texts)


def _counts_up(texts: Sequence[str]) -> bool:
    are_numbers = len(texts) >= _FEW and all(re.fullmatch(r"[0-9]{1,6}", text) for text in texts)
    return are_numbers and all(int(b) - int(a) == 1 for a, b in pairwise(texts))


def is_few(texts: Sequence[str]) -> bool:
    return len(texts) < _FEW


def are_ids(texts: Sequence[str]) -> bool:
    """Whether the cells could be parcel ids: nearly all distinct, and no mere row numbers."""
    filled = _filled(texts)
    return bool(filled) and len(set(filled)) >= 0.8 * len(filled) and not _count_rows(filled)


def are_owners(texts: Sequence[str]) -> bool:
    is_name = re.compile(r"[A-Za-z][^\d]* [^\d]+").fullmatch
    return _share(is_name, texts) > 0.8 and _share(_OWNING, texts) > 0.03 and are_ids(texts)


def are_uses(texts: Sequence[str]) -> bool:
    return _share(is_a_home_or_land, texts) > 0.6 and not _is_something_else("land_use", _filled(texts))


def are_house_numbers(texts: Sequence[str]) -> bool:
    return _share(_LOOKS_RIGHT["house_number"], texts) > 0.9 and not _counts_up(_filled(texts))


def has_boxes(texts: Sequence[str]) -> bool:
    return sum(bool(_BOX(text)) for text in texts) > len(texts) / 50


def has_streets(texts: Sequence[str]) -> bool:
    """Whether enough cells look like street addresses. With no cells, the header is believed."""
    return not texts or _share(lambda text: is_street_line(text) or _has_street_type(text), texts) > 0.1


def _has_street_type(text: str) -> bool:
    return not US_TYPES.keys().isdisjoint(fold(text).replace(".", "").split()[1:])


def is_street_line(text: str) -> bool:
    return bool(_STREET_LINE(text) or re.match(r"(?:p\W*o\W*)?box\b", text, re.I))


def are_street_lines(texts: Sequence[str]) -> bool:
    return _share(is_street_line, texts) > 0.5


def are_addresses(texts: Sequence[str]) -> bool:
    def is_address(text: str) -> bool:
        return len(text) < 100 and any(door.numbers and door.street.type for door in read_doors(text)[:1])

    return are_street_lines(texts) and _share(is_address, texts[:50]) > 0.5


def are_rivals(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Whether two columns are two addresses, and not two lines of one."""
    both = sum(is_street_line(a) and is_street_line(b) for a, b in zip(ours, theirs, strict=True))
    return both > len(ours) / 2


def _pairs(ours: Sequence[str], theirs: Sequence[str]) -> list[tuple[str, str]]:
    return [(a.upper(), b.upper()) for a, b in zip(ours, theirs, strict=True) if a and b]


def agree(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Whether two columns name the same place in nearly every row. One may be a street without its number."""
    pairs = _pairs(ours, theirs)
    same = sum(a.split()[0] == b.split()[0] or a in b or b in a for a, b in pairs)
    return bool(pairs) and same >= 0.95 * len(pairs)


def repeats(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    return are_rivals(ours, theirs) and agree(ours, theirs)


def last_part(texts: Sequence[str], following: Sequence[str]) -> str | None:
    """Which part of an address's last line a column is, if its header doesn't say."""
    if _share(state_code, texts) > 0.8:
        return "state"
    if _share(_ZIP, texts) > 0.7:
        return "postcode"
    is_full = len(_filled(texts)) > 0.8 * len(texts)
    is_named = is_full and _share(re.compile(r"[A-Za-z][A-Za-z .'-]+").fullmatch, texts) > 0.95
    has_state = _share(lambda text: read_town(text).state, texts) > 0.05
    recurs = len(set(texts)) <= max(1, len(texts) / 3)
    return "town" if is_named and not has_state and (recurs or _share(state_code, following) > 0.8) else None


def parts_within(texts: Sequence[str]) -> list[str]:
    """The parts of a last line that these cells end with."""
    if _share(lambda text: read_town(text).state, texts) < 0.5:
        return []
    has_postcodes = _share(lambda text: read_town(text).postcode, texts) > 0.5
    return ["town", "state", "postcode"] if has_postcodes else ["town", "state"]


def are_extensions(texts: Sequence[str]) -> bool:
    """Whether they could be the four digits that follow a ZIP code."""
    return all(len(text) <= 4 for text in texts)


def scatters(texts: Sequence[str]) -> bool:
    """Whether these states, ZIP codes or last lines lie far apart, as a county's own can't."""
    states = Counter(state for text in texts if (state := state_code(text) or read_town(text).state))
    codes = (zip_code(text) for text in texts if len(text) >= 5 or len(texts) < _FEW or text[:1] > "0")
    regions = states or Counter(code[0] for code in codes if code and code != "99999")
    elsewhere = regions.total() - max(regions.values(), default=0)
    return elsewhere >= max(2, regions.total() / 50)
