"""Which listing field each column holds, from its header and its values."""

import re
from dataclasses import dataclass

from doorstep import normalise
from doorstep.extract.tables.address_parts import find_parts
from doorstep.extract.tables.guessing import GUESSABLE, is_measure, is_page, seems_to_hold, share
from doorstep.extract.tables.options import TableOptions
from doorstep.model import Transaction, UsageError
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
_NEVER_GIVEN_UP = ("price", "bedrooms", "bathrooms")  # bad values there are for the rejects to show
# What a column may hold instead, when its values do not fit its header.
_INSTEAD = {
    "area_m2": ("bedrooms", "neighbourhood"),
    "neighbourhood": ("area_m2",),
    "property_type": ("transaction",),
    "transaction": ("property_type",),
    "availability": ("transaction", "available_from"),
    "available_from": ("availability",),
    "country": ("plot_m2",),
    "source": ("url",),
    "rooms": ("bedrooms",),
}
# In `address.city` the last part names the field; in `agent.city` it does not.
_GROUPS = re.compile(
    r"(?:(?:address|location|geo|coordinates|position|property|listing|details|features|specs|info|data|pricing)\.)+",
    re.IGNORECASE,
)
_WRAPPED = re.compile(r"[._ ](?:value|amount|text|raw|label|name)$", re.IGNORECASE)
_AREA_UNIT = re.compile(r"(?:area|size|surface)[._ ]?units?$", re.IGNORECASE)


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
    headers: list[str],
    samples: list[list[str]],
    header_locale: Locale,
    locale: Locale,
    options: TableOptions,
    transaction: Transaction | None,
) -> list[Column]:
    """`samples` holds some of each column's values. No field is given to two columns."""
    fields = _chosen_by_user(headers, options)
    for at, named in _claims(headers, samples, header_locale, transaction):
        fitting = (field for field in (named, *_INSTEAD.get(named, ())) if _fits(field, samples[at], locale))
        field = next(fitting, named if named in _NEVER_GIVEN_UP else None)
        if at not in fields and field and field not in fields.values():
            fields[at] = field
    fields |= find_parts(headers, samples, fields)
    for field in GUESSABLE:
        if field in fields.values():
            continue
        unclaimed = [
            at for at, name in enumerate(headers) if at not in fields and not label_of(name, header_locale)
        ]
        found = [
            at
            for at in unclaimed
            if seems_to_hold(field, headers[at], samples[at][:30], header_locale, locale)
            and _fits(field, samples[at], locale)
        ]
        if len(found) == 1:
            fields[found[0]] = field
    chosen = {at: field for at, field in fields.items() if field != "attributes"}
    return [Column(name, chosen.get(at)) for at, name in enumerate(headers)]


def _claims(
    headers: list[str], samples: list[list[str]], locale: Locale, transaction: Transaction | None
) -> list[tuple[int, str]]:
    """The field that each header names, the strongest claim first."""
    claims = []
    for at, header in enumerate(headers):
        if label := label_of(header, locale):
            is_other_deal = bool(transaction) and normalise.read_transaction(header, locale) not in (
                None,
                transaction,
            )
            claims.append((not samples[at], is_other_deal, label.rank, at, label.field))
    return [(at, field) for *_, at, field in sorted(claims)]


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
        return share(is_measure, values, locale) < 0.5
    if field in ("url", "external_id"):  # not the search page's URL, or an id that a whole batch shares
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
