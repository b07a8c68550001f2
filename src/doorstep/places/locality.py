"""What an address says by its shape alone: which part is the town, and which parts are areas in it."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from doorstep.model.text import squeeze
from doorstep.places.address.postcodes import after_postcode, is_state
from doorstep.places.conventions import conventions
from doorstep.places.countries import COUNTRIES, country_facts
from doorstep.places.words import (
    BUILDINGS,
    LONGEST_TEXT,
    NEAR,
    NUMBERED,
    PLACEHOLDERS,
    REGIONS,
    Words,
    is_generic,
    is_street,
    split,
    words,
)

_TOWN_DISTRICT_NUMBER = re.compile(r" \d{1,2}(?:e|er|ème|eme)?(?: arrondissement)?$", re.IGNORECASE)
_BUILDINGS_OWN_BAR = re.compile(r"^([^\d,|]+)\|(?=[^\d|]*(?:[,(]|$))")  # "The Park | Ruby" is one name
_AFTER_A_NAME = re.compile(r" \d{4,6}$")
_NOT_IN_A_NAME = re.compile(r"[<>{}=@#$€£₦%*_+!?\\:\"\x00-\x1f]|www\.")
_NEVER_IN_A_NAME = BUILDINGS | NEAR | REGIONS | {"off", "sale", "rent"}


class Locality(NamedTuple):
    town: str | None = None
    marked: bool = False  # by a postcode or a state's code, and not only by coming last
    areas: tuple[str, ...] = ()  # the largest first


@lru_cache(maxsize=20_000)
def read_locality(address: str, country: str | None, town: str | None = None) -> Locality:
    """Read the town and the areas that an address names, by its shape alone.

    `town` is the name that the caller knows the town by, if it does.
    """
    pieces = split(_BUILDINGS_OWN_BAR.sub(r"\1 ", address[: LONGEST_TEXT + 1]))
    for position, piece in enumerate(pieces):
        name = None
        if written := after_postcode(piece, country):
            name = town_name(written, country)
        elif is_state("".join(pieces[position + 1 : position + 2]), country):
            name = town_name(piece, country)
        if name:
            in_brackets = [after for after in pieces[position + 1 : position + 2] if f"({after})" in address]
            return Locality(
                name, True, _areas([*pieces[:position], *in_brackets], country, bool(in_brackets))
            )
    while pieces and is_wider_than_a_town(words(pieces[-1]), country):
        pieces.pop()
    if town:
        if words(town) in map(words, pieces[:-2]) and is_street(words(pieces[-1])):  # largest first
            pieces.reverse()
        named = [position for position, piece in enumerate(pieces) if words(piece) == words(town)]
        if named:
            return Locality(town, False, _areas(pieces[: named[0]], country))
        # With neither a street before them nor the town after, names may be those of a scheme and its blocks.
        has_street = pieces and (is_street(words(pieces[0])) or any(map(str.isdigit, pieces[0])))
        return Locality(town, False, _areas(pieces, country) if has_street else ())
    ends_with_town = country_facts(country).ends_with == "town"
    if ends_with_town and len(pieces) >= 3 and (areas := _areas(pieces[:-1], country)):
        return Locality(town_name(pieces[-1], country), False, areas)
    return Locality()


def _areas(pieces: list[str], country: str | None, bracketed: bool = False) -> tuple[str, ...]:
    """Up to two areas from an address's end, the largest first. The first piece is taken for a street."""
    areas: list[str] = []
    for piece in reversed(pieces[-1:] if bracketed else pieces[1:]):
        name = area_name(piece, country)
        if name is None or len(areas) == 2:
            break
        areas.append(name)
    return tuple(areas)


@lru_cache(maxsize=4096)
def town_name(text: str, country: str | None) -> str | None:
    """The name of the town in a text: `75015 Paris 15e` gives Paris."""
    if country_facts(country).numbered_districts:
        text = _TOWN_DISTRICT_NUMBER.sub("", text)
    return None if is_generic(words(text)) else area_name(text, country)


def area_name(text: str, country: str | None) -> str | None:
    """The text as a name, or None if it may be a street, a building, a postcode or a remark."""
    name = _AFTER_A_NAME.sub("", (not text[:3].isalpha() and after_postcode(text, None)) or text)
    part = words(name)
    if (
        not 0 < len(part) <= 5
        or not (3 if name.isascii() else 2) <= len(name) <= 50
        or _NOT_IN_A_NAME.search(name)
        or "".join(part) in PLACEHOLDERS
        or not _NEVER_IN_A_NAME.isdisjoint(part)
        or is_street(part)
        or is_wider_than_a_town(part, country)
        or _has_house_number(name, part)
    ):
        return None
    return name.title() if name.islower() or (name.isupper() and len(name) > 4) else name


def _has_house_number(name: str, part: Words) -> bool:
    numbered = len(part) > 1 and part[-2] in NUMBERED and part[-1].isdigit()
    return any(map(str.isdigit, name.rstrip("0123456789") if numbered else name))


def is_wider_than_a_town(part: Words, country: str | None) -> bool:
    """Whether a part of an address is only a region, the country or a postcode."""
    return not part or not REGIONS.isdisjoint(part) or "".join(part) in _country_names(country)


def country_named(text: str) -> str | None:
    """The code of the country with this English name, own name or nickname."""
    return _countries_by_name().get(squeeze(text))


@cache
def _countries_by_name() -> dict[str, str]:
    names = [(code, name) for code, name in conventions("en").territories.items() if code.isalpha()]
    names += [
        (code, name) for code, facts in COUNTRIES.items() for name in (*facts.nicknames, *facts.own_names)
    ]
    return {squeeze(name): code for code, name in names}


@cache
def _country_names(country: str | None) -> frozenset[str]:
    """A country's names, squeezed.

    In English and in its own languages. With no country given, every country's English name.
    """
    from babel import localedata
    from babel.languages import get_official_languages

    if country is None:
        names = [
            *conventions("en").territories.values(),
            *(n for one in COUNTRIES.values() for n in one.nicknames),
        ]
    elif country_facts(country).city_state:
        names = []
    else:
        languages = filter(localedata.exists, ("en", *get_official_languages(country, de_facto=True)))
        names = [conventions(language).territories.get(country, country) for language in languages]
        names += [country, *country_facts(country).nicknames]
    return frozenset("".join(words(name)) for name in names)
