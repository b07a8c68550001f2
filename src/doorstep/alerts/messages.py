"""A property, and what happened to it, in words."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from babel.numbers import format_currency

from doorstep.channels.message import Attachment, Link, Message, clip
from doorstep.history.properties import listing_warnings
from doorstep.model.plain import plain
from doorstep.normalise import is_web_url
from doorstep.search.checks import match
from doorstep.search.estimates import AMOUNTS, against_estimate, in_tenths, over_estimate
from doorstep.search.filters import Filters
from doorstep.search.marks import Mark
from doorstep.search.properties import Property
from doorstep.store.rows import DeliveryRow, Facts, ListingRow, PropertyRow, pick
from doorstep.store.schema.history import FACT_NAMES

HEADLINES = {"new": "New", "price_drop": "Price drop", "back": "Back on the market", "removed": "Removed"}
MOST_LINKS = 10
LONGEST_URL = 2000

_PUBLIC_FACTS = [name for name in FACT_NAMES if name not in ("comparable_price", "place_key")]


def describe_match(property: Property, filters: Filters) -> Message:
    unknown = match(filters, *property) or []
    return _describe(property, str(property.facts["id"]), "Match", unknown)


def describe_delivery(delivery: DeliveryRow, property: Property | None) -> Message:
    """The message for a delivery, with the price that it is about and otherwise what is known now."""
    kind = delivery["kind"]
    data = {"type": kind, "at": plain(delivery["happened_at"])}
    if attached := delivery["attachment"]:
        data |= {"type": "report", "report": attached}
        return replace(
            notice(delivery["key"], delivery["text"] or ""), data=data, attachment=Attachment(**attached)
        )
    if property is None:
        return replace(notice(delivery["key"], delivery["text"] or ""), data=data)
    if delivery["price"] is not None:
        facts = property.facts.copy()
        facts["price"], facts["currency"] = delivery["price"], delivery["currency"]
        facts["price_period"] = delivery["price_period"]
        property = Property(facts, property.listings)
    message = _describe(
        property, delivery["key"], HEADLINES[kind], delivery["unknown"] or (), delivery["old_price"]
    )
    data |= {"search": delivery.get("search"), "old_price": plain(delivery["old_price"])}
    return replace(message, data=data | message.data)


def as_probable_repeat(message: Message, first: Property) -> Message:
    """The message, made quiet, with a note that its home may be the one in an earlier alert."""
    earlier = _describe(first, "", "", ())
    where = f" on {earlier.links[0].source}" if earlier.links else ""
    note = f"Probably the same as “{clip(earlier.title, 80)}”{where}, {price_text(first.facts)}."
    same_as = {"id": first.facts["id"], "url": earlier.data["url"]}
    data = message.data | {"probably_same_as": same_as}
    return replace(message, notes=(note, *message.notes), quiet=True, data=data)


def as_applied_for(message: Message, mark: Mark) -> Message:
    """The message with a note that the user has applied for this home, so that nobody applies twice."""
    status = "" if mark.application == "applied" else f" Its status is “{mark.application}”."
    return replace(message, notes=(f"You have applied for this home.{status}", *message.notes))


def notice(key: str, text: str) -> Message:
    title, *notes = text.strip().splitlines() or [""]
    return Message(id=key, headline="Doorstep", title=title, notes=tuple(notes), data={"type": "notice"})


def price_text(facts: Facts, old_price: Decimal | None = None) -> str:
    if facts["price"] is None:
        return "price unknown"
    text = _money(facts["price"], facts["currency"])
    if facts["price_period"]:
        text += f" a {facts['price_period']}"
    if old_price:
        text += f" (was {_money(old_price, facts['currency'])})"
    return text


def comparison_text(facts: PropertyRow) -> str | None:
    """The line that compares a price with its estimate. A home with a warning gets none."""
    price, worth = facts["price"], facts.get("estimate")
    if price is None or not worth or over_estimate(facts) is None or facts["warnings"]:
        return None
    estimate, low, high = (_money(amount, facts["currency"]) for amount in pick(facts, AMOUNTS).values())
    return f"Priced {against_estimate(price, worth)} of {estimate} ({low} to {high})"


def size_text(facts: Facts) -> str:
    parts: list[str] = [f"{facts['area_m2']:,.0f} m²"] if facts["area_m2"] else []
    if facts["property_type"] in ("room", "studio"):
        parts.append(facts["property_type"])
    elif facts["bedrooms"] is not None:
        parts.append(_counted(facts["bedrooms"], "bedroom"))
    elif facts["rooms"]:
        parts.append(_counted(facts["rooms"], "room"))
    return ", ".join(parts)


def terms_text(facts: Facts) -> tuple[str, ...]:
    """Short phrases for a home's total cost, floor, furnishing and start date, where they are known."""
    total, floor, start = facts["total_cost"], facts["floor"], facts["available_from"]
    terms = (
        f"{_money(total, facts['currency'])} a month in all" if total and total != facts["price"] else None,
        None if floor is None else "basement" if floor < 0 else f"floor {floor}" if floor else "ground floor",
        {True: "furnished", False: "unfurnished", None: None}[facts["furnished"]],
        f"from {start.day} {start:%b %Y}" if start else None,
    )
    return tuple(filter(None, terms))


