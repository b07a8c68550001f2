"""Which bytes in the raw store came from where, and which saved pages and messages have been read."""

import hashlib
from datetime import datetime
from typing import TypedDict

from sqlalchemy import Connection, select

from doorstep.model import Hints
from doorstep.store.batches import Values, insert_rows
from doorstep.store.rows import fetch_one
from doorstep.store.schema.collect import documents, taken_in


class DocumentRow(TypedDict):
    id: int
    hash: str
    url: str
    final_url: str | None
    status: int | None
    content_type: str | None
    etag: str | None
    last_modified: str | None
    listing_id: int | None
    landed_at: datetime


def latest_document(connection: Connection, url: str) -> DocumentRow | None:
    query = select(documents).filter_by(url=url).order_by(documents.c.id.desc()).limit(1)
    return fetch_one(connection, DocumentRow, query)


def keep_document(connection: Connection, values: Values, now: datetime) -> int:
    """A page that is as it was last time keeps its row, with the new date."""
    values = values | {"landed_at": now}
    latest = latest_document(connection, values["url"])
    if latest is None or (latest["hash"], latest["status"]) != (values["hash"], values["status"]):
        return insert_rows(connection, documents, [values])[0]
    connection.execute(documents.update().filter_by(id=latest["id"]).values(values))
    return latest["id"]


def key_for(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()


def last_taken_at(connection: Connection, key: str) -> datetime | None:
    latest = select(taken_in.c.at).filter_by(key=key).order_by(taken_in.c.at.desc())
    at: datetime | None = connection.scalar(latest.limit(1))
    return at


def was_taken(connection: Connection, key: str, at: datetime, hints: Hints) -> bool:
    return connection.scalar(select(taken_in.c.id).filter_by(key=key, at=at, hints=_spelt(hints))) is not None


def note_taken(connection: Connection, key: str, at: datetime, hints: Hints) -> None:
    insert_rows(connection, taken_in, [{"key": key, "at": at, "hints": _spelt(hints)}])


def _spelt(hints: Hints) -> str:
    return f"{hints.country or ''},{hints.currency or ''},{hints.transaction or ''}"
