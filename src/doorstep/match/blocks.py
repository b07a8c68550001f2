"""Stored blocks of listing ids. They are read and changed in memory, and saved in one go."""

import struct
from bisect import insort
from collections.abc import Callable, Iterable

from sqlalchemy import Connection, Table, bindparam, select

from doorstep.match.keys import BLOCK_SIZE
from doorstep.store.batches import Values, batches, execute_many, upsert


class Blocks:
    def __init__(self, connection: Connection, table: Table) -> None:
        self._connection, self._table = connection, table
        self.members: dict[int, list[int]] = {}  # the oldest first
        self._changed: set[int] = set()

    def read(self, keys: Iterable[int]) -> None:
        columns = self._table.c
        query = select(columns.key, columns.listing_ids).where(columns.key.in_(bindparam("keys")))
        for batch in batches(sorted(set(keys).difference(self.members))):
            self.members.update((key, []) for key in batch)
            for key, packed in self._connection.execute(query, {"keys": batch}).all():
                self.members[key] = unpack_ids(packed)

    def add(self, key: int, listing_id: int) -> None:
        block = self.members[key]
        if listing_id not in block:
            insort(block, listing_id)
            del block[:-BLOCK_SIZE]
            self._changed.add(key)

    def remove(self, key: int, listing_id: int) -> None:
        block = self.members[key]
        # A full block has forgotten its older members, so it must go on looking crowded.
        if listing_id in block and len(block) < BLOCK_SIZE:
            block.remove(listing_id)
            self._changed.add(key)

    def save(self, more_columns: Callable[[int], Values] = lambda key: {}) -> None:
        changed = {key: self.members[key] for key in sorted(self._changed)}
        rows = [
            {"key": key, "listing_ids": struct.pack(f"<{len(ids)}I", *ids), **more_columns(key)}
            for key, ids in changed.items()
            if ids
        ]
        if rows:
            insert = upsert(self._connection, self._table)
            replace = {"listing_ids": insert.excluded.listing_ids}
            execute_many(
                self._connection, insert.on_conflict_do_update(index_elements=["key"], set_=replace), rows
            )
        for batch in batches(key for key, ids in changed.items() if not ids):
            self._connection.execute(self._table.delete().where(self._table.c.key.in_(batch)))


def unpack_ids(packed: bytes) -> list[int]:
    return list(struct.unpack(f"<{len(packed) // 4}I", packed))
