"""Stored blocks of listings. They are read and changed in memory, and saved in one go."""

from bisect import insort
from collections.abc import Callable, Iterable
from functools import cache

from sqlalchemy import Connection, Select, Table, bindparam, select

from doorstep.match.keys import BLOCK_SIZE
from doorstep.store.batches import Values, batches, put_rows

ENTRY_BYTES = 5


class Blocks:
    def __init__(self, connection: Connection, table: Table) -> None:
        self._connection, self._table = connection, table
        self.members: dict[int, list[int]] = {}  # as `keys.entry` makes them, the oldest first
        self._changed: set[int] = set()

    def read(self, keys: Iterable[int]) -> None:
        for batch in batches(sorted(set(keys).difference(self.members))):
            self.members.update((key, []) for key in batch)
            for key, packed in self._connection.execute(_by_keys(self._table), {"keys": batch}).all():
                self.members[key] = _unpack(packed)

    def add(self, key: int, entry: int) -> None:
        block = self.members[key]
        if entry not in block:
            insort(block, entry)
            del block[:-BLOCK_SIZE]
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
    return select(table.c.key, table.c.entries).where(table.c.key.in_(bindparam("keys")))


def _pack(entries: list[int]) -> bytes:
    return b"".join([entry.to_bytes(ENTRY_BYTES) for entry in entries])


def _unpack(packed: bytes) -> list[int]:
    return [int.from_bytes(packed[n : n + ENTRY_BYTES]) for n in range(0, len(packed), ENTRY_BYTES)]
