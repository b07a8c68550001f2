"""The town, state and ZIP code at the end of an address."""

import re
from functools import lru_cache
from typing import NamedTuple

from doorstep.model.text import fold
from doorstep.places.address.words import STATES

_ZIP_AT_END = re.compile(r"(?<=[\sA-Za-z,.])(\d{5})(?:[- ]?\d{4})?[\s.,-]*$")
_STATE_AT_END = re.compile(rf"(?:^|[\s,])({'|'.join(STATES)}|n\.y\.?|d\.c\.?)[\s.,]*$", re.I)
_BOX = re.compile(r"\b(?:box|route|rte|pmb)\W*$", re.I)
_COUNTRY = re.compile(r",? (?:usa|us|united states)\W*$", re.I)


class Locality(NamedTuple):
    before: str  # all that comes before the state
    state: str | None
    postcode: str | None


@lru_cache(maxsize=4096)
def read_locality(text: str) -> Locality:
    """A state counts only after a comma or before a ZIP code: CT, LA and NE are also words of streets."""
    text, postcode, state = _COUNTRY.sub("", text), None, None
    if (found := _ZIP_AT_END.search(text)) and not _BOX.search(text[: found.start()]):
        text, postcode = text[: found.start()].rstrip(), found[1]
    if found := _STATE_AT_END.search(text):
        before = text[: found.start() + 1]
        ends_a_street = found[1].lower() in ("ct", "la", "ne", "wy") and before[:1].isdigit()
        if before.rstrip().endswith(",") or (postcode and ("," in before or not ends_a_street)):
            text, state = text[: found.start()], state_code(found[1])
    return Locality(text.strip(" ,"), state, postcode)


def read_town(text: str) -> Locality:
    """Of an address's last line, where `ELM OH` needs no comma. A ZIP code's extension may be cut short."""
    before, state, postcode = read_locality(re.sub(r"(?<=\b[A-Z]{2} \d{5})[- ]\d{0,3}$", "", text))
    town, _, last = before.rpartition(" ")
    is_a_town = town and not any(map(str.isdigit, town.rpartition(",")[2]))
    if not state and is_a_town and len(last) == 2 and state_code(last):
        return Locality(town, state_code(last), postcode)
    return Locality(before, state, postcode)


def state_code(text: str) -> str | None:
    return STATES.get(fold(text).replace(".", ""))


def zip_code(text: str) -> str | None:
    """Five digits, with the zeros that a spreadsheet takes off the front."""
    found = re.fullmatch(r"(\d{3,5})(?:[- ]\d{0,4})?|(\d{4,5})\d{4}", text.strip().removesuffix(".0"))
    return (found[1] or found[2]).zfill(5) if found and int(found[1] or found[2]) else None
