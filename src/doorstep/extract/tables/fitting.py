"""Whether a column's values bear out the field that its header names."""

import re

from doorstep import normalise
from doorstep.extract.tables.guessing import is_measure, is_page, share
from doorstep.normalise import Locale

_NUMERIC = ("price", "deposit", "service_charge", "area_m2", "plot_m2", "bedrooms", "rooms", "bathrooms")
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
    if field in (*_NUMERIC, *_CHOICES, "latitude", "longitude", "available_from", "year_built"):
        return (
            share(lambda text, _: field in normalise.read_field(field, text, locale), values, locale) >= 0.2
        )
    return True
