"""Bedrooms, rooms, bathrooms and the storey."""

import re

from doorstep.normalise.locales import Locale
from doorstep.normalise.numbers import skip
from doorstep.normalise.terms import Hit, flatten

_COUNT = r"(\d{1,2}(?:[.,]5|[.,]0|\.[27]5| ?½| 1/2)?)"
DIMENSION = r"'|(?:[.,]\d+)? ?(?:m|ft)? ?[x×] ?\d"  # after the 11 of a room that is 11'6" or 11 x 10
_BEFORE_WORD = re.compile(rf"(?<![\d.,])(?<!\d/)(?<!\bm){_COUNT}(?:\+|-?[хx]|-?(?:ти|но))?[ \t\n-]{{0,3}}$")
_AFTER_LABEL = re.compile(
    rf"(?:\(s\))?\.?\s{{0,3}}([:=]?)\s{{0,3}}{_COUNT}(?![.,]?\d| \d{{3}}|\s?[%€]|{DIMENSION})"
)
# What stands before the last figure of "1-3 beds" and of "2 + 1 beds". The first figure is the count.
_FIRST_OF_TWO = re.compile(r"(?:(?<![\w.,/-])(\d)(?:-| ?\+ ?)|^(\d)(?: - | to |(?:, \d)*, ))$")
_LAST_WORD = re.compile(r"([^\W\d_]+)[ -]?$")
_JAPANESE_PLAN = re.compile(r"(?<![\d.])(\d)s?(?:ldk|dk|lk)(?![a-z])")

# How each language abbreviates a floor plan, and which count the figure is.
_PLANS = {
    "fi": (re.compile(r"(?<![\d.,])(\d{1,2})(?:-\d)? ?h(?![a-z])"), "rooms"),  # 3h+k
    "fr": (re.compile(r"\b(?:[tf]|type )(\d)(?: ?bis)?\b"), "rooms"),  # T3
    "pt": (re.compile(r"\b[tv](\d)\b"), "bedrooms"),  # T3
    "cs": (re.compile(r"\b(\d) ?\+ ?(?:kk|1)\b"), "rooms"),  # 2+kk
    "sk": (re.compile(r"\b(\d) ?\+ ?(?:kk|1)\b"), "rooms"),
    "tr": (re.compile(r"\b(\d) ?\+ ?[0-2]\b"), "bedrooms"),  # 3+1: bedrooms and a living room
    "ja": (re.compile(r"(?<![\da-z.])(\d)k(?![a-z])"), "bedrooms"),
}
_ORDINAL = r"(?:st|nd|rd|th|ste|de|eme|er|re|e|o|a|°|\.|\.o|-?[ийм]|-?ом|-?[твмр]и|οσ|:a|:e)?"
_BEFORE_STOREY = re.compile(rf"(?<![\d.,])(-?\d{{1,2}}){_ORDINAL}(?: ?/ ?\d{{1,2}}\.?)?[ -]?$")
_AFTER_STOREY = re.compile(r"\.?\s{0,2}:?\s{0,2}(-?\d{1,2})(?![.,]?\d)")
_LEADING = re.compile(r"\s*(-?\d{1,3})(?:[.,]0)?(?![.,]?\d)")


def find_counts(text: str, locale: Locale) -> dict[str, float]:
    """The first figure for `bedrooms`, `rooms`, `bathrooms` and `toilets`. A studio has 0 bedrooms."""
    flat, words = flatten(text), locale.words
    counts: dict[str, float] = {}
    free_from, labels_come_first = 0, False
    for hit in words.counts.scan(flat):
        after = _AFTER_LABEL.match(flat, hit.end)
        if after and words.units.at(flat, skip(flat, after.end())):
            after = None  # bedroom 12 m²
        before = _count_before(flat, free_from, hit, locale)
        if after and (after[1] or before is None or labels_come_first):
            counts.setdefault(hit.meaning, _value(after[2]))
            free_from, labels_come_first = after.end(), True
        elif before is not None:
            counts.setdefault(hit.meaning, before)
            free_from, labels_come_first = hit.end, False
    counts.pop("none", None)
    for pattern, name in filter(None, [_PLANS.get(locale.language), (_JAPANESE_PLAN, "bedrooms")]):
        if plan := pattern.search(flat):
            counts.setdefault(name, float(plan[1]))
    if (
        "bedrooms" not in counts
        and counts.get("rooms", 1) <= 1.5
        and words.property_types.find(text) == "studio"
    ):
        counts["bedrooms"] = 0
    return {name: int(count) if count % 1 == 0 else count for name, count in counts.items()}


def find_floor(text: str, locale: Locale) -> int | None:
    """The storey that a text names, as the advert numbers it: `3rd floor`, `Etage: 2`, `ground floor`."""
    flat, words = flatten(text), locale.words
    for hit in words.storey.scan(flat):
        if flat.startswith("建", hit.end):  # 3階建 is a building of three storeys
            continue
        if before := _BEFORE_STOREY.search(flat, max(0, hit.start - 12), hit.start):
            is_hyphen = before.start() > 0 and flat[before.start() - 1].isalnum()
            return abs(int(before[1])) if is_hyphen else int(before[1])
        after = _AFTER_STOREY.match(flat, hit.end)
        if after and not any(
            terms.at(flat, skip(flat, after.end())) for terms in (words.units, words.counts)
        ):
            return int(after[1])
    named = words.floors.find(text)
    return None if named is None else int(named)


def read_floor(text: str, locale: Locale) -> int | None:
    """The value beside a `Floor` label: `3`, `3/5`, `3rd of 5`, `Ground`."""
    if leading := _LEADING.match(flatten(text)):
        return int(leading[1])
    if flatten(text).split()[:1] in (["ground"], ["g"]):
        return 0
    return find_floor(text, locale)


def _count_before(flat: str, free_from: int, word: Hit, locale: Locale) -> float | None:
    start = max(free_from, word.start - 14)
    if digits := _BEFORE_WORD.search(flat, start, word.start):
        figure = digits.start()
        if figure > 1 and word.meaning != "rooms":
            if first := _FIRST_OF_TWO.search(flat, max(free_from, figure - 12), figure):
                return min(float(first[1] or first[2]), 99 if "+" in first[0] else _value(digits[1]))
            studio = locale.words.property_types.at(flat, 0) if word.meaning == "bedrooms" else None
            if studio and studio.meaning == "studio" and flat[studio.end : figure].strip() in ("-", "to"):
                return 0
        return _value(digits[1])
    spelt = _LAST_WORD.search(flat, start, word.start)
    number = locale.words.numbers.exact(spelt[1]) if spelt else None
    return float(number) if number else None


def _value(count: str) -> float:
    return float(count.replace(",", ".").replace("1/2", ".5").replace("½", ".5").replace(" ", ""))
