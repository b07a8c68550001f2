"""Every saved search in memory, laid out so that a home is tested against few of them.

Arrays of bounds rule most searches out at once. For most of the others they also settle the filters
that differ from search to search: price, area, places and radius. What remains of those searches comes
in few variants, and each is tested once. Any search that is in doubt is tested whole.
"""

import math
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, get_args
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from doorstep.installation import Installation
from doorstep.model import PropertyType
from doorstep.search.checks import match
from doorstep.search.filters import Filters
from doorstep.search.geometry import EARTH_KM, box_around, haversine, pin_of
from doorstep.search.prices import bare_period, own_cents
from doorstep.search.terms import TIMES_A_MONTH, broader_places
from doorstep.search.values import Circle
from doorstep.store.rows import Facts, ListingRow
from doorstep.store.schema.alerts import searches

Mask = NDArray[np.bool_]
Slots = NDArray[np.intp]

_SETTLED: dict[str, Any] = {"places": (), "without_places": (), "near": None} | dict.fromkeys(
    ("min_price", "max_price", "min_area", "max_area")
)
_USUALLY_KNOWN: dict[str, Any] = dict.fromkeys(("transaction", "min_bedrooms", "max_bedrooms"))
_METRE = 0.001  # more than numpy's trigonometry can differ from Python's
_INDEXES: WeakKeyDictionary[Installation, "SearchIndex"] = WeakKeyDictionary()
Span = tuple[float | None, float | None]  # None: open, or unknown

# A price is `monthly` if the search names a period, and otherwise `bare`: over the country's usual one.
AXES = ("sale", "type", "furnished", "bedrooms", "rooms", "area", "monthly", "bare", "latitude", "longitude")
_TYPES = {name: number for number, name in enumerate(get_args(PropertyType))}


class _Entry(NamedTuple):
    search_id: int
    filters: Filters
    rest: Filters  # without the settled filters; equal ones are one object
    lean: Filters  # also without those that the bounds settle for a home that has their values


