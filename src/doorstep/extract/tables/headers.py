"""Which field a header names, also where it is a path such as `address.city` or `latLong/latitude`."""

import re

from doorstep import normalise
from doorstep.model.plain import LISTING_KEYS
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


def label_of(header: str, locale: Locale) -> Label | None:
    if (name := header.lower()) in LISTING_KEYS:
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
