"""What a row leaves unsaid because it holds for the whole file."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from doorstep import normalise
from doorstep.extract.tables.guessing import are_areas
from doorstep.model import Listing
from doorstep.normalise import Locale


class Context(NamedTuple):
    city: str | None = None
    addresses_are_areas: bool = False  # `Location` holds the same few districts, over and over
    has_only_rents: bool = False


def context_of(samples: Mapping[str, list[str]], city: str | None, locale: Locale) -> Context:
    """`samples` are by field."""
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


def fill_transaction(listing: Listing, cells: Sequence[str], context: Context, locale: Locale) -> None:
    """From cells such as `Flat for rent`, or the URL. Among rents, a price on request is a rent too."""
    if listing.transaction or listing.price_period:
        return
    folders = (listing.url or "").partition("?")[0].rstrip("/").split("/")[3:-1]  # a slug may say anything
    said = (normalise.read_transaction(text[:200], locale) for text in (*cells, *folders))
    is_rent = context.has_only_rents and listing.price is None
    listing.transaction = next(filter(None, said), "rent" if is_rent else None)
