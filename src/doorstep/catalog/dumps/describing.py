"""What a row said of a listing, as compact JSON and back."""

import hashlib
from collections.abc import Callable, Mapping
from datetime import date, datetime
from decimal import Decimal
from operator import attrgetter
from typing import Any

import orjson

from doorstep.model import Listing
from doorstep.model.plain import LISTING_KEYS

_NAMES = tuple(key for key in LISTING_KEYS if key not in ("source", "external_id", "places"))
_VALUES = attrgetter(*_NAMES)
_READERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("price", "service_charge", "deposit"), Decimal),
    "available_from": date.fromisoformat,
    "listed_at": datetime.fromisoformat,
}


def describe(listing: Listing) -> bytes:
    values = {name: value for name, value in zip(_NAMES, _VALUES(listing), strict=True) if value is not None}
    return orjson.dumps(values, default=str)


def described(values: Mapping[str, Any], source: str, external_id: str | None) -> Listing:
    """`values` is a description's JSON, parsed."""
    typed = {name: read(values[name]) for name, read in _READERS.items() if name in values}
    return Listing(source=source, external_id=external_id, **{**values, **typed})


def digest_of(content: bytes, size: int = 12) -> str:
    return hashlib.blake2b(content, digest_size=size).hexdigest()
