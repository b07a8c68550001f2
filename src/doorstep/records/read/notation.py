"""Sums and dates, however a county writes them. A column's other cells settle what one leaves open."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from doorstep.extract.tables.rows import Exact
from doorstep.model.text import fold
from doorstep.normalise import locale_for, read_date
from doorstep.normalise.dates import NUMERIC_DATE, DateOrder

_NOT_YET_KNOWN = re.compile(
    r"t\.?b\.?[ad]\.?|to be \w+|pending|hidden|not (?:set|available)|postponed|continued|adjourned|stayed",
    re.I,
)
_POINT_DECIMAL = re.compile(r"(?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d+)?|\d(?:\.\d+)?e\+?\d\d?|\d+\.")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_GROUPED = re.compile(r"\d{1,3}[.,]\d{3}").fullmatch
_COMMA_DECIMAL = re.compile(r"(?:\d{1,3}(?:\.\d{3})+|\d+),\d{1,2}|\d{1,3}(?:\.\d{3}){2,}")
_SPREADSHEET_DAY_ZERO = date(1899, 12, 30)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NO_DATE = re.compile(
    r"[0/\-:. ]*|.*\b(?:1800|1899|190[01]|0001|9999)\b(?<!\.0001).*|190[01]0101|9{6,8}|-220[89]\d{9}"
)
_MILLISECONDS = re.compile(r"(?:/Date\()?(-?[12]?\d{8,9}000|-?1?\d{12})(?:\)/)?")  # as ArcGIS counts
_RUN_TOGETHER = {8: ("%Y%m%d", "%m%d%Y"), 6: ("%Y%m", "%y%m%d", "%m%d%y")}


class Unfit(Exception):
    """A row, or a cell, doesn't meet the contract."""


class Dates(NamedTuple):
    """How a column writes its dates."""

    order: DateOrder = "mdy"
    digits: str | None = None  # the format of those that are only digits, if they are not a count of days


def point_in(texts: Iterable[str]) -> str | None:
    """Whether a column's full stops mark `decimals` or `thousands`, if its cells show just one."""
    shown = set()
    for text in texts:
        digits = text.strip("$ ")
        if _COMMA_DECIMAL.fullmatch(digits):
            shown.add("thousands")
        elif "." in digits and _POINT_DECIMAL.fullmatch(digits) and not _EITHER_WAY.fullmatch(digits):
            shown.add("decimals")
    return shown.pop() if len(shown) == 1 else None


def read_number(text: str, name: str, point: str | None = None) -> Decimal | None:
    """Read a number in a county's notation. `name` is its field's, for the message."""
    digits = text if text.isascii() and text.isdigit() else re.sub(r"[\s$]|usd", "", fold(text))
    if digits in ("", "-") or _NOT_YET_KNOWN.fullmatch(text):  # a dash is how an accountant writes nothing
        return None
    if not point and _EITHER_WAY.fullmatch(digits) and type(text) is not Exact:
        raise Unfit(f"its {name} could have decimals or thousands: {text!r}")
    if _COMMA_DECIMAL.fullmatch(digits) or (
        point == "thousands" and _GROUPED(digits) and type(text) is not Exact
    ):
        digits = digits.replace(".", "").replace(",", ".")
    if not digits.isascii() or not _POINT_DECIMAL.fullmatch(digits):
        what = "a number" if name.endswith(("sqft", "acres")) else "a sum of money"
        raise Unfit(f"its {name} is not {what}: {text[:80]!r}")
    if (number := Decimal(digits.replace(",", ""))) >= 10**13:
        raise Unfit(f"its {name} is too large to be true: {text[:80]!r}")
    return number


def read_money(text: str, name: str, point: str | None = None) -> Decimal | None:
    amount = read_number(text, name, point)
    return amount and round(amount, 2)


def dates_in(first: Sequence[str], every: Callable[[], Iterable[str]]) -> Dates:
    """Work out how a column writes its dates.

    Counties put the month first, but a spreadsheet that saved the file again may not have.
    """
    lead = 0
    for text in every() if not any(first) or any(map(NUMERIC_DATE.match, first)) else ():
        if found := NUMERIC_DATE.match(text.strip()):
            lead += (int(found[1]) > 12) - (int(found[3]) > 12)
            if abs(lead) > 20:
                break
    numbers = [text for text in first if text.isdigit() and not _NO_DATE.fullmatch(text)]
    forms = _RUN_TOGETHER.get(max(map(len, numbers), default=8), ())
    read = {form: sum(bool(_run_together(one, form)) for one in numbers) for form in forms}
    best = [form for form in forms if read[form] == max(read.values())]
    is_open = set(best) == {"%y%m%d", "%m%d%y"}
    return Dates("dmy" if lead > 0 else "mdy", best[0] if best and not is_open else None)


def _run_together(digits: str, form: str) -> date | None:
    width = len(date(2000, 1, 1).strftime(form))
    with suppress(ValueError):  # a spreadsheet takes off a leading zero
        day = datetime.strptime(digits.zfill(width), form).replace(tzinfo=UTC).date()
        if len(digits) >= width - 1 and 1800 < day.year < 2100 and day.strftime(form) == digits.zfill(width):
            return day
    return None


@lru_cache(maxsize=20_000)
def read_day(text: str, name: str, dates: Dates) -> date | None:
    if _NO_DATE.fullmatch(text) or _NOT_YET_KNOWN.fullmatch(text):
        return None
    if dates.digits and text.isdigit() and (day := _run_together(text, dates.digits)):
        return day
    if re.fullmatch(r"[1-6]\d{4}(?:\.\d+)?", text) and not (dates.digits or "").count("%y"):
        return _SPREADSHEET_DAY_ZERO + timedelta(days=int(text[:5]))
    if stamp := _MILLISECONDS.fullmatch(text):
        return (_EPOCH + timedelta(milliseconds=int(stamp[1]))).date()
    if day := read_date(text, locale_for(country="US", language="en"), dates.order):
        return day
    raise Unfit(f"its {name} cannot be read: {text[:80]!r}")


def names_a_day(text: str) -> bool:
    return is_date(text) and not (_NO_DATE.fullmatch(text) or _NOT_YET_KNOWN.fullmatch(text))


def is_date(text: str) -> bool:
    """Whether a cell is a date in any notation, or stands for no date."""
    for dates in (Dates(), Dates("dmy")):
        with suppress(Unfit):
            return len(text) < 60 and bool(read_day(text, "date", dates) or True)
    forms = (form for its in _RUN_TOGETHER.values() for form in its)
    return text.isdigit() and any(_run_together(text, form) for form in forms)
