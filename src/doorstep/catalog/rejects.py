"""Records that failed validation, kept with their reasons."""

import hashlib
from collections.abc import Sequence
from datetime import datetime

import orjson
from sqlalchemy import Connection

from doorstep.model import Reject
from doorstep.store.batches import upsert
from doorstep.store.schema.collection import rejects


def keep_rejects(
    connection: Connection,
    found: Sequence[Reject],
    now: datetime,
    *,
    source_id: int | None,
    run_id: int | None,
    document_id: int | None,
) -> None:
    origin = {"source_id": source_id, "run_id": run_id, "document_id": document_id, "created_at": now}
    rows = [
        origin
        | {"key": _key(source_id, reject), "external_id": reject.external_id, "row": reject.row}
        | {"reason": reject.reason, "raw_values": reject.values}
        for reject in found
    ]
    if rows:
        connection.execute(upsert(connection, rejects).on_conflict_do_nothing(), rows)


def _key(source_id: int | None, reject: Reject) -> str:
    record = orjson.dumps([source_id, reject.external_id or reject.row, reject.reason, reject.values])
    return hashlib.blake2b(record, digest_size=16).hexdigest()
