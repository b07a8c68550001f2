"""Cuts an address into the names that may be towns, and what stands beside them."""

import re
from functools import lru_cache
from typing import NamedTuple

from doorstep.model.text import squeeze
from doorstep.places.address.postcodes import after_postcode
from doorstep.places.countries import COUNTRIES, country_facts
from doorstep.places.locality import country_named
from doorstep.places.towns.regions import regions_named
from doorstep.places.words import PLACEHOLDERS, is_generic, is_street, split, words

_BRITISH, _CANADIAN = "|".join(COUNTRIES["GB"].postcodes), COUNTRIES["CA"].postcodes[0]
_POSTCODE_LAST = re.compile(
    rf"(?:^| )({_CANADIAN}|{_BRITISH}|\d{{4}} ?[A-Z]{{2}}|\d{{4,6}}(?:-\d{{3,4}})?|\d\d-\d{{3}})$"
)
_CODE_LAST = re.compile(r"(.+?)[ /-]([A-Z]{2,3})")
_DISTRICT_NUMBER = re.compile(r"[ -]\d{1,2}(?:e|er|ème|eme)?(?: arrondissement)?$", re.IGNORECASE)
_WORD_FOR_TOWN = re.compile(
    r"^(?:city of |gemeente |stadt |гр?\. ?|м\. ?)|(?: linn| cedex|(?<![åä])s? kommun|(?<=s) kommun)$",
    re.IGNORECASE,
)


class Pieces(NamedTuple):
    names: tuple[str, ...] = ()  # in their order
    marked: str | None = None  # the name that a postcode or a state's code stands beside
    region: str | None = None  # it is among the names too if it is written out, as New York may be either
    postcode: str | None = None
    country: str | None = None


@lru_cache(maxsize=20_000)
def read_pieces(text: str | None, country: str | None) -> Pieces:
    names: list[str] = []
    marked = region = postcode = named_country = None
    follows_a_name = False
    pieces = split(text or "")
    for position, piece in enumerate(pieces, 1):
        is_marked = False
        if found := _POSTCODE_LAST.search(piece):
            piece = piece[: found.start()]
            if not piece or not is_street(words(piece)):  # else it is a house's number
                postcode, is_marked = found[1], not found[1].isdigit()
        elif rest := after_postcode(piece, country):
            postcode = re.sub(r"^.*\d[a-zA-Z]? (?=\d{4})|^[A-Z]+-", "", piece.removesuffix(rest).strip())
            piece, is_marked = rest, True
        if _is_region(piece, country) and len(piece) <= 3:
            region, marked = piece, names[-1] if follows_a_name else marked
            continue
        if (
            (found := _CODE_LAST.fullmatch(piece))
            and _is_region(found[2], country)
            and not is_street(words(piece))
        ):
            piece, region, is_marked = found[1], found[2], True
        elif _is_region(piece, country):
            region = piece if names else region
        elif 1 < position == len(pieces) and (code := country_named(piece)):  # Lebanon, PA is a town
            named_country = code
            if not country_facts(code).city_state:
                continue
        name = _name_in(piece)
        follows_a_name = name is not None
        if name:
            names.append(name)
            marked = name if is_marked else marked
    return Pieces(tuple(names), marked, region, postcode, named_country)


def _is_region(text: str, country: str | None) -> bool:
    """Whether a text names a region. A short code counts only where addresses end with one."""
    countries = [code for code in regions_named(text) if country in (None, code)]
    return any(len(text) > 3 or country_facts(code).ends_with == "state" for code in countries)


def _name_in(piece: str) -> str | None:
    name = _WORD_FOR_TOWN.sub("", _DISTRICT_NUMBER.sub("", piece) if not is_street(words(piece)) else piece)
    part = words(name)
    is_name = 0 < len(part) <= 6 and not any(map(str.isdigit, name)) and squeeze(name) not in PLACEHOLDERS
    return name if is_name and not is_generic(part) else None
