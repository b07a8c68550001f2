"""From claims to a listing: which sum is the price, the vote on each field, and what fields imply."""

import re
from dataclasses import fields
from decimal import Decimal

from doorstep.extract.page.dom.leftovers import is_leftover_price
from doorstep.extract.page.dom.locale import country_of_currency
from doorstep.extract.page.dom.view import View
from doorstep.extract.page.fields.addresses import postcode_and_town
from doorstep.extract.page.fields.claims import ENOUGH, Claim, Claims, claim_of, vote
from doorstep.extract.page.fields.evidence import VISIBLE, Evidence, Origin
from doorstep.model import Listing
from doorstep.normalise import Locale, finish, flatten, usual_rent_period
from doorstep.normalise.features import is_plausible_total
from doorstep.normalise.prices import likely_transaction
from doorstep.places.countries import country_facts

STANDS_ALONE = 1.65  # the least weight of a price that has its line to itself
LEAST_PURCHASE = 1000  # in any currency
# A sale often mentions rent in passing ("rental income"), so that takes more words.
PLAINLY = {"sale": 1.1, "rent": 2.0}
LEAST_A_ROOM = 7  # m² of the whole home
SALE_TO_RENT = 40  # a sum this many times another is not of the same kind

_IS_AN_ADDRESS = re.compile(r"^\d|\d, \d")  # "50674 Köln", under the label for a town
_DECIDED_APART = ("price", "transaction", "latitude", "longitude")
_VOTED = frozenset(field.name for field in fields(Listing)).difference(_DECIDED_APART)


def price_votes(claims: Claims) -> list[Claim]:
    shown = _shown_prices(claims)
    return [
        one if one.value in shown else _doubted(one, claims, shown)
        for one in claims.by_field.get("price", [])
    ]


def choose_price(claims: Claims) -> Claim | None:
    weighed = price_votes(claims)
    is_stated = (claim.weight >= 1.5 and claim.evidence.origin in VISIBLE for claim in weighed)
    if "on_request" in claims and not any(is_stated):
        return None
    winner = vote(weighed)
    if winner is None or len(weighed) < 2:
        return winner
    resized = _of_the_right_size(winner, weighed, claims) if len(_shown_prices(claims)) > 1 else None
    return _without_charges(winner, weighed, claims) or resized or winner


def _shown_prices(claims: Claims) -> set[Decimal]:
    prices = claims.by_field.get("price", [])
    return {claim.value for claim in prices if claim.weight >= ENOUGH and claim.evidence.origin in VISIBLE}


def _doubted(claim: Claim, claims: Claims, shown: set[Decimal]) -> Claim:
    """Weaken a price that only the data holds, or that the page shows as something else."""
    if claim.value in claims.other_sums or claim.value < 10:
        return claim.of("price.shown_as_something_else")
    return claim.of("price.not_shown") if shown else claim


def _without_charges(winner: Claim, weighed: list[Claim], claims: Claims) -> Claim | None:
    if winner.value in claims.bases or not (claims.bases or winner.value in claims.totals):
        return None
    excluded = claims.totals | claims.other_sums
    lower = [c for c in weighed if winner.value / 2 < c.value < winner.value and c.value not in excluded]
    if named := vote([claim for claim in lower if claim.value in claims.bases]):
        return named
    base = vote(lower) if winner.value in claims.totals else None
    return base if base and base.weight >= 1 else None


def _of_the_right_size(winner: Claim, weighed: list[Claim], claims: Claims) -> Claim | None:
    """A rival price whose size fits the transaction better than the winner's, if any.

    Beside a purchase price, a monthly sum is a charge or a mortgage payment, and the other way round.
    """
    stated = claims.winner("transaction")
    if stated and stated.value == "rent":
        periodic = [claim for claim in weighed if "price_period" in claims.terms.get(claim.value, ())]
        smaller = (claim for claim in periodic if claim.value * SALE_TO_RENT < winner.value)
        rival = vote([claim for claim in smaller if claim.value not in claims.other_sums])
        return rival if winner not in periodic and rival and rival.weight * 1.5 >= winner.weight else None
    larger = (claim for claim in weighed if claim.value > winner.value * SALE_TO_RENT)
    rival = vote([claim for claim in larger if not _is_converted(claim, winner, claims)])
    least = winner.weight / 3 if stated else max(winner.weight / 1.5, STANDS_ALONE)
    return rival if rival and rival.weight >= least else None


