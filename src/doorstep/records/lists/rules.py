"""A rule as it is typed, such as `absentee and foreclosure within 90 days`, and as a tree."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal, get_args

from doorstep.model import UsageError
from doorstep.model.signal import LAND_USES, PARCEL_DETAILS, SIGNAL_KINDS, DetailKind

LONGEST = 1000
DEEPEST = 20

FLAGS = ("absentee", "out_of_state", "company_owner", "public_body", "listed", "price_cut")
_DETAILS = {
    kind: [name for name in PARCEL_DETAILS if PARCEL_DETAILS[name] == kind] for kind in get_args(DetailKind)
}
AREAS = {name.replace("sqft", "size"): name for name in _DETAILS["area"]}  # each with its field
COUNTS = (*_DETAILS["year"], "years_owned", "kinds_of_signal")
_SUMS = ("value", "land_value", "building_value", *_DETAILS["money"])
MEASURES = (*_SUMS, *AREAS, *COUNTS, *_DETAILS["date"], "days_on_market")
LABELS = ("town", "zip", "land_use")
COMPARISONS = ("<=", ">=", "<", ">", "=")
ANY_SIGNAL = "signal"

_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_SCALES = {"": 1, "k": 1000, "m": 1_000_000}
_SQFT_AN_ACRE = 43_560
_ALSO_SPELT = {field: name for name, field in AREAS.items()} | {"kinds_of_signals": "kinds_of_signal"}
_NAMES = (*FLAGS, *MEASURES, *LABELS, *SIGNAL_KINDS, *LAND_USES)
_PHRASES = [name.replace("_", r"[\s_-]+") for name in (*_ALSO_SPELT, *_NAMES) if "_" in name]
_TOKEN = re.compile("|".join([r'["“][^"”]*["”]', *_PHRASES, r"\d{4}-\d\d-\d\d|[<>]=?|[\w$.,]+|\S"]), re.I)
_NUMBER = re.compile(r"\$?(\d{1,3}(?:,\d{3}){1,3}|\d{1,12})(\.\d{1,2})?([km]?)")
_PLAIN_NUMBER = re.compile(r"[0-9]{1,12}(?:\.[0-9]{1,2})?")  # 2K may be a code
_LARGEST = Decimal(10**12 - 1)
_CONDITIONS = ", ".join((*FLAGS, *MEASURES, *LABELS, "column", ANY_SIGNAL, *SIGNAL_KINDS))


@dataclass(frozen=True)
class Fact:
    name: str
    comparison: str | None = None  # None for a flag
    value: Decimal | date | str | None = None


@dataclass(frozen=True)
class Cell:
    """A test of one of the roll's other columns. A quoted value is text, and any other number a number."""

    header: str
    comparison: str  # or "contains"
    value: Decimal | str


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


Leaf = Fact | Cell | Signals
Rule = Leaf | Not | Group


def read_rule(text: str) -> Rule:
    """Parse a rule. `not` binds tightest, then `and`, then `or`."""
    if len(text) > LONGEST or "\0" in text:
        raise UsageError(f"A rule is plain text of at most {LONGEST} characters.")
    words = [
        re.sub(r"[\s_-]+", "_", word) if word[0].isalpha() else word for word in _TOKEN.findall(text.lower())
    ]
    words = [_ALSO_SPELT.get(word, word) for word in words]
    rule = _group(words, "or", 0)
    if words:
        raise _expected("'and' or 'or'", words)
    return rule


