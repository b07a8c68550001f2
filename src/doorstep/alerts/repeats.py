"""Which alerts probably repeat one that their destination has had."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from doorstep.search.properties import Property, load_properties
from doorstep.search.twins import probable_twins
from doorstep.store.schema.alerts import deliveries
from doorstep.store.schema.history import listings, properties

_TOLD = (
    select(listings.c.property_id)
    .select_from(deliveries.join(listings).join(properties, properties.c.id == listings.c.property_id))
    .where(deliveries.c.status == "sent", deliveries.c.happened_at >= properties.c.on_market_since)
)


def probable_repeats(
    connection: Connection, destination_id: int, property_ids: Sequence[int]
) -> dict[int, Property]:
    """Map each of these homes to a probable duplicate that the destination is told of first.

    `property_ids` are in the order of sending.
    """
    twins = probable_twins(connection, set(property_ids))
    if not twins:
        return {}
    others = {n for found in twins.values() for n in found}
    query = _TOLD.where(deliveries.c.destination_id == destination_id, listings.c.property_id.in_(others))
    told, first = set(connection.scalars(query)), {}
    for property_id in property_ids:
        if earlier := [n for n in twins.get(property_id, ()) if n in told]:
            first[property_id] = earlier[0]
        told.add(property_id)
    loaded = load_properties(connection, set(first.values()))
    return {n: loaded[twin] for n, twin in first.items()}
