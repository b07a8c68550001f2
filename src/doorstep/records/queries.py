"""Stored signals, their files and their documents, for people to look at."""

import datetime as dt
from collections.abc import Collection
from decimal import Decimal
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

from sqlalchemy import ColumnElement, Connection, Select, Text, cast, exists, func, literal, select

from doorstep.model.errors import NotFound
from doorstep.model.signal import SignalKind
from doorstep.records.counties import EXTRACT, find_county
from doorstep.store.cursors import ResultPage, newest_rows
from doorstep.store.rows import fetch, fetch_one
from doorstep.store.schema.collect import documents, runs, sources
from doorstep.store.schema.records import counties, parcels, record_files, signals
from doorstep.store.schema.work import work

State = Literal["pending", "matched", "review", "unmatched", "dismissed"]

_STATED = ("external_id", "kind", "date", "amount", "address", "stated_parcel_id", "case_number")
_FOUND = ("parcel", "confidence", "document_id", "row", "state", "reason", "evidence")
_IS_DUE = exists().where(work.c.kind == EXTRACT, work.c.subject == record_files.c.id, ~work.c.dead)
_FILES = (
    select(record_files, *documents.c["url", "hash", "size", "landed_at"], counties.c.corrections)
    .add_columns(*runs.c["outcome", "message", "counts"], counties.c.name.label("county"))
    .add_columns(sources.c.name.label("source"), _IS_DUE.label("is_due"))
    .join_from(record_files, documents)
    .join(counties)
    .join(sources, sources.c.id == record_files.c.source_id)
    .outerjoin(runs, runs.c.id == record_files.c.run_id)
    .order_by(record_files.c.id)
)


class SignalFilter(NamedTuple):
    """Which signals. By default, all."""

    county: str | None = None
    kind: SignalKind | None = None
    states: Collection[State] = ()
    document_id: int | None = None
    open_only: bool = False


WAITING = SignalFilter(states=("review", "unmatched"), open_only=True)


class SignalRow(TypedDict):
    signal_id: int
    source: str
    county: str
    external_id: str | None
    kind: SignalKind
    status: str | None
    closed: bool
    date: dt.date | None
    amount: Decimal | None
    address: str | None
    stated_parcel_id: str | None
    case_number: str | None
    parties: NotRequired[list[dict[str, str]]]  # only for those who may see owners' details
    state: State
    reason: str | None
    parcel: int | None
    parcel_id: str | None
    confidence: float | None
    evidence: list[dict[str, Any]] | None
    document: str
    document_id: int
    row: int | None


class FileRow(TypedDict):
    """A file of records, with its document, its county and how its latest reading went."""

    id: int
    source_id: int
    holds: str
    waiting: str | None
    columns: dict[str, str] | None
    report: dict[str, Any] | None  # a collect.report.Report
    complete: bool | None
    undone_at: dt.datetime | None
    is_due: bool  # it is being read, or will be
    source: str
    landed_at: dt.datetime
    document_id: int
    url: str
    hash: str
    county_id: int
    county: str
    corrections: dict[str, dict[str, str]]
    run_id: int | None
    outcome: str | None
    message: str | None
    counts: dict[str, int] | None


def document_name(*, owners: bool) -> ColumnElement[str]:
    """The SQL for a document's name. Without `owners` it is a number, as filings are named after parties."""
    return (documents.c.url if owners else literal("document ") + cast(documents.c.id, Text)).label(
        "document"
    )


def signal_query(*, owners: bool) -> Select[*tuple[Any, ...]]:
    """Select signals with their parcel and document, and their parties only if `owners`."""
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
    connection: Connection, wanted: SignalFilter, *, owners: bool, after: int = 0, limit: int = 100
) -> list[SignalRow]:
    query = signal_query(owners=owners).where(signals.c.id > after, *_conditions(connection, wanted))
    return fetch(connection, SignalRow, query.limit(limit))


def get_signal(connection: Connection, signal_id: int, *, owners: bool) -> SignalRow:
    if row := fetch_one(connection, SignalRow, signal_query(owners=owners).where(signals.c.id == signal_id)):
        return row
    raise NotFound(f"There is no signal {signal_id}.")


def count_states(connection: Connection, wanted: SignalFilter) -> dict[str, int]:
    query = select(signals.c.state, func.count()).where(*_conditions(connection, wanted))
    return dict(connection.execute(query.group_by(signals.c.state)).all())


def _conditions(connection: Connection, wanted: SignalFilter) -> list[ColumnElement[bool]]:
    county_id = wanted.county and find_county(connection, wanted.county)["id"]
    given = {"county_id": county_id, "kind": wanted.kind, "document_id": wanted.document_id}
    states = [signals.c.state.in_(wanted.states)] if wanted.states else []
    still_open: list[ColumnElement[bool]] = [signals.c.closed_as.is_(None)] if wanted.open_only else []
    return states + still_open + [signals.c[name] == value for name, value in given.items() if value]


def find_files(connection: Connection, file_ids: Collection[int]) -> list[FileRow]:
    wanted = set(file_ids)
    query = _FILES.where(record_files.c.id.between(min(wanted, default=0), max(wanted, default=0)))
    return [row for row in fetch(connection, FileRow, query) if row["id"] in wanted]


def get_file(connection: Connection, file_id: int) -> FileRow:
    if row := fetch_one(connection, FileRow, _FILES.where(record_files.c.id == file_id)):
        return row
    raise NotFound(f"There is no load {file_id}.")


def latest_files(
    connection: Connection, cursor: str | None, limit: int, source: str | None = None
) -> ResultPage[FileRow]:
    query = _FILES.where(sources.c.name == source) if source else _FILES
    return newest_rows(connection, FileRow, query.order_by(None), record_files.c.id, cursor, limit)


def get_document(connection: Connection, document_id: int) -> FileRow:
    """The file of records with this document id. Any other kind of document is `NotFound`."""
    row = fetch_one(connection, FileRow, _FILES.where(documents.c.id == document_id))
    if row is None:
        raise NotFound(f"There is no document {document_id}.")
    return row