def property_warnings(property: Property) -> list[str]:
    """The warnings of a home's current adverts. An advert that does not set the price is named."""
    return [
        warning
        if one["id"] == property.facts["lead_listing_id"]
        else f"The advert on {one['source']}: {warning}"
        for one in _current(property)
        for warning in listing_warnings(one)
    ]


def place_text(facts: Facts) -> str:
    names = dict.fromkeys(filter(None, (facts["neighbourhood"], facts["city"])))
    return clip(", ".join(names) or facts["address"] or "", 80)


def _describe(
    property: Property, key: str, headline: str, unknown: Sequence[str], old_price: Decimal | None = None
) -> Message:
    facts, links, photo = property.facts, _links(property), _safe_url(property.facts["photo"])
    commutes = facts.get("commutes", [])
    travel = " · ".join(one.text for one in commutes if one.band)
    notes = [travel] if travel else []
    notes += ["Under offer."] if facts["availability"] == "under_offer" else []
    if not links and any(one["external_id"].startswith("mail-") for one in property.listings):
        notes.append("Its link is personal. Open it from the portal's e-mail, or in the dashboard.")
    if unknown:
        notes.append(f"Not known: {', '.join(unknown)}.")
    warnings = property_warnings(property)
    data: dict[str, Any] = {
        "url": links[0].url if links else None,
        "unknown": list(unknown),
        "commutes": [one.to_json() for one in commutes],
        "warnings": warnings,
        "property": {
            "id": facts["id"],
            **{name: plain(facts.get(name)) for name in _PUBLIC_FACTS},
            "photo": photo,
            **_estimate_data(facts),
        },
        "listings": [pick(one, ("source", "external_id", "url")) for one in _current(property)],
    }
    return Message(
        id=key,
        headline=headline,
        title=facts["title"] or facts["address"] or (facts["property_type"] or "home").capitalize(),
        facts=tuple(filter(None, (price_text(facts, old_price), size_text(facts), place_text(facts)))),
        comparison=comparison_text(facts),
        terms=terms_text(facts),
        warnings=tuple(warnings),
        notes=tuple(notes),
        photo=photo,
        links=links,
        data=data,
    )


def _estimate_data(facts: Facts) -> dict[str, Any]:
    percent = over_estimate(facts)
    if percent is None:
        return dict.fromkeys((*AMOUNTS, "over_estimate"))
    return {name: plain(facts.get(name)) for name in AMOUNTS} | {"over_estimate": in_tenths(percent)}


def _current(property: Property) -> list[ListingRow]:
    listings = (one for one in property.listings if one["status"] == property.facts["status"])
    lead = property.facts["lead_listing_id"]
    return sorted(listings, key=lambda one: (one["id"] != lead, bool(listing_warnings(one)), -one["id"]))


def _links(property: Property) -> tuple[Link, ...]:
    """A link to one current advert on each portal."""
    by_source: dict[str, Link] = {}
    for listing in _current(property):
        if url := _safe_url(listing["url"]):
            by_source.setdefault(listing["source"], Link(listing["source"], url))
    return tuple(by_source.values())[:MOST_LINKS]


def _safe_url(url: str | None) -> str | None:
    """Escape a web address so that it can't end a link's markup. None if it is invalid or too long."""
    if not url or not is_web_url(url):
        return None
    spelt = quote(url, safe="%/:?#[]@!$&()*+,;=")
    return spelt if len(spelt) <= LONGEST_URL else None


def _money(amount: Decimal, currency: str | None) -> str:
    text = format_currency(amount, currency, locale="en") if currency else f"{amount:,.2f}"
    return text.removesuffix(".00")


def _counted(number: float, noun: str) -> str:
    return f"{number:g} {noun}{'' if number == 1 else 's'}"
