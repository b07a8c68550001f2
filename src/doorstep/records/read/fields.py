"""The fields of a county's tables, and how strongly a header's words suggest each. See `fields.toml`."""

import tomllib
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal, NamedTuple

from doorstep.records.read.headers import readings

Group = Literal["place", "address", "roll", "signals"]

# Whose address it is. A letter goes to the first of these that a roll has.
SIDES = {"mail": "mail", "bill": "bill", "taxpayer": "tax", "tax": "tax", "owner": "owner"}
SIDES |= dict.fromkeys(("site", "location", "property", "parcel", "violation", "geo"), "site")
# A column with one of these words is about neither the property nor its owner, whatever its cells look like.
THIRD_PARTIES = {
    "other",
    "previous",
    "sale",
    "legal",
    "plaintiff",
    "creditor",
    "attorney",
    "buyer",
    "grantor",
}
_ANY_ADDRESS = frozenset([*SIDES, "current", "defendant", "decedent", "vacancy", "notice"])
_STRAY = 2  # what a word costs that the field has no use for


class Wording(NamedTuple):
    named: list[tuple[list[frozenset[str]], float]]  # a word of each set, and how strongly they suggest it
    also: frozenset[str]
    never: frozenset[str] | None


class Suggestion(NamedTuple):
    strength: float
    field: str
    side: str | None  # for a part of an address, if its header says whose it is


@cache
def wordings(group: Group) -> dict[str, Wording]:
    found = {}
    for field, about in tomllib.loads((files(__package__) / "fields.toml").read_text("utf-8"))[group].items():
        pairs = (one.split(":") for one in about["named"].split(","))
        named = [([_words(one.split("|")) for one in words.split()], float(n)) for words, n in pairs]
        also = _words(about.get("also", "").split()) | (_ANY_ADDRESS if group == "address" else set())
        found[field] = Wording(named, also, _words(about["never"].split()) if "never" in about else None)
    return found


def _words(words: list[str]) -> frozenset[str]:
    return frozenset([*words, "number"] if "id" in words else words)


@lru_cache(maxsize=8192)
def suggestions(header: str, group: Group) -> list[Suggestion]:
    """The fields that a header may name, the likeliest first."""
    least = readings(header)[0].doubt  # a reading must make up for being less plain than another
    found = [
        Suggestion(strength, field, next((SIDES[one] for one in SIDES if one in words), None))
        for doubt, words in readings(header)
        for field, wording in wordings(group).items()
        for strength in _strengths(words, doubt + min(doubt - least, 0.6), wording)
        if strength > 0
    ]
    return sorted(found, key=lambda one: -one.strength)


def _strengths(words: frozenset[str], doubt: float, wording: Wording) -> Iterator[float]:
    for needed, strength in wording.named:
        if any(map(words.isdisjoint, needed)):
            continue
        stray = words.difference(wording.also, *needed)
        if stray <= {"2"}:
            yield strength - doubt - len(stray) / 2
        elif wording.never is not None and stray.isdisjoint(wording.never):
            yield strength - doubt - _STRAY * len(stray)
