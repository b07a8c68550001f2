"""A rule as the controls of a form. What no control can say stays as text, so nothing of a rule is lost."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal

from doorstep.model import UsageError
from doorstep.records.lists.rules import Cell, Fact, Group, Rule, Signals, parts_of, read_rule, write_rule

Controls = dict[str, list[str]]  # as a form sends them

OWNER_TESTS = {
    "absentee": "Lives elsewhere",
    "out of state": "Lives out of state",
    "not company owner": "Leave out companies",
    "not public body": "Leave out public bodies",
}
RANGES = {
    "value": "Value",
    "year_built": "Year built",
    "years_owned": "Years owned",
    "last_sale_price": "Last sale price",
    "building_size": "Building, sq ft",
    "lot_size": "Lot, sq ft",
}
_ENDS = {">=": "from", "<=": "to"}
_TYPED = "rule"


def rule_from(controls: Controls) -> str:
    """Write a form's controls as a rule. Every control must hold, and of one's several values, any one."""
    given = {
        name: [" ".join(one.split()) for one in values if one.strip()] for name, values in controls.items()
    }
    parts = [
        read_rule(text) for text in _conditions({name: values for name, values in given.items() if values})
    ]
    typed = "".join(given.get(_TYPED, ())[:1])
    if not parts and not typed:
        raise UsageError("Choose at least one condition.")
    if not parts:
        return typed
    return write_rule(_all_of([*parts, *(parts_of(read_rule(typed)) if typed else ())]))


def controls_for(text: str) -> Controls:
    controls: Controls = {}
    rest = []
    for part in parts_of(read_rule(text)):
        wanted = _controls(part)
        if wanted and _says(wanted, part) and (wanted.keys() - {"owner"}).isdisjoint(controls):
            controls |= {name: [*controls.get(name, ()), *values] for name, values in wanted.items()}
        else:
            rest.append(part)
    return controls | ({_TYPED: [write_rule(_all_of(rest))]} if rest else {})


def _conditions(given: Controls) -> Iterator[str]:
    one = {name: values[0] for name, values in given.items()}
    yield from given.get("owner", ())
    if given.keys() & {"kind", "within", "over"}:
        narrowed = f" within {_number(one['within'], 'Within')} days" if "within" in one else ""
        narrowed += f" over {_number(one['over'], 'Amount over')}" if "over" in one else ""
        yield " or ".join(kind + narrowed for kind in given.get("kind", ["signal"]))
    if "stacked" in one:
        yield f"kinds of signal >= {one['stacked']}"
    if "land_use" in one:
        yield " or ".join(f"land use = {use}" for use in given["land_use"])
    for name, label in RANGES.items():
        for comparison, end in _ENDS.items():
            if number := one.get(f"{name}_{end}"):
                yield f"{name} {comparison} {_number(number, label)}"
    for name, between in (("zip", r"[\s,;]+"), ("town", r"\s*[,;]\s*")):
        if places := [place for place in re.split(between, one.get(name, "")) if place]:
            yield " or ".join(f"{name} = {_quoted(place)}" for place in places)
    if "column" in one or "cell" in one:
        if not ("column" in one and "cell" in one):
            raise UsageError("A test of another column needs both its header and a value.")
        comparison, cell = one.get("comparison", "="), one["cell"]
        is_number = comparison not in ("=", "contains") or re.fullmatch(r"[0-9]+(\.[0-9]{1,2})?", cell)
        cell = _number(cell, one["column"]) if is_number else _quoted(cell)
        yield f"column {_quoted(one['column'])} {comparison} {cell}"


def _controls(part: Rule) -> Controls:
    """The form's controls and values that might express this part of a rule."""
    if write_rule(part) in OWNER_TESTS:
        return {"owner": [write_rule(part)]}
    choices = part.rules if isinstance(part, Group) else (part,)
    values = [_text(one.value) for one in choices if isinstance(one, Fact)]
    match choices[0]:
        case Signals(_, _, days, over):
            kinds = [one.kind for one in choices if isinstance(one, Signals) and one.kind != "signal"]
            return {"kind": kinds, "within": [_text(days)], "over": [_text(over)]}
        case Fact("kinds_of_signal"):
            return {"stacked": values}
        case Fact("land_use"):
            return {"land_use": values}
        case Fact("zip" | "town" as name):
            return {name: [", ".join(values).title()]}
        case Fact(name, str(comparison)) if name in RANGES and comparison in _ENDS:
            return {f"{name}_{_ENDS[comparison]}": values}
        case Cell(header, comparison, value):
            return {"column": [header], "comparison": [comparison], "cell": [_text(value)]}
    return {}


def _says(controls: Controls, part: Rule) -> bool:
    with suppress(UsageError):
        return read_rule(rule_from(controls)) == part
    return False


def _all_of(parts: list[Rule]) -> Rule:
    return parts[0] if len(parts) == 1 else Group("and", tuple(parts))


def _number(typed: str, label: str) -> str:
    if not re.fullmatch(r"\$? ?[0-9][0-9,.]* ?(?:[km]|acres?)?", typed, re.I):
        raise UsageError(f"{label} needs a number, and '{typed}' is none.")
    return re.sub(r"(?i)(?=acre)", " ", typed.replace(" ", ""))


def _quoted(text: str) -> str:
    return '"{}"'.format(re.sub('["“”]', "", text))


def _text(value: object) -> str:
    return f"{value.normalize():f}" if isinstance(value, Decimal) else "" if value is None else str(value)
