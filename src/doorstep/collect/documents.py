"""Which bytes in the raw store came from where, and which saved pages and messages have been read."""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from typing import TypedDict

from sqlalchemy import Connection, bindparam, func, select

from doorstep.model import Hints
from doorstep.store.batches import Values, insert_rows, update_rows
from doorstep.store.bulk import among
from doorstep.store.rows import fetch
from doorstep.store.schema.collect import documents, taken_in

_LATEST_AT_URL = select(documents).filter_by(url=bindparam("url")).order_by(documents.c.id.desc()).limit(1)
_LATEST_IDS = select(func.max(documents.c.id)).where(among(documents.c.url, "urls")).group_by(documents.c.url)
_LATEST = select(*documents.c["id", "url", "hash", "status"]).where(documents.c.id.in_(_LATEST_IDS))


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
    return next(iter(fetch(connection, DocumentRow, _LATEST_AT_URL, {"url": url})), None)


def keep_document(connection: Connection, values: Values, now: datetime) -> int:
    return keep_documents(connection, [values | {"landed_at": now}])[0]


def keep_documents(connection: Connection, pages: Sequence[Values]) -> list[int]:
    """Record these fetched pages, and return their ids.

    An unchanged page keeps its row, with the new date.
    """
    rows = connection.execute(_LATEST, {"urls": [page["url"] for page in pages]})
    latest = {(row.url, row.hash, row.status): row.id for row in rows}
    ids = [latest.get((page["url"], page["hash"], page["status"])) for page in pages]
    update_rows(connection, documents, {n: page for n, page in zip(ids, pages, strict=True) if n})
    new = iter(
        insert_rows(connection, documents, [page for n, page in zip(ids, pages, strict=True) if not n])
    )
    return [n or next(new) for n in ids]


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
