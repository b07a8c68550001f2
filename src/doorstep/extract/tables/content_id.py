"""Ids for rows that have neither an id nor a URL."""

import re
from collections.abc import Iterable
from hashlib import blake2b

from doorstep.model import Listing
from doorstep.model.text import fold
from doorstep.normalise import find_prices, locale_for

_MAY_HOLD_PRICE = re.compile(r"\d[ .,]?\d{3}|[€$£₦₹#]|\d ?(?:[kKmM]\b|[Cc]r|[Ll]a[ck])")


def content_key(listing: Listing) -> str:
    """The same for one advert in every dump: it leaves out the price, dates and attributes.

    Its first 16 characters follow from the words alone, so they survive a figure that cannot be read.
    """
    headline = listing.title or (listing.description or "")[:200]
    if listing.reference and any(map(str.isdigit, listing.reference)):
        headline = ""  # the reference tells adverts apart, and outlasts a rewording
    if _MAY_HOLD_PRICE.search(headline):
        for price in reversed(find_prices(headline, locale_for(country=listing.country))):
            headline = headline[: price.span[0]] + headline[price.span[1] :]
    words = (
        headline,
        listing.address,
        listing.postcode,
        listing.neighbourhood,
        listing.city,
        listing.reference,
    )
    figures = (
        listing.bedrooms,
        listing.rooms,
        listing.bathrooms,
        listing.floor,
        listing.area_m2,
        listing.plot_m2,
    )
    rest = ["" if figure is None else f"{figure:g}" for figure in figures]
    return f"row-{_digest(fold(text or '') for text in words)}{_digest([listing.property_type or '', *rest])}"


def _digest(parts: Iterable[str]) -> str:
    return blake2b("|".join(parts).encode(errors="replace"), digest_size=6).hexdigest()
