"""The language, country, currency and decimal mark that a text is read with."""

import re
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

from babel.core import get_global

from doorstep.normalise.words import Vocabulary, vocabulary
from doorstep.places.conventions import conventions
from doorstep.places.countries import COUNTRIES, country_facts

_NICKNAMES = {name.upper(): code for code, facts in COUNTRIES.items() for name in facts.nicknames}


@dataclass(frozen=True, eq=False)
class Locale:
    """The language, country, currency and decimal mark that a text is read with.

    It is part of the key of many a lookup, so it is compared by identity. `locale_for` shares equal ones.
    """

    language: str = "en"
    country: str | None = None
    currency: str | None = None
    decimal: str = "."

    @cached_property
    def words(self) -> Vocabulary:
        return vocabulary(self.language)


_shared = lru_cache(maxsize=512)(Locale)


@lru_cache(maxsize=512)
def locale_for(
    language: str | None = None, country: str | None = None, currency: str | None = None
) -> Locale:
    """The locale for what is known, with the rest filled in.

    A tag's region (`pt-BR`) counts when no country is given.
    """
    code, *subtags = re.split("[-_]", (language or "").strip().lower())
    country = country_code(country)
    if country is None and code != "en":  # `en-US` is what every template says
        country = next((found for tag in subtags if len(tag) == 2 and (found := country_code(tag))), None)
    if not re.fullmatch("[a-z]{2,3}", code):
        code = _language_in(country)
    currency = currency.strip().upper() if currency else currency_of(country)
    return _shared(code, country, currency, _decimal_mark(code, country))


def country_of_host(host: str) -> str | None:
    """The country of a host's domain; None for `.com` and the like."""
    *names, ending = host.lower().partition(":")[0].rstrip(".").split(".")
    if country_facts(ending.upper()).vanity_domain and names[-1:] != ["com"]:
        return None
    return country_code(ending) if names and len(ending) == 2 else None


@lru_cache(maxsize=512)
def country_code(text: str | None, language: str = "en") -> str | None:
    """ISO 3166 alpha-2 for a code, or for a country's name in English or the given language."""
    if not text or not (text := text.strip()):
        return None
    code = _NICKNAMES.get(text.upper(), text.upper())
    if len(code) == 3:
        code = get_global("territory_aliases").get(code, [code])[0]
    if len(code) == 2:
        return code if currency_of(code) else None
    for name in (language, "en"):
        for code, written in conventions(name).territories.items():
            if written.casefold() == text.casefold() and currency_of(code):
                return str(code)
    return None


@lru_cache(maxsize=512)
def currency_of(country: str | None) -> str | None:
    history = get_global("territory_currencies").get(country, ()) if country else ()
    return next((str(code) for code, _since, until, is_tender in history if is_tender and not until), None)


@cache
def _language_in(country: str | None) -> str:
    if country is None:
        return "en"
    spoken = str(get_global("likely_subtags").get(f"und_{country}", "en")).split("_")[0]
    return country_facts(country).language or spoken


def _decimal_mark(language: str, country: str | None) -> str:
    if language == "en":  # also in Europe, where English pages are mostly written the English way
        return "."
    return conventions(language, country).decimal_mark
