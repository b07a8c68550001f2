"""The stored stints, in blocks of property ids."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import timedelta

import numpy as np
from sqlalchemy import BigInteger, Connection, func, select, type_coerce

from doorstep.market.ledger import Ledger
from doorstep.market.periods import NEVER, Array
from doorstep.market.stints import STINT
from doorstep.places.place import city_key
from doorstep.store.batches import Values
from doorstep.store.schema.columns import EPOCH
from doorstep.store.schema.market import market_blocks

SIZE = 1024
_BYTES = np.dtype((np.void, STINT.itemsize))  # numpy copies plain bytes far faster than named fields


def joined(parts: Iterable[Array]) -> Array:
    return np.concatenate([np.zeros(0, _BYTES), *(part.view(_BYTES) for part in parts)]).view(STINT)


def changed_properties(connection: Connection, marks: Array) -> Array:
    """The ids of the properties whose marks differ from the stored ones, deleted ones included."""
    last = connection.scalar(select(func.max(market_blocks.c.number))) or 0
    known = np.zeros(max(len(marks), (last + 1) * SIZE), np.int64)
    for number, packed in connection.execute(select(*market_blocks.c["number", "marks"])):
        stored = np.frombuffer(packed, np.int64)
        known[number * SIZE :][: len(stored)] = stored
    return np.flatnonzero(np.pad(marks, (0, len(known) - len(marks))) != known)


def read_blocks(connection: Connection, numbers: Collection[int]) -> dict[int, Array]:
    query = select(*market_blocks.c["number", "stints"]).where(market_blocks.c.number.in_(numbers))
    return {number: np.frombuffer(packed, STINT) for number, packed in connection.execute(query)}


def blocks_reaching(connection: Connection, moment: int) -> set[int]:
    """The numbers of the blocks in which anything happens at or after a moment."""
    latest = type_coerce(market_blocks.c.latest, BigInteger)
    return set(
        connection.scalars(select(market_blocks.c.number).where(latest.is_(None) | (latest >= moment)))
    )


def last_moments(stints: Array) -> Array:
    return np.where(stints["removed_at"] == NEVER, stints["end"], stints["removed_at"])


def city_codes(ledger: Ledger) -> Array:
    """The code of each place's city, indexed by the place's code."""
    return np.array([ledger.place_code(city_key(key)) for key in ledger.places], np.int64)


def block_row(number: int, stints: Array, marks: Array, ledger: Ledger, cities: Array) -> Values:
    sources = defaultdict(list)
    for pair in np.unique(cities[stints["place"]] << 32 | stints["source"]).tolist():
        sources[ledger.places[pair >> 32]].append(pair & 0xFFFFFFFF)
    latest = int(last_moments(stints).max(initial=0))
    return {
        "number": number,
        "latest": None if latest == NEVER else EPOCH + timedelta(microseconds=latest),
        "sources": dict(sources),
        "marks": marks[number * SIZE :][:SIZE].tobytes(),
        "stints": stints.tobytes(),
    }


def sources_by_city(connection: Connection) -> dict[str, list[int]]:
    found = defaultdict(set)
    for sources in connection.scalars(select(market_blocks.c.sources)):
        for city, ids in sources.items():
            found[city].update(ids)
    return {city: sorted(ids) for city, ids in found.items()}
