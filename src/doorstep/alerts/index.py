"""Every saved search in memory, laid out so that a home is tested against few of them.

Arrays of bounds rule most searches out at once. They may keep too many, never too few:
`query_match.match` decides on those that are left.
"""

import math
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import get_args
from weakref import WeakKeyDictionary

import numpy as np
from sqlalchemy import Connection, select

from doorstep.catalog.query_geometry import SLACK_KM, box_around
from doorstep.catalog.query_match import bare_period, comparable_cents, match
from doorstep.catalog.query_terms import TIMES_A_MONTH, broader_places
from doorstep.catalog.stored import Row
from doorstep.model import PropertyType
from doorstep.model.filters import Filters
from doorstep.store.home import Home
from doorstep.store.schema.alerts import searches

Span = tuple[float | None, float | None]

_AXES = ("sale", "type", "furnished", "bedrooms", "rooms", "area", "monthly", "bare", "latitude", "longitude")
_TYPES = {name: number for number, name in enumerate(get_args(PropertyType))}
_INDEXES: WeakKeyDictionary[Home, "SearchIndex"] = WeakKeyDictionary()


class SearchIndex:
    def __init__(self) -> None:
        self.revision = 0
        self._lock = threading.RLock()
        self._slots: dict[int, int] = {}
        self._searches: list[tuple[int, Filters | None]] = []
        self._bounds = np.empty((len(_AXES), 2, 0))
        self._anywhere = np.empty(0, bool)
        self._asks_for: dict[str, set[int]] = defaultdict(set)
        self._asks_within: dict[str, set[int]] = defaultdict(set)

    def catch_up(self, connection: Connection) -> None:
        """A removed search stays here, and is dropped when its row turns out to be missing."""
        query = select(*searches.c["id", "filters", "followed_listing_id", "revision"])
        with self._lock:
            if rows := connection.execute(query.where(searches.c.revision > self.revision)).all():
                self.update({n: None if follows else Filters.from_json(data) for n, data, follows, _ in rows})
                self.revision = max(row.revision for row in rows)

    def update(self, changed: Mapping[int, Filters | None]) -> None:
        """None stands for a search that no home matches by its filters."""
        slots = [self._slots.setdefault(search_id, len(self._slots)) for search_id in changed]
        added = len(self._slots) - len(self._searches)
        self._searches += [(0, None)] * added
        self._bounds = np.pad(self._bounds, ((0, 0), (0, 0), (0, added)))
        self._anywhere = np.pad(self._anywhere, (0, added))
        for slot, (search_id, filters) in zip(slots, changed.items(), strict=True):
            self._searches[slot] = search_id, filters
            self._anywhere[slot] = filters is not None and not filters.places
            if filters is None:
                continue
            asked = _asked(filters)
            self._bounds[:, :, slot] = [asked.get(axis, (None, None)) for axis in _AXES]  # None becomes NaN
            for key in filters.places:
                self._asks_for[key].add(slot)
            for key in broader_places(filters.places):
                self._asks_within[key].add(slot)

    def matches(self, facts: Row, adverts: Sequence[Row]) -> Iterator[tuple[int, Filters, list[str]]]:
        """Each search that the home suits, with the values that it asks about but are unknown."""
        with self._lock:
            candidates = [self._searches[slot] for slot in self._candidates(facts)]
        for search_id, filters in candidates:
            if filters is not None and (unknown := match(filters, facts, adverts)) is not None:
                yield search_id, filters, unknown

    def _candidates(self, facts: Row) -> list[int]:
        if place := facts["place_key"]:
            possible = self._anywhere.copy()
            holders = (self._asks_for.get(key, ()) for key in (place, *broader_places((place,))))
            for slots in (self._asks_within.get(place, ()), *holders):
                possible[np.fromiter(slots, int, len(slots))] = True
        else:
            possible = np.ones_like(self._anywhere)
        for axis, (least, most) in _offered(facts).items():
            if least is not None:
                low, high = self._bounds[_AXES.index(axis)]
                possible &= ~((low > most) | (high < least))  # no comparison with NaN holds
        slots_left: list[int] = np.flatnonzero(possible).tolist()
        return slots_left


def search_index(connection: Connection, home: Home) -> SearchIndex:
    """This process's index, up to date. Call it at start-up too, so that no alert waits for it to load."""
    index = _INDEXES.setdefault(home, SearchIndex())
    index.catch_up(connection)
    return index


def _asked(filters: Filters) -> dict[str, Span]:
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


def _offered(facts: Row) -> dict[str, Span]:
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
    if facts["latitude"] is not None:
        slack = SLACK_KM.get(facts["geo_precision"], 0)
        box = box_around(((facts["latitude"], facts["longitude"]),), slack + 0.001)
        spans |= {"latitude": box[:2]} if slack else {"latitude": box[:2], "longitude": box[2:]}
    return spans
