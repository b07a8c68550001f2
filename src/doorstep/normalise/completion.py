"""The last step of every way in: fill what follows from the rest, and say what cannot be true."""

import math
import re
from dataclasses import fields
from decimal import Decimal

from doorstep.model import Hints, Listing, Period
from doorstep.normalise.currencies import SUMS, TOMAN, in_rials
from doorstep.normalise.features import read_features
from doorstep.normalise.identity import clean_url, external_id_of, is_web_url, source_of
from doorstep.normalise.locales import Locale, currency_of
from doorstep.places.countries import country_facts

_UNSTORABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TEXTS = tuple(field.name for field in fields(Listing) if field.type == str | None)
_MOST_MONEY = 10**15  # still fits 64 bits in minor units
_LIMITS: dict[str, tuple[float, float]] = {
    **dict.fromkeys(SUMS, (0, _MOST_MONEY)),
    "bedrooms": (0, 500),
    "rooms": (0, 1000),
    "bathrooms": (0, 500),
    "floor": (-10, 200),
    "area_m2": (0, 10**7),
    "plot_m2": (0, 10**11),
    "latitude": (-90, 90),
    "longitude": (-180, 180),
    "year_built": (800, 2100),
}


def usual_rent_period(country: str | None) -> Period | None:
    """What a rent with no stated period is per. None where that is not safe to assume."""
    period = country_facts(country).rent_period
    return None if country is None or period == "mixed" else period


def finish(listing: Listing, locale: Locale, hints: Hints = Hints(), *, features: bool = True) -> Listing:
    """Completes the listing in place and returns it. Running it again changes nothing.

    Impossible numbers are emptied, so a caller that rejects such records asks `problem_with` first.
    """
    _clean_text(listing)
    _clean_links(listing)
    _clean_numbers(listing)
    listing.country = listing.country or locale.country or (hints.country and hints.country.upper()) or None
    if listing.price is not None and listing.currency is None:
        hinted = hints.currency and hints.currency.upper()
        is_abroad = listing.country != locale.country
        listing.currency = hinted or (is_abroad and currency_of(listing.country)) or locale.currency
    _toman_to_rials(listing, locale, hints)
    _settle_period(listing, locale, hints)
    if listing.property_type == "studio" and listing.bedrooms is None:
        listing.bedrooms = 0
    if listing.property_type == "land" and listing.area_m2 and listing.plot_m2 in (None, listing.area_m2):
        listing.area_m2, listing.plot_m2 = None, listing.area_m2
    if features:
        read_features(listing, locale)
    return listing


def problem_with(listing: Listing) -> str | None:
    """Why the listing cannot be true. Missing values, the price among them, are no problem."""
    for name, (least, most) in _LIMITS.items():
        value = getattr(listing, name)
        if value is not None and not _is_within(value, least, most):
            return f"{name} cannot be {value}"
    return None


def _is_within(value: float | Decimal, least: float, most: float) -> bool:
    is_finite = value.is_finite() if isinstance(value, Decimal) else True
    return is_finite and least <= value <= most


def _toman_to_rials(listing: Listing, locale: Locale, hints: Hints) -> None:
    """Restate a listing that is priced in toman in rials, the currency of Iran."""
    usual = (hints.currency or locale.currency or "").upper()
    if (listing.currency or usual) == TOMAN:
        for name, value in in_rials(
            {name: getattr(listing, name) for name in (*SUMS, "currency")}, usual
        ).items():
            setattr(listing, name, value)
        _clean_numbers(listing)


def _settle_period(listing: Listing, locale: Locale, hints: Hints) -> None:
    if listing.transaction is None:
        listing.transaction = "rent" if listing.price_period else hints.transaction
    if listing.transaction == "sale":
        listing.price_period = None
    elif listing.transaction == "rent" and listing.price is not None and listing.price_period is None:
        if not locale.words.short_let.find(f"{listing.title or ''} {listing.url or ''}"):
            listing.price_period = usual_rent_period(listing.country)
        else:
            listing.price_period = country_facts(listing.country).short_let_period


def _storable(text: str) -> str:
    return text if text.isprintable() else _UNSTORABLE.sub("", text)


def _clean_text(listing: Listing) -> None:
    for name in _TEXTS:
        if (text := getattr(listing, name)) is not None:
            setattr(listing, name, _storable(text).strip() or None)
    listing.places = [_storable(place) for place in listing.places]
    listing.feature_words = {name: _storable(words) for name, words in listing.feature_words.items()}
    listing.attributes = {
        _storable(name): _storable(value) if isinstance(value, str) else value
        for name, value in listing.attributes.items()
        if not isinstance(value, float) or math.isfinite(value)
    }


def _clean_links(listing: Listing) -> None:
    listing.url = clean_url(listing.url) if listing.url and is_web_url(listing.url) else None
    if listing.url:
        listing.source = listing.source or source_of(listing.url)
        listing.external_id = listing.external_id or external_id_of(listing.url)
    if listing.photos:
        photos = listing.photos if "".join(listing.photos).isprintable() else map(_storable, listing.photos)
        listing.photos = list(filter(is_web_url, dict.fromkeys(photos)))


def _clean_numbers(listing: Listing) -> None:
    for name, (least, most) in _LIMITS.items():
        value = getattr(listing, name)
        if value is not None and not _is_within(value, least, most):
            setattr(listing, name, None)
    # Zero is how portals write "not given".
    listing.price = listing.price or None
    listing.total_cost = listing.total_cost or None
    listing.rooms = listing.rooms or None
    listing.area_m2 = listing.area_m2 or None
    listing.plot_m2 = listing.plot_m2 or None
    if listing.latitude is None or listing.longitude is None or listing.latitude == listing.longitude == 0:
        listing.latitude = listing.longitude = listing.geo_precision = None
