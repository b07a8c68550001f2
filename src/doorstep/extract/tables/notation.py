"""Each column's decimal mark or date order, decided from all its values rather than cell by cell."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from doorstep.extract.tables.columns import Column
from doorstep.extract.tables.options import NAME_THE_MARK, NAME_THE_ORDER, TableOptions
from doorstep.extract.tables.rows import Cells, Exact
from doorstep.extract.tables.text import clean
from doorstep.model import DoorstepError
from doorstep.normalise import Locale, flatten
from doorstep.normalise.dates import NUMERIC_DATE
from doorstep.normalise.numbers import NUMBER, skip

MONEY = ("price", "deposit", "service_charge", "total_cost")
AREAS = ("area_m2", "plot_m2")
DATES = ("listed_at", "available_from", "available_until")
TWO_WAY_NUMBER = re.compile(r"(?<![\d.,])([1-9]\d{0,2})([.,])(\d{3})(?![.,]?\d)")

_OTHER_MARK = {".": ",", ",": "."}
_THREE_DECIMALS = ("KWD", "BHD", "OMR", "JOD", "TND")
_ENOUGH = 20  # values that agree settle a column, so that a large file is not read twice


@dataclass(slots=True)
class _Evidence:
    kind: tuple[str, ...]
    shown: list[str] = field(default_factory=list)  # the notations that single values prove
    in_doubt: tuple[int, str] | None = None  # line and value of the first that needs a decision
    doubts: int = 0
    whole: int = 0


def decide_notations(
    cells: Cells, columns: list[Column], locale: Locale, options: TableOptions
) -> dict[int, str]:
    """Decide how each column writes its numbers or dates.

    By column: `.` or `,` as the decimal mark, or `dmy` or `mdy`. Absent where nothing depends on it.
    """
    given = {MONEY: options.decimal, AREAS: options.decimal, DATES: options.date_order}
    kinds = {at: kind for at, column in enumerate(columns) for kind in given if column.field in kind}
    notations = {at: notation for at, kind in kinds.items() if (notation := given[kind])}
    evidence = {at: _Evidence(kind) for at, kind in kinds.items() if at not in notations}
    _gather(cells, evidence, locale)
    for at, own in evidence.items():
        alike = [other for other in evidence.values() if (other.kind is DATES) == (own.kind is DATES)]
        shown = set(own.shown)
        if not shown and own.in_doubt:
            shown = {notation for other in alike for notation in other.shown}
        if len(shown) == 1:
            notations[at] = shown.pop()
        elif own.in_doubt and own.kind is AREAS and locale.country and not shown:
            notations[at] = locale.decimal
        elif own.in_doubt and own.kind is AREAS and not shown and own.whole >= 5 * own.doubts:
            continue  # among whole numbers, the mark is one of thousands
        elif own.in_doubt and not columns[at].by_values:
            raise _ambiguous(columns[at].header, *own.in_doubt, is_date=own.kind is DATES)
    return notations


def _gather(cells: Cells, evidence: dict[int, _Evidence], locale: Locale) -> None:
    unsettled = dict(evidence)

    @lru_cache(maxsize=4096)  # a column that proves nothing is read to its end, and its values repeat
    def proofs(cell: str, kind: tuple[str, ...]) -> list[str | None]:
        text = clean(cell)[:200]
        return list(_date_orders(text) if kind is DATES else _marks(text, kind, locale))

    for row in cells.rows():
        if not unsettled:
            return
        for at, found in list(unsettled.items()):
            cell = row.cells[at]
            found.whole += cell.isdigit()
            if type(cell) is Exact or row.problem or not cell or cell.isdigit():
                continue
            for notation in proofs(cell, found.kind):
                if notation:
                    found.shown.append(notation)
                else:
                    found.in_doubt = found.in_doubt or (row.line, clean(cell)[:200])
                    found.doubts += 1
            if len(found.shown) >= _ENOUGH:
                del unsettled[at]


def _date_orders(text: str) -> Iterator[str | None]:
    """Yields the order that the value proves, or None if it could be either."""
    found = NUMERIC_DATE.search(text)
    if found and (first := int(found[1])) != (second := int(found[3])) and min(first, second) <= 12:
        yield "mdy" if second > 12 else "dmy" if first > 12 or found[2] == "." else None


def _marks(text: str, kind: tuple[str, ...], locale: Locale) -> Iterator[str | None]:
    """Yields the decimal mark that the value proves, or None if it could be either."""
    if "." not in text and "," not in text:
        return
    number = NUMBER.search(flat := flatten(text))
    marks = re.findall("[.,]", number[0]) if number else []
    if not number or not marks:
        return
    word = locale.words.multipliers.at(flat, skip(flat, number.end())) if kind is MONEY else None
    if word:
        return
    if two_way := TWO_WAY_NUMBER.fullmatch(number[0]):
        # No price has three decimals, and no home is smaller than 10 m², so those are thousands.
        if locale.currency in _THREE_DECIMALS if kind is MONEY else len(two_way[1]) > 1:
            yield None
    else:
        yield _OTHER_MARK[marks[-1]] if marks.count(marks[-1]) > 1 else marks[-1]


def _ambiguous(header: str, line: int, value: str, *, is_date: bool) -> DoorstepError:
    doubt = "the day or the month first" if is_date else "decimals or thousands"
    remedy = NAME_THE_ORDER if is_date else NAME_THE_MARK
    return DoorstepError(f"Row {line}: {value!r} in column {header!r} could have {doubt}.", remedy)
