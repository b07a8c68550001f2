"""Figures that a row gives only because its form would not take an empty field, or through a slip."""

from doorstep.model import Listing

# No advert in these asks ten billion. In rupiah or rial, plenty do.
_DEAR_CURRENCIES = frozenset(["EUR", "USD", "GBP", "CHF", "CAD", "AUD", "NZD", "SGD"])
_MOST_IN_DEAR_CURRENCY = 10**10
_LARGEST_FLAT_M2 = 50_000


def set_placeholders_aside(listing: Listing, headers: dict[str | None, str]) -> None:
    """A price or floor area of 1 means "not given", as 0 does. So do no bedrooms, unless in a studio.

    `headers` are by field.
    """
    for name in ("price", "area_m2"):
        if getattr(listing, name) == 1:
            setattr(listing, name, None)
            listing.attributes[headers.get(name, name)] = "1"
    if listing.bedrooms == 0 and listing.property_type != "studio":
        if listing.bathrooms == 0:
            listing.bedrooms = listing.bathrooms = None
        elif listing.property_type == "house":
            listing.bedrooms = None


def absurdity(listing: Listing) -> str | None:
    """For a finished listing, whose currency is known."""
    if listing.currency in _DEAR_CURRENCIES and (listing.price or 0) >= _MOST_IN_DEAR_CURRENCY:
        return f"price cannot be {listing.price} {listing.currency}"
    if listing.property_type in ("apartment", "studio", "room") and (listing.area_m2 or 0) > _LARGEST_FLAT_M2:
        return f"area_m2 cannot be {listing.area_m2:g} for one {listing.property_type}"
    return None
