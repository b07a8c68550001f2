"""The postcode in an address, and the town and state beside it. Its shapes are in `countries.toml`."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from doorstep.model.text import fold
from doorstep.places.countries import COUNTRIES, country_facts

STATES = {name.lower(): code for code, whole in COUNTRIES["US"].states.items() for name in (code, whole)}

_FOUR_DIGITS, _FIVE_DIGITS = r"\d{4}", r"\d{5}"
_BRITISH, _CANADIAN, _DUTCH = (COUNTRIES[code].postcodes for code in ("GB", "CA", "NL"))
_AUSTRALIAN_STATE = "|".join(COUNTRIES["AU"].states)
_ONLY_AUSTRALIAN = "|".join(code for code in COUNTRIES["AU"].states if len(code) > 2)
_MAY_HOLD_POSTCODE = re.compile(r"\d\d\d|[A-Z]\d")
_TOWN = r"(?P<town>(?:['’][st][ -])?[^\W\d_a-z][^\W\d_]+(?:[ '’-][^\W\d_]+){0,3})"
_TOWN_FOLLOWS = re.compile(f",? {_TOWN}")
_AFTER_TOWN = re.compile(
    rf"(?:^|, ){_TOWN}(?:,? [A-Z]{{2,3}},? (\d{{4,5}}|{_CANADIAN[0]})\b"
    rf"|,? \(?({'|'.join(_BRITISH)})\)?$"
    r"|(?: \d\d?\w{1,3}(?: [a-z]+)?)? \((\d{5})\))"  # Paris 15e (75015)
)
_AFTER_STATE_NAME = re.compile(rf"(?:^|, ){_TOWN}, [A-Z]\w+(?: [A-Z]\w+)?,? (\d{{5}}|{_CANADIAN[0]})$")
_AFTER_FIRST_NAME = re.compile(rf"{_TOWN} (\d{{5}})($| )")
_STATE_PART = re.compile(rf"(?:[A-Z]{{2}}|{_AUSTRALIAN_STATE})(?: [\dA-Z -]{{4,10}})?")
_STATE_AND_POSTCODE = re.compile(
    rf", (?:[A-Z]{{2}} (?:(?P<US>\d{{5}})|(?P<CA>{_CANADIAN[0]}))|(?P<AU>{_ONLY_AUSTRALIAN}),? \d{{4}})\b"
)
_AUSTRALIAN_TITLE = re.compile(rf"\b(?:{_AUSTRALIAN_STATE}),? \d{{4}}\b")
_WITH_LETTERS = re.compile(
    rf"\b(?:(?!0|\d{{4}} ?(?:st|nd|rd|th)\b){_DUTCH[0]}(?= |,|$)(?! \w+ (?:st|ave|rd|dr)\b)"
    rf"|(?:{_BRITISH[0]}|{_CANADIAN[0]})\b)",
    re.I,
)
_ZIP_AT_END = re.compile(r"(?<=[\sA-Za-z,.])(\d{5})(?:[- ]?\d{4})?[\s.,-]*$")
_STATE_AT_END = re.compile(rf"(?:^|[\s,])({'|'.join(STATES)}|n\.y\.?|d\.c\.?)[\s.,]*$", re.I)
_BOX = re.compile(r"\b(?:box|route|rte|pmb)\W*$", re.I)
_COUNTRY = re.compile(r",? (?:usa|us|united states)\W*$", re.I)


class Postcode(NamedTuple):
    code: str
    town: str
    is_sure: bool = False  # by a state, brackets or its letters; else it may be a number beside a street
    is_between_names: bool = False  # in `Lyon 69003 Montchat`, either may be the town


def find_postcodes(text: str, country: str | None, language: str | None = None) -> Iterator[Postcode]:
    """Each way to read a postcode with a town beside it, the likeliest first."""
    if not _MAY_HOLD_POSTCODE.search(text):
        return
    facts = country_facts(country)
    if found := _AFTER_TOWN.search(text) or (facts.five_digit_numbers and _AFTER_STATE_NAME.search(text)):
        yield Postcode(found[found.lastindex or 0], found["town"], is_sure=True)
    if not facts.postcode_first or (country is None and language == "en"):
        return
    if language == "fr" and (found := _AFTER_FIRST_NAME.match(text)):
        yield Postcode(found[2], found["town"], is_between_names=bool(found[3]))
    for code in _before_town(country).finditer(text):
        if found := _TOWN_FOLLOWS.match(text, code.end()):
            yield Postcode(code[1], found["town"])
            return


@lru_cache(maxsize=4096)
def after_postcode(part: str, country: str | None) -> str | None:
    """What follows a postcode that starts a part of an address, or that comes after its house number."""
    for code in _before_town(country).finditer(part) if country_facts(country).postcode_first else ():
        if re.search(r"(?:^|\d[a-zA-Z]? )$", part[: code.start()]) and re.match(r" \D\D", part[code.end() :]):
            return part[code.end() + 1 :]
    return None


@cache
def _before_town(country: str | None) -> re.Pattern[str]:
    """A pattern for a postcode that stands before its town.

    Portals list homes abroad, so every country's shape counts. But four digits are often a year.
    """
    shapes = {shape for facts in COUNTRIES.values() if facts.postcode_first for shape in facts.postcodes}
    if country and _FOUR_DIGITS not in country_facts(country).postcodes:
        shapes.remove(_FOUR_DIGITS)
    either = "|".join(sorted(shapes, key=lambda shape: (-len(shape), shape)))
    return re.compile(rf"(?<![^\s,(|])(?:[A-Z]{{1,2}}-)?({either})(?=,? )")  # as in D-10115


def without_postcodes(text: str, country: str | None) -> str:
    """The text with a comma for each postcode whose letters could be taken for a house number's."""
    return text if country_facts(country).compass_after_number else _WITH_LETTERS.sub(",", text)


