"""One parcel, with its signals and the advertised properties that stand on it."""

from typing import Any

from sqlalchemy import Connection, select

from doorstep.catalog.browsing_signals import signal_query
from doorstep.lists.conditions import PARCELS
from doorstep.lists.rows import parcel_columns
from doorstep.model.refusals import NotFound
from doorstep.store.schema.catalog import properties
from doorstep.store.schema.records import parcels, property_parcels, signals

MOST_SIGNALS = 500


def get_parcel(connection: Connection, parcel: int, *, owners: bool) -> dict[str, Any]:
    query = select(*parcel_columns(owners=owners)).select_from(PARCELS).where(parcels.c.id == parcel)
    if (row := connection.execute(query).mappings().first()) is None:
        raise NotFound(f"There is no parcel {parcel}.")
    on_it = signal_query(owners=owners).where(signals.c.parcel == parcel).order_by(None)
    on_it = on_it.order_by(signals.c.date.desc().nulls_last(), signals.c.id).limit(MOST_SIGNALS)
    listed = select(properties.c.id).join(property_parcels).where(property_parcels.c.parcel == parcel)
    return {
        **row,
        "signals": list(connection.execute(on_it).mappings()),
        "property_ids": list(connection.scalars(listed.where(properties.c.status != "merged"))),
    }


def parcel_under(connection: Connection, property_id: int, *, owners: bool) -> dict[str, Any] | None:
    parcel = connection.scalar(select(property_parcels.c.parcel).filter_by(property_id=property_id))
    return get_parcel(connection, parcel, owners=owners) if parcel else None
