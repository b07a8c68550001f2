"""A roll's own column of overdue taxes: a sum, a yes or no, a count of years, or since when."""

import re
from collections.abc import Callable
from decimal import Decimal

from doorstep.model.text import fold
from doorstep.records.read.headers import readings
from doorstep.records.read.notation import names_a_day, read_money
from doorstep.records.read.sheet import Sheet

_YES = re.compile(r"[ytxd]$|yes$|true$|(?!.*\b(?:no|not|non)\b).*(?:delinq|delq|unpaid|past due)", re.I).match
_CREDIT = re.compile(r"[$ ]*[-(]").match
_YEARS = re.compile(r"(?:(?:19|20)\d\d[ ,;/-]*)+").fullmatch


def arrears_reader(sheet: Sheet) -> Callable[[str], Decimal | bool]:
    """A function that reads a cell of unpaid taxes as the sum owed, or else as whether any is."""
    owing = [text for text in sheet.first_cells("delinquency") if text.strip("0.$ ")]
    named = {word for header in sheet.headers_of("delinquency") for word in readings(header)[0].words}
    are_counts = owing and (all(map(_YEARS, owing)) or all(re.fullmatch("1?[0-9]", one) for one in owing))
    has_sums = not are_counts and named.isdisjoint({"year", "flag", "status", "date"})
    point = sheet.point("delinquency")

    def read(text: str) -> Decimal | bool:
        if _YES(text) or not re.search("[1-9]", fold(text)) or _CREDIT(text):
            return bool(_YES(text))
        if not has_sums or (re.search(r"\d[-/]", text) and (_YEARS(text) or names_a_day(text))):
            return True
        return read_money(text, "delinquency", point) or False

    return read