def is_state(part: str, country: str | None) -> bool:
    """Whether a part of an address is a state's code, with or without a postcode: `NSW 2000`."""
    return country_facts(country).ends_with == "state" and bool(_STATE_PART.fullmatch(part))


def country_of_postcodes(text: str, title: str) -> str | None:
    """The country of the first state and postcode in a page. In its title they need no comma."""
    if found := _STATE_AND_POSTCODE.search(text):
        return found.lastgroup
    return "AU" if _AUSTRALIAN_TITLE.search(title) else None


def with_leading_zeros(code: str, country: str | None) -> str:
    """A postcode with the leading zeros that a spreadsheet has taken off."""
    is_cut = _FIVE_DIGITS in country_facts(country).postcodes and re.fullmatch(r"\d{3,4}", code)
    return code.zfill(5) if is_cut else code


class Ending(NamedTuple):
    """An address in the United States, split into its state, its ZIP code and the rest."""

    before: str  # all that comes before the state
    state: str | None
    postcode: str | None


@lru_cache(maxsize=4096)
def read_ending(text: str) -> Ending:
    """Split the state and the ZIP code off the end of an address.

    A state counts only after a comma or before a ZIP code: CT, LA and NE are also words of streets.
    """
    text, postcode, state = _COUNTRY.sub("", text), None, None
    if (found := _ZIP_AT_END.search(text)) and not _BOX.search(text[: found.start()]):
        text, postcode = text[: found.start()].rstrip(), found[1]
    if found := _STATE_AT_END.search(text):
        before = text[: found.start() + 1]
        ends_a_street = found[1].lower() in ("ct", "la", "ne", "wy") and before[:1].isdigit()
        if before.rstrip().endswith(",") or (postcode and ("," in before or not ends_a_street)):
            text, state = text[: found.start()], state_code(found[1])
    return Ending(text.strip(" ,"), state, postcode)


def read_town(text: str) -> Ending:
    """Read town, state and ZIP code from an address's last line, where `ELM OH` needs no comma."""
    before, state, postcode = read_ending(re.sub(r"(?<=\b[A-Z]{2} \d{5})[- ]\d{0,3}$", "", text))
    town, _, last = before.rpartition(" ")
    is_a_town = town and not any(map(str.isdigit, town.rpartition(",")[2]))
    if not state and is_a_town and len(last) == 2 and state_code(last):
        return Ending(town, state_code(last), postcode)
    return Ending(before, state, postcode)


def state_code(text: str) -> str | None:
    return STATES.get(fold(text).replace(".", ""))


def zip_code(text: str) -> str | None:
    """Read a five-digit ZIP code, restoring the zeros that a spreadsheet takes off the front."""
    found = re.fullmatch(r"(\d{3,5})(?:[- ]\d{0,4})?|(\d{4,5})\d{4}", text.strip().removesuffix(".0"))
    return (found[1] or found[2]).zfill(5) if found and int(found[1] or found[2]) else None
