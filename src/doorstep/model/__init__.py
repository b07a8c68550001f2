"""Plain typed values that every stage shares. Imports nothing else of Doorstep."""

from doorstep.model.errors import DoorstepError, MissingExtra, UsageError
from doorstep.model.listing import (
    FEATURES,
    Attribute,
    Availability,
    Feature,
    GeoPrecision,
    Listing,
    Period,
    PropertyType,
    RemovalReason,
    Transaction,
)
from doorstep.model.page import DataRequest, Hints, Page, PageKind, Reject, SearchLink
from doorstep.model.remedies import Remedy

__all__ = [
    "FEATURES",
    "Attribute",
    "Availability",
    "DataRequest",
    "DoorstepError",
    "Feature",
    "GeoPrecision",
    "Hints",
    "Listing",
    "MissingExtra",
    "Page",
    "PageKind",
    "Period",
    "PropertyType",
    "Reject",
    "Remedy",
    "RemovalReason",
    "SearchLink",
    "Transaction",
    "UsageError",
]
