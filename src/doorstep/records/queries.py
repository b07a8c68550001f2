"""Stored signals, their files and their documents, for people to look at."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, Text, cast, func, literal, select

from doorstep.model.errors import NotFound
from doorstep.store.batches import Row
from doorstep.store.schema.collect import documents, rejects, runs, sources
from doorstep.store.schema.records import counties, parcels, record_files, signals

UNPLACED = signals.c.state.in_(("review", "unmatched"))

_STATED = ("external_id", "kind", "date", "amount", "address", "stated_parcel_id", "case_number")
_FOUND = ("parcel", "confidence", "document_id", "row", "state", "reason", "evidence")


def document_name(*, owners: bool) -> ColumnElement[str]:
    """A filing is often named after its parties."""
    return (documents.c.url if owners else literal("document ") + cast(documents.c.id, Text)).label(
        "document"
    )


def signal_query(*, owners: bool) -> Select[*tuple[Any, ...]]:
    """Its parties are owners' details."""
    return (
        select(signals.c.id.label("signal_id"), *signals.c[_STATED], *signals.c[_FOUND], parcels.c.parcel_id)
        .add_columns(func.coalesce(signals.c.closed_as, signals.c.status).label("status"))
        .add_columns(signals.c.closed_as.is_not(None).label("closed"), counties.c.name.label("county"))
        .add_columns(document_name(owners=owners), sources.c.name.label("source"))
        .add_columns(*([signals.c.parties] if owners else []))
        .join_from(signals, counties)
        .join(documents, documents.c.id == signals.c.document_id)
        .join(sources, sources.c.id == signals.c.source_id)
        .outerjoin(parcels, parcels.c.id == signals.c.parcel)
        .order_by(signals.c.id)
    )


def find_signals(
    connection: Connection, *conditions: ColumnElement[bool], owners: bool, after: int = 0, limit: int = 100
) -> list[Row]:
    query = signal_query(owners=owners).where(signals.c.id > after, *conditions).limit(limit)
    return list(connection.execute(query).mappings())


def get_signal(connection: Connection, signal_id: int, *, owners: bool) -> Row:
    if not (found := find_signals(connection, signals.c.id == signal_id, owners=owners)):
        raise NotFound(f"There is no signal {signal_id}.")
    return found[0]


def count_states(connection: Connection, *conditions: ColumnElement[bool]) -> dict[str, int]:
    query = select(signals.c.state, func.count()).where(*conditions).group_by(signals.c.state)
    return {row[0]: row[1] for row in connection.execute(query)}


def file_query() -> Select[*tuple[Any, ...]]:
    """Each file with how its latest reading went."""
    return (
        select(record_files, *documents.c["url", "hash", "size", "landed_at"])
        .add_columns(*runs.c["outcome", "message", "counts"], counties.c.name.label("county"))
        .join_from(record_files, documents)
        .join(counties)
        .outerjoin(runs, runs.c.id == record_files.c.run_id)
        .order_by(record_files.c.id)
    )


def find_files(connection: Connection, file_ids: Collection[int]) -> list[Row]:
    wanted = set(file_ids)
    query = file_query().where(record_files.c.id.between(min(wanted, default=0), max(wanted, default=0)))
    return [row for row in connection.execute(query).mappings() if row["id"] in wanted]


def get_document(connection: Connection, document_id: int) -> Row:
    """Only a file of records: no other document is served."""
    row = connection.execute(file_query().where(documents.c.id == document_id)).mappings().first()
    if row is None:
        raise NotFound(f"There is no document {document_id}.")
    return row


def first_rejects(connection: Connection, run_id: int, limit: int) -> list[Row]:
    query = (
        select(*rejects.c["row", "reason"]).filter_by(run_id=run_id, closed_at=None).order_by(rejects.c.row)
    )
    return list(connection.execute(query.limit(limit)).mappings())
