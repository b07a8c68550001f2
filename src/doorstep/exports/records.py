"""Signals and their events, as tables."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Select, literal, select

from doorstep.exports.table import Column, Row, Table
from doorstep.store.schema.collect import documents, sources
from doorstep.store.schema.records import counties, parcels, signal_events, signals

SIGNALS = [
    *map(Column, ("external_id", "kind", "status")),
    Column("date", "date"),
    Column("amount", "number"),
    *map(Column, ("county", "address", "stated_parcel_id")),
    Column("parties", "list"),
    *map(Column, ("case_number", "parcel_id")),
    Column("confidence", "number"),
    Column("document"),
    *(Column(name, "integer") for name in ("document_id", "row", "signal_id")),
    Column("closed", "boolean"),
    *map(Column, ("state", "reason", "source")),
]
OF_A_MATCH = [
    Column("signal_id", "integer"),
    *map(Column, ("county", "parcel_id")),
    Column("confidence", "number"),
    Column("document"),
    Column("document_id", "integer"),
]


def signal_table(rows: Iterable[Row], *, flat: bool) -> Table:
    """In a cell, a party is written `role: name`."""
    if flat:
        rows = (
            {**row, "parties": [f"{one['role']}: {one['name']}" for one in row["parties"]]} for row in rows
        )
    return Table("signals", SIGNALS, rows)


def match_events() -> Select[*tuple[Any, ...]]:
    return (
        select(
            literal("signal_matched").label("kind"),
            *signal_events.c["at", "signal_id", "confidence", "document_id"],
        )
        .add_columns(signal_events.c.at.label("recorded_at"), signals.c.external_id, parcels.c.parcel_id)
        .add_columns(
            sources.c.name.label("source"), counties.c.name.label("county"), documents.c.url.label("document")
        )
        .join_from(signal_events, signals)
        .join(parcels, parcels.c.id == signal_events.c.parcel)
        .join(counties, counties.c.id == parcels.c.county_id)
        .join(sources, sources.c.id == signals.c.source_id)
        .join(documents, documents.c.id == signal_events.c.document_id)
        .order_by(signal_events.c.at, signal_events.c.id)
    )
