"""Text as the parts and words that names are compared by."""

import re
from functools import lru_cache

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from doorstep.model.text import fold
from doorstep.places import vocabulary

Words = tuple[str, ...]

SIMILAR = 85  # per cent
LONGEST_TEXT = 400  # characters; what is longer is a description, and is not read

_BETWEEN_PARTS = re.compile(r"[,;|()\[\]\n>·•،、，]|\s[-–—/]\s")
_WORD = re.compile(
    r"\d+(?:st|nd|rd|th)\b|\d+|[^\s\d\x00-\x1f\x7f-\x9f!-/:-@\[-`{-~\u2010-\u2027\u200b-\u200f\ufeff]+"
)
_NOT_A_NAME = re.compile(r"\b\d{4} ?[a-z]{2}\b|\b\d{4,6}\b|\b\d+[ -]?(?:bed|br\b|bhk)\w*")  # postcodes, sizes
_PHASE = re.compile(r"\bph(?:ase|s)?[ .-]*(\d|i\b|ii\b|one\b|two\b)")
_INITIALS = re.compile(r"(?<![^\s(,])(?:[a-z][./]){1,3}[a-z]\b")  # V.I., G.R.A, V/I


def split(text: str) -> list[str]:
    """The comma-separated parts, as written."""
    if len(text) > LONGEST_TEXT:
        return []
    return [tidy for part in _BETWEEN_PARTS.split(text) if (tidy := " ".join(part.split()).strip(" .-:"))]


@lru_cache(maxsize=20_000)
def words(text: str) -> Words:
    """`Lekki Ph.II` and `lekki phase 2` have the same words."""
    text = _NOT_A_NAME.sub(" ", fold(text).replace("'", ""))
    text = _INITIALS.sub(lambda found: found[0][::2], text)
    text = _PHASE.sub(lambda found: "phase 1" if found[1] == "i" else f"phase {found[1]}", text)
    return tuple(vocabulary.SAME_WORDS.get(word, word) for word in _WORD.findall(text))


def parts(text: str | None) -> list[Words]:
    found: list[Words] = []
    for part in filter(None, map(words, split(text or ""))):
        # In "Oral Estate, Phase 2, Lekki" the phase is the estate's.
        if found and part[0] == "phase" and not is_street(found[-1]):
            found[-1] += part
        else:
            found.append(part)
    return found


def without_noise(part: Words) -> Words:
    return tuple(word for word in part if word not in vocabulary.NOISE)


def is_generic(name: Words) -> bool:
    return all(word in vocabulary.GENERIC or word.isdigit() for word in name)


def is_street(part: Words) -> bool:
    """`St Albans` is none, and `High St` is one."""
    return (
        (len(part) > 1 and part[0] in vocabulary.STREET_BEFORE)
        or any(word in vocabulary.STREET_AFTER or word in vocabulary.ROADS for word in part[1:])
        or any(len(word) > 6 and word.endswith(vocabulary.STREET_ENDINGS) for word in part)
    )


def is_misspelling(written: Words, name: Words) -> bool:
    """Whether a text that is much like a name differs by a slip, and not by what tells places apart."""
    if _markers(written) != _markers(name):
        return False
    one, other = "".join(written), "".join(name)
    if OSA.distance(one, other) <= 1:
        return True
    for ending in vocabulary.NAME_ENDINGS:
        if one.endswith(ending) and other.endswith(ending):
            return fuzz.ratio(one.removesuffix(ending), other.removesuffix(ending)) >= SIMILAR
    return True


def _markers(name: Words) -> list[str]:
    return [word for word in name if word in vocabulary.COMPASS or word[0].isdigit() or len(word) == 1]
