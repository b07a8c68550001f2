"""What a column's values say that it holds, and whether they bear out its header."""

import re
from collections.abc import Callable

from doorstep import normalise
from doorstep.normalise import Locale
from doorstep.normalise.labels import split_words
from doorstep.places.words import is_street, split, words

GUESSABLE = (
    "url",
    "photos",
    "price",
    "area_m2",
    "bedrooms",
    "rooms",
    "bathrooms",
    "title",
    "address",
    "transaction",
)

_IMAGE = re.compile(r"\.(?:jpe?g|png|webp|avif|gif)\b", re.IGNORECASE)
_DERIVED = re.compile(
    r"%|\b(?:change|diff|pred\w*|log|ratio|index|rank|score|mean|avg|agent|agency|office|broker|logo|school|station)\b",
    re.IGNORECASE,
)

_NUMERIC = (
    "price",
    "deposit",
    "service_charge",
    "total_cost",
    "area_m2",
    "plot_m2",
    "bedrooms",
    "rooms",
    "bathrooms",
)
_CHOICES = (
    "transaction",
    "property_type",
    "availability",
    "furnished",
    "price_period",
    "country",
    "currency",
)
_LINK = re.compile(r"//|^/|^www\.|\w/\S*\w$")


def seems_to_hold(field: str, header: str, values: list[str], header_locale: Locale, locale: Locale) -> bool:
    """Whether a column with an unknown header holds this field.

    Either the values say so (`85 m²`), or they are numbers and a word in the header does (`n_beds`).
    """
    header = split_words(header).replace(".", " ")
    hinted = _hinted_field(header, header_locale)
    if hinted not in (field, None):
        return False
    if field == "price":
        values = [text for text in values if not normalise.is_on_request(text, locale)]
    if hinted == "price" and share(_is_sum, values, locale) > 0.7:
        return True
    if hinted and share(is_measure, values, locale) > 0.7:
        return True
    return share(lambda text, _: _says(field, text, locale), values, locale) > 0.7


def share(holds: Callable[[str, Locale], bool], values: list[str], locale: Locale) -> float:
    return sum(holds(value, locale) for value in values) / len(values) if values else 0


def is_measure(text: str, locale: Locale) -> bool:
    return not any(map(str.isalpha, text)) or (len(text) < 30 and bool(normalise.find_areas(text, locale)))


def is_page(text: str, _locale: Locale) -> bool:
    return normalise.is_web_url(text) and not _IMAGE.search(text) and text.rstrip("/").count("/") > 2


def are_areas(values: list[str]) -> bool:
    """Whether they are bare names, such as `Fremont`, and not addresses."""
    names = sum("," not in text and len(text) < 40 and not _has_street(text) for text in values)
    return names > len(values) * 0.8


def are_addresses(values: list[str], locale: Locale) -> bool:
    """Whether the values are addresses, such as `4 Mill Road, Rathmines`, and not titles that hold one."""

    def is_one(text: str, _: Locale) -> bool:
        advertises = normalise.find_counts(text, locale) or normalise.read_transaction(text, locale)
        return (
            "," in text
            and _has_street(text)
            and not (advertises or normalise.read_property_type(text, locale))
        )

    return share(is_one, values[:30], locale) > 0.6


def _has_street(text: str) -> bool:
    return any(is_street(words(piece)) for piece in split(text))


def _is_sum(text: str, locale: Locale) -> bool:
    return len(text) < 30 and normalise.read_price(text, locale) is not None


def _hinted_field(header: str, locale: Locale) -> str | None:
    """The field that a header hints at, or `other` if it is of something else: `Old price`, `Balcony`."""
    known = locale.words
    roles = set(known.price_roles.meanings(header))
    unit, count = known.units.find(header), known.counts.find(header)
    if _DERIVED.search(header) or roles - {"asking"} or known.area_roles.find(header) in ("plot", "other"):
        return "other"
    hints = [hint for hint in (roles and "price", unit and "area_m2", count) if hint]
    return None if not hints else hints[0] if len(hints) == 1 else "other"


def _says(field: str, text: str, locale: Locale) -> bool:
    if field == "url":
        return is_page(text, locale)
    if field == "photos":
        return "://" in text and bool(_IMAGE.search(text))
    if field == "price":
        return len(text) < 40 and any(price.role == "asking" for price in normalise.find_prices(text, locale))
    if field == "title":
        is_short_sentence = len(text) < 160 and len(text.split()) > 2
        return is_short_sentence and bool(
            normalise.find_counts(text, locale) and normalise.read_property_type(text, locale)
        )
    if field == "address":
        return len(text) < 120 and "://" not in text and any(map(str.isdigit, text)) and _has_street(text)
    if field == "transaction":
        return len(text) < 12 and bool(normalise.read_transaction(text, locale))
    if field == "area_m2":
        return len(text) < 20 and normalise.read_area(text, locale) is not None
    return len(text) < 16 and field in normalise.find_counts(text, locale)


def fits(field: str, values: list[str], locale: Locale) -> bool:
    if not values:
        return True
    if field == "neighbourhood":
        return share(is_measure, values, locale) < 0.5
    if field in ("url", "photos") and share(lambda text, _: bool(_LINK.search(text)), values, locale) < 0.5:
        return False
    if field == "address":  # not an id, or coordinates
        return share(lambda text, _: any(map(str.isalpha, text)), values, locale) >= 0.5
    if field in (
        "url",
        "external_id",
        "reference",
    ):  # not the search page's URL, or an id that a whole batch shares
        return len(set(values)) > len(values) / 5
    if field == "area_m2" and share(is_measure, values, locale) >= 0.5:
        return True
    if field == "source":
        return share(is_page, values, locale) < 0.5
    if field in (
        *_NUMERIC,
        *_CHOICES,
        "latitude",
        "longitude",
        "available_from",
        "available_until",
        "year_built",
    ):
        return (
            share(lambda text, _: field in normalise.read_field(field, text, locale), values, locale) >= 0.2
        )
    return True
