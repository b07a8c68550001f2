"""The ordinary ways in which a simulated portal can misbehave. Any of them can be on at once."""

import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from random import Random
from typing import Literal

from doorstep.demo.listings import SimulatedListing

_LINK = re.compile(r"/property/(\d+)/([^\"?<\s]+)")
_POSTING = 10**9  # what each re-post or redesign adds to an advert's id


@dataclass
class Habits:
    """One portal's switches for misbehaving. `portals["keyring"].habits.token = "query"` turns one on."""

    token: Literal["query", "path", "semicolon"] | None = None  # where each link carries a click token
    shuffles: bool = False  # each request gets the results in another order
    most_pages: int | None = None  # no more are shown, whatever the total
    hiccups: int = 0  # this many requests for a page past the first are told that there are no results
    cached_at: datetime | None = None  # results are as they were then, while adverts' pages are current
    serves_another: bool = False  # an ended advert's URL gives the newest advert
    dice: Random = field(default_factory=lambda: Random(1))
    _bumps: dict[str, datetime] = field(default_factory=dict)
    _slugs: dict[str, str] = field(default_factory=dict)
    _reposts: dict[str, int] = field(default_factory=dict)
    _redesigns: int = 0

    def bump(self, listing: SimulatedListing, moment: datetime) -> None:
        """Lift an advert above everything that is listed up to this moment."""
        self._bumps[listing.id] = moment + timedelta(milliseconds=1)

    def edit_slug(self, listing: SimulatedListing, slug: str) -> None:
        self._slugs[listing.id] = slug

    def repost(self, listing: SimulatedListing) -> None:
        """Give an advert a new id, to which the old one redirects."""
        self._reposts[listing.id] = self._reposts.get(listing.id, 0) + 1

    def redesign(self) -> None:
        """Give every advert a new id, to which the old one redirects."""
        self._redesigns += 1

    def in_order(self, live: list[SimulatedListing]) -> list[SimulatedListing]:
        if self.shuffles:
            return self.dice.sample(live, len(live))
        return sorted(live, key=lambda one: self._bumps.get(one.id, one.starts), reverse=True)

    def public_id(self, listing_id: str) -> str:
        return str(int(listing_id) + _POSTING * (self._redesigns + self._reposts.get(listing_id, 0)))

    def with_links(self, text: str) -> str:
        """A page or a path, with its links to adverts as the portal spells them."""
        spelt: dict[str, str] = {}
        return _LINK.sub(lambda link: spelt.setdefault(link[1], self._link(link[1], link[2])), text)

    def _link(self, listing_id: str, slug: str) -> str:
        path = f"/property/{self.public_id(listing_id)}/{self._slugs.get(listing_id, slug)}"
        if self.token is None:
            return path
        mark = {"query": "?click=", "path": "/", "semicolon": ";visit="}[self.token]
        return f"{path}{mark}{self.dice.getrandbits(64):016x}"


def first_id(public_id: str) -> str:
    """The id that the market knows an advert by."""
    return str(int(public_id) % _POSTING)
