"""Rows that have no id, and share a content key: which of them is which from one file to the next."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from decimal import Decimal
from itertools import count
from typing import NamedTuple

from doorstep.model import Listing
from doorstep.model.listing import split_content_id

_WORDS_PART = len("row-") + 12


class Known(NamedTuple):
    """A stored look-alike."""

    stated: Listing
    live: bool


def is_content_key(key: str) -> bool:
    return split_content_id(numbered(key, 1)) is not None


def numbered(key: str, number: int) -> str:
    return f"{key}-{number}"


def key_of(external_id: str) -> str:
    """The key that a listing's sightings are filed under: its content key, or else its external id."""
    return found[0] if (found := split_content_id(external_id)) else external_id


def sparing_key(key: str) -> str:
    """The key that a rejected row is filed under: a content key's words only, as its figures may be bad."""
    return key[:_WORDS_PART] if is_content_key(key) else key


def deal(key: str, rows: Sequence[Listing], known: Mapping[str, Known]) -> list[str]:
    """An external id for each of a file's look-alikes. Equal prices pair first, then the nearest."""
    dealt: dict[int, str] = {}
    free = dict(sorted(known.items(), key=lambda item: (not item[1].live, len(item[0]), item[0])))
    if free:
        for likeness in (_price_and_attributes, _price):
            _pair_equal(rows, free, dealt, likeness)
        for live in (True, False):
            _pair_nearest(rows, {name: one for name, one in free.items() if one.live == live}, dealt)
    unused = (name for number in count(1) if (name := numbered(key, number)) not in known)
    return [dealt.get(index) or next(unused) for index in range(len(rows))]


def _pair_equal(
    rows: Sequence[Listing],
    free: dict[str, Known],
    dealt: dict[int, str],
    likeness: Callable[[Listing], Hashable],
) -> None:
    waiting: defaultdict[Hashable, deque[str]] = defaultdict(deque)
    for name, one in free.items():
        waiting[likeness(one.stated)].append(name)
    for index, row in enumerate(rows):
        if index not in dealt and (names := waiting.get(likeness(row))):
            dealt[index] = names.popleft()
            del free[dealt[index]]


def _pair_nearest(rows: Sequence[Listing], free: Mapping[str, Known], dealt: dict[int, str]) -> None:
    names = list(free)
    new = sorted((_price(row), index) for index, row in enumerate(rows) if index not in dealt)
    old = sorted((_price(free[name].stated), index) for index, name in enumerate(names))
    # The shorter side chooses, so that what is left over is what is furthest from any partner.
    choosers, choices = (new, old) if len(new) <= len(old) else (old, new)
    for price, index in choosers:
        above = bisect_left(choices, (price, 0))
        near = [at for at in (above - 1, above) if 0 <= at < len(choices)]
        _, chosen = choices.pop(min(near, key=lambda at: abs(choices[at][0] - price)))
        row, name = (index, chosen) if choosers is new else (chosen, index)
        dealt[row] = names[name]


def _price(listing: Listing) -> Decimal:
    return round(listing.price or Decimal(0), 2)


def _price_and_attributes(listing: Listing) -> Hashable:
    return _price(listing), frozenset(listing.attributes.items())
