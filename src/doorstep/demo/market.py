"""A made-up market that is a function of seed and time: the same at any moment, however it is reached."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from math import ceil, floor
from random import Random
from typing import Any

from doorstep.demo.adverts import (
    LONGEST_SPELL_DAYS,
    RETURNS_WITHIN_DAYS,
    Advert,
    advert_id,
    asking_price,
    draw_life,
    home_id,
)
from doorstep.demo.dwellings import make_dwelling
from doorstep.model import Listing, RemovalReason, Transaction

_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)  # when home 0 appears
_NEVER = datetime.max.replace(tzinfo=UTC)
_ADVERT_DAYS_PER_HOME = 57  # the mean of what `draw_life` draws
_FIRST_ADDED_HOME = 100_000_000


class Market:
    """About `size` adverts are live at any moment. With size 0 there are only those that you add."""

    def __init__(self, *, seed: int = 1, size: int = 300) -> None:
        self.seed = seed
        self._homes_per_day = size / _ADVERT_DAYS_PER_HOME
        self._lives: dict[int, list[Advert]] = {}
        self._added: list[int] = []
        self._last_seen: tuple[datetime, list[Advert]] | None = None

    def adverts(self, moment: datetime) -> list[Advert]:
        """The adverts that are live at a moment, newest first."""
        if self._last_seen is None or self._last_seen[0] != moment:
            live = [advert for advert in self.adverts_between(moment, moment) if advert.is_live(moment)]
            live.sort(key=lambda advert: (advert.starts, advert.home.id), reverse=True)
            self._last_seen = moment, live
        return self._last_seen[1]

    def adverts_between(self, start: datetime, end: datetime) -> Iterator[Advert]:
        """Every advert that is live at some time in a period, each with its whole timeline."""
        earliest = start - timedelta(days=RETURNS_WITHIN_DAYS + LONGEST_SPELL_DAYS)
        for number in (*self._drawn(earliest, end), *self._added):
            yield from (
                advert for advert in self._life(number) if advert.starts <= end and advert.ends > start
            )

    def listings(self, moment: datetime) -> list[tuple[int, Listing]]:
        """The live adverts as listings, each with the id of the home that it truly is."""
        return [(advert.home.id, advert.listing(moment)) for advert in self.adverts(moment)]

    def find(self, external_id: str, moment: datetime) -> Advert | None:
        """The advert that an id stands for at a moment, be it live or ended."""
        number = home_id(external_id)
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
        same_home_as: Advert | None = None,
        **facts: Any,
    ) -> Advert:
        """Lists a home that stays until it is removed. `facts` are fields of `Dwelling`."""
        if same_home_as:
            home, price = same_home_as.home, price or same_home_as.price_at(moment)
        else:
            number = _FIRST_ADDED_HOME + len(self._added)
            home = replace(make_dwelling(number, self._dice(number), transaction), **facts)
            self._lives[number] = []
            self._added.append(number)
        prices = ((moment, price or asking_price(home, home.worth(moment))),)
        identity = advert_id(home.id, portal)
        advert = Advert(
            portal=portal,
            id=identity,
            home=home,
            starts=moment,
            ends=_NEVER,
            outcome="unknown",
            prices=prices,
        )
        self._lives[home.id].append(advert)
        self._last_seen = None
        return advert

    def remove(self, advert: Advert, moment: datetime, reason: RemovalReason | None = None) -> None:
        taken = "let" if advert.home.transaction == "rent" else "sold"
        self._change(self._current(advert), ends=moment, outcome=reason or taken)

    def reprice(self, advert: Advert, moment: datetime, price: int) -> None:
        advert = self._current(advert)
        earlier = (change for change in advert.prices if change[0] <= moment)
        self._change(advert, prices=(*earlier, (moment, price)))

    def put_under_offer(self, advert: Advert, moment: datetime) -> None:
        self._change(self._current(advert), under_offer_from=moment)

    def _current(self, advert: Advert) -> Advert:
        """The caller's copy may predate a change."""
        life = reversed(self._lives[advert.home.id])
        return next(each for each in life if (each.id, each.starts) == (advert.id, advert.starts))

    def _change(self, advert: Advert, **changes: Any) -> None:
        life = self._lives[advert.home.id]
        life[life.index(advert)] = replace(advert, **changes)
        self._last_seen = None

    def _drawn(self, start: datetime, end: datetime) -> range:
        """The homes that may first appear in a period."""
        first, last = ((moment - _EPOCH) / timedelta(days=1) * self._homes_per_day for moment in (start, end))
        return range(floor(first), ceil(last))

    def _dice(self, number: int) -> Random:
        return Random(self.seed << 32 | number)

    def _life(self, number: int) -> list[Advert]:
        if number not in self._lives:
            dice = self._dice(number)
            appears = _EPOCH + timedelta(days=(number + dice.random()) / self._homes_per_day)
            self._lives[number] = draw_life(make_dwelling(number, dice), appears, dice)
        return self._lives[number]
