"""Which sum is a listing's price, and whether that is a rent. What is visible decides."""

from decimal import Decimal

from doorstep.extract.generic.claims import Claim, Claims, vote
from doorstep.extract.generic.reading import Reading
from doorstep.model import Listing
from doorstep.normalise import usual_rent_period
from doorstep.normalise.magnitudes import likely_transaction

VISIBLE = ("text", "label")  # the kinds of origin that a reader sees
STANDS_ALONE = 1.65  # the least weight of a price that has its line to itself
LEAST_PURCHASE = 1000  # in any currency
SALE_TO_RENT = 40  # a sum this many times another is not of the same kind


def choose_price(claims: Claims) -> Claim | None:
    candidates = claims.by_field.get("price", [])
    visible = [claim for claim in candidates if claim.origin.startswith(VISIBLE)]
    if "on_request" in claims and not any(claim.weight >= 1.5 for claim in visible):
        return None
    shown = {claim.value for claim in visible if claim.weight >= 0.5}
    weighed = [claim if claim.value in shown else _doubted(claim, claims, shown) for claim in candidates]
    winner = vote(weighed)
    if winner is None or len(shown) < 2:
        return winner
    return _without_charges(winner, weighed, claims) or _of_the_right_size(winner, weighed, claims) or winner


def _doubted(claim: Claim, claims: Claims, shown: set[Decimal]) -> Claim:
    """A sum that only the data holds, or that the page shows as something else."""
    if claim.value in claims.other_sums or claim.value < 10:
        return Claim(claim.value, claim.weight * 0.2, claim.origin)
    return Claim(claim.value, claim.weight * 0.45, claim.origin) if shown else claim


def _without_charges(winner: Claim, weighed: list[Claim], claims: Claims) -> Claim | None:
    if winner.value not in claims.totals:
        return None
    excluded = claims.totals | claims.other_sums
    base = vote([c for c in weighed if winner.value / 2 < c.value < winner.value and c.value not in excluded])
    return base if base and base.weight >= 1 else None


def _of_the_right_size(winner: Claim, weighed: list[Claim], claims: Claims) -> Claim | None:
    """Beside a purchase price, a monthly sum is a charge or a mortgage payment, and the other way round."""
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


def choose_transaction(reading: Reading, claims: Claims, listing: Listing) -> Claim | None:
    votes = list(claims.by_field.get("transaction", []))
    if listing.price is not None:
        if period := claims.terms.get(listing.price, {}).get("price_period"):
            votes.append(
                Claim("rent", 3 if period.origin.startswith(VISIBLE) else 1.5, "period: of the price")
            )
        currency = listing.currency or reading.locale.currency
        is_yearly = usual_rent_period(listing.country) == "year"
        likely, certainty = likely_transaction(listing.price, currency, yearly_rents=is_yearly)
        if likely and not (reading.hints.transaction and certainty < 1):
            votes.append(Claim(likely, 3.2 * certainty, "amount: the size of the price"))
    return vote(votes)
