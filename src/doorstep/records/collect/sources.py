"""Sources of records that are collected on a schedule."""

from datetime import datetime
from typing import Any, TypedDict

from sqlalchemy import ColumnElement, Connection, select

from doorstep.alerts.source_notices import forget_source_trouble
from doorstep.history.listings import source_ids
from doorstep.model import Remedy
from doorstep.model.errors import NotFound
from doorstep.records.counties import COLLECT, EXTRACT
from doorstep.store import work
from doorstep.store.batches import Values, upsert
from doorstep.store.database import lock_catalog
from doorstep.store.rows import fetch
from doorstep.store.schema.collect import runs, sources
from doorstep.store.schema.records import counties, record_files, record_sources


class RecordSourceRow(TypedDict):
    id: int
    source_id: int
    name: str
    county_id: int
    county: str
    holds: str
    url: str
    every_seconds: float
    profile: dict[str, Any]
    ended_at: datetime | None  # this and the next two are of its last run
    outcome: str | None
    message: str | None


def save_source(connection: Connection, name: str, values: Values, now: datetime) -> None:
    """Store a scheduled source in place of any of the same name, and make it due."""
    lock_catalog(connection)
    source_id = source_ids(connection, [name], "records", now)[name]
    insert = upsert(connection, record_sources).values(source_id=source_id, **values)
    connection.execute(insert.on_conflict_do_update(index_elements=["source_id"], set_=values))
    work.enqueue(connection, COLLECT, [source_named(connection, name)["id"]], now)


def find_sources(connection: Connection, *conditions: ColumnElement[bool]) -> list[RecordSourceRow]:
    last = select(runs).where(runs.c.source_id == sources.c.id, runs.c.kind == "collect")
    last = last.order_by(runs.c.id.desc()).limit(1)
    ending = (
        last.with_only_columns(column).scalar_subquery().label(column.name)
        for column in runs.c["ended_at", "outcome", "message"]
    )
    query = select(record_sources, sources.c.name, counties.c.name.label("county"), *ending)
    query = (
        query.join_from(record_sources, sources).join(counties).where(*conditions).order_by(sources.c.name)
    )
    return fetch(connection, RecordSourceRow, query)


def source_named(connection: Connection, name: str) -> RecordSourceRow:
    if not (found := find_sources(connection, sources.c.name == name)):
        raise NotFound(
            f"There is no records source '{name}'.",
            Remedy("Check its name among the sources.", in_terminal="See: doorstep records sources"),
        )
    return found[0]


def remove_source(connection: Connection, name: str, now: datetime) -> None:
    """Stop collecting a source. What it has brought stays."""
    lock_catalog(connection)
    source = source_named(connection, name)
    connection.execute(record_sources.delete().filter_by(id=source["id"]))
    forget_source_trouble(connection, source["source_id"], now)
    work.take_over(connection, COLLECT, [source["id"]])


def extract_again(connection: Connection, name: str | None, now: datetime) -> list[int]:
    """Ask for a source's stored files to be read again; with no name, those that are waiting."""
    lock_catalog(connection)
    which = record_files.c.waiting.is_not(None) if name is None else sources.c.name == name
    file_ids = list(
        connection.scalars(select(record_files.c.id).filter_by(undone_at=None).join(sources).where(which))
    )
    if name is not None and not file_ids:
        raise NotFound(f"No files of records came from a source named '{name}'.")
    work.enqueue(connection, EXTRACT, file_ids, now)
    return file_ids


def unread_files(connection: Connection, source_id: int) -> list[int]:
    return list(
        connection.scalars(
            select(record_files.c.id).filter_by(source_id=source_id, run_id=None, undone_at=None)
        )
    )
