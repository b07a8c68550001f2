"""From claims to a listing: the vote on each field, and what the fields imply for one another."""

from dataclasses import fields
from decimal import Decimal

from doorstep.extract.generic.addresses import postcode_and_town
from doorstep.extract.generic.claims import Claim, Claims, vote
from doorstep.extract.generic.reading import Reading
from doorstep.extract.page_locale import country_of_currency
from doorstep.model import Listing
from doorstep.model.text import fold
from doorstep.normalise import finish, usual_rent_period
from doorstep.normalise.magnitudes import likely_transaction

_VOTED = frozenset(field.name for field in fields(Listing)) - {
    "price",
    "transaction",
    "latitude",
    "longitude",
}
_SEEN = ("text", "label")
_PLAUSIBLE = {"area_m2": (4, 10**6), "bedrooms": (0, 99), "rooms": (0.5, 200), "bathrooms": (0.5, 99)}


def conclude(reading: Reading, claims: Claims, url: str | None) -> Listing:
    listing = Listing(url=url, attributes=dict(claims.attributes))

    def settle(field: str, claim: Claim | None) -> None:
        if claim is not None:
            setattr(listing, field, claim.value)
            listing.origins[field] = claim.origin

    for field, (least, most) in _PLAUSIBLE.items():
        if field in claims:
            claims.by_field[field] = [
                claim for claim in claims.by_field[field] if least <= claim.value <= most
            ]
    for field in claims.by_field.keys() & _VOTED:
        settle(field, claims.winner(field))
    settle("price", _price(claims))
    if listing.price is not None:
        for field, claim in claims.terms.get(listing.price, {}).items():
            settle(field, claim)
    if position := claims.winner("position"):
        settle("latitude", position._replace(value=position.value[0]))
        settle("longitude", position._replace(value=position.value[1]))
    listing.country = listing.country or reading.locale.country or country_of_currency(listing.currency)
    settle("transaction", _transaction(reading, claims, listing))
    _complete_place(claims, listing)
    if listing.rooms == listing.bedrooms and not listing.origins.get("rooms", "").startswith(
        (*_SEEN, "icon")
    ):
        listing.rooms = None  # schema.org's numberOfRooms, filled with the bedrooms
    if listing.price is None:
        listing.price_period = None if listing.transaction != "rent" else listing.price_period
    elif listing.transaction == "rent" and listing.country is None and listing.currency in ("EUR", "USD"):
        listing.price_period = listing.price_period or "month"
    finish(listing, reading.locale, reading.hints)
    listing.origins = {
        field: origin for field, origin in listing.origins.items() if getattr(listing, field) is not None
    }
    return listing


def _price(claims: Claims) -> Claim | None:
    """What is visible is the referee: a sum that only the data holds, or that is shown as something else, weighs less."""
    candidates = claims.by_field.get("price", [])
    seen = {claim.value for claim in candidates if claim.origin.startswith(_SEEN) and claim.weight >= 0.5}
    if "on_request" in claims and not any(c.origin.startswith(_SEEN) and c.weight >= 1.5 for c in candidates):
        return None
    weighed = []
    for claim in candidates:
        if not claim.origin.startswith(_SEEN) and claim.value not in seen:
            if rounded := _rounded_on_screen(claim.value, seen):
                claims.terms.setdefault(claim.value, {}).update(claims.terms.get(rounded, {}))
                claim = claim._replace(weight=claim.weight + 3)
            elif claim.value in claims.other_sums or claim.value < 10:
                claim = claim._replace(weight=claim.weight * 0.2)
            elif seen:
                claim = claim._replace(weight=claim.weight * 0.45)
        weighed.append(claim)
    winner = vote(weighed)
    if winner and winner.value in claims.totals:
        parts = [claim for claim in weighed if winner.value / 2 < claim.value < winner.value]
        base = vote([claim for claim in parts if claim.value not in claims.totals | claims.other_sums])
        return base if base and base.weight >= 1 else winner
    return winner


def _rounded_on_screen(exact: Decimal, seen: set[Decimal]) -> Decimal | None:
    """`1.25 Cr` or `$1.2M` on the screen, and every digit in the data."""
    for shown in seen:
        if (
            shown >= 100_000
            and len(shown.normalize().as_tuple().digits) <= 3
            and abs(shown - exact) < shown / 200
        ):
            return shown
    return None


def _transaction(reading: Reading, claims: Claims, listing: Listing) -> Claim | None:
    votes = list(claims.by_field.get("transaction", []))
    if listing.price is not None:
        if period := claims.terms.get(listing.price, {}).get("price_period"):
            votes.append(Claim("rent", 3 if period.origin.startswith(_SEEN) else 1.5, "period: of the price"))
        currency = listing.currency or reading.locale.currency
        is_yearly = usual_rent_period(listing.country) == "year"
        likely, certainty = likely_transaction(listing.price, currency, yearly_rents=is_yearly)
        if likely and not (reading.hints.transaction and certainty < 1):
            votes.append(Claim(likely, 3.2 * certainty, "amount: the size of the price"))
    return vote(votes)


def _complete_place(claims: Claims, listing: Listing) -> None:
    """Sources give parts of one address: a street here, the street and its town there."""
    for claim in sorted(claims.by_field.get("address", []), key=lambda claim: -claim.weight):
        known = fold(listing.address or "")
        if known and known in fold(claim.value) and known != fold(claim.value):
            listing.address, listing.origins["address"] = claim.value, claim.origin
    if locality := claims.winner("locality"):
        whole = fold(" ".join(filter(None, (listing.address, listing.neighbourhood, listing.city))))
        if listing.address is None:
            listing.address, listing.origins["address"] = locality.value, locality.origin
        elif listing.city is None and locality.value[0].isdigit() and fold(locality.value) not in whole:
            listing.address += f", {locality.value}"
        elif listing.neighbourhood is None and fold(first := locality.value.partition(",")[0]) not in whole:
            listing.neighbourhood, listing.origins["neighbourhood"] = first, locality.origin
    if listing.address and not (listing.postcode and listing.city):
        postcode, city = postcode_and_town(listing.address)
        listing.postcode, listing.city = listing.postcode or postcode, listing.city or city
