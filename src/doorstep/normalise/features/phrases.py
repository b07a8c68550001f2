"""Cutting a sentence into known phrases, word by word.

Unlike `Terms`, this compiles no pattern, so thousands of wordings load in milliseconds, and a phrase may
have alternatives, gaps, figures and dates. Case, accents and hyphens do not matter, and the longest
phrase wins.

    haustier*, *balkon    the start of a word, or its end
    nur|max.              either word
    für?                  a word that may be left out
    ...                   up to seven words
    #, #12, @             a number; one from 1 to 12; a date or a month
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from doorstep.normalise.terms import flatten

_UNSPACED = "\u0e00-\u0e7f\u3041-\ud7af"  # each character counts as a word
_LETTERS = rf"(?:[^\W\d_{_UNSPACED}]|[\u0900-\u0963])+"
_MARKS = r"[.!?;:,=+()\n|•·*✓✔✅✗✘❌。、।،؟]|(?<= )-(?= )"
WORD = re.compile(rf"([a-z]+(?![^\x00-\x7f])(?![a-z])|\d+(?:[.,/-]\d+)*|{_LETTERS}|[{_UNSPACED}]|{_MARKS})")

GAP, FIGURE, SMALL_FIGURE, DATE = "...", "#", "#12", "@"
_LONGEST_GAP = 7
_MOST_REMEMBERED = 100_000
_DATE = re.compile(
    r"[0-3]?\d[./][01]?\d|\d\d?([./-])\d\d?\1(?:20)?\d\d|20\d\d([./-])\d\d?\2\d\d?|[01]?\d/20\d\d"
)

Meaning = tuple[str, str]  # a subject, or none for a cue, and a role
Choice = tuple[tuple[str, ...], ...]  # what may stand at one place of a phrase: some words each, or none
Wording = tuple[tuple[Choice, ...], Meaning]


class Phrase(NamedTuple):
    subject: str
    role: str
    start: int  # in words
    end: int


@dataclass(slots=True)
class _Node:
    """A node in the tree of phrases, for those that begin alike.

    Written out in full, the tree would fill megabytes that no text reaches.
    """

    rests: list[Wording]
    _branches: dict[str, Any] | None = None

    def branches(self) -> dict[str, Any]:
        """The next word's node, and under "" the meaning of a phrase that ends here."""
        if self._branches is None:
            found: dict[str, Any] = {}
            for choices, meaning in self.rests:
                _branch(found, choices, meaning)
            self._branches = found
        return self._branches


def _branch(branches: dict[str, Any], choices: tuple[Choice, ...], meaning: Meaning) -> None:
    if not choices:
        branches[""] = meaning
        return
    rest = choices[1:]
    for words in choices[0]:
        if not words:
            _branch(branches, rest, meaning)
        else:
            after = ((words[1:],), *rest) if len(words) > 1 else rest
            branches.setdefault(words[0], _Node([])).rests.append((after, meaning))


