"""One listing, as read from a page, a file or a submission."""

import re
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from operator import attrgetter
from typing import Any, Literal, get_args

Transaction = Literal["rent", "sale"]
Period = Literal["day", "week", "month", "year"]
PropertyType = Literal["room", "studio", "apartment", "house", "land", "commercial", "parking"]
Availability = Literal["available", "under_offer", "gone"]
GeoPrecision = Literal["exact", "street", "neighbourhood", "city"]
RemovalReason = Literal["sold", "let", "withdrawn", "unknown"]
Attribute = str | int | float | bool
# The database stores each by its place in this list, so a new one goes at the end.
Feature = Literal[
    "swap",
    "wanted",
    "temporary",
    "students_only",
    "seniors_only",
    "permit_required",
    "pets",
    "sharers",
    "balcony",
    "garden",
    "lift",
    "parking",
]
FEATURES: tuple[Feature, ...] = get_args(Feature)
NOT_ON_OFFER: tuple[Feature, ...] = ("swap", "wanted")  # nobody can rent or buy what such an advert shows

_ID = re.compile(r"(row-[0-9a-f]{24})-([1-9]\d*)")


@dataclass(slots=True, kw_only=True)
class Listing:
    """One advert's values. None is unknown: a field that cannot be read stays empty, and is never guessed."""

    source: str | None = None
    external_id: str | None = None
    url: str | None = None
    title: str | None = None
    description: str | None = None
    agent: str | None = None
    reference: str | None = None  # the agency's own, which follows a home across portals

    price: Decimal | None = None  # in major units, as advertised
    currency: str | None = None
    price_period: Period | None = None
    transaction: Transaction | None = None
    property_type: PropertyType | None = None
    availability: Availability | None = None

    bedrooms: int | None = None
    rooms: float | None = None
    bathrooms: float | None = None
    floor: int | None = None
    area_m2: float | None = None
    plot_m2: float | None = None

    address: str | None = None
    postcode: str | None = None
    neighbourhood: str | None = None
    city: str | None = None
    country: str | None = None
    places: list[str] = field(default_factory=list)  # canonical, from the most specific to its city
    latitude: float | None = None
    longitude: float | None = None
    geo_precision: GeoPrecision | None = None

    furnished: bool | None = None
    bills_included: bool | None = None
    service_charge: Decimal | None = None  # per `price_period` for a rent, else per month
    deposit: Decimal | None = None
    available_from: date | None = None
    year_built: int | None = None
    energy_class: str | None = None

    photos: list[str] = field(default_factory=list)
    listed_at: datetime | None = None  # the portal's own date, in UTC
    attributes: dict[str, Attribute] = field(default_factory=dict)

    row: int | None = None  # 1-based, among a table's data rows
    origins: dict[str, str] = field(default_factory=dict, compare=False)  # field -> where it was read

    # A new field goes last: exports keep their columns' places, and a stored request its digest.
    total_cost: Decimal | None = None  # the stated total a month: the rent with its charges
    available_until: date | None = None  # the let's last day
    features: dict[str, bool] = field(default_factory=dict)  # those of `FEATURES` that the advert states
    # The advert's words that decided each feature, `furnished` and `bills_included`, and any signs of a scam.
    feature_words: dict[str, str] = field(default_factory=dict)
    has_page: bool = True  # False for a row of a list: `url` is the list's, and `external_id` is not from it


_FIELDS = Listing.__slots__
_VALUES = attrgetter(*_FIELDS)


def copied(listing: Listing, **changes: Any) -> Listing:
    """Copy a listing with changes, like `dataclasses.replace` but in a third of its time."""
    return Listing(**dict(zip(_FIELDS, _VALUES(listing), strict=False), **changes))


def split_content_id(external_id: str) -> tuple[str, int] | None:
    """The content key and the occurrence number; None for an id that a file or portal gave."""
    found = _ID.fullmatch(external_id)
    return (found[1], int(found[2])) if found else None