def _is_converted(claim: Claim, price: Claim, claims: Claims) -> bool:
    """Whether a sum may be the same price in another currency."""
    own, other = (claims.terms.get(one.value, {}) for one in (price, claim))
    are_named = "currency" in own and "currency" in other and "price_period" not in own
    return are_named and own["currency"].value != other["currency"].value and price.value > LEAST_PURCHASE


def transaction_votes(reading: View, claims: Claims, listing: Listing) -> list[Claim]:
    """The claims for rent or sale, with those that the price's period and size make.

    The size of the price speaks only where neither the advert nor the user has said so plainly.
    """
    votes = list(claims.by_field.get("transaction", []))
    if listing.price is None:
        return votes
    if period := claims.terms.get(listing.price, {}).get("price_period"):
        feature = "period.shown" if period.evidence.origin in VISIBLE else "period.in_data"
        votes.append(claim_of("rent", Evidence(Origin.PERIOD, "of the price").of(feature)))
    stated = vote(votes)
    if stated and stated.weight >= PLAINLY[stated.value] and all(one.value == stated.value for one in votes):
        return votes
    currency = listing.currency or reading.locale.currency
    is_yearly = usual_rent_period(listing.country) == "year"
    likely, certainty = likely_transaction(listing.price, currency, yearly_rents=is_yearly)
    if likely and reading.hints.transaction in (None, likely):
        size = Evidence(Origin.AMOUNT, "the size of the price").of("amount.size")
        votes.append(claim_of(likely, size.times(certainty)))
    return votes


def conclude(reading: View, claims: Claims, url: str | None) -> Listing:
    listing = Listing(url=url, attributes=dict(claims.attributes))
    _drop_contradictions(claims)
    _drop_stand_in_prices(reading, claims)
    for field in claims.by_field:
        if field in _VOTED:
            _settle(listing, field, claims.winner(field))
    _settle(listing, "price", choose_price(claims))
    if listing.price is not None:
        for field, claim in claims.terms.get(listing.price, {}).items():
            _settle(listing, field, claim)
    if position := claims.winner("position"):
        listing.latitude, listing.longitude = position.value
        listing.origins |= dict.fromkeys(("latitude", "longitude"), str(position.evidence))
    listing.country = listing.country or reading.locale.country or country_of_currency(listing.currency)
    _settle(listing, "transaction", vote(transaction_votes(reading, claims, listing)))
    _complete_place(claims, listing, reading.locale)
    _drop_unseen_rooms(listing, claims)
    # Markup often parts a name from its comma.
    listing.title = listing.title and listing.title.replace(" ,", ",")
    listing.address = listing.address and listing.address.replace(" ,", ",")
    is_unplaced_rent = listing.transaction == "rent" and listing.price and listing.country is None
    if is_unplaced_rent and listing.currency in ("EUR", "USD"):
        listing.price_period = listing.price_period or "month"
    finish(listing, reading.locale, reading.hints)
    if listing.total_cost is None and listing.price_period == "month":
        listing.total_cost = max(
            (one for one in claims.totals if is_plausible_total(one, listing)), default=None
        )
    for field in [field for field in listing.origins if getattr(listing, field) is None]:
        del listing.origins[field]
    return listing


