"""What a row's title says about fields that the table has no value for."""

import re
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
    if headline and _is_only_an_extra(facts, listing, headline, locale):
        facts = facts | {"property_type": None}
    for name, value in facts.items():
        if getattr(listing, name) is None and (name != "transaction" or trust_transaction):
            setattr(listing, name, value)
    if listing.property_type == "land" and facts and not (listing.plot_m2 or listing.area_m2):
        areas = normalise.find_areas(headline or "", locale)
        listing.plot_m2 = areas[0].m2 if len(areas) == 1 else None
    if listing.property_type in ("land", "commercial", "parking"):
        listing.bedrooms, listing.bathrooms = listing.bedrooms or None, listing.bathrooms or None


def _is_only_an_extra(facts: dict[str, Any], listing: Listing, headline: str, locale: Locale) -> bool:
    """`3 rooms, balcony, garage` is no garage. `Room in a 4 bed house` opens with what it is."""
    kind: str | None = facts.get("property_type")
    rooms = listing.bedrooms or listing.rooms or facts.get("bedrooms") or facts.get("rooms") or 0
    if not (kind == "parking" and rooms) and not (kind == "room" and rooms > 1):
        return False
    opening = " ".join(re.split(r"[\d,+/|]", headline, maxsplit=1)[0].split()[:3])
    return normalise.read_property_type(opening, locale) != kind


@lru_cache(maxsize=4096)
def _facts(headline: str, locale: Locale) -> dict[str, Any]:
    facts: dict[str, Any] = normalise.find_counts(headline, locale)
    facts.pop("toilets", None)
    if "bedrooms" in facts:
        facts["bedrooms"] = int(facts["bedrooms"])
    facts["property_type"] = normalise.read_property_type(headline, locale)
    facts["transaction"] = normalise.read_transaction(headline, locale)
    return facts
