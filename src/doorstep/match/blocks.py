"""The blocks that a listing is filed in, and those that are searched for its duplicates."""

from bisect import insort
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from hashlib import blake2b
from itertools import product
from math import cos, floor, log, radians
from typing import Any
from zlib import crc32

from sqlalchemy import Connection, Select, Table, select

from doorstep.match.sketch import Sketch
from doorstep.store.batches import Values, batches, put_rows
from doorstep.store.bulk import among

TEXT_KEYS = 2
SIZE_TOLERANCE = 0.08
PRICE_TOLERANCE = 0.05
CELL_METRES = 400
METRES_A_DEGREE = 111_200

BLOCK_SIZE = 80  # a block keeps its first listing and its newest ones
# How many listings make a block of each kind crowded. Sharing a broad key with a crowd says nothing, so such
# a block is not read. Of any other, a sample is: it holds earlier re-posts, or shows up boilerplate.
_BROAD = {"building": BLOCK_SIZE, "street": 40, "cell": 24, "place": 6}
_CROWDS = _BROAD | {
    "street price": 24,
    "price": 10,
    "door": 12,
    "reference": 8,
    "photo": 12,
    "text": 6,
    "row": 6,
}
CROWDED_SAMPLE = 4
# These fill up with unrelated homes as a market grows. One at another house number can't match, so only a
# few such are read, to show up a portal's stock titles.
_BY_CHANCE = frozenset({"cell", "place", "price", "street price"})
WITNESSES = 2

Name = tuple[Any, ...]  # its kind, then what its members share

ENTRY_BYTES = 5


def filed_under(sketch: Sketch) -> set[int]:
    return {_key(name) for name in _names(sketch, searching=False)}


def searched(sketch: Sketch) -> dict[int, str]:
    """The keys of the blocks to search for a sketch's duplicates, each with its kind."""
    return {_key(name): name[0] for name in _names(sketch, searching=True)}


def entry(listing_id: int, house_number: str = "") -> int:
    """A block's member: the id, then a byte for the house number, which is 0 if there is none."""
    return listing_id << 8 | (crc32(house_number.encode()) % 255 + 1 if house_number else 0)


def members(
    sketch: Sketch, keys: Mapping[int, str], blocks: Mapping[int, Sequence[int]]
) -> tuple[set[int], set[str]]:
    """The listings worth comparing in the searched blocks, and the kinds of block that are crowded."""
    found: set[int] = set()
    around: set[int] = set()
    crowded = set()
    for key, kind in keys.items():
        if not (block := blocks.get(key)):
            continue
        if len(block) >= _CROWDS[kind]:
            crowded.add(kind)
            block = () if kind in _BROAD else (block[0], *block[-CROWDED_SAMPLE:])
        (around if kind in _BY_CHANCE else found).update(block)
    if number := entry(0, sketch.address.number):
        elsewhere = sorted(one for one in around if one & 0xFF not in (0, number))
        around.difference_update(elsewhere[WITNESSES:])
    return {one >> 8 for one in found | around}, crowded


def _names(sketch: Sketch, *, searching: bool) -> Iterator[Name]:
    sizes = _sizes(sketch, SIZE_TOLERANCE, searching)
    if sketch.address.name:
        yield from _address_names(sketch, sizes, searching)
    if sketch.point and sketch.point[2] < CELL_METRES:
        yield from (("cell", *cell, size) for cell in _cells(sketch.point, searching) for size in sizes)
    if sketch.prices:
        close_sizes = _sizes(sketch, 0.02, searching)
        yield from (
            ("price", sketch.city, *pair) for pair in product(map(round, sketch.prices[:2]), close_sizes)
        )
        place = sketch.places[0] if sketch.places else sketch.city
        bands = _bands(log(sketch.prices[0] + 1), 2 * PRICE_TOLERANCE, searching)
        yield from (("place", place, *pair) for pair in product(bands, sizes))
    if sketch.row_key:
        yield "row", sketch.row_key, sketch.prices[:1]
    if sketch.reference:
        yield "reference", sketch.reference
    if sketch.photo_urls:
        yield "photo", sketch.photo_urls[0]
    yield from (("text", phrase) for phrase in sketch.phrases[:TEXT_KEYS])