class SearchIndex:
    def __init__(self) -> None:
        self.revision = 0
        self._lock = threading.Lock()
        self._slots: dict[int, int] = {}  # each search's place in the arrays
        self._entries: dict[int, _Entry] = {}
        self._rests: dict[Filters, tuple[Filters, Filters]] = {}
        self._bounds = np.empty((len(AXES), 2, 0))  # NaN where open, as no comparison with it holds
        self._circles = np.empty((3, 0))
        self._anywhere = np.empty(0, bool)
        self._asks_for_estimates: set[int] = set()
        self._commuters: dict[int, int] = {}  # the owner of each slot that has a commute limit
        self._asks_for: dict[str, set[int]] = defaultdict(set)
        self._asks_within: dict[str, set[int]] = defaultdict(set)
        self._shuns: dict[str | None, set[int]] = defaultdict(set)  # None: any place
        self._shuns_within: dict[str, set[int]] = defaultdict(set)

    def catch_up(self, connection: Connection) -> None:
        """Add the searches that have changed since the index was last read.

        A removed search stays here, and is dropped when its row turns out to be missing.
        """
        query = select(*searches.c["id", "filters", "followed_listing_id", "owner_id", "revision"])
        with self._lock:
            if rows := connection.execute(query.where(searches.c.revision > self.revision)).all():
                self.update(
                    {
                        n: None if follows else Filters.from_json(data, owner_id)
                        for n, data, follows, owner_id, _ in rows
                    }
                )
                self.revision = max(row.revision for row in rows)

    def update(self, changed: Mapping[int, Filters | None]) -> None:
        """Put these searches' filters into the index.

        None stands for a search that no home matches by its filters.
        """
        slots = [self._slots.setdefault(search_id, len(self._slots)) for search_id in changed]
        added = (0, len(self._slots) - len(self._anywhere))
        self._bounds = np.pad(self._bounds, ((0, 0), (0, 0), added))
        self._circles = np.pad(self._circles, ((0, 0), added))
        self._anywhere = np.pad(self._anywhere, added)
        for slot, (search_id, filters) in zip(slots, changed.items(), strict=True):
            self._asks_for_estimates.discard(slot)
            self._commuters.pop(slot, None)
            if old := self._entries.pop(slot, None):
                for asking in self._place_sets(old.filters):
                    asking.discard(slot)
            self._anywhere[slot] = filters is not None and not filters.places
            if filters is not None:
                self._fill(slot, search_id, filters)

    def matches(
        self, facts: Facts, listings: Sequence[ListingRow]
    ) -> Iterator[tuple[int, Filters, list[str]]]:
        """Each search that the home suits, with the values that it asks about but are unknown."""
        with self._lock:
            slots, settled = self._candidates(facts)
            entries = [self._entries.get(slot) for slot in slots.tolist()]
        verdicts: dict[int, list[str] | None] = {}
        is_known = facts["transaction"] is not None and facts["bedrooms"] is not None
        for entry, is_settled in zip(entries, settled.tolist(), strict=True):
            if entry is None:
                continue
            to_test = (entry.lean if is_known else entry.rest) if is_settled else entry.filters
            if id(to_test) not in verdicts:
                verdicts[id(to_test)] = match(to_test, facts, listings)
            if (unknown := verdicts[id(to_test)]) is not None:
                yield entry.search_id, entry.filters, unknown

    def may_suit(self, facts: Facts) -> bool:
        with self._lock:
            return bool(self._candidates(facts)[0].size)

    def needs_estimate(self, facts: Facts) -> bool:
        """Whether a search that the home may otherwise suit filters by its estimate."""
        with self._lock:
            asking = self._asks_for_estimates
            return bool(asking) and not asking.isdisjoint(self._candidates(facts)[0].tolist())

    def commuters(self, facts: Facts) -> set[int]:
        """The owners of the searches that have a commute limit and that the home may suit."""
        with self._lock:
            slots = self._candidates(facts)[0].tolist() if self._commuters else []
            return {self._commuters[slot] for slot in slots if slot in self._commuters}

    def _fill(self, slot: int, search_id: int, filters: Filters) -> None:
        rest, asked = replace(filters, **_SETTLED), asked_spans(filters)
        if (shared := self._rests.get(rest)) is None:
            lean = replace(rest, **_USUALLY_KNOWN)
            lean = self._rests.setdefault(lean, (lean, lean))[0]
            shared = self._rests.setdefault(rest, (rest, lean))
        self._entries[slot] = _Entry(search_id, filters, *shared)
        self._bounds[:, :, slot] = [asked.get(axis, (None, None)) for axis in AXES]
        self._circles[:, slot] = filters.near or np.nan
        if filters.asks_for_estimates:
            self._asks_for_estimates.add(slot)
        if filters.owner_id:
            self._commuters[slot] = filters.owner_id
        for asking in self._place_sets(filters):
            asking.add(slot)

    def _place_sets(self, filters: Filters) -> list[set[int]]:
        within = [self._asks_within[key] for key in broader_places(filters.places)]
        within += [self._shuns_within[key] for key in broader_places(filters.without_places)]
        shunned = (*filters.without_places, None) if filters.without_places else ()
        return (
            within + [self._asks_for[key] for key in filters.places] + [self._shuns[key] for key in shunned]
        )

    def _candidates(self, facts: Facts) -> tuple[Slots, Mask]:
        """The searches that the home may suit, and whether it surely passes their settled filters."""
        offered = offered_spans(facts)
        possible, in_place = self._by_place(facts["place_key"])
        for axis, (least, most) in offered.items():
            if least is not None:
                low, high = self._bounds[AXES.index(axis)]
                possible &= ~((low > most) | (high < least))
        slots = np.flatnonzero(possible)
        outside, settled = self._by_circle(facts, slots)
        settled &= in_place[slots]
        for axis in ("monthly", "bare", "area"):
            settled &= self._surely_within(axis, offered.get(axis, (None, None)), slots)
        return slots[~outside], settled[~outside]

    def _by_place(self, place: str | None) -> tuple[Mask, Mask]:
        """Two masks over the searches: those whose places may hold the home, and those that surely do."""
        surely = self._anywhere.copy()
        if place is None:
            surely[_slots(self._shuns.get(None))] = False
            return np.ones_like(surely), surely
        around = (place, *broader_places((place,)))
        for key in around:
            surely[_slots(self._asks_for.get(key))] = True
        for key in around:
            surely[_slots(self._shuns.get(key))] = False
        possibly = surely.copy()
        possibly[_slots(self._asks_within.get(place))] = True
        surely[_slots(self._shuns_within.get(place))] = False
        return possibly, surely

    def _by_circle(self, facts: Facts, slots: Slots) -> tuple[Mask, Mask]:
        """Two masks over `slots`: the searches whose circle surely excludes the home, and surely doesn't."""
        circles = Circle(*self._circles[:, slots])
        if not (pin := pin_of(facts)):
            return np.zeros(len(slots), bool), np.isnan(self._circles[2, slots])
        chord = np.sqrt(haversine(np, circles, *pin[0]))
        beyond = 2 * EARTH_KM * np.arcsin(np.minimum(chord, 1)) - circles.km
        doubt = pin[1] + _METRE
        return beyond > doubt, ~(beyond > -doubt)

    def _surely_within(self, axis: str, span: Span, slots: Slots) -> Mask:
        (least, most), (low, high) = span, self._bounds[AXES.index(axis)][:, slots]
        within: Mask = np.isnan(low) & np.isnan(high) if least is None else ~((low > least) | (high < most))
        return within


def _slots(slots: set[int] | None) -> Slots:
    return np.fromiter(slots or (), np.intp)


def search_index(connection: Connection, installation: Installation) -> SearchIndex:
    """Return this process's index, brought up to date.

    Call it at start-up too, so that no alert waits for it to load.
    """
    index = _INDEXES.setdefault(installation, SearchIndex())
    index.catch_up(connection)
    return index


def asked_spans(filters: Filters) -> dict[str, Span]:
    """The range that a search asks for on each axis. A home whose own range misses one can't match."""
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
    if (cents := own_cents(facts)) is not None:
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
