"""A made-up market that is a function of seed and time: the same at any moment, however it is reached."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from math import ceil, floor
from random import Random
from typing import Any

from doorstep.demo.listings import (
    LONGEST_SPELL_DAYS,
    RETURNS_WITHIN_DAYS,
    SimulatedListing,
    asking_price,
    draw_life,
    listing_id,
    property_id,
)
from doorstep.demo.properties import make_property
from doorstep.model import Listing, RemovalReason, Transaction

_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)  # when home 0 appears
_NEVER = datetime.max.replace(tzinfo=UTC)
_LISTING_DAYS_PER_PROPERTY = 57  # the mean of what `draw_life` draws
_FIRST_ADDED_PROPERTY = 100_000_000


class Market:
    """The simulated adverts, about `size` of them live at any moment. With size 0, only those you add."""

    def __init__(self, *, seed: int = 1, size: int = 300) -> None:
        self.seed = seed
        self._properties_per_day = size / _LISTING_DAYS_PER_PROPERTY
        self._lives: dict[int, list[SimulatedListing]] = {}
        self._added: list[int] = []
        self._last_seen: tuple[datetime, list[SimulatedListing]] | None = None

    def live(self, moment: datetime) -> list[SimulatedListing]:
        """The adverts that are live at a moment, newest first."""
        if self._last_seen is None or self._last_seen[0] != moment:
            live = [listing for listing in self.listings_between(moment, moment) if listing.is_live(moment)]
            live.sort(key=lambda listing: (listing.starts, listing.property.id), reverse=True)
            self._last_seen = moment, live
        return self._last_seen[1]

    def listings_between(self, start: datetime, end: datetime) -> Iterator[SimulatedListing]:
        """Every advert that is live at some time in a period, each with its whole timeline."""
        earliest = start - timedelta(days=RETURNS_WITHIN_DAYS + LONGEST_SPELL_DAYS)
        for number in (*self._drawn(earliest, end), *self._added):
            yield from (
                listing for listing in self._life(number) if listing.starts <= end and listing.ends > start
            )

    def listings(self, moment: datetime) -> list[tuple[int, Listing]]:
        """The live adverts as listings, each with the id of the home that it truly is."""
        return [(listing.property.id, listing.listing(moment)) for listing in self.live(moment)]

    def find(self, external_id: str, moment: datetime) -> SimulatedListing | None:
        """The advert that an id stands for at a moment, be it live or ended."""
        number = property_id(external_id)
        if number not in self._lives and number not in self._drawn(_EPOCH, moment):
            return None
        started = [each for each in self._life(number) if each.id == external_id and each.starts <= moment]
        return started[-1] if started else None

    def add(
        self,
        portal: str,
        moment: datetime,
        *,
        price: int | None = None,
        transaction: Transaction = "rent",
        same_property_as: SimulatedListing | None = None,
        **facts: Any,
    ) -> SimulatedListing:
        """List a home that stays until it is removed. `facts` are fields of `SimulatedProperty`."""
        if same_property_as:
            property, price = same_property_as.property, price or same_property_as.price_at(moment)
        else:
            number = _FIRST_ADDED_PROPERTY + len(self._added)
            property = replace(make_property(number, self._dice(number), transaction), **facts)
            self._lives[number] = []
            self._added.append(number)
        prices = ((moment, price or asking_price(property, property.worth(moment))),)
        identity = listing_id(property.id, portal)
        listing = SimulatedListing(
            portal=portal,
            id=identity,
            property=property,
            starts=moment,
            ends=_NEVER,
            outcome="unknown",
            prices=prices,
        )
        self._lives[property.id].append(listing)
        self._last_seen = None
        return listing

    def remove(
        self, listing: SimulatedListing, moment: datetime, reason: RemovalReason | None = None
    ) -> None:
        taken = "let" if listing.property.transaction == "rent" else "sold"
        self._change(self._current(listing), ends=moment, outcome=reason or taken)

    def reprice(self, listing: SimulatedListing, moment: datetime, price: int) -> None:
        listing = self._current(listing)
        earlier = (change for change in listing.prices if change[0] <= moment)
        self._change(listing, prices=(*earlier, (moment, price)))

    def put_under_offer(self, listing: SimulatedListing, moment: datetime) -> None:
        self._change(self._current(listing), under_offer_from=moment, under_offer_until=None)

    def let_offer_fall_through(self, listing: SimulatedListing, moment: datetime) -> None:
        self._change(self._current(listing), under_offer_until=moment)

    def _current(self, listing: SimulatedListing) -> SimulatedListing:
        """The market's own copy of an advert, as the caller's may predate a change."""
        life = reversed(self._lives[listing.property.id])
        return next(each for each in life if (each.id, each.starts) == (listing.id, listing.starts))

    def _change(self, listing: SimulatedListing, **changes: Any) -> None:
        life = self._lives[listing.property.id]
        life[life.index(listing)] = replace(listing, **changes)
        self._last_seen = None

    def _drawn(self, start: datetime, end: datetime) -> range:
        """The homes that may first appear in a period."""
        first, last = (
            (moment - _EPOCH) / timedelta(days=1) * self._properties_per_day for moment in (start, end)
        )
        return range(floor(first), ceil(last))

    def _dice(self, number: int) -> Random:
        return Random(self.seed << 32 | number)

    def _life(self, number: int) -> list[SimulatedListing]:
        if number not in self._lives:
            dice = self._dice(number)
            appears = _EPOCH + timedelta(days=(number + dice.random()) / self._properties_per_day)
            self._lives[number] = draw_life(make_property(number, dice), appears, dice)
        return self._lives[number]
