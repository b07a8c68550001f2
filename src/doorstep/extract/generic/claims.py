"""What each piece of evidence says about one listing, and the vote between them."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any, NamedTuple

ENOUGH = 0.5  # with less support than this, a field stays unknown

_TOLERANCE = {"area_m2": 0.012, "plot_m2": 0.012}


class Claim(NamedTuple):
    value: Any
    weight: float
    origin: str  # the kind of evidence, then after a colon the place in it


class Claims:
    def __init__(self) -> None:
        self.by_field: dict[str, list[Claim]] = {}
        self.terms: dict[Decimal, dict[str, Claim]] = {}  # the currency and period said of each price
        self.other_sums: set[Decimal] = set()  # shown as a deposit, an old price, a price per m²...
        self.totals: set[Decimal] = set()  # shown as the price with all charges added
        self.attributes: dict[str, str] = {}

    def add(self, field: str, value: Any, weight: float, origin: str) -> None:
        if value is not None:
            self.by_field.setdefault(field, []).append(Claim(value, weight, origin))

    def add_all(self, values: Mapping[str, Any], weight: float, origin: str) -> None:
        price = values.get("price")
        for field, value in values.items():
            if price is not None and value is not None and field in ("currency", "price_period"):
                terms = self.terms.setdefault(price, {})
                if field not in terms or terms[field].weight < weight:
                    terms[field] = Claim(value, weight, origin)
            else:
                self.add(field, value, weight, origin)

    def __contains__(self, field: str) -> bool:
        return field in self.by_field

    def winner(self, field: str) -> Claim | None:
        return vote(self.by_field.get(field, []), _TOLERANCE.get(field, 0))


def vote(claims: list[Claim], tolerance: float = 0) -> Claim | None:
    """The value with the most support, as its strongest claim gives it. The earlier wins a tie."""
    if len(claims) < 2:
        return claims[0] if claims and claims[0].weight >= ENOUGH else None
    camps: dict[Any, list[Claim]] = {}
    for claim in claims[:200]:
        value = tuple(claim.value) if isinstance(claim.value, list) else claim.value
        if tolerance:
            value = next((known for known in camps if abs(known - value) <= known * tolerance), value)
        camps.setdefault(value, []).append(claim)
    support, camp = max(((_support(camp), camp) for camp in camps.values()), key=lambda pair: pair[0])
    return max(camp, key=lambda claim: claim.weight)._replace(weight=support) if support >= ENOUGH else None


def _support(camp: list[Claim]) -> float:
    """Different kinds of evidence add up. One kind that repeats itself adds little."""
    strongest: dict[str, float] = {}
    for claim in camp:
        kind = claim.origin.partition(":")[0]
        strongest[kind] = max(strongest.get(kind, 0), claim.weight)
    return sum(strongest.values()) * (1 + 0.06 * min(len(camp) - len(strongest), 3))
