"""Sums of money in a text: the number, its multiplier and its currency, but not yet what it is for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from doorstep.normalise.currencies import currency_signs, is_plain_word
from doorstep.normalise.locales import Locale
from doorstep.normalise.numbers import NUMBER, skip, to_decimal
from doorstep.normalise.terms import Hit, Terms
from doorstep.places.conventions import conventions

_NO_CENTS = re.compile(r"[.,] ?[-=]{1,2}|/[-=]")  # 1.250,- and 45,000/-
_PERSIAN_MARK = re.compile(r"(?<=\d)[/،](?=\d)")  # 2/5 billion is 2.5, and 2/500/000 is grouped
_EAST_ASIAN = {
    sign: 10**power for signs, power in (("億亿억", 8), ("万萬만", 4), ("千천", 3)) for sign in signs
}
_THREE_DECIMALS = frozenset(["KWD", "BHD", "OMR", "JOD", "TND"])
_LAKH_AND_CRORE = (10**5, 10**7)  # only ever said of money
_COUNTED_IN_MILLIONS = ("VND", "IDR", "IRR", "IRT")  # there, "4,5 tỷ" and "850 juta" name no currency
_SMALLEST_PRICE = 50  # under this, a number beside a currency sign is more likely a count


@dataclass(slots=True)
class Amount:
    value: Decimal
    currency: str | None  # None where the text names none
    start: int
    end: int
    factor: int = 1
    is_money: bool = False
    upper: Decimal | None = None


def find_amounts(text: str, flat: str, locale: Locale) -> list[Amount]:
    """Every number, with each range as one amount."""
    if locale.language == "fa":
        flat = _PERSIAN_MARK.sub(".", flat)
    amounts: list[Amount] = []
    for amount in _amounts(text, flat, locale):
        if not (amounts and _join_range(amounts[-1], amount, flat, locale)):
            amounts.append(amount)
    return amounts


@cache
def money_words(locale: Locale) -> Terms:
    """What makes a number beside it a sum of money: a currency, or a multiplier that needs none."""
    signs = currency_signs(locale)
    words = [sign for sign, factor in _EAST_ASIAN.items() if factor >= 10**4 and locale.words.is_unspaced]
    if locale.currency in _COUNTED_IN_MILLIONS:
        words += [word for word in locale.words.multipliers.written if len(word) > 1]
    return Terms({**signs.written, **dict.fromkeys(words, "?")}) if words else signs


def _amounts(text: str, flat: str, locale: Locale) -> Iterator[Amount]:
    position = 0
    while number := NUMBER.search(flat, position):
        before = _sign_before(text, flat, position, number.start(), locale)
        amount = _scaled(flat, number, before, locale)
        if amount is None:
            position = number.end()
            continue
        if dash := _NO_CENTS.match(flat, amount.end):
            amount.end = dash.end()
        after = _sign_after(text, flat, amount, locale)
        if before and after:  # $1,200 MXN names one currency twice; "€ 950 $ 1,100" names two
            is_code = flat[after.start : after.end].isalpha() and flat[before.start : before.end] in "$kr.rs."
            after = after if is_code and not NUMBER.match(flat, skip(flat, after.end)) else None
        if sign := after or before:
            amount.currency = None if sign.meaning == "?" else sign.meaning
            amount.start = before.start if before else amount.start
            amount.end = after.end if after else amount.end
        amount.is_money = bool(sign) or amount.is_money
        if before and flat[before.start] in "#nr" and before.end - before.start == 1 and amount.value < 1000:
            amount.is_money = False  # flat #12
        position = amount.end
        yield amount


def _scaled(flat: str, number: re.Match[str], sign: Hit | None, locale: Locale) -> Amount | None:
    digits, end = number[0], number.end()
    if flat[end : end + 2].lstrip(" ")[:1] in _EAST_ASIAN:
        return _east_asian(flat, number.start(), locale)
    if sign and " " in digits and locale.words.units.at(flat, skip(flat, end)):
        digits = digits.rpartition(" ")[0]  # € 950 120 m²
        end = number.start() + len(digits)
    word = locale.words.multipliers.at(flat, skip(flat, end))
    if word and not locale.words.units.at(flat, word.start):
        value = to_decimal(digits, locale.decimal)
        factor = int(word.meaning)
        # A lone letter after a full price is something else: € 350.000 k.k., € 1.250 m.m.
        is_letter = word.end - word.start == 1
        if value is not None and value < (1000 if is_letter else 100_000) and flat[word.end :][:2] != ".k":
            is_usual = factor >= 10**6 and not is_letter and locale.currency in _COUNTED_IN_MILLIONS
            is_money = is_usual or factor in _LAKH_AND_CRORE
            rest, end = (Decimal(0), word.end) if is_letter else _smaller_part(flat, word.end, factor, locale)
            return Amount(value * factor + rest, None, number.start(), end, factor, is_money)
    has_three_decimals = (sign.meaning if sign else locale.currency) in _THREE_DECIMALS
    value = to_decimal(digits, locale.decimal if has_three_decimals else None)
    return None if value is None else Amount(value, None, number.start(), end)


def _smaller_part(flat: str, end: int, factor: int, locale: Locale) -> tuple[Decimal, int]:
    """The `600 triệu` of `2 tỷ 600 triệu`, or the `20 lakh` of `1 crore 20 lakh`, and where the sum ends."""
    start = skip(flat, end, " ")
    if joint := locale.words.plus.at(flat, start):
        start = skip(flat, joint.end, " ")
    number = NUMBER.match(flat, start)
    word = number and locale.words.multipliers.at(flat, skip(flat, number.end(), " "))
    if number and word and word.end - word.start > 1 and number[0].isdecimal():
        part = Decimal(number[0]) * int(word.meaning)
        if part < factor:
            rest, end = _smaller_part(flat, word.end, int(word.meaning), locale)
            return part + rest, end
    return Decimal(0), end


def _east_asian(flat: str, start: int, locale: Locale) -> Amount | None:
    """Read an amount whose parts add up, such as 1億2,000万, 3千万 or 8万5000."""
    total, end, limit = Decimal(0), start, Decimal("Infinity")
    while (number := NUMBER.match(flat, end)) and (part := to_decimal(number[0])) is not None:
        after, factor = number.end(), 1
        after += flat[after : after + 1] == " " and flat[after + 1 : after + 2] in _EAST_ASIAN
        while flat[after : after + 1] in _EAST_ASIAN and factor < 10**8:
            factor *= _EAST_ASIAN[flat[after]]
            after += 1
        if factor == 1 and "억" in flat[end - 2 : end] and part >= 100:
            factor = 10**4  # 11억 5,000 leaves out its 만
        elif factor == 1 and flat[end - 1 : end] == " ":
            break
        if part * factor >= limit:
            break
        total, end, limit = total + part * factor, after, Decimal(factor)
        end += flat[end - 1 : end + 1] == "억 "
    # 411万 needs no currency, but 2万人 counts people.
    is_money = locale.words.is_unspaced and total >= 10**4 and not flat[end : end + 1].isalpha()
    return Amount(total, None, start, end, is_money=is_money) if end > start else None


def _sign_before(text: str, flat: str, free_from: int, start: int, locale: Locale) -> Hit | None:
    hits = list(currency_signs(locale).scan(flat, max(free_from, start - 10), start))
    if not hits or flat[hits[-1].end : start].strip():
        return None
    written = text[hits[-1].start : hits[-1].end]
    return None if written == "ft" or is_plain_word(written, locale) else hits[-1]


def _sign_after(text: str, flat: str, amount: Amount, locale: Locale) -> Hit | None:
    position = skip(flat, amount.end, " \t\n." if amount.factor > 1 else " \t\n")
    if amount.factor > 1 and flat.startswith(("de ", "d'"), position):  # 1,2 millones de euros
        position = skip(flat, position + 2)
    sign = currency_signs(locale).at(flat, position)
    if sign is None:
        return None
    written = text[sign.start : sign.end]
    if written in ("N", "R", "#") or (
        written.isalpha() and written.isascii() and is_plain_word(written, locale)
    ):
        return None
    following = NUMBER.match(flat, skip(flat, sign.end))
    return None if following and _belongs_to_next(flat, amount, sign, following, locale) else sign


def _belongs_to_next(flat: str, amount: Amount, sign: Hit, following: re.Match[str], locale: Locale) -> bool:
    """Which of two numbers the sign between them goes with: `3 € 1.250`, `189 000 € 3 pièces`."""
    if sign.end == following.start() and sign.start > amount.end:
        return True
    after = skip(flat, following.end())
    words = locale.words
    if words.units.at(flat, after) or words.counts.at(flat, after):
        return False
    if multiplier := words.multipliers.at(flat, after):
        after = skip(flat, multiplier.end)
    if not multiplier and (to_decimal(following[0]) or 0) < _SMALLEST_PRICE:
        return False
    if (own := currency_signs(locale).at(flat, after)) and not NUMBER.match(flat, skip(flat, own.end)):
        return False
    is_a_count = amount.value < _SMALLEST_PRICE and not own
    return is_a_count or conventions(locale.language, locale.country).currency_leads


def _join_range(low: Amount, high: Amount, flat: str, locale: Locale) -> bool:
    """Join two amounts that are a range, such as `45 - 60 Lac`, into the lower. Returns whether it did."""
    between = flat[low.end : high.start].strip() if high.start - low.end < 10 else ""
    if low.upper is not None or not (between in ("-", "~", "〜") or locale.words.range_to.exact(between)):
        return False
    if low.currency and high.currency and low.currency != high.currency:
        return False
    if not high.is_money and locale.words.units.at(flat, skip(flat, high.end)):
        return False
    value = low.value * high.factor if low.factor == 1 and low.value * high.factor < high.value else low.value
    if not value < high.value <= value * (20 if low.is_money and high.is_money else 4):
        return False
    if not low.is_money and high.is_money and not flat[high.start].isdigit():
        return False  # Main Street 120 - € 450
    low.value, low.upper, low.end = value, high.value, high.end
    low.currency, low.is_money = low.currency or high.currency, low.is_money or high.is_money
    return True
