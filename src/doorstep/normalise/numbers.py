"""Numbers in any country's notation."""

import re
from decimal import Decimal

from doorstep.normalise.locales import Locale
from doorstep.normalise.terms import flatten

# Digits in spaced groups, unless the first belongs to a word such as m2 or T3; else digits and marks.
NUMBER = re.compile(
    r"(?=\d)(?<!\d)(?:(?<!\b[mtf])(?<!ft)[1-9]\d{0,2}(?:[ ']\d{3}){1,5}(?:[.,]\d{1,2})?(?![.,]?\d)"
    r"|\d+(?:[.,]\d+|'\d{3}(?!\d))*)"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|[1-9]\d{3},\d{3}")
_MILLIONS_MARKED = re.compile(r"[\d.]+'\d{3}\.\d{3}")  # 1.250'000.000, in Colombia
_LONGEST = 40


def to_decimal(digits: str, decimal: str | None = None) -> Decimal | None:
    """The value of a match of `NUMBER`, or None if its marks make no sense, as in a date.

    Only `1.250` and `1,250` can be read two ways. They are thousands unless their mark is `decimal`.
    """
    if len(digits) > _LONGEST:
        return None
    if "'" in digits and _MILLIONS_MARKED.fullmatch(digits):
        digits = digits.replace(".", "")
    digits = digits.replace(" ", "").replace("'", "")
    last = max(digits.rfind("."), digits.rfind(","))
    if last < 0:
        return Decimal(digits)
    whole, mark, fraction = digits[:last], digits[last], digits[last + 1 :]
    if whole.isdigit():
        is_grouped = len(fraction) == 3 and len(whole) <= 3 and whole[0] != "0" and mark != decimal
        return Decimal(whole + fraction if is_grouped else f"{whole}.{fraction}")
    if mark in whole and _GROUPED.fullmatch(digits.replace(".", ",")):
        return Decimal(digits.replace(".", "").replace(",", ""))
    if mark not in whole and _GROUPED.fullmatch(whole.replace(".", ",")):
        return Decimal(f"{whole.replace('.', '').replace(',', '')}.{fraction}")
    return None


def read_number(text: str, locale: Locale) -> Decimal | None:
    """The first number in the text. It is negative only if the text starts with its minus sign."""
    flat = flatten(text).strip()
    found = NUMBER.search(flat)
    value = to_decimal(found[0], locale.decimal) if found else None
    if found and value is not None and flat[: found.start()] == "-":
        return -value
    return value


def skip(flat: str, position: int, characters: str = " \t") -> int:
    """The position after a short run of these characters."""
    ahead = flat[position : position + 6]
    return position + len(ahead) - len(ahead.lstrip(characters))
