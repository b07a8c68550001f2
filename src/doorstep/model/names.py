"""Find a person's name in text, knowing only its hash.

A name is its words in any order, without case or accents. Initials, titles and one other word may stand
between them, so `Mary Smith` is found in `SMITH JOHN & MARY`. Another middle initial is another person.
"""

import hashlib
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from doorstep.model.errors import UsageError
from doorstep.model.text import squeeze

_WORD = re.compile(r"(?:[^\W\d_]['’])?(?:[^\W\d_][\u0300-\u036f]*)+|\d+")
_INITIAL = re.compile(r"(?<=\s)[A-Z](?![\w'’])")
_TITLES = frozenset(("and", "mr", "mrs", "ms", "dr", "jr", "sr"))


class Name(NamedTuple):
    digest: str
    hints: list[int]  # a few bits of each word, by which most text is passed over
    initials: list[str]


def hash_name(text: str) -> Name:
    words = [word for word in map(squeeze, _WORD.findall(text)) if word not in _TITLES]
    whole = [word for word in words if len(word) > 1]
    if not any(len(word.encode()) > 2 for word in whole):
        raise UsageError(f"'{text}' is too short to tell anybody by. Give the whole name.")
    telling = whole if len(whole) > 1 else words  # or J. Smith would be every Smith
    return Name(_digest(telling), sorted(map(_hint, telling)), sorted(set(words) - set(telling)))


def is_named(names: Sequence[Name], value: Any, spared: re.Pattern[str] | None = None) -> bool:
    """Whether any of the names occurs in a text, or anywhere in a JSON value."""
    return bool(names) and blotted(names, value, spared) != value


def blotted(names: Sequence[Name], value: Any, spared: re.Pattern[str] | None = None) -> Any:
    """The text or JSON value with the names starred out, letter for letter, so that fixed widths hold."""
    if isinstance(value, dict):
        return {blotted(names, key, spared): blotted(names, one, spared) for key, one in value.items()}
    if isinstance(value, list):
        return [blotted(names, one, spared) for one in value]
    if not isinstance(value, str) or (spared and spared.fullmatch(value)):
        return value
    parts, done = [], 0
    for start, end in sorted(set(_spans(names, value))):
        parts += [value[done:start], "*" * (end - start)]
        done = end
    return "".join((*parts, value[done:])) if parts else value


def _spans(names: Sequence[Name], text: str) -> Iterator[tuple[int, int]]:
    present = set(map(_hint, set(_WORD.findall(text))))
    likely = [name for name in names if present.issuperset(name.hints)]
    words = list(_WORD.finditer(text)) if likely else []
    for name in likely:
        for at, word in enumerate(words):
            if _hint(word[0]) in name.hints:
                yield from (one.span() for one in _name_at(name, words[at : at + len(name.hints) + 6], text))


def _name_at(name: Name, words: Sequence[re.Match[str]], text: str) -> list[re.Match[str]]:
    wanted, found, others = list(name.hints), [], 0
    for word in words:
        if _hint(word[0]) in wanted:
            wanted.remove(_hint(word[0]))
            found.append(word)
        elif word[0].isdigit():
            others += 2
        elif len(word[0]) > 1 and word[0].lower() not in _TITLES:
            others += 1
        if others > 1 or not wanted:
            break
    if wanted or _digest(squeeze(one[0]) for one in found) != name.digest:
        return []
    end = found[-1].end()
    initials = {
        one[0].lower() for one in _INITIAL.finditer(text, found[0].start(), end + 3) if one.start() < end + 2
    }
    return [] if name.initials and initials and initials.isdisjoint(name.initials) else found


@lru_cache(maxsize=1 << 14)
def _hint(word: str) -> int:
    return zlib.crc32(squeeze(word).encode(errors="replace")) & 0xFFF


def _digest(words: Iterable[str]) -> str:
    return hashlib.sha256(" ".join(sorted(words)).encode(errors="replace")).hexdigest()
