"""The type of each table's rows, and `fetch`, which reads a query's rows as one of them."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Any, Literal, TypedDict, TypeVar, cast

from sqlalchemy import Connection, Executable

from doorstep.model import (
    Attribute,
    Availability,
    GeoPrecision,
    Period,
    PropertyType,
    RemovalReason,
    Transaction,
)
from doorstep.model.commute import TravelTime

R = TypeVar("R", bound=Mapping[str, Any])

EventKind = Literal["listed", "price_changed", "removed", "stale", "relisted", "corrected"]


def fetch(
    connection: Connection, shape: type[R], query: Executable, parameters: Mapping[str, Any] | None = None
) -> list[R]:
    """The query's rows as plain dicts. `shape` names their type for mypy, and checks nothing."""
    result = connection.execute(query, parameters)
    names = list(map(str, result.keys()))
    return cast(list[R], [dict(zip(names, row, strict=False)) for row in result.all()])


def fetch_one(connection: Connection, shape: type[R], query: Executable) -> R | None:
    """The row of a query that finds one at most."""
    return next(iter(fetch(connection, shape, query)), None)


def pick(row: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Some of a row's values, by names that are known only at run time."""
    return {name: row[name] for name in names}


class Estimate(TypedDict, total=False):
    """What a property is worth. A listing has these keys only where it is judged by its property's value."""

    estimate: Decimal | None
    estimate_low: Decimal | None
    estimate_high: Decimal | None
    estimate_currency: str | None
    estimate_period: Period | None


class Commutes(TypedDict, total=False):
    """A row's travel times. They are private to their users, so only `search.commutes` adds them."""

    commutes: list[TravelTime]


class Facts(Estimate, Commutes):
    """What listings and properties both have."""

    id: int
    title: str | None
    price: Decimal | None
    currency: str | None
    price_period: Period | None
    comparable_price: Decimal | None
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
    place_key: str | None
    places: list[str]
    latitude: float | None
    longitude: float | None
    geo_precision: GeoPrecision | None
    furnished: bool | None
    bills_included: bool | None
    service_charge: Decimal | None
    total_cost: Decimal | None
    deposit: Decimal | None
    available_from: date | None
    available_until: date | None
    year_built: int | None
    energy_class: str | None
    features: dict[str, bool]
    status: Literal["active", "stale", "removed", "merged"]
    first_seen_at: datetime
    on_market_since: datetime
    off_market_at: datetime | None


class PropertyRow(Facts):
    source: str  # these three are its lead listing's
    external_id: str
    url: str | None
    photo: str | None
    warnings: list[str]  # reasons to be wary of its lead listing
    lead_listing_id: int | None
    listing_count: int
    merged_into: int | None
    revision: int
    over_estimate: float | None  # in percent


class ListingRow(Facts):
    source: str
    url: str | None
    has_page: bool
    source_id: int
    external_id: str
    property_id: int | None
    description: str | None
    packed_description: bytes | None
    agent: str | None
    reference: str | None
    photos: list[str]
    feature_words: dict[str, str]
    attributes: dict[str, Attribute]
    listed_at: datetime | None
    words: str
    stated_neighbourhood: str | None
    stated_city: str | None
    coordinates_from: Literal["source", "geocoder", "place"] | None
    wordings: dict[str, Any]
    card_digest: str | None
    detailed_at: datetime | None
    last_seen_at: datetime | None
    checked_at: datetime | None
    next_check_at: datetime | None
    copy_of: int | None
    copy_warning: str | None


class EventRow(TypedDict):
    id: int
    listing_id: int
    run_id: int | None
    at: datetime
    recorded_at: datetime
    old_price: Decimal | None
    new_price: Decimal | None
    kind: EventKind
    currency: str | None
    price_period: Period | None
    silent: bool
    reason: RemovalReason | None
    evidence: str | None


class ListingEventRow(EventRow):
    """An event with the names of its listing."""

    source: str
    external_id: str
    property_id: int | None


class DeliveryRow(TypedDict):
    id: int
    key: str
    destination_id: int
    search_id: int | None
    listing_id: int | None
    event_id: int | None
    kind: str
    happened_at: datetime
    price: Decimal | None
    old_price: Decimal | None
    currency: str | None
    price_period: Period | None
    unknown: list[str] | None
    text: str | None
    status: Literal["pending", "sent", "failed", "cancelled"]
    due_at: datetime
    attempts: int
    error: str | None
    created_at: datetime
    sent_at: datetime | None
    submission_id: int | None
    topic: str | None
    cleared_at: datetime | None
    attachment: dict[str, str] | None


class DestinationRow(TypedDict):
    id: int
    owner_id: int | None
    key_id: int | None
    channel: str
    url: str
    label: str
    name: str | None
    secret: str
    trusted: bool
    notices: bool
    memory: dict[str, str]
    status: Literal["active", "paused", "disabled", "suspended", "unsubscribed"]
    error: str | None
    failures: int
    rests_until: datetime
    created_at: datetime
    time_zone: str | None  # its owner's
