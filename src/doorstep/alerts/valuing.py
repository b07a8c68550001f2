"""Estimates for the homes that alerts are about, worked out with no lock held and for a moment at most."""

from collections.abc import Collection

from sqlalchemy import Connection, select

from doorstep.alerts.homes import load_properties
from doorstep.alerts.index import search_index
from doorstep.market.valuation import refresh_estimates
from doorstep.store.home import Home
from doorstep.store.schema.alerts import searches
from doorstep.store.schema.catalog import events, listings, properties
from doorstep.store.schema.market import estimates

MOMENT_SECONDS = 0.2

_NEWS = (
    select(events.c.id, listings.c.property_id)
    .select_from(events.join(listings).join(properties))
    .where(~events.c.silent)
)


def value_for_alerts(home: Home, event_ids: Collection[int]) -> list[int]:
    """Blocks. Returns the events that must wait a turn, as a search goes by an estimate that isn't made yet.

    Any other home that there was no time for is told without one.
    """
    with home.db.read() as connection:
        needed, welcome = _homes_to_value(connection, home, event_ids)
    if not (needed or welcome):
        return []
    refresh_estimates(home, among=needed or welcome, seconds=MOMENT_SECONDS)
    unvalued = _NEWS.outerjoin(estimates, estimates.c.property_id == properties.c.id).where(
        events.c.id.in_(event_ids),
        properties.c.id.in_(needed),
        estimates.c.revision.is_distinct_from(properties.c.revision),
    )
    with home.db.read() as connection:
        return list(connection.scalars(unvalued))


def _homes_to_value(
    connection: Connection, home: Home, event_ids: Collection[int]
) -> tuple[set[int], set[int]]:
    """Those that a search filters by their estimate, and those whose message may show it."""
    index = search_index(connection, home)
    if not index.revision:  # nobody has ever saved a search
        return set(), set()
    ids = {row.property_id for row in connection.execute(_NEWS.where(events.c.id.in_(event_ids)))}
    homes = {n: one.facts for n, one in load_properties(connection, ids).items()}
    followed = (
        select(listings.c.property_id).join_from(searches, listings).where(listings.c.property_id.in_(ids))
    )
    wanted = {n for n, facts in homes.items() if index.may_suit(facts)}.union(connection.scalars(followed))
    needed = {n for n in wanted if index.needs_estimate(homes[n])}
    return needed, {n for n in wanted if homes[n]["status"] == "active"}
