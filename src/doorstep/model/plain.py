"""Typed values as the JSON that users see."""

from dataclasses import fields
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

from doorstep.model.listing import Listing
from doorstep.model.page import Page

_OF_THE_READING = ("has_page", "row", "origins")
_FIELDS = tuple(field.name for field in fields(Listing))
LISTING_KEYS = tuple(name for name in _FIELDS if name not in _OF_THE_READING)
# Those that the first release's data lacks.
LATER_KEYS = tuple(name for name in _FIELDS[_FIELDS.index("origins") :] if name in LISTING_KEYS)
MAPPING_KEYS = ("attributes", "features", "feature_words")  # each entry is a value of its own


def plain(value: Any) -> Any:
    """A value ready for JSON: money as a number, times as ISO 8601, a whole number with no decimal point."""
    if isinstance(value, Decimal | float):
        return int(value) if value % 1 == 0 and -(2**53) < value < 2**53 else float(value)
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
    if isinstance(value, date):
        return value.isoformat()
    return value


def plain_listing(listing: Listing) -> dict[str, Any]:
    values = {key: plain(getattr(listing, key)) for key in LISTING_KEYS}
    return values if listing.row is None else {"row": listing.row, **values}


def plain_page(page: Page) -> dict[str, Any]:
    return {
        "kind": page.kind,
        "listings": [plain_listing(listing) for listing in page.listings],
        "next_url": page.next_url,
        "searches": [{"url": one.url, "transaction": one.transaction} for one in page.searches],
        "total": page.total,
        "evidence": page.evidence,
        "rejects": [{"row": reject.row, "reason": reject.reason} for reject in page.rejects],
    }
