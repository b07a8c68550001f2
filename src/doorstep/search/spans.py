"""Searches and homes as spans along a few axes. Where two spans don't overlap, the home can't match."""

import math
from typing import get_args

from doorstep.model import PropertyType
from doorstep.search.checks import bare_period, comparable_cents
from doorstep.search.filters import Filters
from doorstep.search.geometry import box_around, pin_of
from doorstep.search.terms import TIMES_A_MONTH
from doorstep.store.rows import Facts

Span = tuple[float | None, float | None]  # None: open, or unknown

# A price is `monthly` if the search names a period, and otherwise `bare`: over the country's usual one.
AXES = ("sale", "type", "furnished", "bedrooms", "rooms", "area", "monthly", "bare", "latitude", "longitude")
_TYPES = {name: number for number, name in enumerate(get_args(PropertyType))}


def asked_spans(filters: Filters) -> dict[str, Span]:
    scale = TIMES_A_MONTH[filters.period] if filters.period else 1
    low, high = (
        None if one is None else float(one) * scale for one in (filters.min_price, filters.max_price)
    )
    types = [_TYPES[name] for name in filters.property_types]
    sale = None if filters.transaction is None else filters.transaction == "sale"
    spans: dict[str, Span] = {
        "sale": (sale, sale),
        "type": (min(types, default=None), max(types, default=None)),
        "furnished": (filters.furnished, filters.furnished),
        "bedrooms": (filters.min_bedrooms, filters.max_bedrooms),
        "rooms": (filters.min_rooms, filters.max_rooms),
        "area": (filters.min_area, filters.max_area),
        "monthly" if filters.period else "bare": (low, high),
    }
    if filters.near or filters.polygon:
        box = (
            box_around((filters.near[:2],), filters.near.km)
            if filters.near
            else box_around(filters.polygon, 0)
        )
        spans |= {"latitude": box[:2], "longitude": box[2:]}
    return spans


def offered_spans(facts: Facts) -> dict[str, Span]:
    values = {
        "sale": None if facts["transaction"] is None else facts["transaction"] == "sale",
        "type": _TYPES.get(facts["property_type"]),
        "furnished": facts["furnished"],
        "bedrooms": facts["bedrooms"],
        "rooms": facts["rooms"],
        "area": facts["area_m2"],
    }
    spans: dict[str, Span] = {axis: (value, value) for axis, value in values.items()}
    if (cents := comparable_cents(facts, None, None)) is not None:
        # Widened by more than any rounding to cents.
        least, most = math.floor(cents / 100) - 1, math.ceil(cents / 100) + 1
        scale = TIMES_A_MONTH[bare_period(facts) or "month"]
        spans["bare"] = (least / scale, most / scale)
        if facts["price_period"]:
            spans["monthly"] = (least, most)
    if pin := pin_of(facts):
        point, slack = pin
        box = box_around((point,), slack + 0.001)
        spans |= {"latitude": box[:2]} if slack else {"latitude": box[:2], "longitude": box[2:]}
    return spans
