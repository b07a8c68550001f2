"""What a row's title says about fields that the table has no value for."""

from functools import lru_cache
from typing import Any

from doorstep import normalise
from doorstep.model import Listing
from doorstep.normalise import Locale

_LONGEST_HEADLINE = 160


def fill_from_headline(listing: Listing, locale: Locale, *, trust_transaction: bool) -> None:
    headline = listing.title or listing.description
    facts = _facts(headline, locale) if headline and len(headline) <= _LONGEST_HEADLINE else {}
    if listing.bedrooms == 0 and facts.get("bedrooms"):
        listing.bedrooms = None  # portals write 0 where the advertiser left it out
    for name, value in facts.items():
        if getattr(listing, name) is None and (name != "transaction" or trust_transaction):
            setattr(listing, name, value)
    if listing.property_type in ("land", "commercial", "parking"):
        listing.bedrooms, listing.bathrooms = listing.bedrooms or None, listing.bathrooms or None


@lru_cache(maxsize=4096)
def _facts(headline: str, locale: Locale) -> dict[str, Any]:
    facts: dict[str, Any] = normalise.find_counts(headline, locale)
    facts.pop("toilets", None)
    if "bedrooms" in facts:
        facts["bedrooms"] = int(facts["bedrooms"])
    facts["property_type"] = normalise.read_property_type(headline, locale)
    facts["transaction"] = normalise.read_transaction(headline, locale)
    return facts
