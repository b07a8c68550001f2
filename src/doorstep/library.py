"""Doorstep from Python: open an installation, and iterate over what it holds.

The fields of the values that it yields are the columns of `doorstep export`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from os import PathLike
from pathlib import Path
from typing import Literal

from doorstep.exports.datasets import open_dataset
from doorstep.exports.formats import choose_format, is_flat, save_table
from doorstep.exports.table import Format, Row
from doorstep.installation import Installation, open_installation
from doorstep.model import (
    Attribute,
    Availability,
    GeoPrecision,
    Period,
    PropertyType,
    RemovalReason,
    Transaction,
    UsageError,
)
from doorstep.search.commutes import with_own_commutes
from doorstep.search.filters import Filters
from doorstep.search.scope import with_place_keys
from doorstep.search.values import Circle
from doorstep.store.users import first_admin

__all__ = ["Circle", "Event", "Filters", "Library", "Property", "StoredListing", "open_library"]

Status = Literal["active", "stale", "removed"]


@dataclass(frozen=True, slots=True, kw_only=True)
class _Property:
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
    total_cost: Decimal | None
    deposit: Decimal | None
    available_from: date | None
    available_until: date | None
    year_built: int | None
    energy_class: str | None
    features: dict[str, bool]
    warnings: list[str]  # each reason to think it a scam, as a sentence
    status: Status
    first_seen_at: datetime
    on_market_since: datetime
    off_market_at: datetime | None
    unknown: list[str] = field(default_factory=list)  # what the filters ask about, but it doesn't say


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredListing(_Property):
    """One advert."""

    property_id: int | None  # None until it is matched
    description: str | None
    agent: str | None
    reference: str | None
    photos: list[str]
    listed_at: datetime | None
    last_seen_at: datetime | None
    feature_words: dict[str, str]
    attributes: dict[str, Attribute]
    has_page: bool  # if not, `url` is that of the list that showed it


@dataclass(frozen=True, slots=True, kw_only=True)
class Property(_Property):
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


class Library:
    """An open installation's listings, properties and events.

    Everything streams, and includes what has left the market. `Filters.places` takes names.
    """

    def __init__(self, installation: Installation) -> None:
        self._installation = installation

    def listings(self, filters: Filters | None = None) -> Iterator[StoredListing]:
        return (StoredListing(**row) for row in self._rows("listings", filters))

    def properties(self, filters: Filters | None = None) -> Iterator[Property]:
        return (Property(**row) for row in self._rows("properties", filters))

    def events(self, filters: Filters | None = None) -> Iterator[Event]:
        """The events of the listings that pass the filters, oldest first."""
        return (Event(**row) for row in self._rows("events", filters))

    def export(
        self,
        dataset: str,
        path: str | PathLike[str],
        filters: Filters | None = None,
        format: Format | None = None,
    ) -> int:
        """Write a dataset to a file, as `doorstep export` does, and return the number of rows."""
        format = choose_format(format, Path(path))
        with open_dataset(self._installation, dataset, self._placed(filters), flat=is_flat(format)) as table:
            return save_table(table, format, Path(path))

    def _rows(self, dataset: str, filters: Filters | None) -> Iterator[Row]:
        with open_dataset(self._installation, dataset, self._placed(filters), flat=False) as table:
            yield from table.rows

    def _placed(self, filters: Filters | None) -> Filters | None:
        with self._installation.db.read() as connection:
            placed = filters and with_place_keys(connection, filters)
            return placed and with_own_commutes(connection, placed, first_admin(connection))


@contextmanager
def open_library(folder: str | PathLike[str] | None = None) -> Iterator[Library]:
    """Open an installation as a `Library`. By default, the one that the `doorstep` command uses."""
    path = None if folder is None else Path(folder).expanduser()
    if path and not path.is_dir():
        raise UsageError(f"There is no Doorstep home at {path}.")
    with open_installation(path) as installation:
        yield Library(installation)
