"""One card, or one listing's page, read by a profile's rules."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any, get_args

from selectolax.lexbor import LexborNode

from doorstep.extract.page.template.profile_rules import (
    Scope,
    first,
    json_of,
    text_of,
    values,
    without_markup,
)
from doorstep.model import Attribute, Availability, Listing, Period, PropertyType, Transaction
from doorstep.model.text import fold
from doorstep.normalise import Locale, field_for_label, read_field
from doorstep.profiles import Layout, Rule, Rules

# A profile may write these as they are, whatever the portal's language.
_OWN_WORDS = {
    "transaction": get_args(Transaction),
    "price_period": get_args(Period),
    "property_type": get_args(PropertyType),
    "availability": get_args(Availability),
}
# A JSON number for one of these is in the field's own unit, even where the country counts in feet.
_FROM_NUMBER: dict[str, Callable[[float], Any]] = {
    **dict.fromkeys(("area_m2", "plot_m2"), lambda number: round(float(number), 2)),
    **dict.fromkeys(("latitude", "longitude", "rooms", "bathrooms"), float),
    "price": lambda number: Decimal(str(number)),
    "bedrooms": int,
}
_NEVER_FROM_A_FACT = frozenset(("source", "external_id", "url", "title", "places", "photos"))
_COARSE = ("property_type",)  # "semi-detached" says more than "house", so the fact is kept too
_ROOMLESS = ("land", "commercial", "parking")

# Cards repeat their short texts, such as "2 kamers".
_recently_read = lru_cache(maxsize=2048, typed=True)(read_field)


def read_facts(rules: Iterable[Rule], scope: Scope) -> dict[str, Attribute]:
    """Read the labels and values that the rules find. Of two with one label, the first counts."""
    facts: dict[str, Attribute] = {}
    for rule in rules:
        pairs = _element_pairs(scope.select(rule.css)) if rule.css else _json_pairs(json_of(rule, scope))
        for label, value in pairs:
            if not (isinstance(label, str) and isinstance(value, str | int | float)):
                continue
            label = " ".join(label.split()).rstrip(" :")
            if label and value != "" and not scope.profile.ignores(value):
                facts.setdefault(label, value)
    return facts


def _element_pairs(labels: list[LexborNode]) -> Iterator[tuple[str, str]]:
    """Yield each label with its value: all that follows, up to the next label or the end of their parent."""
    label_ids = {label.mem_id for label in labels}
    for label in labels:
        parts = []
        node = label.next
        while node is not None and node.mem_id not in label_ids:
            parts.append(text_of(node))
            node = node.next
        yield text_of(label), " ".join(filter(None, parts)).replace("\n", ", ")


def _json_pairs(found: Any) -> Iterable[Any]:
    if isinstance(found, dict):
        return found.items()
    pairs = found if isinstance(found, list) else []
    return [pair for pair in pairs if isinstance(pair, list) and len(pair) == 2]


@dataclass(slots=True)
class ProfiledListing:
    listing: Listing
    found: set[str]  # fields that a rule found, even if as "price on request"


def read_link(layout: Layout, scope: Scope) -> str | None:
    links = (value for rule in layout.fields["url"] for value in values(rule, scope, every=True))
    return next(filter(None, (scope.document.absolute(str(link)) for link in links)), None)


def read_listing(layout: Layout, scope: Scope, locale: Locale) -> ProfiledListing:
    facts = read_facts(layout.facts, scope)
    scope.facts = {fold(label): value for label, value in facts.items()}
    reading = ProfiledListing(Listing(url=scope.url), {"url"})
    used_labels = set()
    for name, rules in layout.fields.items():
        rule = _read_field(reading, name, rules, scope, locale) if name != "url" else None
        if rule and rule.label and name not in _COARSE and getattr(reading.listing, name) is not None:
            used_labels.add(rule.label)
    for label, value in facts.items():
        key = fold(label)
        if key in layout.keep or not (key in used_labels or _read_fact(reading, label, value, locale)):
            reading.listing.attributes[label] = value
    for label, rules in layout.attributes.items():
        if stated := first(rules, scope):
            reading.listing.attributes[label] = stated
    _forget_zero_rooms(reading.listing)
    return reading


def _read_field(
    reading: ProfiledListing, name: str, rules: Rules, scope: Scope, locale: Locale
) -> Rule | None:
    """Set a field by the first rule that finds anything, and return that rule.

    So "on request" never gives way to another sum.
    """
    # Live pages keep a hidden "sold" label at hand.
    every, shown_only = name in ("photos", "description"), name == "availability"
    for rule in rules:
        found = values(rule, scope, every=every, shown_only=shown_only)
        if name == "photos":  # without the blanks that stand in until a script loads the pictures
            found = [url for link in found if (url := _absolute(str(link), scope))]
        if not found:
            continue
        typed: dict[str, Any]
        if name == "photos":
            typed = {name: found}
        elif name == "description":
            typed = {name: "\n".join(map(str, found)) if rule.css else without_markup(str(found[0]))}
        else:
            typed = _typed(name, found[0], locale, rule.label or "")
        reading.found.add(name)
        _set(reading, typed, rule.origin, overwrite=name)
        return rule
    return None


def _absolute(link: str, scope: Scope) -> str | None:
    return link if link.startswith("https://") else scope.document.absolute(link)


def _read_fact(reading: ProfiledListing, label: str, raw: Attribute, locale: Locale) -> bool:
    """Whether the fact says only what a field now holds."""
    name = field_for_label(label, locale)
    if name is None or name in _NEVER_FROM_A_FACT:
        return False
    typed = read_field(name, raw, locale, label)
    _set(reading, typed, f"profile: label {label}")
    return name in typed and name not in _COARSE and getattr(reading.listing, name) == typed[name]


def _typed(name: str, raw: Attribute, locale: Locale, label: str) -> dict[str, Any]:
    if isinstance(raw, str):
        if raw in _OWN_WORDS.get(name, ()):
            return {name: raw}
    elif name in _FROM_NUMBER and not isinstance(raw, bool) and abs(raw) < 1e15:
        return {name: _FROM_NUMBER[name](raw)}
    return _recently_read(name, raw, locale, label)


def _set(reading: ProfiledListing, typed: dict[str, Any], origin: str, overwrite: str | None = None) -> None:
    """Set the field `overwrite`, and any of the others that are still open.

    A price brings its currency and period along, but a field's own rule comes first.
    """
    listing = reading.listing
    for name, value in typed.items():
        if name == overwrite or (name not in reading.found and getattr(listing, name) is None):
            setattr(listing, name, value)
            listing.origins[name] = origin


def _forget_zero_rooms(listing: Listing) -> None:
    """Empty a count of 0 bedrooms or bathrooms, for a kind of property that has no rooms.

    Portals write 0 bedrooms for a plot, which would pass for a studio.
    """
    if listing.property_type in _ROOMLESS:
        listing.bedrooms = listing.bedrooms or None
        listing.bathrooms = listing.bathrooms or None
