"""Many documents at once, as each waits for a disk or a bucket."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from sqlalchemy import Connection, func, select

from doorstep.store.copy import Report
from doorstep.store.schema.collect import documents

T = TypeVar("T")

THREADS = 8
MOST_IN_HAND, MOST_BYTES_IN_HAND = 64, 32_000_000


def document_sizes(connection: Connection) -> dict[str, int]:
    """By hash."""
    query = select(documents.c.hash, func.max(documents.c.size)).group_by(documents.c.hash)
    return dict(connection.execute(query).all())


def side_by_side(handle: Callable[[str], T], sizes: Mapping[str, int], report: Report) -> Iterator[T]:
    """Yields `handle(name)` for each name in `sizes`, in order."""
    done = 0
    with ThreadPoolExecutor(THREADS) as threads:
        for group in _groups(sizes):
            report(done, len(sizes))
            yield from threads.map(handle, group)
            done += len(group)


def _groups(sizes: Mapping[str, int]) -> Iterator[list[str]]:
    group: list[str] = []
    held = 0
    for name, size in sizes.items():
        if len(group) == MOST_IN_HAND or held + size > MOST_BYTES_IN_HAND:
            yield group
            group, held = [], 0
        group.append(name)
        held += size
    yield group
