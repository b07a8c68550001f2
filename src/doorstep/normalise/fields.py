"""One raw value into listing fields: the path that profiles, the generic reader and tables share."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import Any

from doorstep.normalise import choices
from doorstep.normalise.areas import M2_PER, find_areas, read_area, usual_area_unit
from doorstep.normalise.counts import DIMENSION, find_counts, read_floor
from doorstep.normalise.currencies import TOMAN, read_currency
from doorstep.normalise.dates import read_date, read_datetime, read_year
from doorstep.normalise.labels import split_words
from doorstep.normalise.locales import Locale, country_code
from doorstep.normalise.numbers import NUMBER, to_decimal
from doorstep.normalise.prices import Price, find_prices_or_number, read_price, stated_period
from doorstep.normalise.terms import flatten
from doorstep.places.countries import country_facts

Values = dict[str, Any]

_LINES = ("source", "external_id", "url", "title", "agent", "reference", "address", "postcode")
_TEXTS = (*_LINES, "neighbourhood", "city")
_COORDINATE = re.compile(r"(-?\d{1,3}(?:[.,]\d+)?(?:e[+-]?\d{1,2})?)\s?°?\s?([nsew]?)")
_LEADING_COUNT = re.compile(rf"(\d{{1,3}}(?:[.,]\d{{1,2}})?)(?![.,]?\d|{DIMENSION})")
_ROUGHLY = re.compile(r"^(?:ca|circa|approx|about|env|ok|~|±)\.? ?")
_PHOTO_GAP = re.compile(r"""[\s,;|'"\[\]]{1,8}(?=https?://|//|$)""")


def read_field(field: str, raw: object, locale: Locale, label: str = "") -> Values:
    """The listing fields that a text, number or boolean gives; empty when it gives none.

    A price also gives its currency and period. `label` supplies the unit, currency or period that the
    value leaves out, as in `Rent per week (£)`.
    """
    if isinstance(raw, (list, tuple)) and field in ("photos", "places"):
        items = [item.strip() for item in raw if isinstance(item, str) and item.strip()]
        return {field: items} if items else {}
    if isinstance(raw, bool):
        return {field: raw} if field in ("furnished", "bills_included") else {}
    if type(raw) is int and 0 < raw < 10**15:
        if field == "price":
            currency, period = _price_terms(label, locale)
            terms = {"price": Decimal(raw), "currency": currency, "price_period": period}
            return {name: value for name, value in terms.items() if value is not None}
        if field in ("bedrooms", "rooms", "bathrooms", "floor") and raw < 1000:
            return {field: raw}
    if isinstance(raw, (int, float, Decimal)):
        number = Decimal(repr(raw)) if isinstance(raw, float) else Decimal(raw)
        if not number.is_finite() or abs(number.adjusted()) > 30:
            return {}
        raw = f"{number.normalize():f}"
        if field not in _TEXTS and "." in raw:
            raw += "0" * (len(raw.partition(".")[2]) == 3)  # 1.250 would read as thousands
    if not isinstance(raw, str) or not (text := raw.strip()):
        return {}
    if field in _COMPOUND:
        values = _COMPOUND[field](field, text, locale, split_words(label))
    elif field in _TEXTS:
        values = {field: " ".join(text.split())}
    else:
        values = {field: _SIMPLE[field](text, locale)} if field in _SIMPLE else {}
    return {name: value for name, value in values.items() if value is not None}


def _price(_field: str, text: str, locale: Locale, label: str) -> Values:
    price = read_price(text, locale)
    if price is None:
        return {}
    currency, period = _price_terms(label, locale)
    return {
        "price": price.amount,
        "currency": price.currency or currency,
        "price_period": price.period or period,
    }


@lru_cache(maxsize=1024)
def _price_terms(label: str, locale: Locale) -> tuple[str | None, str | None]:
    label = split_words(label)
    return (read_currency(label, locale), stated_period(label, locale)) if label else (None, None)


def _charge(field: str, text: str, locale: Locale, label: str) -> Values:
    """Read a deposit or a charge, as a sum of money only: `2 months` and `10%` give nothing."""
    sums = [price for price in find_prices_or_number(text, locale) if price.role != "per_area"]
    if not sums:
        return {}
    # An Iranian let may have a deposit and no rent, and so nothing else to say that it is in toman.
    is_in_toman = (sums[0].currency or _price_terms(label, locale)[0]) == TOMAN
    return {field: _charge_amount(field, sums[0], locale), "currency": TOMAN if is_in_toman else None}


def _charge_amount(field: str, price: Price, locale: Locale) -> Decimal:
    # A yearly charge is kept per month, except where rents, and so their charges, are yearly too.
    is_yearly = field == "service_charge" and price.period == "year"
    if is_yearly and not country_facts(locale.country).yearly_charges:
        return round(price.amount / 12, 2)
    return price.amount


def _area(field: str, text: str, locale: Locale, label: str) -> Values:
    if areas := find_areas(text, locale):
        if field == "plot_m2":
            return {field: read_area(text, locale, "plot") or areas[0].m2}
        return {field: read_area(text, locale), "plot_m2": read_area(text, locale, "plot")}
    digits = _ROUGHLY.sub("", flatten(text)).removesuffix("m").strip()  # the ² may be lost with its <sup>
    digits = digits.partition("/")[0] if digits.count("/") == 2 else digits  # in all, living, kitchen
    unit = locale.words.units.find(label) or ("m2" if text[-1] == "m" else usual_area_unit(locale.country))
    is_small = M2_PER[unit] > 100
    value = to_decimal(digits, locale.decimal if is_small else None) if NUMBER.fullmatch(digits) else None
    return {field: round(float(value) * M2_PER[unit], 2)} if value else {}


def _count(field: str, text: str, locale: Locale, _label: str) -> Values:
    counts: Values = {} if text.isdigit() else find_counts(text, locale)
    counts.pop("toilets", None)
    flat = flatten(text)
    leading = _LEADING_COUNT.match(flat)
    rest = flat[leading.end() :].lstrip(" -") if leading else ""
    is_of_something_else = locale.words.counts.at(rest, 0) or locale.words.units.at(rest, 0)
    if field not in counts and leading and not is_of_something_else and not (counts and rest[:1] != "("):
        counts[field] = float(leading[1].replace(",", "."))
    elif not counts and (spelt := locale.words.numbers.exact(text)):
        counts[field] = float(spelt)
    if "bedrooms" in counts:
        counts["bedrooms"] = int(counts["bedrooms"])
    return {name: int(count) if count % 1 == 0 else count for name, count in counts.items()}


def _coordinate(text: str, _locale: Locale) -> float | None:
    found = _COORDINATE.fullmatch(flatten(text))
    if found is None:
        return None
    return float(found[1].replace(",", ".")) * (-1 if found[2] in ("s", "w") else 1)


def _first_known(*readers: Callable[[str, Locale], Any]) -> Callable[[str, Locale], Any]:
    return lambda text, locale: next(
        (value for read in readers if (value := read(text, locale)) is not None), None
    )


_COMPOUND: dict[str, Callable[[str, str, Locale, str], Values]] = {
    "price": _price,
    "deposit": _charge,
    "service_charge": _charge,
    "total_cost": _charge,
    "area_m2": _area,
    "plot_m2": _area,
    "bedrooms": _count,
    "rooms": _count,
    "bathrooms": _count,
}
_SIMPLE: dict[str, Callable[[str, Locale], Any]] = {
    "description": lambda text, _: text,
    "currency": read_currency,
    "price_period": choices.read_period,
    "transaction": choices.read_transaction,
    "property_type": choices.read_property_type,
    "availability": choices.read_availability,
    "floor": read_floor,
    "country": lambda text, locale: country_code(text, locale.language),
    "latitude": _coordinate,
    "longitude": _coordinate,
    "geo_precision": lambda text, _: text if text in ("exact", "street", "neighbourhood", "city") else None,
    "furnished": _first_known(choices.read_furnished, choices.read_yes_no),
    "bills_included": _first_known(choices.read_bills_included, choices.read_yes_no),
    "available_from": read_date,
    "available_until": read_date,
    "listed_at": read_datetime,
    "year_built": lambda text, _: read_year(text),
    "energy_class": lambda text, _: choices.read_energy_class(text),
    "photos": lambda text, _: [url for url in _PHOTO_GAP.split(text[:100_000]) if "/" in url] or None,
}
