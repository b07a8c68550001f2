"""Which listings a complete file lacks."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import Connection, func, select, true

from doorstep.catalog.dumps.lookalikes import key_of, sparing_key
from doorstep.catalog.dumps.sightings import REJECTED
from doorstep.store.schema.catalog import events, listings
from doorstep.store.schema.collection import sources
from doorstep.store.schema.dumps import sightings

_STREAMED = {"yield_per": 5000}


def on_market_at(connection: Connection, source: str, at: datetime | None) -> Counter[str]:
    """For each key, how many of its listings had been listed by then (or by now), and not removed."""
    latest = (
        select(events.c.kind)
        .where(events.c.listing_id == listings.c.id, events.c.at <= at if at else true())
        .order_by(events.c.at.desc(), events.c.id.desc())
        .limit(1)
    )
    query = select(listings.c.external_id).join_from(listings, sources)
    query = query.where(sources.c.name == source, latest.scalar_subquery() != "removed")
    return Counter(map(key_of, connection.scalars(query, execution_options=_STREAMED)))


def lacking(live: Counter[str], present: Iterable[tuple[str, int]], rejected: Iterable[str]) -> Counter[str]:
    """Takes the keys that are present out of `live`. A rejected row counts as present."""
    for key, count in present:
        live[key] -= count
    spared = set(rejected)
    return Counter(
        {key: count for key, count in live.items() if count > 0 and sparing_key(key) not in spared}
    )


def absent_keys(connection: Connection, source: str, source_id: int, at: datetime) -> list[str]:
    then = select(sightings.c.key).where(sightings.c.source_id == source_id, sightings.c.at == at)
    # Two files for one date may hold the same rows, so the smaller count is the safe one to go by.
    per_dump = then.add_columns(func.count().label("n")).where(sightings.c.kind == "live")
    counted = per_dump.group_by(sightings.c.key, sightings.c.dump_id).subquery()
    fewest = select(counted.c.key, func.min(counted.c.n)).group_by(counted.c.key)
    rejected = connection.scalars(then.where(REJECTED)).all()
    live = on_market_at(connection, source, at)
    return list(lacking(live, connection.execute(fewest, execution_options=_STREAMED), rejected))