def write_rule(rule: Rule, *, nested: bool = False) -> str:
    """Text that `read_rule` reads as this rule."""
    match rule:
        case Group(joint, rules):
            text = f" {joint} ".join(write_rule(one, nested=True) for one in rules)
            return f"({text})" if nested else text
        case Not(inner):
            return f"not {write_rule(inner, nested=True)}"
        case Cell(header, comparison, value):
            return f'column "{header}" {comparison} {_written(value)}'
        case Fact(name, None):
            return spaced(name)
        case Fact("land_use" | "zip" as name, _, str(value)) if re.fullmatch(r"[0-9]+", value) or (
            value in LAND_USES
        ):
            return f"{spaced(name)} = {spaced(value)}"
        case Fact(name, comparison, value):
            return f"{spaced(name)} {comparison} {_written(value)}"
        case Signals():
            parts = (
                f"at least {rule.at_least} " if rule.at_least > 1 else "",
                spaced(rule.kind),
                f" within {rule.days} days" if rule.days else "",
                "" if rule.over is None else f" over {_written(rule.over)}",
                " including closed" if rule.closed_too else "",
            )
            return "".join(parts)


def leaves_of(rule: Rule) -> list[Leaf]:
    """A rule's distinct conditions."""
    return list(dict.fromkeys(_leaves(rule)))


def parts_of(rule: Rule) -> list[Rule]:
    """Split a rule at each `and`, into the parts that must all hold."""
    if isinstance(rule, Group) and rule.joint == "and":
        return [part for one in rule.rules for part in parts_of(one)]
    return [rule]


def spaced(name: str) -> str:
    return name.replace("_", " ")


def _leaves(rule: Rule) -> Iterator[Leaf]:
    if isinstance(rule, Group):
        yield from (leaf for one in rule.rules for leaf in _leaves(one))
    else:
        yield from _leaves(rule.rule) if isinstance(rule, Not) else [rule]


def _written(value: Decimal | date | str | None) -> str:
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    return f'"{value}"' if isinstance(value, str) else str(value)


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
        return Fact(name, _need(words, *COMPARISONS), _measure(name, words))
    if name := _take(words, "land_use"):
        comparison = _need(words, "=")
        words[:1] = [re.sub(r"[\s-]+", "_", word.strip('"“”')) for word in words[:1]]
        return Fact(name, comparison, _need(words, *LAND_USES))
    if name := _take(words, *LABELS):
        return Fact(name, _need(words, "="), _text(words, f"a {name}"))
    return _cell(words) if _take(words, "column") else _signals(words)


def _measure(name: str, words: list[str]) -> Decimal | date:
    if name in _DETAILS["date"]:
        with suppress(ValueError, IndexError):
            day = date.fromisoformat(words[0])
            words.pop(0)
            return day
        raise _expected("a date, such as 2005-12-31", words)
    if name in COUNTS and not (words and re.fullmatch(r"[0-9]{1,4}", words[0])):
        raise _expected("a whole number", words)
    number = _number(words)
    if name in AREAS and _take(words, "acres", "acre", "sqft") in ("acres", "acre"):
        return min(number * _SQFT_AN_ACRE, _LARGEST)
    return number


def _cell(words: list[str]) -> Cell:
    if words and "\\" in words[0]:  # SQLite reads one in a JSON path as an escape
        raise _expected("a header with no backslash", words)
    header, comparison = _text(words, "a column's header"), _need(words, *COMPARISONS, "contains")
    if comparison == "contains" or (comparison == "=" and not (words and _PLAIN_NUMBER.fullmatch(words[0]))):
        return Cell(header, comparison, _text(words, "a value"))
    return Cell(header, comparison, _number(words))


def _text(words: list[str], what: str) -> str:
    if not words:
        raise _expected(what, words)
    return " ".join(words.pop(0).strip('"“”').split())


def _signals(words: list[str]) -> Signals | Fact:
    at_least, days, over, closed_too = 1, None, None, False
    if _take(words, "at"):
        _need(words, "least")
        at_least = _whole(words)
        if _take(words, "kinds_of_signal", "kinds"):
            return Fact("kinds_of_signal", ">=", Decimal(min(at_least, 9999)))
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
    return min(Decimal(found[1].replace(",", "") + (found[2] or "")) * _SCALES[found[3]], _LARGEST)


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
