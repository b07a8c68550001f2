"""The values that the library yields. Their fields are the columns of `doorstep export`."""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Literal

from doorstep.model import (
    Attribute,
    Availability,
    GeoPrecision,
    Period,
    PropertyType,
    RemovalReason,
    Transaction,
)

Status = Literal["active", "stale", "removed"]


@dataclass(frozen=True, slots=True, kw_only=True)
class _Home:
    source: str
    external_id: str
    url: str | None
    title: str | None
    price: Decimal | None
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
    latitude: float | None
    longitude: float | None
    geo_precision: GeoPrecision | None
    furnished: bool | None
    bills_included: bool | None
    service_charge: Decimal | None
    deposit: Decimal | None
    available_from: date | None
    year_built: int | None
    energy_class: str | None
    status: Status
    first_seen_at: datetime
    on_market_since: datetime
    off_market_at: datetime | None


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredListing(_Home):
    """One advert."""

    property_id: int | None  # None until it is matched
    description: str | None
    agent: str | None
    reference: str | None
    photos: list[str]
    listed_at: datetime | None
    last_seen_at: datetime | None
    attributes: dict[str, Attribute]


@dataclass(frozen=True, slots=True, kw_only=True)
class Property(_Home):
    """One real home. `source`, `external_id` and `url` are those of the listing that sets its price."""

    property_id: int
    listing_count: int
    photo: str | None
    estimate: Decimal | None
    estimate_low: Decimal | None
    estimate_high: Decimal | None
    over_estimate: float | None  # in percent


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """One change to a listing."""

    kind: str
    at: datetime
    source: str
    external_id: str
    property_id: int | None
    old_price: Decimal | None
    new_price: Decimal | None
    currency: str | None
    price_period: Period | None
    reason: RemovalReason | None
    evidence: str | None
    silent: bool
    recorded_at: datetime
    run_id: int | None
