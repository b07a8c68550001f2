"""What a row's cells leave unsaid: what holds for the whole file, and what its title says."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from doorstep import normalise
from doorstep.extract.tables.contents import are_areas
from doorstep.extract.tables.deals import Deal
from doorstep.extract.tables.text import is_no_place
from doorstep.model import Listing
from doorstep.normalise import Locale
from doorstep.places.towns import towns_named

_LONGEST_HEADLINE = 160
_FLOOR_M2 = (10, 2000)
_CALLED_ROOMS = re.compile(r"([0-9]{1,2}) rooms?", re.IGNORECASE)
_NO_LIVING_ROOM = re.compile(r"1 ?\+ ?0")  # one room in all


class Context(NamedTuple):
    city: str | None = None
    addresses_are_areas: bool = False  # `Location` holds the same few districts, over and over
    has_only_rents: bool = False
    rows_tell_country: bool = False  # the user gave none, so a row may be in another than its file
    usual_city: str | None = None
    deal: Deal | None = None
    days_on_market_at: int | None = None


def context_of(samples: Mapping[str, list[str]], city: str | None, locale: Locale) -> Context:
    """Work out what holds for a whole file, from samples of its values by field."""
    addresses = samples.get("address", [])
    prices = [
        price for text in samples.get("price", ())[:50] if (price := normalise.read_price(text, locale))
    ]
    return Context(
        city=city,
        addresses_are_areas=len(set(addresses)) <= len(addresses) / 2 and are_areas(addresses),
        has_only_rents=bool(prices) and all(price.period for price in prices),
    )


def fill_place(listing: Listing, context: Context) -> None:
    listing.city = listing.city or context.city
    if context.addresses_are_areas and listing.city:
        listing.neighbourhood = listing.neighbourhood or listing.address


def mend(listing: Listing, bedrooms_cell: str, country: str | None) -> None:
    """Correct a listing's place names and bedrooms, where they came from a placeholder or another count."""
    for name in ("address", "neighbourhood", "city"):
        if is_no_place(getattr(listing, name) or ""):
            setattr(listing, name, None)
    if listing.neighbourhood:
        _split_neighbourhood(listing, listing.neighbourhood, country)
    if _NO_LIVING_ROOM.fullmatch(bedrooms_cell.strip()):
        listing.bedrooms = 0
    elif listing.bedrooms is None and (rooms := _CALLED_ROOMS.fullmatch(bedrooms_cell.strip())):
        listing.bedrooms = int(rooms[1])
        listing.rooms = None if listing.rooms == listing.bedrooms else listing.rooms
    elif not bedrooms_cell and listing.area_m2 and (listing.bedrooms or 0) > max(5, listing.area_m2 / 4):
        listing.bedrooms = None  # `Exemple 19 - Chambre meublée`


def _split_neighbourhood(listing: Listing, written: str, country: str | None) -> None:
    """Take the street and the city out of a neighbourhood: `Vzorová, Vysočany, Praha` or `CHI - Uptown`."""
    code, dash, rest = written.partition(" - ")
    if dash and code.isupper() and (listing.city or "").upper().startswith(code):
        listing.neighbourhood = rest
    pieces = written.split(", ")
    if len(pieces) == 3 and pieces[0] == listing.address and country and towns_named(pieces[2], country):
        listing.neighbourhood, listing.city = pieces[1], listing.city or pieces[2]


def fill_transaction(listing: Listing, cells: Sequence[str], context: Context, locale: Locale) -> None:
    """Fill in rent or sale where a row has no column for it.

    From cells such as `Flat for rent`, or the URL. Among rents, a price on request is a rent too.
    """
    if listing.transaction or listing.price_period:
        return
    folders = (listing.url or "").partition("?")[0].rstrip("/").split("/")[3:-1]  # a slug may say anything
    said = (normalise.read_transaction(text[:200], locale) for text in (*cells, *folders))
    is_rent = context.has_only_rents and listing.price is None
    listing.transaction = next(filter(None, said), "rent" if is_rent else None)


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


def fill_area(listing: Listing, locale: Locale) -> None:
    """Fill in the floor area from the title, where it can't be that of a house's plot."""
    if listing.area_m2 is None and listing.title and len(listing.title) <= _LONGEST_HEADLINE:
        roles = ("floor", None) if listing.property_type in ("apartment", "studio") else ("floor",)
        areas = [area.m2 for area in normalise.find_areas(listing.title, locale) if area.role in roles]
        listing.area_m2 = areas[0] if len(areas) == 1 and _FLOOR_M2[0] <= areas[0] <= _FLOOR_M2[1] else None


def _is_only_an_extra(facts: dict[str, Any], listing: Listing, headline: str, locale: Locale) -> bool:
    """Whether the parking space or room that a title names is only a part of the home.

    `3 rooms, balcony, garage` is no garage. `Room in a 4 bed house` opens with what it is.
    """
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
