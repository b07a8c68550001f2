"""Which listing field each column holds, from its header and its values."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from doorstep import normalise
from doorstep.extract.tables.options import TableOptions
from doorstep.model import UsageError
from doorstep.model.plain import LISTING_KEYS
from doorstep.model.text import fold
from doorstep.normalise import Label, Locale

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
# What a column may hold instead, when its values do not fit its header.
_INSTEAD = {
    "area_m2": ("neighbourhood",),
    "neighbourhood": ("area_m2",),
    "property_type": ("transaction",),
    "transaction": ("property_type",),
    "availability": ("transaction", "available_from"),
    "available_from": ("availability",),
    "country": ("plot_m2",),
    "source": ("url",),
}
# In `address.city` the last part names the field; in `agent.city` it does not.
_GROUPS = re.compile(
    r"(?:(?:address|location|geo|coordinates|position|property|listing|details|features|specs|info|data|pricing)\.)+",
    re.IGNORECASE,
)
_WRAPPED = re.compile(r"[._ ](?:value|amount|text|raw|label|name)$", re.IGNORECASE)
_AREA_UNIT = re.compile(r"(?:area|size|surface)[._ ]?units?$", re.IGNORECASE)
_IMAGE = re.compile(r"\.(?:jpe?g|png|webp|avif|gif)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Column:
    header: str
    field: str | None  # None: it goes to `attributes`


def label_of(header: str, locale: Locale) -> Label | None:
    if (name := header.lower()) in LISTING_KEYS:
        return Label(name, -1)
    if _AREA_UNIT.search(header):
        return Label("area_unit", 0)
    group = _GROUPS.match(header)
    inner = header[group.end() :] if group else header
    for words in dict.fromkeys([header, inner, _WRAPPED.sub("", inner)]):
        if (label := normalise.match_label(words, locale)) and (words == header or label.field != "title"):
            return label
    return None


def map_columns(
    headers: list[str], samples: list[list[str]], header_locale: Locale, locale: Locale, options: TableOptions
) -> list[Column]:
    """`samples` holds some of each column's values. No field is given to two columns."""
    fields = _chosen_by_user(headers, options)
    claims = [
        (label.rank, at, label.field)
        for at, name in enumerate(headers)
        if (label := label_of(name, header_locale))
    ]
    # An empty column yields to a filled one, whatever its header.
    for _, at, named in sorted(claims, key=lambda claim: (not samples[claim[1]], claim)):
        fitting = (field for field in (named, *_INSTEAD.get(named, ())) if _fits(field, samples[at], locale))
        field = next(fitting, named if named in ("price", "bedrooms", "bathrooms") else None)
        if at not in fields and field and field not in fields.values():
            fields[at] = field
    for field, holds in _TELLING_VALUES.items():
        unclaimed = [
            at for at, name in enumerate(headers) if at not in fields and _is_open(name, header_locale)
        ]
        found = [
            at
            for at in unclaimed
            if field not in fields.values() and _share(holds, samples[at][:30], locale) > 0.7
        ]
        if len(found) == 1:
            fields[found[0]] = field
    return [
        Column(name, None if fields.get(at) == "attributes" else fields.get(at))
        for at, name in enumerate(headers)
    ]


def _chosen_by_user(headers: list[str], options: TableOptions) -> dict[int, str]:
    fields: dict[int, str] = {}
    for header, field in options.mapping:
        matches = [at for at, name in enumerate(headers) if fold(name) == fold(header)]
        if not matches:
            raise UsageError(f"--map names no column {header!r}. The columns are: {', '.join(headers)}.")
        if field in fields.values() and field not in ("attributes", "ignore"):
            raise UsageError(f"--map gives {field} to two columns.")
        fields[headers.index(header) if header in headers else matches[0]] = field
    return fields


def _fits(field: str, values: list[str], locale: Locale) -> bool:
    if not values:
        return True
    if field == "neighbourhood":
        return _share(_is_measure, values, locale) < 0.5
    if field == "source":
        return _share(_is_page, values, locale) < 0.5
    if field in (*_NUMERIC, *_CHOICES, "latitude", "longitude", "available_from", "year_built"):
        return _share(lambda text, _: bool(normalise.read_field(field, text, locale)), values, locale) >= 0.2
    return True


def _is_open(header: str, locale: Locale) -> bool:
    """False for a header that says what its sums or areas are of, such as `Old price` or `Balcony`."""
    words = header.replace("_", " ")
    is_other_sum = set(locale.words.price_roles.meanings(words)) - {"asking"}
    is_rate = locale.words.units.find(words) and locale.words.price_roles.find(words)
    is_other = (
        locale.words.area_roles.find(words) in ("plot", "other")
        or locale.words.counts.find(words) == "toilets"
    )
    return not (is_other_sum or is_rate or is_other or label_of(header, locale))


def _share(holds: Callable[[str, Locale], bool], values: list[str], locale: Locale) -> float:
    return sum(holds(value, locale) for value in values) / len(values) if values else 0


def _is_measure(text: str, locale: Locale) -> bool:
    return not any(map(str.isalpha, text)) or _is_area(text, locale)


def _is_page(text: str, _locale: Locale) -> bool:
    return normalise.is_web_url(text) and not _IMAGE.search(text) and text.rstrip("/").count("/") > 2


def _is_price(text: str, locale: Locale) -> bool:
    return len(text) < 40 and any(price.role == "asking" for price in normalise.find_prices(text, locale))


def _is_area(text: str, locale: Locale) -> bool:
    return len(text) < 20 and normalise.read_area(text, locale) is not None


def _is_count_of(name: str) -> Callable[[str, Locale], bool]:
    return lambda text, locale: len(text) < 16 and name in normalise.find_counts(text, locale)


_TELLING_VALUES = {
    "url": _is_page,
    "photos": lambda text, _: "://" in text and bool(_IMAGE.search(text)),
    "price": _is_price,
    "area_m2": _is_area,
    **{name: _is_count_of(name) for name in ("bedrooms", "rooms", "bathrooms")},
}
