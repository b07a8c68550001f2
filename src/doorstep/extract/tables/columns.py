"""Which listing field each column holds, from its header and its values."""

import re
from dataclasses import dataclass
from dataclasses import field as attribute

from doorstep import normalise
from doorstep.extract.tables.address_parts import find_parts
from doorstep.extract.tables.contents import GUESSABLE, are_areas, fits, seems_to_hold
from doorstep.extract.tables.magnitudes import is_price_per_area
from doorstep.extract.tables.options import TableOptions
from doorstep.model import Remedy, Transaction, UsageError
from doorstep.model.plain import LISTING_KEYS
from doorstep.model.text import fold
from doorstep.normalise import Label, Locale
from doorstep.normalise.labels import split_words

# Whatever is in one of these is the listing's own.
_OWN_GROUP = re.compile(
    r"address|location|geo|coordinates|position|(?:property|listing|home|price|hdp)?_?(?:info|data|details)?"
    r"|features|specs|pricing|param(?:eter)?s|attributes|characteristics|facts|fields",
    re.IGNORECASE,
)
_OF_SOMETHING_ELSE = re.compile(
    r"\d|agen|broker|user|seller|owner|customer|branch|office|contact|advertiser|publisher|developer|company"
    r"|school|station|near|similar|history|search|query|filter|input|previous|tax|garage|parking|balcon",
    re.IGNORECASE,
)
# These mean the same in a group that we do not know. `size`, `type`, `name` and `price` do not.
_SAME_ANYWHERE = (
    *("latitude", "longitude", "city", "postcode", "neighbourhood", "country", "currency"),
    *("bedrooms", "rooms", "bathrooms", "year_built", "area_m2", "plot_m2", "property_type"),
)
_VAGUE = frozenset(["size", "area", "surface", "type", "category", "year", "room", "long"])
_SLASHED = re.compile(r"[a-z_]\w*(?:/\w+)+")  # as Apify flattens JSON; `Price/Sqft` is no path
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")  # also after a short word: numberOfRooms
_PREFIX = re.compile(r"(?:address|geo) (?=\w)", re.IGNORECASE)
_WRAPPED = re.compile(r"[. ](?:value|amount|text|raw|label|name|href|src)$", re.IGNORECASE)
_UNIT = re.compile(r"(?:area|size|surface)[. ]?units?$", re.IGNORECASE)
_PLOT = re.compile(r"\b(?:p?lot|land)\b", re.IGNORECASE)
_WEAKER = 100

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
_ROW_NUMBER = re.compile(r"column 1|unnamed: \d+(?:\.\d+)?|web.scraper.order", re.IGNORECASE)
_TOTAL = re.compile(r"(?:amount|total|total.?(?:price|amount))\W*(?:\(.*\))?", re.IGNORECASE)


def label_of(header: str, locale: Locale) -> Label | None:
    # Other people's `features` are a list in their own words, which is read as any attribute is.
    if (name := header.lower()) in LISTING_KEYS and name not in ("features", "feature_words"):
        return Label(name, -1)
    path = header.replace("/", ".") if _SLASHED.fullmatch(header) else header
    path = _HUMP.sub(" ", split_words(path))
    if _UNIT.search(path):
        return Label("plot_unit" if _PLOT.search(path) else "area_unit", 0)
    if label := normalise.match_label(header, locale):
        return label
    parts = path.split(".")
    while len(parts) > 1 and _OWN_GROUP.fullmatch(parts[0].replace(" ", "")):
        parts.pop(0)
    inner = ".".join(parts)
    bare = _WRAPPED.sub("", re.sub("-(?=href$|src$)", " ", inner))
    for words in dict.fromkeys([inner, bare, _PREFIX.sub("", bare, 1)]):
        if (label := normalise.match_label(words, locale)) and label.field != "title":
            is_rate = label.field in ("area_m2", "plot_m2") and path.lower().startswith("pric")  # price/sqft
            return None if is_rate else label
    return _in_unknown_group(bare, locale)


def _in_unknown_group(path: str, locale: Locale) -> Label | None:
    group, _, leaf = path.rpartition(".")
    label = normalise.match_label(leaf, locale) if group and leaf[:1] != " " else None
    if not label or label.field not in _SAME_ANYWHERE or leaf.lower() in _VAGUE:
        return None
    named = normalise.field_for_label(group.rpartition(".")[2], locale)  # `beds/baths` and `price/sqft`
    if _OF_SOMETHING_ELSE.search(group) or (named and label.field != "currency"):
        return None
    return Label(label.field, label.rank + _WEAKER)


@dataclass(frozen=True, slots=True)
class Column:
    header: str
    field: str | None  # None: it goes to `attributes`
    by_user: bool = attribute(default=False, compare=False)
    by_values: bool = attribute(default=False, compare=False)  # a guess, for which no row is rejected


