"""From claims to a listing: the vote on each field, and what the fields imply for one another."""

from dataclasses import fields

from doorstep.extract.generic.claims import Claim, Claims
from doorstep.extract.generic.postcodes import postcode_and_town
from doorstep.extract.generic.reading import Reading
from doorstep.extract.generic.referee import VISIBLE, choose_price, choose_transaction
from doorstep.extract.page_locale import country_of_currency
from doorstep.model import Listing
from doorstep.normalise import Locale, finish, flatten

_DECIDED_APART = ("price", "transaction", "latitude", "longitude")
_VOTED = frozenset(field.name for field in fields(Listing)).difference(_DECIDED_APART)
_BEDROOMS_ONLY = ("US", "CA", "GB", "IE", "AU", "NZ", "ZA", "NG", "AE", "IN")  # adverts there count no rooms


def conclude(reading: Reading, claims: Claims, url: str | None) -> Listing:
    listing = Listing(url=url, attributes=dict(claims.attributes))
    for field in claims.by_field:
        if field in _VOTED:
            _settle(listing, field, claims.winner(field))
    _settle(listing, "price", choose_price(claims))
    if listing.price is not None:
        for field, claim in claims.terms.get(listing.price, {}).items():
            _settle(listing, field, claim)
    if position := claims.winner("position"):
        listing.latitude, listing.longitude = position.value
        listing.origins |= dict.fromkeys(("latitude", "longitude"), position.origin)
    listing.country = listing.country or reading.locale.country or country_of_currency(listing.currency)
    _settle(listing, "transaction", choose_transaction(reading, claims, listing))
    _complete_place(claims, listing, reading.locale)
    _drop_unseen_rooms(listing)
    # Markup often parts a name from its comma.
    listing.title = listing.title and listing.title.replace(" ,", ",")
    listing.address = listing.address and listing.address.replace(" ,", ",")
    is_unplaced_rent = listing.transaction == "rent" and listing.price and listing.country is None
    if is_unplaced_rent and listing.currency in ("EUR", "USD"):
        listing.price_period = listing.price_period or "month"
    finish(listing, reading.locale, reading.hints)
    for field in [field for field in listing.origins if getattr(listing, field) is None]:
        del listing.origins[field]
    return listing


def _settle(listing: Listing, field: str, claim: Claim | None) -> None:
    if claim is not None:
        setattr(listing, field, claim.value)
        listing.origins[field] = claim.origin


def _drop_unseen_rooms(listing: Listing) -> None:
    """Many portals fill schema.org's `numberOfRooms` with the bedrooms."""
    is_seen = listing.origins.get("rooms", "").startswith((*VISIBLE, "icon", "title"))
    if not is_seen and (listing.rooms == listing.bedrooms or listing.country in _BEDROOMS_ONLY):
        listing.rooms = None


def _complete_place(claims: Claims, listing: Listing, locale: Locale) -> None:
    """Sources give parts of one address: a street here, the street and its town there."""
    if listing.city and listing.city[0].isdigit():  # "50674 Köln"
        listing.address, listing.city = (
            listing.address or listing.city,
            postcode_and_town(listing.city, locale)[1],
        )
    addresses = sorted(claims.by_field.get("address", []), key=lambda claim: -claim.weight)
    for claim in addresses:
        known = listing.address
        if known and len(claim.value) > len(known) and flatten(known) in flatten(claim.value):
            _settle(listing, "address", claim)
    for address in [listing.address, *(claim.value for claim in addresses if claim.weight >= 1)]:
        if address and not (listing.postcode and listing.city):
            postcode, city = postcode_and_town(address, locale)
            listing.postcode, listing.city = listing.postcode or postcode, listing.city or city
    _add_places(listing, claims.winner("locality"))
    if listing.city is None or listing.address is None:
        _add_places(listing, claims.winner("trail"))


def _add_places(listing: Listing, places: Claim | None) -> None:
    if places is None or listing.address is None:
        _settle(listing, "address", places)
    elif not places.origin.startswith("meta"):  # a page's title ends with the portal's name
        whole = flatten(f"{listing.address} {listing.neighbourhood} {listing.city}")
        missing = [name for name in places.value.split(", ") if flatten(name) not in whole and _is_name(name)]
        listing.address = ", ".join([listing.address, *missing])


def _is_name(text: str) -> bool:
    """Rather than a name that runs on into its sentence, as `Leith for sale` and `Leith ID #12` do."""
    return not text.rpartition(" ")[2].islower() and "#" not in text
