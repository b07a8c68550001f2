"""Properties, listings and events as the API shows them. Null is unknown."""

from datetime import date, datetime
from typing import Literal

from doorstep.model import Attribute, Availability, Feature, GeoPrecision, Period, PropertyType, Transaction
from doorstep.web.api.shapes import Output


class Facts(Output):
    id: int
    source: str
    url: str | None
    title: str | None
    price: float | None
    """In major units, as advertised."""
    currency: str | None
    price_period: Period | None
    transaction: Transaction | None
    property_type: PropertyType | None
    availability: Availability | None
    bedrooms: int | None
    rooms: float | None
    bathrooms: float | None
    floor: int | None
    area_m2: float | None
    plot_m2: float | None
    address: str | None
    postcode: str | None
    neighbourhood: str | None
    city: str | None
    country: str | None
    places: list[str]
    place_key: str | None
    latitude: float | None
    longitude: float | None
    geo_precision: GeoPrecision | None
    furnished: bool | None
    bills_included: bool | None
    service_charge: float | None
    total_cost: float | None
    """The stated total a month: the rent with its charges."""
    deposit: float | None
    available_from: date | None
    available_until: date | None
    year_built: int | None
    energy_class: str | None
    features: dict[Feature, bool]
    """Only those that are stated."""
    status: Literal["active", "stale", "removed"]
    first_seen_at: datetime
    on_market_since: datetime
    off_market_at: datetime | None


class Listing(Facts):
    """One advert."""

    external_id: str
    property_id: int | None
    """Null until it is matched."""
    description: str | None
    agent: str | None
    reference: str | None
    photos: list[str]
    feature_words: dict[str, str]
    """The words that decided each feature, `furnished` and `bills_included`, and any signs of a scam."""
    attributes: dict[str, Attribute | None]
    listed_at: datetime | None
    last_seen_at: datetime | None


class Property(Facts):
    """One home. Its `source` and `url` are those of the advert that sets its price."""

    photo: str | None
    warnings: list[str]
    """Reasons to be wary of the advert that sets its price."""
    listing_count: int
    estimate: float | None
    estimate_low: float | None
    estimate_high: float | None
    over_estimate: float | None
    """In percent; negative for a price under the estimate."""


class Match(Output):
    unknown: list[str]
    """What the filters ask about, but is not known. Empty for a sure match."""


class PropertyMatch(Match, Property):
    pass


class ListingMatch(Match, Listing):
    pass


class Event(Output):
    id: int
    kind: str
    at: datetime
    recorded_at: datetime
    source: str
    external_id: str
    listing_id: int
    property_id: int | None
    old_price: float | None
    new_price: float | None
    currency: str | None
    price_period: Period | None
    reason: str | None
