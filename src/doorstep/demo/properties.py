"""Made-up homes in real neighbourhoods of Amsterdam. Price levels are rough, and only there to differ."""

from dataclasses import dataclass
from datetime import UTC, datetime
from random import Random
from typing import NamedTuple

from doorstep.model import PropertyType, Transaction

AGENCIES = tuple(
    f"{name} {trade}"
    for name in ("Verzin", "Schijnveld", "Droomgracht", "Nimmerdam", "Fabel", "Luchtkasteel")
    for trade in ("Makelaars", "Housing")
)


class Neighbourhood(NamedTuple):
    name: str
    latitude: float
    longitude: float
    postcode: int
    price_level: float  # against the city's average
    built: tuple[int, int]
    streets: tuple[str, ...]


# fmt: off
NEIGHBOURHOODS = (
    Neighbourhood("Jordaan", 52.3755, 4.8810, 1015, 1.25, (1680, 1930),
                  ("Egelantiersstraat", "Tuinstraat", "Anjeliersstraat", "Westerstraat", "Bloemstraat")),
    Neighbourhood("De Pijp", 52.3540, 4.8945, 1073, 1.15, (1875, 1930),
                  ("Govert Flinckstraat", "Gerard Doustraat", "Van Ostadestraat", "Rustenburgerstraat")),
    Neighbourhood("Oud-West", 52.3640, 4.8680, 1053, 1.12, (1880, 1925),
                  ("Kinkerstraat", "Jacob van Lennepstraat", "Kanaalstraat", "Wilhelminastraat")),
    Neighbourhood("Rivierenbuurt", 52.3440, 4.9000, 1079, 1.08, (1922, 1940),
                  ("Maasstraat", "Waalstraat", "Uiterwaardenstraat", "Lekstraat", "Dintelstraat")),
    Neighbourhood("De Baarsjes", 52.3690, 4.8545, 1057, 1.02, (1915, 1935),
                  ("Chasséstraat", "Van Speijkstraat", "Vespuccistraat", "Witte de Withstraat")),
    Neighbourhood("Indische Buurt", 52.3630, 4.9400, 1094, 0.96, (1900, 1990),
                  ("Javastraat", "Balistraat", "Molukkenstraat", "Sumatrastraat", "Madurastraat")),
    Neighbourhood("Watergraafsmeer", 52.3510, 4.9330, 1098, 1.00, (1905, 1965),
                  ("Hogeweg", "Pythagorasstraat", "Archimedesweg", "Copernicusstraat")),
    Neighbourhood("Bos en Lommer", 52.3800, 4.8490, 1055, 0.92, (1935, 1960),
                  ("Sanderijnstraat", "Gibraltarstraat", "Egidiusstraat", "Merlijnstraat")),
    Neighbourhood("Buitenveldert", 52.3290, 4.8760, 1082, 0.90, (1958, 1975),
                  ("Van Nijenrodeweg", "Bolestein", "Arent Janszoon Ernststraat", "Zeelandstraat")),
    Neighbourhood("IJburg", 52.3540, 5.0020, 1087, 0.85, (2002, 2022),
                  ("IJburglaan", "Bert Haanstrakade", "Maria Austriastraat", "Erich Salomonstraat")),
    Neighbourhood("Slotervaart", 52.3530, 4.8290, 1065, 0.78, (1955, 2015),
                  ("Johan Huizingalaan", "Comeniusstraat", "Louis Bouwmeesterstraat", "Hemsterhuisstraat")),
    Neighbourhood("Osdorp", 52.3570, 4.7950, 1069, 0.70, (1958, 2012),
                  ("Tussen Meer", "Osdorper Ban", "Hoekenes", "Baden Powellweg", "Wolbrantskerkweg")),
)

PRICE_LEVELS = {place.name: place.price_level for place in NEIGHBOURHOODS}
TYPICAL_AREA = 70
TYPICAL_PRICE = {"rent": 2_050, "sale": 565_000}  # of the typical area, at PRICES_DATE
PRICES_DATE = datetime(2026, 1, 1, tzinfo=UTC)
YEARLY_RISE = 1.045


@dataclass(frozen=True, slots=True, kw_only=True)
class SimulatedProperty:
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


def make_property(
    dwelling_id: int, dice: Random, transaction: Transaction | None = None
) -> SimulatedProperty:
    place = dice.choice(NEIGHBOURHOODS)
    transaction = transaction or ("rent" if dice.random() < 0.7 else "sale")
    bedrooms = dice.choice((0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4))
    is_house = bedrooms >= 3 and dice.random() < 0.4
    street, number = dice.randrange(len(place.streets)), dice.randint(1, 480)
    return SimulatedProperty(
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
