"""The saved pages and the messages that have been read, so that none is read twice."""

import hashlib
from datetime import datetime

from sqlalchemy import Connection, select

from doorstep.model import Hints
from doorstep.store.schema.inlets import taken_in


def key_for(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()


def last_taken_at(connection: Connection, key: str) -> datetime | None:
    latest = select(taken_in.c.at).filter_by(key=key).order_by(taken_in.c.at.desc())
    at: datetime | None = connection.scalar(latest.limit(1))
    return at


def was_taken(connection: Connection, key: str, at: datetime, hints: Hints) -> bool:
    return connection.scalar(select(taken_in.c.id).filter_by(key=key, at=at, hints=_spelt(hints))) is not None


def note_taken(connection: Connection, key: str, at: datetime, hints: Hints) -> None:
    connection.execute(taken_in.insert().values(key=key, at=at, hints=_spelt(hints)))


def _spelt(hints: Hints) -> str:
    return f"{hints.country or ''},{hints.currency or ''},{hints.transaction or ''}"