def _address_names(sketch: Sketch, sizes: Sequence[object], searching: bool) -> Iterator[Name]:
    street, number, unit = sketch.address.short_name, sketch.address.number, sketch.address.unit
    # A street has a block of those with numbers and one of those without. Two different numbers are never
    # one home, so only a listing without one searches the first.
    numbered = {False, not number} if searching else {bool(number)}
    yield from (("street", street, *pair) for pair in product(numbered, sizes))
    if number:
        yield from (("building", street, number, size) for size in sizes)
    if unit or (number and sketch.property_type == "house"):
        yield "door", street, number, unit
    if sketch.prices:
        yield "street price", street, round(sketch.prices[0])


def _sizes(sketch: Sketch, tolerance: float, searching: bool) -> Sequence[object]:
    if sketch.area:
        return _bands(log(sketch.area + 1), 2 * tolerance, searching)
    return [f"{sketch.bedrooms} bedrooms"]


def _cells(point: list[float], searching: bool) -> Iterator[tuple[int, int]]:
    for row in _bands(point[0] * METRES_A_DEGREE, CELL_METRES, searching):
        shrink = cos(radians(row * CELL_METRES / METRES_A_DEGREE))
        for column in _bands(point[1] * METRES_A_DEGREE * shrink, CELL_METRES, searching):
            yield row, column


def _bands(value: float, width: float, searching: bool) -> list[int]:
    """The value's own band; for a search, the two that hold everything within half a width of it."""
    if not searching:
        return [floor(value / width)]
    lower = floor(value / width - 0.5)
    return [lower, lower + 1]


def _key(name: Name) -> int:
    return int.from_bytes(blake2b(ascii(name).encode(), digest_size=8).digest(), signed=True)


class Blocks:
    def __init__(self, connection: Connection, table: Table) -> None:
        self._connection, self._table = connection, table
        self.members: dict[int, list[int]] = {}  # as `entry` makes them, the oldest first
        self._changed: set[int] = set()

    def read(self, keys: Iterable[int]) -> None:
        if unread := set(keys).difference(self.members):
            self.members.update({key: [] for key in unread})
            for key, packed in self._connection.execute(_by_keys(self._table), {"keys": unread}).all():
                self.members[key] = _unpack(packed)

    def add(self, key: int, entry: int) -> None:
        block = self.members[key]
        if entry not in block:
            insort(block, entry)
            del block[1 : 1 - BLOCK_SIZE]
            self._changed.add(key)

    def remove(self, key: int, entry: int) -> None:
        block = self.members[key]
        # A full block has forgotten its older members, so it must go on looking crowded.
        if entry in block and len(block) < BLOCK_SIZE:
            block.remove(entry)
            self._changed.add(key)

    def save(self, more_columns: Callable[[int], Values] = lambda key: {}) -> None:
        changed = {key: self.members[key] for key in sorted(self._changed)}
        rows = [
            {"key": key, "entries": _pack(entries), **more_columns(key)}
            for key, entries in changed.items()
            if entries
        ]
        put_rows(self._connection, self._table, rows)
        for batch in batches(key for key, entries in changed.items() if not entries):
            self._connection.execute(self._table.delete().where(self._table.c.key.in_(batch)))


@cache
def _by_keys(table: Table) -> Select[int, bytes]:
    return select(table.c.key, table.c.entries).where(among(table.c.key, "keys"))


def _pack(entries: list[int]) -> bytes:
    return b"".join([entry.to_bytes(ENTRY_BYTES) for entry in entries])


def _unpack(packed: bytes) -> list[int]:
    return [int.from_bytes(packed[n : n + ENTRY_BYTES]) for n in range(0, len(packed), ENTRY_BYTES)]
