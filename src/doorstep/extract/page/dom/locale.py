"""The language, country and currency of a page: from the page, then its domain, then the user's hints."""

import re
from functools import cache
from urllib.parse import urlsplit

from babel.core import get_global
from selectolax.lexbor import LexborHTMLParser

from doorstep.model import Hints
from doorstep.normalise import Locale, country_code, country_of_host, currency_of, language_of, locale_for
from doorstep.normalise.currencies import TOMAN, is_priced_in_toman
from doorstep.places.address.postcodes import country_of_postcodes
from doorstep.places.countries import COUNTRIES

_STATED_COUNTRY = re.compile(
    r"""addressCountry\\?"\s*(?::|content=)\s*(?:\{[^{}]{0,60}"name":\s*)?\\?"([^"\\]{2,30})"""
)
_STATED_CURRENCY = re.compile(r"""priceCurrency\\?"\s*(?::|content=)\s*\\?"([A-Z]{3})\b""")
_REGION = re.compile(r"^([A-Za-z]{2})(?:-\w{1,3})?$")
_PHONE_LINK = re.compile(r"tel:(?:\+|00)(\d{3})")
_CALLING_CODES = [(code, facts.calling_code) for code, facts in COUNTRIES.items() if facts.calling_code]
_LOCALE_IN_PATH = re.compile(r"//[^/]+/[a-z]{2}[-_]([a-zA-Z]{2})/")
_PROVINCE = re.compile(
    r", (?:ON|BC|AB|QC|MB|SK|NS|NB|Ontario(?!,? C[Aa]\b)|British Columbia|Alberta|Qu[eé]bec"
    r"|Manitoba|Saskatchewan|Nova Scotia|Newfoundland|Canada)"
    r"(?=[<,.\"]|$| [A-Z]\d[A-Z]| [|–-] |\s\s)"
)
_DOLLARS_IN_FRENCH = re.compile(r"\$(?:(?<=\d\d\d\s.)|(?<=\d\d\d&nbsp;.))")
_SAMPLED_BLOCKS = 60
_WORLD_LANGUAGES = ("", "en", "es", "pt", "fr", "de", "ar", "zh", "ru", "nl")


def page_locale(
    tree: LexborHTMLParser,
    meta: dict[str, str],
    source: str,
    url: str,
    hints: Hints,
    known_country: str | None,
) -> Locale:
    root = tree.root
    tag = (root and root.attrs.sget("lang")) or meta.get("og:locale") or meta.get("content-language") or ""
    language, _, region = tag.strip().lower().replace("_", "-").partition("-")
    if language in ("", "en"):  # `en` is what every template says
        language = language_of(_sample(tree, meta) or source[:4000]) or language
    country = (
        country_code(_first(_REGION, meta.get("geo.region", ""))) or _country_of_url(url) or known_country
    )
    currency = None
    if country is None:
        currency = _first(_STATED_CURRENCY, source)
        in_path = (_first(_LOCALE_IN_PATH, url) or "").lower()
        regions = (region[-2:], meta.get("og:locale", "")[3:5].lower(), in_path)
        country = (
            country_code(_first(_STATED_COUNTRY, source), language or "en")
            or country_of_currency(currency)
            or hints.country
            or (_country_of_addresses(tree, source) if language == "en" else None)
            or ("CA" if language == "fr" and _DOLLARS_IN_FRENCH.search(source) else None)
            or next((country_code(code) for code in regions if code not in ("", "us", "gb")), None)
            or _country_of_language(language)
            or _country_of_phone(source)
        )
    if country == "IR" and is_priced_in_toman(source):
        currency = TOMAN  # also for the sums in its data, which name no currency
    return locale_for(language, country, currency or (None if country else hints.currency))


@cache
def country_of_currency(currency: str | None) -> str | None:
    """The country that the code is named for. None for euros and dollars, which are asked everywhere."""
    if currency is None or currency in ("EUR", "USD"):
        return None
    return currency[:2] if currency in (currency_of(currency[:2]), TOMAN) else None


def _country_of_addresses(tree: LexborHTMLParser, source: str) -> str | None:
    title = tree.css_first("title")
    said = title.text() if title else ""
    return country_of_postcodes(source, said) or ("CA" if _is_canadian(source, said) else None)


def _is_canadian(source: str, title: str) -> bool:
    """Whether a Canadian province ends an address in the title, or two in the page.

    One mention may be of another branch.
    """
    return bool(_PROVINCE.search(title)) or len(_PROVINCE.findall(source)) > 1


def _country_of_phone(source: str) -> str | None:
    digits = _first(_PHONE_LINK, source) or ""
    return next((country for country, code in _CALLING_CODES if digits.startswith(code)), None)


def _country_of_language(language: str) -> str | None:
    if language in _WORLD_LANGUAGES:
        return None
    return country_code(get_global("likely_subtags").get(language, "")[-2:])


def _sample(tree: LexborHTMLParser, meta: dict[str, str]) -> str:
    blocks = (
        block for tag in ("title", "h1", "h2", "h3", "p", "a") for block in tree.tags(tag)[:_SAMPLED_BLOCKS]
    )
    texts, length = [meta.get("description", "")], 0
    for block in blocks:
        texts.append(block.text(separator=" ", strip=True)[:300])
        if (length := length + len(texts[-1])) > 2000:
            break
    return " ".join(texts).strip()


def _country_of_url(url: str) -> str | None:
    try:
        return country_of_host(urlsplit(url).hostname or "")
    except ValueError:
        return None


def _first(pattern: re.Pattern[str], source: str) -> str | None:
    found = pattern.search(source)
    return found[1] if found else None
