"""One card, or one listing's page, read by a layout's rules."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, get_args

from doorstep.extract.profiled.facts import read_facts
from doorstep.extract.profiled.rules import Scope, values
from doorstep.extract.profiled.text import without_markup
from doorstep.model import Attribute, Availability, Listing, Period, PropertyType, Transaction
from doorstep.model.text import fold
from doorstep.normalise import Locale, field_for_label, read_field
from doorstep.sources import Layout, Rule

# A profile may write these as they are, whatever the portal's language.
_OWN_WORDS = {
    "transaction": get_args(Transaction),
    "price_period": get_args(Period),
    "property_type": get_args(PropertyType),
    "availability": get_args(Availability),
}
# A JSON number for one of these is in the field's own unit, even where the country counts in feet.
_DECIMALS = {"area_m2": 2, "plot_m2": 2, "latitude": 9, "longitude": 9}
_NEVER_FROM_A_FACT = frozenset(("source", "external_id", "url", "title", "places", "photos"))
_ROOMLESS = ("land", "commercial", "parking")

# Cards repeat their short texts, such as "2 kamers".
_recently_read = lru_cache(maxsize=2048, typed=True)(read_field)


@dataclass(slots=True)
class Reading:
    listing: Listing
    found: set[str]  # fields that a rule found, even if as "price on request"


def read_link(layout: Layout, scope: Scope) -> str | None:
    links = (value for rule in layout.fields["url"] for value in values(rule, scope))
    return next(filter(None, (scope.document.absolute(str(link)) for link in links)), None)


def read_listing(layout: Layout, scope: Scope, locale: Locale) -> Reading:
    facts = read_facts(layout.facts, scope)
    scope.facts = {fold(label): value for label, value in facts.items()}
    reading = Reading(Listing(url=scope.url), {"url"})
    used_labels = set()
    for name, rules in layout.fields.items():
        rule = _read_field(reading, name, rules, scope, locale) if name != "url" else None
        if rule and rule.label and getattr(reading.listing, name) is not None:
            used_labels.add(rule.label)
    for label, value in facts.items():
        key = fold(label)
        if key in layout.keep or not (key in used_labels or _read_fact(reading, label, value, locale)):
            reading.listing.attributes[label] = value
    for label, rules in layout.attributes.items():
        if stated := next((value for rule in rules for value in values(rule, scope)), None):
            reading.listing.attributes[label] = stated
    _forget_zero_rooms(reading.listing)
    return reading


def _read_field(
    reading: Reading, name: str, rules: tuple[Rule, ...], scope: Scope, locale: Locale
) -> Rule | None:
    """The first rule that finds anything decides, so that "on request" never gives way to another sum."""
    for rule in rules:
        # Live pages keep a hidden "sold" label at hand.
        found = values(rule, scope, shown_only=name == "availability")
        if (raw := next(found, None)) is None:
            continue
        if name == "photos":
            photos = (scope.document.absolute(str(link)) for link in (raw, *found))
            typed: dict[str, Any] = {name: list(filter(None, photos))}
            if not typed[name]:  # only the blanks that stand in until a script loads the pictures
                continue
        elif name == "description":
            typed = {name: "\n".join(map(str, (raw, *found))) if rule.css else without_markup(str(raw))}
        else:
            typed = _typed(name, raw, locale, rule.label or "")
        reading.found.add(name)
        _set(reading, typed, rule.origin, overwrite=name)
        return rule
    return None


def _read_fact(reading: Reading, label: str, raw: Attribute, locale: Locale) -> bool:
    """Whether the fact says only what a field now holds."""
    name = field_for_label(label, locale)
    if name is None or name in _NEVER_FROM_A_FACT:
        return False
    typed = read_field(name, raw, locale, label)
    _set(reading, typed, f"profile: label {label}")
    return name in typed and getattr(reading.listing, name) == typed[name]


def _typed(name: str, raw: Attribute, locale: Locale, label: str) -> dict[str, Any]:
    if isinstance(raw, str):
        if raw in _OWN_WORDS.get(name, ()):
            return {name: raw}
    elif name in _DECIMALS and not isinstance(raw, bool) and abs(raw) < 1e15:
        return {name: round(float(raw), _DECIMALS[name])}
    return _recently_read(name, raw, locale, label)


def _set(reading: Reading, typed: dict[str, Any], origin: str, overwrite: str | None = None) -> None:
    """A price brings its currency and period along, but a field's own rule comes first."""
    listing = reading.listing
    for name, value in typed.items():
        if name == overwrite or (name not in reading.found and getattr(listing, name) is None):
            setattr(listing, name, value)
            listing.origins[name] = origin


def _forget_zero_rooms(listing: Listing) -> None:
    """Portals write 0 bedrooms for a plot, which would pass for a studio."""
    if listing.property_type in _ROOMLESS:
        listing.bedrooms = listing.bedrooms or None
        listing.bathrooms = listing.bathrooms or None