class Phrases:
    """The phrases of some languages and their meanings, to be found in a list of words.

    Of two meanings for one wording the later wins. In a text, the longest phrase does.
    """

    def __init__(
        self, meanings: Iterable[tuple[str, Meaning]], marks: Mapping[str, str], months: Collection[str]
    ) -> None:
        """Index the phrases. `marks` are the roles of punctuation."""
        self._root = _Node([((((mark,),),), ("", role)) for mark, role in marks.items()])
        self._months = months
        self._known = set(marks)
        # The longest word of each phrase that has a subject, and the second longest of those phrases.
        self._telling: dict[str, tuple[str, ...]] = {}
        self.abbreviations: set[str] = set()
        choice_of = cache(self._choice)
        for written, meaning in meanings:
            if all(choices := tuple(map(choice_of, flatten(written).replace("ß", "ss").split()))):
                self._add(choices, meaning)
        self._root.branches().pop("", None)  # a phrase whose every word may be left out
        self._infixes = [key[1:-1] for key in self._known if len(key) > 2 and key[0] == key[-1] == "*"]
        self._ways_to_start = _by_letters((key[:-1] for key in self._known if key[-1] == "*"), slice(2))
        self._ways_to_end = _by_letters((key[1:] for key in self._known if key[0] == "*"), slice(-2, None))
        self.keys = _Remembered(self._keys)
        self.is_telling = _Remembered(lambda word: not self._telling.keys().isdisjoint(self.keys[word]))

    def may_tell(self, text: str) -> bool:
        """Whether a text may hold a phrase with a subject. False rules that out quickly."""
        return any(map(self.is_telling.__getitem__, WORD.findall(flatten(text))))

    def may_be_in(self, words: list[str]) -> bool:
        """Whether the words hold enough of a phrase to state something.

        It is a closer test than `may_tell`, as `flat` tells nothing without `wanted`.
        """
        keys = set(chain.from_iterable(map(self.keys.__getitem__, words)))
        return any(not keys.isdisjoint(self._telling[key]) for key in keys if key in self._telling)

    def cut(self, words: list[str]) -> Iterator[Phrase]:
        """Cut a list of words into phrases. An unknown word is a phrase with the role `word`, or `figure`."""
        keys = [*map(self.keys.__getitem__, words), ()]
        at, ruled_out = 0, ("", 0)
        while at < len(words):
            best = self._longest(self._root, keys, at, 0, 0) if keys[at] else None
            if best is None:
                yield Phrase("", "figure" if FIGURE in keys[at] else "word", at, at + 1)
                at += 1
            else:
                end, _, gap, (subject, role) = best
                if role == "none":
                    ruled_out = (subject, end)
                elif subject == ruled_out[0] and at < ruled_out[1]:
                    role = "none"
                yield Phrase(subject, role, at, end)
                at = gap or end  # what a gap skips may tell of other subjects

    def _longest(
        self, reached: _Node, keys: list[tuple[str, ...]], at: int, letters: int, gap: int
    ) -> tuple[int, int, int, Meaning] | None:
        node = reached.branches()
        best = (at, letters, gap, node[""]) if "" in node else None
        for key in keys[at]:
            if key in node and (found := self._longest(node[key], keys, at + 1, letters + len(key), gap)):
                best = found if best is None or found[:2] > best[:2] else best
        if GAP in node:  # it ends at the first word that finishes any phrase
            for resume in range(at, min(at + _LONGEST_GAP + 1, len(keys) - 1)):
                if found := self._longest(node[GAP], keys, resume, letters, gap or at):
                    return found if best is None or found[:2] > best[:2] else best
        return best

    def _choice(self, written: str) -> Choice:
        options: list[list[str]] = [[]] if written.endswith("?") else []
        for option in written.removesuffix("?").split("|"):
            if option in (GAP, FIGURE, SMALL_FIGURE, DATE):
                options.append([option])
            elif words := [word for word in WORD.findall(option) if word not in ".*"]:
                self.abbreviations.update(re.findall(r"(\w+)\.", option))
                if option[0] == "*" and len(words[0]) > 1:
                    words[0] = f"*{words[0]}"
                if option[-1] == "*" and len(words[-1]) > 1:
                    words[-1] += "*"
                options.append(words)
        return tuple(map(tuple, options))

    def _add(self, choices: tuple[Choice, ...], meaning: Meaning) -> None:
        self._root.rests.append((choices, meaning))
        self._known.update(*chain(*choices))
        if meaning[0] and meaning[1] != "none":
            longest: set[tuple[str, ...]] = {()}
            for choice in choices:
                if choice != ((GAP,),):
                    longest = {
                        tuple(sorted(so_far + words, key=len, reverse=True)[:2])
                        for so_far in longest
                        for words in choice
                    }
            for two in filter(None, longest):
                if two[-1] not in (seconds := self._telling.get(two[0], ())):
                    self._telling[two[0]] = (*seconds, two[-1])

    def _keys(self, word: str) -> tuple[str, ...]:
        """Everything that a phrase may write for this word."""
        if word[0].isdigit():
            is_small = len(word) < 3 and word.isdecimal() and 0 < int(word) <= 12
            kinds = (
                (FIGURE, SMALL_FIGURE) if is_small else (FIGURE, DATE) if _DATE.fullmatch(word) else (FIGURE,)
            )
            return (word, *kinds) if word in self._known else kinds
        word = word[:60].replace("ß", "ss")
        found = [word] if word in self._known else []
        starts, ends = self._ways_to_start.get(word[:2], ()), self._ways_to_end.get(word[-2:], ())
        parts = [
            *(f"{part}*" for part in starts if word.startswith(part)),
            *(f"*{part}" for part in ends if word.endswith(part)),
        ]
        found += sorted(parts, key=len)
        found += [f"*{part}*" for part in self._infixes if part in word]
        return (*found, DATE) if word in self._months else tuple(found)


def _by_letters(parts: Iterable[str], letters: slice) -> dict[str, list[str]]:
    """Parts of words, by the two letters that a word with such a part starts or ends with."""
    found: dict[str, list[str]] = {}
    for part in parts:
        if len(part) > 1:
            found.setdefault(part[letters], []).append(part)
    return found


class _Remembered(dict[str, Any]):
    """A function's results as a dict, which `map` can read without a call in Python."""

    def __init__(self, function: Any) -> None:
        self._function = function

    def __missing__(self, word: str) -> Any:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        self[word] = result = self._function(word)
        return result
