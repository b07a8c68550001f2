"""A rule as it is typed, such as `absentee and foreclosure within 90 days`, and as a tree."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from doorstep.model import UsageError
from doorstep.model.signal import SIGNAL_KINDS

LONGEST = 1000
DEEPEST = 20

FLAGS = ("absentee", "out_of_state", "company_owner", "listed", "price_cut")
MEASURES = ("value", "land_value", "building_value", "days_on_market")
LABELS = ("town", "zip")
COMPARISONS = ("<=", ">=", "<", ">", "=")
ANY_SIGNAL = "signal"

_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_SCALES = {"": 1, "k": 1000, "m": 1_000_000}
_PHRASES = [name for name in (*FLAGS, *MEASURES, *SIGNAL_KINDS) if "_" in name]
_TOKEN = re.compile(
    "|".join(
        [r'["“][^"”]*["”]', *(name.replace("_", r"[\s_-]+") for name in _PHRASES), r"[<>]=?|[\w$.,]+|\S"]
    ),
    re.I,
)
_NUMBER = re.compile(r"\$?(\d{1,3}(?:,\d{3}){1,3}|\d{1,12})(\.\d{1,2})?([km]?)")
_CONDITIONS = ", ".join((*FLAGS, *MEASURES, *LABELS, ANY_SIGNAL, *SIGNAL_KINDS))


@dataclass(frozen=True)
class Fact:
    name: str
    comparison: str | None = None  # None for a flag
    value: Decimal | str | None = None


@dataclass(frozen=True)
class Signals:
    kind: str
    at_least: int = 1
    days: int | None = None
    over: Decimal | None = None
    closed_too: bool = False


@dataclass(frozen=True)
class Not:
    rule: "Rule"


@dataclass(frozen=True)
class Group:
    joint: Literal["and", "or"]
    rules: tuple["Rule", ...]


Rule = Fact | Signals | Not | Group


def read_rule(text: str) -> Rule:
    """`not` binds tightest, then `and`, then `or`."""
    if len(text) > LONGEST or "\0" in text:
        raise UsageError(f"A rule is plain text of at most {LONGEST} characters.")
    words = [
        re.sub(r"[\s_-]+", "_", word) if word[0].isalpha() else word for word in _TOKEN.findall(text.lower())
    ]
    rule = _group(words, "or", 0)
    if words:
        raise _expected("'and' or 'or'", words)
    return rule


def _group(words: list[str], joint: Literal["and", "or"], depth: int) -> Rule:
    rules: list[Rule] = []
    while not rules or _take(words, joint):
        rules.append(_group(words, "and", depth) if joint == "or" else _term(words, depth))
    return rules[0] if len(rules) == 1 else Group(joint, tuple(rules))


def _term(words: list[str], depth: int) -> Rule:
    if depth > DEEPEST:
        raise UsageError(f"A rule may be nested {DEEPEST} deep.")
    if _take(words, "not", "no"):
        return Not(_term(words, depth + 1))
    if _take(words, "("):
        rule = _group(words, "or", depth + 1)
        _need(words, ")")
        return rule
    if name := _take(words, *FLAGS):
        return Fact(name)
    if name := _take(words, *MEASURES):
        return Fact(name, _need(words, *COMPARISONS), _number(words))
    if name := _take(words, *LABELS):
        comparison = _need(words, "=")
        if not words:
            raise _expected(f"a {name}", words)
        return Fact(name, comparison, words.pop(0).strip('"“”'))
    return _signals(words)


def _signals(words: list[str]) -> Signals:
    at_least, days, over, closed_too = 1, None, None, False
    if _take(words, "at"):
        _need(words, "least")
        at_least = _whole(words)
    spellings = {spelling: kind for kind in (ANY_SIGNAL, *SIGNAL_KINDS) for spelling in (kind, f"{kind}s")}
    if not (kind := _take(words, *spellings)):
        raise _expected(f"one of {_CONDITIONS}", words)
    while word := _take(words, "within", "over", "including"):
        if word == "within":
            count = _whole(words)
            days = count * _DAYS[_need(words, *_DAYS, *(f"{unit}s" for unit in _DAYS)).removesuffix("s")]
        elif word == "over":
            over = _number(words)
        else:
            closed_too = bool(_need(words, "closed"))
    return Signals(spellings[kind], at_least, days and min(days, 200 * 365), over, closed_too)


def _number(words: list[str]) -> Decimal:
    if not (words and (found := _NUMBER.fullmatch(words[0]))):
        raise _expected("a number", words)
    words.pop(0)
    return min(Decimal(found[1].replace(",", "") + (found[2] or "")) * _SCALES[found[3]], Decimal(10**13))


def _whole(words: list[str]) -> int:
    if not (words and re.fullmatch(r"[1-9][0-9]{0,5}", words[0])):
        raise _expected("a whole number from 1 up", words)
    return int(words.pop(0))


def _take(words: list[str], *wanted: str) -> str | None:
    return words.pop(0) if words and words[0] in wanted else None


def _need(words: list[str], *wanted: str) -> str:
    if not (word := _take(words, *wanted)):
        raise _expected(" or ".join(f"'{one}'" for one in wanted), words)
    return word


def _expected(what: str, words: list[str]) -> UsageError:
    return UsageError(f"The rule has {repr(words[0]) if words else 'nothing more'} where it needs {what}.")
