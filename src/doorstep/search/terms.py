"""Amounts, places and spellings, in the terms that a check's SQL and memory forms share."""

import re
import string
from collections import defaultdict
from decimal import Decimal
from functools import cache, lru_cache

from babel.core import get_global

from doorstep.model import Period
from doorstep.model.money import PERIODS_A_YEAR, per_period
from doorstep.model.text import fold
from doorstep.normalise import currency_of, usual_rent_period
from doorstep.places.place import NO_COUNTRY, city_key
from doorstep.places.starter import starter_places
from doorstep.search.geometry import Box, box_around

HALF_CENT = 0.5  # amounts compare as they are shown, to the cent
TIMES_A_MONTH = {period: times / 12 for period, times in PERIODS_A_YEAR.items()}
CITY_KM = 100  # no part of a city is further from its centre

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
    """The keys of the places around these.

    A home that is only known to lie in one of these may or may not be in the places asked for.
    """
    return {key[:n] for key in keys for n, character in enumerate(key) if character == "/"}


@lru_cache(maxsize=4096)
def surroundings(keys: tuple[str, ...]) -> list[tuple[str | None, Box | None]]:
    """The country of each place, and a box that surely holds it, as far as its key tells."""

    def around(city: str) -> tuple[str | None, Box | None]:
        country = city.partition("/")[0]
        known = starter_places(country).get(city)
        box = box_around((known.centre,), CITY_KM) if known and known.centre else None
        return None if country == NO_COUNTRY else country.upper(), box

    return [around(city) for city in sorted(set(map(city_key, keys)))]


def ascii_lower(text: str) -> str:
    """Lower the case of ASCII letters only, as SQLite's `lower` does."""
    return text.translate(_ASCII_LOWER)


def in_any_case(text: str) -> set[str]:
    return {ascii_lower(form) for form in (text, text.lower(), text.upper(), text.capitalize(), text.title())}


@lru_cache(maxsize=4096)
def in_any_spelling(names: tuple[str, ...]) -> str:
    """A pattern, for Python and PostgreSQL alike, that finds any of these whatever its case and accents."""
    spellings = _spellings()

    def pattern(piece: str) -> str:
        if piece == " ":
            return "[ \xa0]+"
        if len(piece) > 1:
            return f"(?:[{spellings[piece]}]|{''.join(map(pattern, piece))})"
        return (f"[{spellings[piece]}]" if piece in spellings else re.escape(piece)) + "[\u0300-\u036f]*"

    return "|".join("".join(map(pattern, re.findall("ss|ae|oe|.", fold(name) or name))) for name in names)


@cache
def _spellings() -> dict[str, str]:
    """The letters of the Latin, Greek and Cyrillic alphabets, by what they fold to."""
    letters: dict[str, str] = defaultdict(str, {"'": "'’"})
    for letter in filter(str.isalpha, map(chr, (*range(0x530), *range(0x1E00, 0x2000)))):
        letters[fold(letter)] += letter
    return dict(letters)