def _drop_contradictions(claims: Claims) -> None:
    """Drop the types and areas that the count of rooms rules out.

    A home with rooms is no garage and no bare plot, and it is larger than one of its bedrooms.
    """
    count, by_field = claims.winner("bedrooms") or claims.winner("rooms"), claims.by_field
    if count is None or count.value < 1:
        return
    is_counted = count.evidence.origin in (Origin.LABEL, Origin.ICON)  # and not only planned, in a title
    kinds = by_field.get("property_type", [])
    if kinds and (count.value > 1 or "bedrooms" in claims):
        impossible = ("parking", "land") if is_counted and "area_m2" in claims else ("parking",)
        by_field["property_type"] = [claim for claim in kinds if claim.value not in impossible]
    # The advert for a room counts the rooms of its whole flat.
    areas, least = by_field.get("area_m2", []), min(count.value, 4) * LEAST_A_ROOM
    if any(claim.value >= least for claim in areas) and not any(claim.value == "room" for claim in kinds):
        by_field["area_m2"] = [claim for claim in areas if claim.value >= least]


def _drop_stand_in_prices(reading: View, claims: Claims) -> None:
    """Drop a hidden price, or the one that a calculator starts from, if the advert states another."""
    prices = claims.by_field.get("price", [])
    if len({claim.value for claim in prices}) + ("on_request" in claims) < 2:
        return
    own = [
        claim
        for claim in prices
        if (piece := claim.evidence.piece) < 0
        or not (piece in reading.starting_prices or is_leftover_price(reading, piece))
    ]
    if len(own) == len(prices):
        return
    rival = vote([claim for claim in own if claim.value not in claims.totals])
    stated = claims.winner("transaction")
    # Beside a purchase price, a far smaller sum is a charge.
    least = 0 if stated and stated.value == "rent" else max(claim.value for claim in prices) / SALE_TO_RENT
    # A table of facts with a loan in it may call its price negotiable.
    if (rival and rival.value > least) or ("on_request" in claims and not reading.starting_prices):
        backed = {claim.value for claim in own}
        claims.by_field["price"] = [claim for claim in prices if claim.value in backed]


def _settle(listing: Listing, field: str, claim: Claim | None) -> None:
    if claim is not None:
        setattr(listing, field, claim.value)
        listing.origins[field] = str(claim.evidence)


def _drop_unseen_rooms(listing: Listing, claims: Claims) -> None:
    """Empty a count of rooms that only the data gives, if it may be the bedrooms.

    Many portals fill schema.org's `numberOfRooms` with the bedrooms.
    """
    rooms = claims.winner("rooms")
    is_seen = rooms and rooms.evidence.origin in (*VISIBLE, Origin.ICON, Origin.TITLE)
    if not is_seen and (listing.rooms == listing.bedrooms or not country_facts(listing.country).counts_rooms):
        listing.rooms = None


def _complete_place(claims: Claims, listing: Listing, locale: Locale) -> None:
    """Merge the address, postcode and town from every claim.

    Sources give parts of one address: a street here, the street and its town there.
    """
    if listing.city and _IS_AN_ADDRESS.search(listing.city):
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
    street = claims.winner("street")
    if street and listing.address and flatten(street.value) not in flatten(listing.address):
        listing.address = f"{street.value}, {listing.address}"
    for places in (street, claims.winner("town"), claims.winner("locality")):
        _add_places(listing, places)
    if listing.city is None or listing.address is None:
        _add_places(listing, claims.winner("trail"))


def _add_places(listing: Listing, places: Claim | None) -> None:
    if places is None or listing.address is None:
        _settle(listing, "address", places)
    elif places.evidence.origin is not Origin.META:  # a page's title ends with the portal's name
        whole = flatten(f"{listing.address} {listing.neighbourhood} {listing.city}")
        missing = [name for name in places.value.split(", ") if flatten(name) not in whole and _is_name(name)]
        listing.address = ", ".join([listing.address, *missing])


def _is_name(text: str) -> bool:
    """Whether a text is only a name, and does not run on as `Leith for sale` and `Leith ID #12` do."""
    return not text.rpartition(" ")[2].islower() and "#" not in text
