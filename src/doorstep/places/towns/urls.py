"""The country and the towns that a URL names."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from doorstep.places.address.words import STREET_AFTER, STREET_BEFORE
from doorstep.places.countries import country_facts
from doorstep.places.towns.world import Town, is_country, towns_named
from doorstep.places.words import NEAR, ROADS

_URL = re.compile(r"https?://([^/?#:]*)[^/?#]*([^?#]*)", re.IGNORECASE)
_LONGEST = 500
# The people that a town needs for its name to count: as a folder, as words of a slug, and in no country.
_AS_A_FOLDER, _IN_A_SLUG, _ANYWHERE = 5000, 50_000, 200_000
# Towns whose names portals use as words.
_ORDINARY = frozenset(
    """
    sale home homes house casa villa villas search price best huizen commerce mobile street city centre center
    centro central park garden gardens plaza terrace university college campus marina bath reading nice deal
    studio land lot parking golden liberty independence union enterprise orange normal surprise paradise
    detail details rent buy room rooms flat venda venta vente piso byty dom bar spa sea eagle hope page
    """.split()  # noqa: SIM905
)
_BEFORE_A_TOWN = frozenset(["in", "a", "en", "em", "te", "w", "v"])
_NOT_AFTER_A_TOWN = STREET_AFTER | ROADS


def country_of_url(url: str) -> str | None:
    """The country of a URL's domain; None for `.com` and the like."""
    *names, ending = (found[1] if (found := _URL.match(url)) else "").upper().rstrip(".").split(".")
    code = "GB" if ending == "UK" else ending
    is_vanity = country_facts(code).vanity_domain and names[-1:] != ["COM"]
    return code if names and is_country(code) and not is_vanity else None


def towns_in_url(url: str, country: str | None = None) -> list[tuple[str, tuple[Town, ...]]]:
    """Each name with the towns that have it, from left to right. A whole folder beats a word of a slug."""
    found = _URL.match(unquote(url[:_LONGEST]).lower())
    folders = [re.split(r"[-_+, ]+", folder) for folder in found[2].split("/") if folder] if found else []
    whole = (" ".join(folder) for folder in folders if len(folder) <= 5)
    in_slugs = (name for folder in folders for name in _likely_names(folder))
    for names, least in ((whole, _AS_A_FOLDER), (in_slugs, _IN_A_SLUG)):
        named = [
            (name, towns)
            for name in dict.fromkeys(names)
            if len(name) > 3 and name not in _ORDINARY and not re.search(r"\d", name)
            if (towns := _large_enough(name, country, least if country else _ANYWHERE))
        ]
        if named:
            return named
    return []


def _large_enough(name: str, country: str | None, least: int) -> tuple[Town, ...]:
    """The towns with this name that a URL may mean.

    A city's other names are many, and only those of the largest are used in URLs.
    """
    plain = name.replace(" ", "")
    towns = towns_named(name, country, least)
    return tuple(
        town for town in towns if town.names[0] == plain or (country and town.population >= _ANYWHERE)
    )


def _likely_names(slug: list[str]) -> Iterator[str]:
    """Yield the words of a slug that may name a town.

    At either end or after `in`, and in no street's name: `london-road`, `rue-de-paris`.
    """
    words = [word for word in slug if word.isalpha()]
    for length in (3, 2, 1):
        for start in range(len(words) - length + 1):
            before, after = words[max(start - 2, 0) : start], words[start + length : start + length + 1]
            is_placed = not before or not after or before[-1] in _BEFORE_A_TOWN
            is_elsewhere = not (STREET_BEFORE.isdisjoint(before) and NEAR.isdisjoint(before))
            if is_placed and not is_elsewhere and _NOT_AFTER_A_TOWN.isdisjoint(after):
                yield " ".join(words[start : start + length])
