"""Prices, counts and shares as people read them."""

from decimal import Decimal
from functools import cache

import babel
from babel.numbers import format_compact_currency, format_currency, format_decimal

from doorstep.normalise.locales import locale_for
from doorstep.places.conventions import babel_locale

Amount = Decimal | float | int
UNKNOWN = "–"


@cache
def local_style(country: str | None) -> babel.Locale:
    """How a country writes its prices. Right-to-left marks would scramble a line of English."""
    locale = babel_locale(locale_for(country=country).language, country)
    return locale if locale.text_direction == "ltr" else babel_locale("en", country)


def money(amount: Amount | None, currency: str | None, country: str | None = None) -> str:
    """Format an amount as its country writes it. Cents are shown only in a small amount that has them."""
    if amount is None:
        return UNKNOWN
    locale, value = local_style(country), Decimal(str(amount))
    has_cents = abs(value) < 100 and value % 1 != 0
    if currency is None:
        return format_decimal(round(value, 2 if has_cents else 0), locale=locale)
    pattern = locale.currency_formats["standard"].pattern
    return format_currency(
        value, currency, pattern if has_cents else pattern.replace(".00", ""), locale, currency_digits=False
    )


def short_money(amount: Amount | None, currency: str | None, country: str | None = None) -> str:
    if amount is None or amount < 100_000 or currency is None:
        return money(amount, currency, country)
    digits = 0 if amount < 1_000_000 else 2
    return format_compact_currency(amount, currency, locale=local_style(country), fraction_digits=digits)


def number(value: Amount | None) -> str:
    return UNKNOWN if value is None else format_decimal(round(float(value), 1), locale="en")


def counted(count: Amount, noun: str, plural: str | None = None) -> str:
    return f"{number(count)} {noun if count == 1 else plural or noun + 's'}"


def percent(share: float | None, signed: bool = False) -> str:
    if share is None:
        return UNKNOWN
    if not signed:
        return f"{share:.0%}"
    return f"{share:+.1%}".replace("-", "−") if round(share, 3) else "0.0%"
