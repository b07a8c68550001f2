"""What a slot means: the fields that its lines can give, and whether they gave a listing's."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from doorstep.extract.page.dom.view import View
from doorstep.extract.page.fields.addresses import postcode_and_town
from doorstep.extract.page.layout.slots import Slot
from doorstep.model import Listing
from doorstep.normalise import finish
from doorstep.normalise.currencies import in_rials
from doorstep.normalise.prices import likely_transaction

# Each with its name for people.
FIELDS = {
    "price": "the price",
    "deposit": "the deposit",
    "service_charge": "the service charge",
    "bedrooms": "the bedrooms",
    "rooms": "the rooms",
    "bathrooms": "the bathrooms",
    "area_m2": "the floor area",
    "plot_m2": "the plot's area",
    "floor": "the floor",
    "title": "the title",
    "address": "the address",
    "neighbourhood": "the neighbourhood",
    "city": "the town",
    "postcode": "the postcode",
    "property_type": "the type of home",
    "available_from": "the day it is free",
    "energy_class": "the energy class",
    "agent": "the agent",
    "reference": "the reference",
    "description": "the description",
}


def value_in(view: View, text: str, field: str) -> Any:
    return _values(view, text.replace(" ,", ","), field).get(field)


def _values(view: View, text: str, field: str) -> Mapping[str, Any]:
    """What a line gives for a field, in the currency that a finished listing has."""
    return in_rials(view.field(field, text), view.locale.currency)


def is_source(view: View, text: str, listing: Listing, field: str) -> bool:
    """Whether a line says what the listing has for the field. An address may have gained its town since."""
    known = getattr(listing, field)
    if known is None:
        return False
    return bool(known.startswith(text) if field == "address" else value_in(view, text, field) == known)


def read_as(view: View, slot: Slot, listings: Sequence[Listing]) -> list[str]:
    """The fields that most of the slot's cards have from it."""
    filled = [(text, listing) for text, listing in zip(slot.values, listings, strict=True) if text]
    return [
        field
        for field in FIELDS
        if sum(is_source(view, text, listing, field) for text, listing in filled) * 3 > len(filled) * 2
    ]


def take(view: View, text: str, listing: Listing, field: str, origin: str) -> None:
    """Gives the listing the line's value for the field, which is none if the line has none."""
    values = _values(view, text, field)
    if field == "price" and "price" in values and values["price"] != listing.price:
        listing.currency = values.get("currency") or listing.currency
        listing.price_period = values.get("price_period")
        # The wrong sum may be all that made it a rent or a sale.
        was, _ = likely_transaction(listing.price or Decimal(0), listing.currency, yearly_rents=False)
        now, certainty = likely_transaction(values["price"], listing.currency, yearly_rents=False)
        if listing.price_period:
            listing.transaction = "rent"
        elif certainty == 1 and (listing.transaction is None or (listing.price and was != now)):
            listing.transaction = now
    elif field == "address":
        postcode, town = postcode_and_town(text, view.locale)
        listing.postcode, listing.city = postcode or listing.postcode, town or listing.city
    setattr(listing, field, values.get(field))
    listing.origins[field] = origin
    finish(listing, view.locale, view.hints)
