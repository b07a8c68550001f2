"""A header as the words that an assessor shortened: `prc ttl assess` may be read as `totalassessed`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, permutations, product

_WORDS = re.findall(
    r"\w+",
    """
    owner taxpayer name address mailing billing situs site property parcel physical location premises
    street house number direction prefix suffix type unit city town township municipality state zip postal
    total value market assessed assessment appraised taxable land building improvement current account
    block lot tax date amount balance due judgment delinquent violation status case filed recorded issued
    sale sold latitude longitude previous second line code
    """,
)
_IRREGULAR = {
    "ow": "owner",
    "no": "number",
    "id": "id",
    "av": "assessed",
    "mv": "market",
    "st": "street",
    "dt": "date",
    "nm": "name",
    "asses": "assessed",
    "actual": "market",
    "fair": "market",
    "improved": "improvement",
    "village": "town",
    "locality": "town",
    "community": "town",
    "road": "street",
}
# These say where a column came from, and nothing of what it holds.
_FILLER = re.compile(
    "county|cnty|assessor|link|gis|cama|the|of|text|txt|full|complete|combined|formatted|display|primary|main"
    r"|current|curr?|final|decoded?|real|estate|gross|fy|(?:19|20)\d\d"
)
# A short first word is a database's prefix for its table, unless it is one of these.
_QUALIFIER = re.compile(
    "old|prev|prv|pri|pr|orig|alt|last|next|is|has|non|not|co|ex|exmp|exm|ag|agt|atty|bank|firm|sch|fire"
    "|min|max|avg|pct|per|net|sub|use|deed|lien|paid|fee|late|days|year|yr|ls|mtg|mort|home|hs|farm|misc|bid"
)
# What is left of `County Name` is not the owner's name.
_VAGUE = re.compile(
    r"(?:name?|nme?|id|no|num|number|type?|date|dt|status|total|block|lot|unit|add?r(?:ess)?|line|property)\d?"
)
_ORDERED = {"tax", "co"}  # a total tax is no taxable total, and `OWN_CO` is a country
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_DBASE_WIDTH = 10  # a shapefile cuts its headers here, in the middle of a word
_MOST_WORDS = 4


@lru_cache(maxsize=4096)
def bare(header: str) -> str:
    """In lower case, with no punctuation."""
    return re.sub(r"[\W_]", "", header[:100].lower().replace("#", "no"))


def words_of(header: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(header[:100].replace("#", " no "))]


@lru_cache(maxsize=4096)
def readings(header: str) -> frozenset[str]:
    """Each bare header that this one may stand for: spelt out, without filler, and in any order."""
    words = words_of(header)
    telling = [word for word in words if not _FILLER.fullmatch(word)]
    shorter = [telling, telling[1:]] if telling and _is_prefix(telling[0]) else [telling]
    wordings = [words, *(one for one in shorter if not _VAGUE.fullmatch("".join(one)))]
    found: set[str] = set()
    for wording in (one for one in wordings if 0 < len(one) <= _MOST_WORDS):
        is_cut = len(header) == _DBASE_WIDTH
        choices = [
            [(word,), *islice(_phrases(word, is_cut and at == len(wording), _MOST_WORDS), 6)]
            for at, word in enumerate(wording, 1)
        ]
        for choice in islice(product(*choices), 100):
            phrase = [word for part in choice for word in part]
            is_fixed = len(phrase) > 3 or not _ORDERED.isdisjoint(phrase)
            found.update(map("".join, [phrase] if is_fixed else permutations(phrase)))
    return frozenset(found)


def _is_prefix(word: str) -> bool:
    if meanings := _meanings(word):
        return {*meanings} <= {"parcel", "property"}
    return word.isalpha() and len(word) <= 4 and not _QUALIFIER.fullmatch(word)


def _phrases(text: str, is_cut: bool, most: int) -> Iterator[tuple[str, ...]]:
    """The words that may have been run together in it, as in `totassdval`."""
    yield from ((word,) for word in _meanings(text, is_cut))
    for at in range(min(len(text) - 1, 12), 1, -1) if most > 1 else ():
        for word in _meanings(text[:at]):
            yield from ((word, *rest) for rest in _phrases(text[at:], is_cut, most - 1))


@lru_cache(maxsize=4096)
def _meanings(short: str, is_cut: bool = False) -> tuple[str, ...]:
    """A word is shortened by losing its end, or its vowels and some of the rest."""
    if short in _WORDS:
        return (short,)
    found = [_IRREGULAR[short]] if short in _IRREGULAR else []
    if len(short) >= 3 or is_cut:
        found += [word for word in _WORDS if word.startswith(short)]
    if len(short) >= 3 and (start := re.match(r"(.|.{2,}[aeiou].|.[aeiou].)[^aeiou]+$", short)):
        found += [word for word in _WORDS if word.startswith(start[1]) and _is_within(short, word)]
    return tuple(dict.fromkeys(found))


def _is_within(short: str, word: str) -> bool:
    letters = iter(word)
    return all(letter in letters for letter in short)
