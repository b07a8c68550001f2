"""A made-up listing's words and its whole life, drawn in advance so that any moment can be looked at."""

import builtins
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from random import Random

from doorstep.demo.properties import SimulatedProperty
from doorstep.model import Availability, Listing, RemovalReason
from doorstep.model.text import fold

PRAISE = ("Bright", "Spacious", "Charming", "Renovated", "Quiet", "Stylish", "Well-kept", "Sunny")
TITLES = (
    "{praise} {kind} in {property.neighbourhood}",
    "{praise} {kind} on {property.street}",
    "{Kind}, {property.street}, {property.neighbourhood}",
    "{praise} {kind} of {property.area_m2} m² in {property.neighbourhood}",
)
OPENINGS = (
    "This {kind} of {property.area_m2} m² lies on {property.street}, in {property.neighbourhood}.",
    "{property.agent} offers this {kind} on {property.street}.",
    "In the heart of {property.neighbourhood}: a well laid out {kind} of {property.area_m2} m².",
)
# fmt: off
FEATURES = {
    "The living room has {}.": (
        "tall sash windows", "an oak floor", "a marble mantelpiece", "a bay window", "exposed beams",
        "French doors", "a wall of bookshelves", "stained glass", "a herringbone floor", "a skylight",
    ),
    "The kitchen comes with {}.": (
        "a cooking island", "a granite worktop", "an induction hob", "a walk-in pantry", "a breakfast bar",
        "a steam oven", "handmade tiles", "a dishwasher and a large fridge",
    ),
    "You will find {} in the bathroom.": (
        "a rain shower", "a freestanding bath", "twin basins", "a heated floor", "a towel radiator",
        "a washing machine", "terrazzo tiles",
    ),
    "Outside there is {}.": (
        "a balcony facing south", "a balcony facing west", "a shared courtyard", "a roof terrace",
        "a small garden", "a bicycle shed", "a bench by the water", "a playground",
    ),
    "It is a short walk to {}.": (
        "the tram", "the market", "the park", "a primary school", "the swimming pool", "the library",
        "a bakery and two cafés", "the night bus", "the cinema",
    ),
    "The owner has recently {}.": (
        "fitted double glazing", "replaced the boiler", "insulated the roof", "painted throughout",
        "added solar panels", "built in wardrobes", "rewired the home",
    ),
}
# fmt: on
CLOSINGS = ("Viewings are by appointment.", "Ask us for a viewing.", "We would be glad to show you around.")

PORTAL_NAMES = ("canalside", "keyring", "gablestone")
MEAN_DAYS = {"rent": 24, "sale": 50}
LONGEST_SPELL_DAYS = 130
RETURNS_WITHIN_DAYS = 80  # of first appearing
PHOTOS_PER_PROPERTY = 3
_FIRST_ID = 1_000_000
_IDS_PER_PROPERTY = 2 * len(PORTAL_NAMES)  # a home is on the market at most twice


def title(property: SimulatedProperty, listing_id: str) -> str:
    dice, kind = Random(listing_id), _kind(property)
    return dice.choice(TITLES).format(
        property=property, kind=kind, Kind=kind.capitalize(), praise=dice.choice(PRAISE)
    )


def description(property: SimulatedProperty, listing_id: str) -> str:
    of_property, of_listing = Random(property.charm), Random(listing_id)
    features = [sentence.format(of_property.choice(options)) for sentence, options in FEATURES.items()]
    del features[of_listing.randrange(len(features))]
    opening = of_listing.choice(OPENINGS).format(property=property, kind=_kind(property))
    return " ".join([opening, *features, of_listing.choice(CLOSINGS)])


