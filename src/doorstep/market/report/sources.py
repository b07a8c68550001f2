"""Where a place's figures come from."""

from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from doorstep.market.batches import PLACE_KEY
from doorstep.market.ledger import read_ledger
from doorstep.market.periods import DAY, day_of
from doorstep.market.places import within
from doorstep.store.schema.collect import sources
from doorstep.store.schema.history import listings, properties


class Source(NamedTuple):
    name: str
    kind: str
    listings: int
    days: list[date]  # on which it was collected


def sources_of(connection: Connection, place_key: str, until: date) -> list[Source]:
    """The sources that had listings in a place by the end of a day, the largest first."""
    before = datetime.combine(until + timedelta(days=1), time(), UTC)
    query = (
        select(sources.c.id, sources.c.name, sources.c.kind, func.count())
        .select_from(listings.join(sources).join(properties, listings.c.property_id == properties.c.id))
        .where(within(PLACE_KEY, place_key), listings.c.first_seen_at < before)
        .group_by(*sources.c["id", "name", "kind"])
        .order_by(func.count().desc(), sources.c.name)
    )
    collected = read_ledger(connection).collected_days
    return [
        Source(
            name, kind, count, [day for n in collected.get(str(key), ()) if (day := day_of(n * DAY)) <= until]
        )
        for key, name, kind, count in connection.execute(query)
    ]
