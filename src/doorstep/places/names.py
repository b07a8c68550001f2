"""Finds the names of places in one part of an address: exactly, without noise words, then by likeness."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rapidfuzz import fuzz, process

from doorstep.places.address.words import STREET_AFTER, STREET_BEFORE, STREET_ENDINGS
from doorstep.places.place import Place
from doorstep.places.slips import is_slip
from doorstep.places.words import (
    HIGHWAYS,
    NEAR,
    NEAR_BEFORE_TO,
    NOISE,
    ROADS,
    SIMILAR,
    Words,
    is_generic,
    is_street,
    without_noise,
    without_rank,
    words,
)

LONGEST_NAME = 6  # words
# Unlike a road, a street is named in honour of a place, and is no evidence of it.
_NAMED_IN_HONOUR = STREET_AFTER - ROADS

SHORTEST_FUZZY = 4  # letters
_MOST_REMEMBERED = 20_000


class Mention(NamedTuple):
    keys: tuple[str, ...]  # of every place with this name
    whole: bool = False  # the name is all that the part says
    opens: bool = False
    closes: bool = False
    road: bool = False
    generic: bool = False
    similarity: float = 100


class NameIndex:
    """Finds places by name. Names are held without spaces, so that `Oke-Ira` and `Okeira` are one."""

    def __init__(self, places: Iterable[Place]) -> None:
        self._anywhere: dict[str, tuple[str, ...]] = {}
        self._opening: dict[str, tuple[str, ...]] = {}  # names that count only at the start of a part
        self._whole: dict[str, tuple[str, ...]] = {}  # names that count only as a whole part
        self._spellings: dict[str, tuple[Words, Place]] = {}
        self._words: dict[str, Place] = {}  # ordered, so that equally close words resolve alike in every run
        self._remembered: dict[tuple[Words, bool], list[Mention]] = {}
        self._corrections: dict[str, str] = {}
        for place in places:
            self.add(place)

    def _forget(self) -> None:
        self._remembered.clear()
        self._corrections.clear()

    def add(self, place: Place) -> None:
        self._forget()
        for name in filter(None, map(words, (place.name, *place.aliases))):
            for word in name:
                if len(word) >= SHORTEST_FUZZY:
                    self._words.setdefault(word, place)
            if is_generic(name) and place.level != "city":
                self._add_generic(name, place)
                continue
            self._file(self._anywhere, name, place)
            bare = without_rank(name)
            if bare != name and not is_generic(bare):
                self._file(self._whole, bare, place)

    def _add_generic(self, name: Words, place: Place) -> None:
        """Index a name that counts only alone or beside that of its owner.

        `West` is a place in "Amsterdam West" and in "West, Amsterdam", but not in "Landlust West".
        """
        self._file(self._anywhere if len(name) > 2 else self._whole, name, place)
        for owner in map(words, place.key.split("/")[1:-1]):
            self._file(self._anywhere, owner + name, place)
            self._file(self._opening, name + owner, place)

    def _file(self, names: dict[str, tuple[str, ...]], name: Words, place: Place) -> None:
        joined = "".join(name)
        if place.key not in names.get(joined, ()):
            names[joined] = (*names.get(joined, ()), place.key)
        self._spellings.setdefault(joined, (name, place))

    def named(self, part: Words, *, fuzzy: bool) -> Mention | None:
        """The places whose name is the whole of this part."""
        bare = without_noise(part)
        for name in (part, bare, without_rank(part)):
            if keys := self._keys("".join(name)):
                return Mention(keys, True, True, True, generic=is_generic(name))
        if fuzzy and not is_street(part):
            return self._closest(part) or (self._closest(bare) if bare != part else None)
        return None

    def mentions(self, part: Words, *, fuzzy: bool) -> list[Mention]:
        found = self._remembered.get((part, fuzzy))
        if found is None:
            if len(self._remembered) > _MOST_REMEMBERED:
                self._forget()
            found = self._remembered[part, fuzzy] = self._cascade(part, fuzzy)
        return found

    def _cascade(self, part: Words, fuzzy: bool) -> list[Mention]:
        if whole := self.named(part, fuzzy=fuzzy):
            return [whole._replace(road=part[-1] in HIGHWAYS)]
        exact = list(self._scan(part))
        if part[0] in STREET_BEFORE and len(exact) <= 1:  # "Rua Ponta Negra", and no more
            return [mention for mention in exact if mention.opens]
        if not fuzzy or (corrected := tuple(map(self._correct, part))) == part:
            return exact
        known = {mention.keys for mention in exact}
        guesses = (guess for guess in self._scan(corrected) if guess.keys not in known)
        return exact + [guess._replace(similarity=SIMILAR) for guess in guesses]

    def _keys(self, joined: str) -> tuple[str, ...]:
        return self._anywhere.get(joined) or self._whole.get(joined) or self._opening.get(joined, ())

    def _closest(self, part: Words) -> Mention | None:
        joined = "".join(part)
        if len(joined) < SHORTEST_FUZZY:
            return None
        alike = process.extract(joined, self._spellings.keys(), scorer=fuzz.ratio, score_cutoff=SIMILAR)
        slips = [(name, score) for name, score, _ in alike if is_slip(part, *self._spellings[name])]
        if not slips:
            return None
        name, best = slips[0]
        keys = dict.fromkeys(key for name, score in slips if score == best for key in self._keys(name))
        return Mention(
            tuple(keys), True, True, True, generic=is_generic(self._spellings[name][0]), similarity=best
        )

    def _correct(self, word: str) -> str:
        if len(word) < SHORTEST_FUZZY or word in self._words or word.endswith(STREET_ENDINGS):
            return word
        if word not in self._corrections:
            best = process.extractOne(word, self._words.keys(), scorer=fuzz.ratio, score_cutoff=SIMILAR)
            is_meant = best and is_slip((word,), (best[0],), self._words[best[0]])
            self._corrections[word] = best[0] if best and is_meant else word
        return self._corrections[word]

    def _scan(self, part: Words) -> Iterator[Mention]:
        """Yield the names in a part, left to right. The longest wins, so `Wuse 2` is never `Wuse`."""
        start = 0
        while start < len(part):
            keys, end = self._longest_at(part, start)
            after = part[end : end + 2]
            if keys and not _is_landmark(part[:start]) and not (after and after[0] in _NAMED_IN_HONOUR):
                road = _is_road(part[end - 1], after)
                yield Mention(keys, False, start == 0, not after, road, is_generic(part[start:end]))
            start = end

    def _longest_at(self, part: Words, start: int) -> tuple[tuple[str, ...], int]:
        longest: tuple[tuple[str, ...], int] = ((), start + 1)
        joined = bare = ""
        for end, word in enumerate(part[start : start + LONGEST_NAME], start + 1):
            joined += word
            keys = self._anywhere.get(joined) or (self._opening.get(joined) if start == 0 else None)
            if word not in NOISE or not bare:
                bare += word
                keys = keys or self._anywhere.get(bare)
            if keys:
                longest = (keys, end)
        return longest


def _is_road(last: str, after: Words) -> bool:
    """Whether a place's name is part of a road's here.

    Both ends of "Oshodi-Apapa Expressway" name the road.
    """
    return bool(after and after[0] in ROADS) or not HIGHWAYS.isdisjoint((last, *after))


def _is_landmark(before: Words) -> bool:
    if before[-1:] == ("to",):
        return not NEAR_BEFORE_TO.isdisjoint(before[-2:])
    return not NEAR.isdisjoint(before[-1:])
