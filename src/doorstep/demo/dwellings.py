"""A made-up home, and what it is worth."""

from dataclasses import dataclass
from datetime import UTC, datetime
from random import Random

from doorstep.demo.amsterdam import NEIGHBOURHOODS
from doorstep.model import PropertyType, Transaction

AGENCIES = tuple(
    f"{name} {trade}"
    for name in ("Verzin", "Schijnveld", "Droomgracht", "Nimmerdam", "Fabel", "Luchtkasteel")
    for trade in ("Makelaars", "Housing")
)
PRICE_LEVELS = {place.name: place.price_level for place in NEIGHBOURHOODS}
TYPICAL_AREA = 70
TYPICAL_PRICE = {"rent": 2_050, "sale": 565_000}  # of the typical area, at PRICES_DATE
PRICES_DATE = datetime(2026, 1, 1, tzinfo=UTC)
YEARLY_RISE = 1.045


@dataclass(frozen=True, slots=True, kw_only=True)
class Dwelling:
    id: int
    transaction: Transaction
    property_type: PropertyType
    bedrooms: int
    bathrooms: int
    area_m2: int
    floor: int | None
    year_built: int
    energy_class: str
    furnished: bool | None
    street: str
    number: int
    postcode: str
    neighbourhood: str
    latitude: float
    longitude: float
    agent: str
    charm: float  # the part of the price that no listed fact explains

    @property
    def address(self) -> str:
        return f"{self.street} {self.number}"

    @property
    def rooms(self) -> int:
        return self.bedrooms + 1

    def worth(self, moment: datetime) -> float:
        size = (self.area_m2 / TYPICAL_AREA) ** (0.7 if self.transaction == "rent" else 0.9)
        trend = YEARLY_RISE ** ((moment - PRICES_DATE).days / 365)
        place = PRICE_LEVELS.get(self.neighbourhood, 1)
        furniture = 1.1 if self.furnished else 1
        return float(TYPICAL_PRICE[self.transaction] * size * trend * place * furniture * self.charm)


def make_dwelling(dwelling_id: int, dice: Random, transaction: Transaction | None = None) -> Dwelling:
    place = dice.choice(NEIGHBOURHOODS)
    transaction = transaction or ("rent" if dice.random() < 0.7 else "sale")
    bedrooms = dice.choice((0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4))
    is_house = bedrooms >= 3 and dice.random() < 0.4
    street, number = dice.randrange(len(place.streets)), dice.randint(1, 480)
    return Dwelling(
        id=dwelling_id,
        transaction=transaction,
        property_type="house" if is_house else "apartment" if bedrooms else "studio",
        bedrooms=bedrooms,
        bathrooms=2 if bedrooms >= 3 and dice.random() < 0.6 else 1,
        area_m2=round((30 + 23 * bedrooms) * dice.lognormvariate(0, 0.14)),
        floor=None if is_house else dice.randint(0, 4),
        year_built=dice.randint(*place.built),
        energy_class=dice.choice("AABBCCDEF"),
        furnished=dice.random() < 0.45 if transaction == "rent" else None,
        street=place.streets[street],
        number=number,
        postcode=f"{place.postcode} {'BGKPT'[street]}{'ABCEGHJKLMNPRTVWX'[number // 30]}",
        neighbourhood=place.name,
        # Streets run east to west, side by side, so that one address is always one spot.
        latitude=round(place.latitude + (street - 2) * 0.0011, 6),
        longitude=round(place.longitude + (number - 240) * 0.000017, 6),
        agent=dice.choice(AGENCIES),
        charm=dice.lognormvariate(0, 0.08),
    )
