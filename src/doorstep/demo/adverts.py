"""An advert's whole life, drawn in advance, so that any moment of it can be looked at."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from random import Random

from doorstep.demo import wording
from doorstep.demo.dwellings import Dwelling
from doorstep.model import Availability, Listing, RemovalReason
from doorstep.model.text import fold

PORTAL_NAMES = ("canalside", "keyring", "gablestone")
MEAN_DAYS = {"rent": 24, "sale": 50}
LONGEST_SPELL_DAYS = 130
RETURNS_WITHIN_DAYS = 80  # of first appearing
PHOTOS_PER_HOME = 3
_FIRST_ID = 1_000_000
_IDS_PER_HOME = 2 * len(PORTAL_NAMES)  # a home is on the market at most twice


@dataclass(frozen=True, slots=True, kw_only=True)
class Advert:
    portal: str
    id: str
    home: Dwelling
    starts: datetime
    ends: datetime
    outcome: RemovalReason
    prices: tuple[tuple[datetime, int], ...]  # each price, with when it takes effect
    under_offer_from: datetime | None = None

    @property
    def title(self) -> str:
        return wording.title(self.home, self.id)

    @property
    def description(self) -> str:
        return wording.description(self.home, self.id)

    @property
    def path(self) -> str:
        slug = fold(f"{self.home.property_type} {self.home.street}").replace(" ", "-")
        return f"/property/{self.id}/{slug}"

    @property
    def photo_paths(self) -> list[str]:
        return [f"/photos/{self.id}/{number}.jpg" for number in range(1, PHOTOS_PER_HOME + 1)]

    def price_at(self, moment: datetime) -> int:
        return next((price for since, price in reversed(self.prices) if since <= moment), self.prices[0][1])

    def is_live(self, moment: datetime) -> bool:
        return self.starts <= moment < self.ends

    def availability_at(self, moment: datetime) -> Availability:
        if moment >= self.ends:
            return "gone"
        return "under_offer" if self.under_offer_from and self.under_offer_from <= moment else "available"

    def listing(self, moment: datetime, site: str | None = None) -> Listing:
        """The truth about the advert at a moment. `site` is its portal's URL."""
        home, site = self.home, site or f"https://{self.portal}.example"
        return Listing(
            source=self.portal,
            external_id=self.id,
            url=site + self.path,
            title=self.title,
            description=self.description,
            agent=home.agent,
            price=Decimal(self.price_at(moment)),
            currency="EUR",
            price_period="month" if home.transaction == "rent" else None,
            transaction=home.transaction,
            property_type=home.property_type,
            availability=self.availability_at(moment),
            bedrooms=home.bedrooms,
            rooms=home.rooms,
            bathrooms=home.bathrooms,
            floor=home.floor,
            area_m2=home.area_m2,
            address=f"{home.address}, {home.neighbourhood}, Amsterdam",
            postcode=home.postcode,
            neighbourhood=home.neighbourhood,
            city="Amsterdam",
            country="NL",
            places=[home.neighbourhood, "Amsterdam"],
            latitude=home.latitude,
            longitude=home.longitude,
            geo_precision="exact",
            furnished=home.furnished,
            year_built=home.year_built,
            energy_class=home.energy_class,
            photos=[site + path for path in self.photo_paths],
            listed_at=self.starts,
        )


def advert_id(home_id: int, portal: str, spell: int = 0) -> str:
    return str(_FIRST_ID + home_id * _IDS_PER_HOME + spell * len(PORTAL_NAMES) + PORTAL_NAMES.index(portal))


def home_id(advert: str) -> int:
    return (int(advert) - _FIRST_ID) // _IDS_PER_HOME


def asking_price(home: Dwelling, amount: float) -> int:
    step = 5 if home.transaction == "rent" else 2_500
    return round(amount / step) * step


def draw_life(home: Dwelling, appears: datetime, dice: Random) -> list[Advert]:
    """Every advert that the home will ever have."""
    portals = dice.sample(PORTAL_NAMES, dice.choice((1, 1, 1, 2, 2, 3)))
    adverts = _draw_spell(home, appears, portals, 0, dice)
    returns = max(advert.ends for advert in adverts) + timedelta(days=dice.uniform(10, 45))
    if dice.random() < 0.12 and returns < appears + timedelta(days=RETURNS_WITHIN_DAYS):
        adverts += _draw_spell(home, returns, portals, 1, dice)
    return adverts


def _draw_spell(
    home: Dwelling, starts: datetime, portals: list[str], spell: int, dice: Random
) -> list[Advert]:
    def day(number: float) -> datetime:
        return (starts + timedelta(days=number)).replace(microsecond=0)

    # A home that is dear for what it is stays longer, and so is the one that gets cut.
    usual = MEAN_DAYS[home.transaction] * home.charm**3
    days = min(3 + dice.gammavariate(2, (usual - 3) / 2), LONGEST_SPELL_DAYS - 2)
    prices = [(day(0), home.worth(starts))]
    for cut_day in range(dice.randint(12, 24), int(days), 21):
        if dice.random() < 0.4:
            prices.append((day(cut_day), prices[-1][1] * dice.uniform(0.93, 0.975)))
    is_taken = dice.random() < 0.85
    under_offer_from = day(days * 0.8) if is_taken and dice.random() < 0.5 else None

    adverts = []
    for portal in portals:
        is_first = portal == portals[0]
        nudge = 1 if is_first or dice.random() < 0.6 else dice.uniform(0.98, 1.02)
        adverts.append(
            Advert(
                portal=portal,
                # The first portal puts a returning home back at its old URL; the others start afresh.
                id=advert_id(home.id, portal, 0 if portal == PORTAL_NAMES[0] else spell),
                home=home,
                starts=day(0 if is_first else dice.uniform(0, 2)),
                ends=day(days + (0 if is_first else dice.uniform(0, 2))),
                outcome="withdrawn" if not is_taken else "let" if home.transaction == "rent" else "sold",
                prices=tuple((since, asking_price(home, price * nudge)) for since, price in prices),
                under_offer_from=under_offer_from,
            )
        )
    return adverts
