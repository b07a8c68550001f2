"""A header as the words that an office shortened: `prc ttl assess` may be a parcel's total assessment."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

FILLER = "filler"

_CHUNK = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_CONSONANTS = re.compile(r"(.|.{2,}[aeiou].|.[aeiou].)[^aeiou]+")
_CUT_WIDTHS = (10, 30, 31)  # a shapefile or a database cuts its headers here, in the middle of a word
_MOST = 60


class Reading(NamedTuple):
    doubt: float  # 0 if every word is spelt as it is listed; an unknown word adds 2
    words: frozenset[str]


@lru_cache(maxsize=4096)
def bare(header: str) -> str:
    """A header in lower case, with no punctuation."""
    return re.sub(r"[\W_]", "", header[:100].lower().replace("#", "no"))


@lru_cache(maxsize=4096)
def readings(header: str) -> list[Reading]:
    """The sets of words that a header may stand for, the likeliest first.

    A remark in brackets, or a table's name, may be left out.
    """
    header = header[:100]
    shorter = {re.sub(r"\(.*\)", "", header), re.sub(r".*\w[.:](?=[A-Za-z])", "", header)} - {header}
    found = [Reading(doubt + 1, words) for one in shorter for doubt, words in _readings(one)]
    run_together = _word(bare(header), False) if _is_listed(bare(header)) else []  # `Sold To`
    return _best([*_readings(header), *run_together, *found])


def is_nameless(header: str) -> bool:
    """Whether a header may say nothing of what its column holds, as `F3` or `No.`."""
    return any(one.words <= {"2", "number"} for one in readings(header))


def _readings(header: str) -> list[Reading]:
    chunks = _CHUNK.findall(re.sub(r"['’][sS]\b|\([sS]\)", "", header).replace("#", " no "))
    found = [Reading(0, frozenset())]
    for at, chunk in enumerate(chunks, 1):
        is_cut = len(header) in _CUT_WIDTHS and at == len(chunks) and header[-1].isalpha()
        is_a_country = 1 < at == len(chunks) and chunk.lower() == "co" and not is_cut  # unlike `co owner`
        found = _best(_joined(found, _chunk("country" if is_a_country else chunk.lower(), is_cut)))
    return [Reading(doubt, words - {FILLER}) for doubt, words in found]


def _joined(firsts: Iterable[Reading], seconds: list[Reading], doubt: float = 0) -> Iterator[Reading]:
    for first in firsts:
        yield from (Reading(first.doubt + one.doubt + doubt, first.words | one.words) for one in seconds)


def _best(found: Iterable[Reading]) -> list[Reading]:
    least: dict[frozenset[str], Reading] = {}
    for one in sorted(found, key=lambda one: (one.doubt, sorted(one.words))):
        least.setdefault(one.words, one)
    return list(least.values())[:_MOST]


@lru_cache(maxsize=4096)
def _chunk(text: str, is_cut: bool) -> list[Reading]:
    """The readings of one piece of a header: the letters between two gaps, or a number."""
    if text.isdigit():
        return [_number(int(text))]
    if len(text) > 30:
        return [_unknown(text)]
    if _is_listed(text) and len(text) > (3 if is_cut else 1):
        return _word(text, False)
    found = _phrase(text, is_cut, True)
    if not found or found[0].doubt > 0.6:
        for at in range(1, len(text)):  # an office's own tag, before or after plain words
            for tag, rest in ((text[:at], text[at:]), (text[at:], text[:at])):
                if len(rest) >= (4 if len(tag) < 3 else 6):
                    plain = (one for one in _phrase(rest, False, False) if one.doubt < 0.6)
                    found = _best([*found, *_joined(plain, [_unknown(tag)], 0.2)])
    is_plain = len(text) > 3 and found and found[0].doubt < 0.4
    likely = [one for one in found if one.doubt <= found[0].doubt + 0.8]
    return likely if is_plain else [*likely, _unknown(text)]


def _number(number: int) -> Reading:
    """The reading of a number in a header. A low number, or a late year, leaves the least doubt."""
    if 1980 < number < 2100:
        return Reading((2100 - number) / 400, frozenset())
    return Reading(min(number, 4) / 10, frozenset(["2"] if number == 2 else []))


def _unknown(text: str) -> Reading:
    return Reading({1: 0.6, 2: 1, 3: 1.4}.get(len(text), 2), frozenset())


@lru_cache(maxsize=16_384)
def _phrase(text: str, is_cut: bool, is_start: bool) -> list[Reading]:
    """The readings of a text as words that were run together, as in `totassdval`."""
    found = list(_word(text, is_cut)) if len(text) > 1 or is_cut or is_start or text == "l" else []
    for at in range(1 if is_start else 2, min(len(text), 15)):
        if first := _word(text[:at], False):
            is_tiny = min(at, len(text) - at) < 3
            found += _joined(first, _phrase(text[at:], is_cut, False), 0.25 if is_tiny else 0.1)
    return _best(one for one in found if one.doubt < 1.8)


def _is_listed(text: str) -> bool:
    return text in _spellings() or (len(text) > 3 and text.removesuffix("s") in _spellings())


@lru_cache(maxsize=16_384)
def _word(short: str, is_cut: bool) -> list[Reading]:
    """The words that an abbreviation may stand for.

    A word is shortened by losing its end, or its vowels and some of the rest.
    """
    spellings, found = _spellings(), []
    if is_listed := _is_listed(short):
        found = [(0.0, word) for word in spellings.get(short) or spellings[short[:-1]]]
    if is_cut or (len(short) >= 3 and not is_listed):
        longer = [one for one in spellings if one[0] == short[0] and len(one) > len(short)]
        begun = (
            one for one in longer if one.startswith(short) and (len(short) >= 3 or one in _main_spellings())
        )
        found += [(0.4, word) for one in begun for word in spellings[one]]
        if not found and len(short) >= 3 and (start := _CONSONANTS.fullmatch(short)):
            longer = [one for one in longer if one.startswith(start[1]) and _is_within(short, one)]
            found = [(0.6, word) for one in longer for word in spellings[one]]
    return _best(Reading(doubt, frozenset([word])) for doubt, word in found)


def _is_within(short: str, word: str) -> bool:
    letters = iter(word)
    return all(letter in letters for letter in short)


@cache
def _words() -> dict[str, list[str]]:
    listed = tomllib.loads((files(__package__) / "header_words.toml").read_text("utf-8"))
    return {word: spellings.split() for word, spellings in listed.items()}


@cache
def _main_spellings() -> set[str]:
    return {spellings[0] for spellings in _words().values()}


@cache
def _spellings() -> dict[str, list[str]]:
    """The words that each spelling may be."""
    words = defaultdict(list)
    for word, spellings in _words().items():
        for spelling in spellings:
            words[spelling].append(word)
    return dict(words)
