"""Whether what a portal shows now is an advert that is stored, going by its address, size and price."""

import re
from typing import NamedTuple

from doorstep.history.prices import is_about, price_of, said
from doorstep.model import Listing
from doorstep.model.money import Price
from doorstep.model.text import fold
from doorstep.store.rows import ListingRow

_WORD = re.compile(r"\d+|[^\W\d_]{3,}")  # shorter words are mostly abbreviations
AREA_ROUNDING = 0.03


class Likeness(NamedTuple):
    """Each is True if it agrees, False if it differs, and None if too little is said to tell."""

    address: bool | None
    size: bool | None
    price: bool | None

    @property
    def is_copy(self) -> bool:
        return False not in self and self.count(True) >= 2

    @property
    def is_same_home(self) -> bool:
        """Whether both describe one home, whatever their prices."""
        return self.is_copy or bool(self.address and self.size)

    @property
    def is_plausible(self) -> bool:
        """Whether they can be the one advert that their URL says.

        Something must agree, and little but the price may differ.
        """
        return self.count(True) >= 2 or (True in self and False not in (self.address, self.size))

    @property
    def is_contradicted(self) -> bool:
        """Whether more differs than an advertiser's edit or a misreading explains."""
        return self.count(False) >= 2 and not self.address

    @property
    def is_other_property(self) -> bool:
        return self.address is False and self.size is False and not self.price


def likeness(row: ListingRow, seen: Listing) -> Likeness:
    return Likeness(
        _same_address(row["address"], seen.address), _same_size(row, seen), _same_price(row, seen)
    )


def _same_address(one: str | None, other: str | None) -> bool | None:
    """Whether two addresses agree, or None if there is too little to tell.

    A card and a page end an address differently, so it is enough that one has the other's first line.
    """
    if not (one and other):
        return None
    one, other = fold(one), fold(other)
    lines = [
        (set(_WORD.findall(a.partition(",")[0])), set(_WORD.findall(b)))
        for a, b in ((one, other), (other, one))
    ]
    shared = [len(first) for first, whole in lines if first <= whole]
    if not shared:
        return False
    return max(shared) > 1 or None  # a single word may be a whole town


def _same_size(row: ListingRow, seen: Listing) -> bool | None:
    """Whether the sizes agree, or None if there is too little to tell.

    A count of rooms can tell two homes apart, but too many share it for it to say that they are one.
    """
    counts = ((row["bedrooms"], seen.bedrooms), (row["rooms"], seen.rooms))
    if any(a != b for a, b in counts if a is not None and b is not None):
        return False
    if row["area_m2"] and seen.area_m2:
        return abs(row["area_m2"] - seen.area_m2) <= AREA_ROUNDING * seen.area_m2
    return None


def _same_price(row: ListingRow, seen: Listing) -> bool | None:
    if row["price"] is None:
        return None
    stored = Price(row["price"], row["currency"], row["price_period"])
    price = price_of(seen, stored)
    return None if price is None else price == said(row["wordings"], "card") or is_about(price, stored)
