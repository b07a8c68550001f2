"""Which currency a sign, abbreviation or code stands for."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from doorstep.normalise.locales import Locale, currency_of
from doorstep.normalise.terms import Terms, flatten
from doorstep.places.countries import country_facts

# Iranians price homes in toman, which has no ISO code. `finish` turns it into rials.
TOMAN, RIALS_IN_A_TOMAN = "IRT", 10
SUMS = ("price", "deposit", "service_charge", "total_cost")  # a listing's fields that are money

_DOLLARS = "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU DOP JMD TTD BBD BSD BZD XCD FJD NAD BND"
_CODES = (
    f"{_DOLLARS} EUR GBP CHF SEK NOK DKK ISK PLN CZK HUF RON BGN RSD BAM MKD MDL TRY RUB UAH BYN KZT GEL AMD "
    "AZN UZS AED SAR QAR KWD BHD OMR JOD ILS EGP MAD TND DZD NGN GHS KES TZS UGX RWF ETB ZAR ZMW MUR XOF XAF "
    "INR PKR LKR NPR BDT JPY CNY KRW THB VND IDR MYR PHP BRL PEN BOB PYG CRC GTQ IRR"
)
# Signs and words, and the currencies that they can mean. The local one wins, else the first.
# A leading ? means that there is no sensible default; a leading ! that elsewhere it is no currency at all;
# a leading ~ that it is none in another country, but is one where the country is unknown.
_SIGNS = {
    "€, euro, euros, eur, euroa, eurot, евро, євро, ευρώ, avro": "EUR",
    "£": "GBP EGP GIP",
    "$, dollar, dollars, dólares, долларов, دولار": _DOLLARS,
    "pesos": "? MXN ARS CLP COP UYU DOP PHP",
    "us$, us $, u$s, u$d, u$, usd, у.е.": "USD",
    "c$, ca$, can$": "CAD",
    "a$, au$": "AUD",
    "nz$": "NZD",
    "s$": "SGD",
    "hk$": "HKD",
    "nt$": "TWD",
    "mx$": "MXN",
    "rd$": "DOP",
    "$u": "UYU",
    "r$, reais": "BRL",
    "uf": "~ CLF",
    "mn": "~ MXN",
    "s/, s/., soles": "~ PEN",
    "₦, naira, ngn": "NGN",
    "n, #": "! NGN",
    "r": "~ ZAR",
    "gh₵, gh¢, ₵, ghc, cedis": "GHS",
    "ksh, kshs, ksh.": "KES",
    "tsh, tshs": "TZS",
    "ush": "UGX",
    "fcfa, cfa": "XOF XAF",
    "kr, kr., kroner, kronor": "? SEK NOK DKK ISK",
    ":-": "! SEK",
    "fr., sfr., fr": "! CHF",
    "zł, złotych": "PLN",
    "kč": "CZK",
    "ft, forint": "! HUF",
    "lei": "RON MDL",
    "лв, лв., лева": "BGN",
    "₺, tl": "TRY",
    "₽, руб, руб., рублей": "RUB BYN",
    "р.": "! RUB BYN",
    "₴, грн, грн.": "UAH",
    "₸, тг, тенге": "KZT",
    "₾": "GEL",
    '₪, ש"ח': "ILS",
    "〒": "! KZT",
    "₼": "AZN",
    "֏": "AMD",
    "сум, so'm": "! UZS",
    "din, din., дин": "! RSD",
    "ден, ден.": "! MKD",
    "aed, د.إ": "AED",
    "dh, dhs, dirham, dirhams, درهم": "AED MAD",
    "ريال, ﷼": "? SAR QAR OMR IRR",
    "تومان, تومن, toman, tomans, tooman, irt": TOMAN,
    "ر.س": "SAR",
    "ر.ق": "QAR",
    "sr": "! SAR",
    "qr": "! QAR",
    "kd, bd, jd, dt, da, دينار, د.ك, د.ب": "! KWD BHD JOD TND DZD",
    "جنيه, ج.م, e£": "EGP",
    "₹, रुपये, रु": "INR",
    "rs, rs., ₨, rupees": "INR PKR LKR NPR MUR",
    "৳": "BDT",
    "tk, tk.": "! BDT",
    "円": "JPY",
    "¥": "JPY CNY",
    "元": "CNY TWD HKD",
    "₩, 원": "KRW",
    "฿, บาท, baht": "THB",
    "₫": "VND",
    "đồng": "! VND",
    "₱": "PHP",
    "rp, rp.": "~ IDR",
    "rm": "~ MYR",
    "₡": "CRC",
}
_TOMAN_NAMED = re.compile(r"توما?ن|[Tt]oo?mans?\b")
_RIAL_NAMED = re.compile(r"(?<!\w)(?:ر[یي]ال|﷼|[Rr]ials?\b)")
_ALSO_WORDS = frozenset(["TRY", "MAD", "BAM", "GEL", "PEN", "BOB", "RON", "COP", "CAD", "NAD", "DOP", "SEK"])


@cache
def currency_signs(locale: Locale) -> Terms:
    """Every way to write a currency, each with its ISO 4217 code here, or `?` where that can't be told."""
    local = [locale.currency, currency_of(locale.country), country_facts(locale.country).second_currency]
    meanings = {code.lower(): code for code in [*_CODES.split(), *filter(None, local)]}
    for signs, codes in _SIGNS.items():
        options = codes.split()
        code = next((code for code in local if code and code in options), options[0])
        if code == "~":
            code = "!" if locale.country else options[1]
        if code != "!":
            meanings.update(dict.fromkeys(signs.split(", "), code))
    return _shared(tuple(meanings.items()))


@cache
def _shared(meanings: tuple[tuple[str, str], ...]) -> Terms:
    return Terms(dict(meanings))


def is_plain_word(written: str, locale: Locale) -> bool:
    """Whether what looks like a currency is an ordinary word: `try 3` is no price, though `TRY 3` is."""
    code = written.upper()
    return written != code and (len(code) == 1 or (code in _ALSO_WORDS and code != locale.currency))


def is_priced_in_toman(text: str) -> bool:
    """Whether an Iranian page names the toman more often than the rial."""
    return len(_TOMAN_NAMED.findall(text)) > len(_RIAL_NAMED.findall(text))


def in_rials(values: Mapping[str, Any], usual_currency: str | None) -> Mapping[str, Any]:
    """A listing's fields with any sums in toman restated in rials."""
    if (values.get("currency") or usual_currency) != TOMAN:
        return values
    rials = {name: values[name] * RIALS_IN_A_TOMAN for name in SUMS if values.get(name) is not None}
    return {**values, **rials, "currency": "IRR"} if rials or values.get("currency") else values


def read_currency(text: str, locale: Locale) -> str | None:
    """The ISO 4217 code of the first currency that the text names."""
    text = text.strip()
    if len(text) == 3 and text.upper() in _CODES.split():
        return text.upper()
    for hit in currency_signs(locale).scan(flatten(text)):
        if hit.meaning != "?" and not is_plain_word(text[hit.start : hit.end], locale):
            return hit.meaning
    return text if len(text) == 3 and text.isascii() and text.isalpha() and text.isupper() else None
