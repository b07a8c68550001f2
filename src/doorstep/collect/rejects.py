"""Records that failed validation, kept with their reasons."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import TypedDict

import orjson
from sqlalchemy import Connection, select

from doorstep.model import Reject
from doorstep.store.batches import batches, update_rows, upsert
from doorstep.store.cursors import ResultPage, newest_rows
from doorstep.store.erasures import Erased, load_erased
from doorstep.store.rows import fetch
from doorstep.store.schema.collect import rejects, sources

_REJECTS = select(rejects, sources.c.name.label("source")).join_from(rejects, sources)


class RejectRow(TypedDict):
    id: int
    key: str
    source: str
    source_id: int | None
    run_id: int | None
    document_id: int | None
    external_id: str | None
    row: int | None
    sheet_row: int | None
    reason: str
    raw_values: dict[str, str]
    created_at: datetime
    closed_at: datetime | None


def keep_rejects(
    connection: Connection,
    found: Sequence[Reject],
    now: datetime,
    *,
    source_id: int,
    run_id: int | None,
    document_id: int | None,
) -> None:
    """Store rejected records with their reasons.

    A record that is met again keeps its row, which is open and points to the latest meeting.
    """
    origin = {"source_id": source_id, "run_id": run_id, "document_id": document_id, "created_at": now}
    erased = load_erased(connection) if found else Erased()
    rows = [
        origin
        | {"key": reject_key(source_id, reject), "external_id": reject.external_id, "row": reject.row}
        | {"sheet_row": reject.sheet_row, "reason": _storable(reject.reason), "raw_values": _values(reject)}
        for reject in found
        if not erased.bars_reject(reject)
    ]
    if rows:
        insert = upsert(connection, rejects)
        again = {
            name: insert.excluded[name] for name in ("run_id", "document_id", "row", "sheet_row", "closed_at")
        }
        distinct = list({row["key"]: row for row in rows}.values())
        connection.execute(insert.on_conflict_do_update(index_elements=["key"], set_=again), distinct)


def find_rejects(connection: Connection, keys: Collection[str]) -> dict[str, RejectRow]:
    return {
        row["key"]: row
        for batch in batches(keys)
        for row in fetch(connection, RejectRow, _REJECTS.where(rejects.c.key.in_(batch)))
    }


def open_rejects(connection: Connection, cursor: str | None = None, limit: int = 50) -> ResultPage[RejectRow]:
    query = _REJECTS.where(rejects.c.closed_at.is_(None))
    return newest_rows(connection, RejectRow, query, rejects.c.id, cursor, limit)


def first_rejects(connection: Connection, run_id: int | None, limit: int) -> list[RejectRow]:
    query = _REJECTS.where(rejects.c.run_id == run_id, rejects.c.closed_at.is_(None))
    return fetch(connection, RejectRow, query.order_by(rejects.c.row).limit(limit))


def restate_rejects(connection: Connection, latest: Mapping[int, Reject]) -> None:
    """Replace the values and reasons of rejects, by id, so that the next fix starts from the failed one."""
    changes = {n: {"reason": _storable(one.reason), "raw_values": _values(one)} for n, one in latest.items()}
    update_rows(connection, rejects, changes)


def close_rejects(connection: Connection, keys: Collection[str], now: datetime) -> None:
    for batch in batches(keys):
        connection.execute(rejects.update().where(rejects.c.key.in_(batch)).values(closed_at=now))


def close_rejects_of(
    connection: Connection, source_id: int, external_ids: Collection[str], now: datetime
) -> None:
    """Close the open rejects of adverts that have since been read without fault."""
    still_open = rejects.update().where(rejects.c.source_id == source_id, rejects.c.closed_at.is_(None))
    for batch in batches(external_ids):
        connection.execute(still_open.where(rejects.c.external_id.in_(batch)).values(closed_at=now))


def reject_key(source_id: int | None, reject: Reject) -> str:
    record = orjson.dumps(
        [source_id, reject.external_id or reject.row, _storable(reject.reason), _values(reject)]
    )
    return hashlib.blake2b(record, digest_size=16).hexdigest()


def _values(reject: Reject) -> dict[str, str]:
    return {_storable(name): _storable(value) for name, value in reject.values.items()}


def _storable(text: str) -> str:
    """The text without what a database refuses: half an emoji, or a NUL."""
    return text.encode(errors="replace").decode().replace("\0", "")