def map_columns(
    headers: list[str],
    samples: list[list[str]],
    header_locale: Locale,
    locale: Locale,
    options: TableOptions,
    transaction: Transaction | None,
) -> list[Column]:
    """Decide which listing field each column holds.

    `samples` holds some of each column's values. No field but `photos` is given to two columns.
    """
    by_user = _chosen_by_user(headers, options)
    fields = dict(by_user)
    transaction = transaction or _only_transaction(headers, samples, header_locale, locale)
    for at, named in _claims(headers, samples, header_locale, transaction):
        fitting = (field for field in (named, *_INSTEAD.get(named, ())) if fits(field, samples[at], locale))
        field = next(fitting, named if named in _NEVER_GIVEN_UP else None)
        if field == "address" and field in fields.values() and "location" in headers[at].lower():
            field = "neighbourhood" if "city" in fields.values() and are_areas(samples[at]) else None
        if at not in fields and field and field not in fields.values():
            fields[at] = field
    fields |= find_parts(headers, samples, fields)
    unclaimed = [at for at, name in enumerate(headers) if not label_of(name, header_locale)]
    for field in GUESSABLE:
        if field in fields.values() and (field not in ("url", "photos") or field in by_user.values()):
            continue
        found = [
            at
            for at in unclaimed
            if at not in fields
            and seems_to_hold(field, headers[at], samples[at][:30], header_locale, locale)
            and fits(field, samples[at], locale)
        ]
        if field == "url":
            _choose_url(fields, found, samples)
        elif field == "photos":
            fields |= dict.fromkeys(_photo_columns(found, headers, "photos" in fields.values()), field)
        elif len(found) == 1:
            fields[found[0]] = field
    if "price" not in by_user.values():
        _check_price(fields, headers, samples, locale, transaction)
    for at, name in enumerate(headers):
        if _ROW_NUMBER.fullmatch(name) and all(text.replace("-", "").isdigit() for text in samples[at]):
            fields.setdefault(at, "ignore")
    chosen = {at: field for at, field in fields.items() if field != "attributes"}
    return [Column(name, chosen.get(at), at in by_user) for at, name in enumerate(headers)]


def _only_transaction(
    headers: list[str], samples: list[list[str]], header_locale: Locale, locale: Locale
) -> Transaction | None:
    said = {
        normalise.read_transaction(text, locale)
        for header, values in zip(headers, samples, strict=True)
        if (label := label_of(header, header_locale)) and label.field == "transaction"
        for text in set(values)
    }
    return said.pop() if len(said) == 1 else None


def _column_of(field: str, fields: dict[int, str]) -> int | None:
    return next((at for at, held in fields.items() if held == field), None)


def _choose_url(fields: dict[int, str], found: list[int], samples: list[list[str]]) -> None:
    """Make the column of URLs that varies most the `url`, unless the one so named varies over half as much.

    Scrapers save the search page's URL beside the listing's own, which varies far more.
    """
    best = max(found, key=lambda at: len(set(samples[at])), default=None)
    named = _column_of("url", fields)
    if best is not None and (named is None or len(set(samples[best])) >= 2 * len(set(samples[named]))):
        fields.pop(-1 if named is None else named, None)
        fields[best] = "url"


def _photo_columns(found: list[int], headers: list[str], has_one: bool) -> list[int]:
    """Pick the photo columns: numbered ones such as `photos/0/url`, else the only one, or those so headed."""
    numbered = [at for at in found if re.search(r"(?:photo|image|img|picture)\D*\d", headers[at].lower())]
    if numbered:
        series = [re.sub(r"\d+", "", headers[at]) for at in numbered]
        return [at for at, name in zip(numbered, series, strict=True) if name == series[0]]
    named = [at for at in found if re.search("photo|image|picture", headers[at].lower())]
    return [] if has_one else found if len(found) == 1 else named


def _check_price(
    fields: dict[int, str],
    headers: list[str],
    samples: list[list[str]],
    locale: Locale,
    transaction: Transaction | None,
) -> None:
    at, area_at = _column_of("price", fields), _column_of("area_m2", fields)
    if at is None:
        return
    areas = [] if area_at is None else samples[area_at]
    for other, header in enumerate(headers):
        is_free = other not in fields and _TOTAL.fullmatch(header)
        if (
            is_free
            and transaction != "rent"
            and is_price_per_area(samples[at], samples[other], areas, locale)
        ):
            fields[other] = fields.pop(at)
            return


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
            raise UsageError(
                f"The file has no column {header!r}. The columns are: {', '.join(headers)}.",
                Remedy("Name one of those.", in_terminal="Give --map one of those."),
            )
        if field in fields.values() and field not in ("attributes", "ignore", "photos"):
            raise UsageError(
                f"Two columns are given as {field}.",
                Remedy("Keep one of them.", in_terminal="Keep one --map for it."),
            )
        fields[headers.index(header) if header in headers else matches[0]] = field
    return fields
