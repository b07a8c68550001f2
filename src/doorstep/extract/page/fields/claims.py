"""What each piece of evidence says about one listing, and the vote between them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from doorstep.extract.page.fields.evidence import Evidence, Origin
from doorstep.extract.page.weights import WEIGHTS
from doorstep.normalise.currencies import TOMAN

ENOUGH = 0.5  # with less support than this, a field stays unknown
MOST_CLAIMS = 200  # counted in one vote

_REFERENCE = re.compile(r"(?=.*\d)[^:]{2,40}")
_TOLERANCE = {"area_m2": 0.012, "plot_m2": 0.012}
_PLAUSIBLE = {"area_m2": (4, 10**6), "bedrooms": (0, 99), "rooms": (0.5, 200), "bathrooms": (0.5, 99)}


@dataclass(slots=True)
class Claim:
    value: Any
    evidence: Evidence
    weight: float  # its evidence's, and after a vote that of all who agree

    def of(self, feature: str) -> "Claim":
        return claim_of(self.value, self.evidence.of(feature))


def claim_of(value: Any, evidence: Evidence) -> Claim:
    return Claim(value, evidence, evidence.weight)


class Claims:
    def __init__(self) -> None:
        self.by_field: dict[str, list[Claim]] = {}
        self.terms: dict[Decimal, dict[str, Claim]] = {}  # the currency and period said of each price
        self.other_sums: set[Decimal] = set()  # shown as a deposit, an old price, a price per m²...
        self.totals: set[Decimal] = set()  # shown as the price with all charges added
        self.bases: set[Decimal] = set()  # said to be the rent without them
        self.attributes: dict[str, str | bool] = {}

    def add(self, field: str, value: Any, evidence: Evidence) -> None:
        if value is None or (
            field in _PLAUSIBLE and not _PLAUSIBLE[field][0] <= value <= _PLAUSIBLE[field][1]
        ):
            return
        if field == "reference" and not _REFERENCE.fullmatch(value):
            return
        self.by_field.setdefault(field, []).append(Claim(value, evidence, evidence.weight))

    def add_all(self, values: Mapping[str, Any], evidence: Evidence) -> None:
        price = values.get("price")
        for field, value in values.items():
            if price is not None and value is not None and field in ("currency", "price_period"):
                terms = self.terms.setdefault(price, {})
                known = terms.get(field)
                # Iranian sites label a sum in toman `IRR` in their data, for want of a code.
                is_toman = known and {known.value, value} == {TOMAN, "IRR"}
                if not known or (value == TOMAN if is_toman else known.weight < evidence.weight):
                    terms[field] = claim_of(value, evidence)
            else:
                self.add(field, value, evidence)

    def __contains__(self, field: str) -> bool:
        return field in self.by_field

    def winner(self, field: str) -> Claim | None:
        claims = self.by_field.get(field)
        return vote(claims, _TOLERANCE.get(field, 0)) if claims else None


def vote(claims: list[Claim], tolerance: float = 0) -> Claim | None:
    """The value with the most support, as its strongest claim gives it. The earlier wins a tie."""
    if len(claims) == 1:
        return claims[0] if claims[0].weight >= ENOUGH else None
    camps: dict[Any, list[Claim]] = {}
    for claim in claims[:MOST_CLAIMS]:
        value = claim.value
        if tolerance:
            value = next((known for known in camps if abs(known - value) <= known * tolerance), value)
        camps.setdefault(id(value) if type(value) is list else value, []).append(claim)
    winner = None
    for camp in camps.values():
        backed = camp[0] if len(camp) == 1 else _combined(camp)
        if backed.weight >= ENOUGH and (winner is None or backed.weight > winner.weight):
            winner = backed
    return winner


def _combined(camp: list[Claim]) -> Claim:
    """Merge the claims for one value into one, with their joint weight.

    Different kinds of evidence add up. One kind that repeats itself adds little.
    """
    by_kind: dict[Origin, float] = {}
    strongest = camp[0]
    for claim in camp:
        kind = claim.evidence.origin
        if claim.weight > by_kind.get(kind, 0):
            by_kind[kind] = claim.weight
            if claim.weight > strongest.weight:
                strongest = claim
    support = sum(by_kind.values()) * (1 + WEIGHTS["vote.repetition"] * min(len(camp) - len(by_kind), 3))
    return Claim(strongest.value, strongest.evidence, support)
