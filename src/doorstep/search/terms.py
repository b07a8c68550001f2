"""Amounts, places and spellings, in the terms that a check's SQL and memory forms share."""

import string
from decimal import Decimal
from functools import cache

from babel.core import get_global

from doorstep.model import Period
from doorstep.model.money import PERIODS_A_YEAR, per_period
from doorstep.normalise import currency_of, usual_rent_period
from doorstep.search.values import AttributeTest

HALF_CENT = 0.5  # amounts compare as they are shown, to the cent
TIMES_A_MONTH = {period: times / 12 for period, times in PERIODS_A_YEAR.items()}
YES, NO = ("true", "1", "yes"), ("false", "0", "no")  # the databases spell a JSON boolean differently

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def monthly_cents(amount: Decimal, period: Period | None) -> int:
    """An amount as `comparable_price` would hold it."""
    return round(per_period(amount, period, "month") * 100)


@cache
def usual_periods() -> dict[str, Period]:
    """The countries where a bare rent is not by the month."""
    periods = {country: usual_rent_period(country) for country in get_global("territory_currencies")}
    return {country: period for country, period in periods.items() if period and period != "month"}


@cache
def own_currencies() -> dict[str, str]:
    return {country: own for country in get_global("territory_currencies") if (own := currency_of(country))}


def broader_places(keys: tuple[str, ...]) -> set[str]:
    """A home that is only known to lie in one of these may or may not be in the places asked for."""
    return {key[:n] for key in keys for n, character in enumerate(key) if character == "/"}


def number_range(test: AttributeTest) -> tuple[float | None, float | None]:
    number = float(test.values[0])
    return None if test.operator == "<=" else number, None if test.operator == ">=" else number


def ascii_lower(text: str) -> str:
    """As much as SQLite's `lower` does."""
    return text.translate(_ASCII_LOWER)


def name_spellings(name: str) -> set[str]:
    return _in_any_case(name.replace("_", " ")) | _in_any_case(name.replace(" ", "_")) | _in_any_case(name)


def value_spellings(test: AttributeTest) -> set[str]:
    spellings = {spelling for value in test.values for spelling in _in_any_case(value)}
    return spellings.union(*(same for same in (YES, NO) if spellings.intersection(same)))


def _in_any_case(text: str) -> set[str]:
    return {ascii_lower(form) for form in (text, text.lower(), text.upper(), text.capitalize(), text.title())}
