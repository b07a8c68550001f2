"""Which column holds what, told from its header and then from its first cells."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from doorstep.extract.records.spellings import ADDRESS, LAST_LINE, ROLL, SIGNALS, TOWN, ZIP, Fields
from doorstep.model import UsageError
from doorstep.model.text import fold
from doorstep.normalise.postal import state_code, zip_code
from doorstep.normalise.postal.words import DIRECTIONS, IN_NAMES, LAST_WORDS, TYPES

Samples = Mapping[str, Sequence[str]]  # each header's first cells that have a value

IGNORE = "ignore"
SEVERAL = ("mail_address", "mail_name")  # the fields that may be spread over columns

_ADDRESS_LINE = re.compile(f"[a-z]?{ADDRESS}\\d?")
_DIGIT = re.compile(r"\d").search
_STREET_TYPES = {*TYPES, *LAST_WORDS, *IN_NAMES}
# `Location` may be coordinates, `Fine` may say yes or no, and `Suffix` may be a house number's.
_LOOKS_RIGHT: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("parcel_id", "house_number", "date", "amount"), _DIGIT),
    "address": re.compile(r"(?!point ?\()(?:\w.*)?[a-z]{2}|\d+ [nsew] \d", re.I).match,
    "direction": lambda text: fold(text).replace(".", "") in DIRECTIONS,
    "street_type": lambda text: fold(text).rstrip(".") in _STREET_TYPES,
    "town": re.compile(r"(?!(?:apt|unit|ste|suite|lot)\b)[^\W\d]", re.I).match,
    "state": state_code,
    "postcode": lambda text: zip_code(text.rpartition(" ")[2]) or zip_code(text),
}


def map_columns(samples: Samples, fields: Fields, corrections: Mapping[str, str]) -> dict[str, str]:
    """The field of each header that has one."""
    given = {header: corrections[bare(header)] for header in samples if bare(header) in corrections}
    found = dict(given)
    for field, patterns in fields.items():
        if field in given.values():
            continue
        ranked = (one for pattern in patterns for one in samples if one not in found and _fits(pattern, one))
        chosen = [one for one in dict.fromkeys(ranked) if _holds(field, samples[one])]
        chosen.sort(key=lambda one: _doubt(field, samples[one]))
        found |= dict.fromkeys(chosen if field in SEVERAL else chosen[:1], field)
    found |= _mailing_by_position(list(samples), found, given)
    return {header: found[header] for header in samples if found.get(header, IGNORE) != IGNORE}


def _holds(field: str, texts: Sequence[str]) -> bool:
    """A few bad cells are those rows' fault, and not the column's."""
    if field not in _LOOKS_RIGHT or (field in ("date", "amount") and len(texts) < 3):
        return True
    return sum(bool(_LOOKS_RIGHT[field](text)) for text in texts) >= len(texts) / 4


def _doubt(field: str, texts: Sequence[str]) -> tuple[bool, bool]:
    """An empty column comes last, and so does an address with no house numbers, such as `rear porch`."""
    return not texts, field == "address" and sum(text[0].isdigit() for text in texts) < len(texts) / 4


def _mailing_by_position(headers: list[str], found: dict[str, str], given: dict[str, str]) -> dict[str, str]:
    """Beside a property's own address, a plain `Address` is the owner's, and so is a `City` after it."""
    moved, is_mailing = {}, False
    situs = [header for header, field in found.items() if field == "address"]
    has_situs = any(not _ADDRESS_LINE.fullmatch(bare(header)) for header in situs)
    has_mailing = "mail_address" in found.values()
    parts = {"mail_town": f"{TOWN}|{LAST_LINE}", "mail_state": "state|st", "mail_postcode": ZIP}
    for header in headers:
        field, name = found.get(header), bare(header)
        if header not in found and has_situs and not has_mailing and _ADDRESS_LINE.fullmatch(name):
            field = moved[header] = "mail_address"
        if field in ("address", "street", "mail_address"):
            is_mailing = field == "mail_address"
        for part, pattern in parts.items():
            is_free = header not in given and part not in (*found.values(), *moved.values())
            if is_mailing and is_free and re.fullmatch(rf"(?:{pattern})\d*", name):
                moved[header] = part
    return moved


def read_corrections(pairs: Sequence[str], fields: Fields) -> dict[str, str]:
    corrections = {}
    for pair in pairs:
        header, _, field = pair.rpartition("=")
        field = field.strip().lower()
        if not bare(header) or field not in (*fields, IGNORE):
            raise UsageError(f"Write --map as HEADER=FIELD, where FIELD is {', '.join(fields)} or {IGNORE}.")
        corrections[bare(header)] = field
    return corrections


def count_known(headers: list[str]) -> int:
    return sum(map(_is_known, headers))


@lru_cache(maxsize=4096)
def _is_known(header: str) -> bool:
    return any(_fits(pattern, header) for group in {**ROLL, **SIGNALS}.values() for pattern in group)


@lru_cache(maxsize=4096)
def bare(header: str) -> str:
    return re.sub(r"[\W_]", "", header[:100].lower().replace("#", "no"))


def _fits(pattern: str, header: str) -> bool:
    return bool(bare(header) and re.fullmatch(pattern, bare(header)))