def _kind(property: SimulatedProperty) -> str:
    return (
        f"{property.bedrooms}-bedroom {property.property_type}"
        if property.bedrooms
        else property.property_type
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class SimulatedListing:
    portal: str
    id: str
    property: SimulatedProperty
    starts: datetime
    ends: datetime
    outcome: RemovalReason
    prices: tuple[tuple[datetime, int], ...]  # each price, with when it takes effect
    under_offer_from: datetime | None = None
    under_offer_until: datetime | None = None  # if the offer falls through

    @builtins.property
    def title(self) -> str:
        return title(self.property, self.id)

    @builtins.property
    def description(self) -> str:
        return description(self.property, self.id)

    @builtins.property
    def path(self) -> str:
        slug = fold(f"{self.property.property_type} {self.property.street}").replace(" ", "-")
        return f"/property/{self.id}/{slug}"

    @builtins.property
    def photo_paths(self) -> list[str]:
        return [f"/photos/{self.id}/{number}.jpg" for number in range(1, PHOTOS_PER_PROPERTY + 1)]

    def price_at(self, moment: datetime) -> int:
        return next((price for since, price in reversed(self.prices) if since <= moment), self.prices[0][1])

    def is_live(self, moment: datetime) -> bool:
        return self.starts <= moment < self.ends

    def availability_at(self, moment: datetime) -> Availability:
        if moment >= self.ends:
            return "gone"
        if self.under_offer_until and self.under_offer_until <= moment:
            return "available"
        return "under_offer" if self.under_offer_from and self.under_offer_from <= moment else "available"

    def listing(self, moment: datetime, site: str | None = None) -> Listing:
        """The truth about the advert at a moment. `site` is its portal's URL."""
        property, site = self.property, site or f"https://{self.portal}.example"
        return Listing(
            source=self.portal,
            external_id=self.id,
            url=site + self.path,
            title=self.title,
            description=self.description,
            agent=property.agent,
            price=Decimal(self.price_at(moment)),
            currency="EUR",
            price_period="month" if property.transaction == "rent" else None,
            transaction=property.transaction,
            property_type=property.property_type,
            availability=self.availability_at(moment),
            bedrooms=property.bedrooms,
            rooms=property.rooms,
            bathrooms=property.bathrooms,
            floor=property.floor,
            area_m2=property.area_m2,
            address=f"{property.address}, {property.neighbourhood}, Amsterdam",
            postcode=property.postcode,
            neighbourhood=property.neighbourhood,
            city="Amsterdam",
            country="NL",
            places=[property.neighbourhood, "Amsterdam"],
            latitude=property.latitude,
            longitude=property.longitude,
            geo_precision="exact",
            furnished=property.furnished,
            year_built=property.year_built,
            energy_class=property.energy_class,
            photos=[site + path for path in self.photo_paths],
            listed_at=self.starts,
        )


def listing_id(property_id: int, portal: str, spell: int = 0) -> str:
    return str(
        _FIRST_ID + property_id * _IDS_PER_PROPERTY + spell * len(PORTAL_NAMES) + PORTAL_NAMES.index(portal)
    )


def property_id(listing: str) -> int:
    return (int(listing) - _FIRST_ID) // _IDS_PER_PROPERTY


def asking_price(property: SimulatedProperty, amount: float) -> int:
    step = 5 if property.transaction == "rent" else 2_500
    return round(amount / step) * step


def draw_life(property: SimulatedProperty, appears: datetime, dice: Random) -> list[SimulatedListing]:
    """Every advert that the home will ever have."""
    portals = dice.sample(PORTAL_NAMES, dice.choice((1, 1, 1, 2, 2, 3)))
    listings = _draw_spell(property, appears, portals, 0, dice)
    returns = max(listing.ends for listing in listings) + timedelta(days=dice.uniform(10, 45))
    if dice.random() < 0.12 and returns < appears + timedelta(days=RETURNS_WITHIN_DAYS):
        listings += _draw_spell(property, returns, portals, 1, dice)
    return listings


def _draw_spell(
    property: SimulatedProperty, starts: datetime, portals: list[str], spell: int, dice: Random
) -> list[SimulatedListing]:
    def day(number: float) -> datetime:
        return (starts + timedelta(days=number)).replace(microsecond=0)

    # A home that is dear for what it is stays longer, and so is the one that gets cut.
    usual = MEAN_DAYS[property.transaction] * property.charm**3
    days = min(3 + dice.gammavariate(2, (usual - 3) / 2), LONGEST_SPELL_DAYS - 2)
    prices = [(day(0), property.worth(starts))]
    for cut_day in range(dice.randint(12, 24), int(days), 21):
        if dice.random() < 0.4:
            prices.append((day(cut_day), prices[-1][1] * dice.uniform(0.93, 0.975)))
    is_taken = dice.random() < 0.85
    under_offer_from = day(days * 0.8) if is_taken and dice.random() < 0.5 else None

    listings = []
    for portal in portals:
        is_first = portal == portals[0]
        nudge = 1 if is_first or dice.random() < 0.6 else dice.uniform(0.98, 1.02)
        listings.append(
            SimulatedListing(
                portal=portal,
                # The first portal puts a returning home back at its old URL; the others start afresh.
                id=listing_id(property.id, portal, 0 if portal == PORTAL_NAMES[0] else spell),
                property=property,
                starts=day(0 if is_first else dice.uniform(0, 2)),
                ends=day(days + (0 if is_first else dice.uniform(0, 2))),
                outcome="withdrawn" if not is_taken else "let" if property.transaction == "rent" else "sold",
                prices=tuple((since, asking_price(property, price * nudge)) for since, price in prices),
                under_offer_from=under_offer_from,
            )
        )
    return listings
