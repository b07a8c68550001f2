"""A file goes to the raw store, and its reading becomes work. How it came no longer matters."""

from typing import NamedTuple

from sqlalchemy import select

from doorstep.catalog.counties import EXTRACT
from doorstep.catalog.documents import latest_document
from doorstep.catalog.stored import lock_catalog
from doorstep.store import work
from doorstep.store.batches import insert_rows
from doorstep.store.home import Home
from doorstep.store.schema.collection import documents
from doorstep.store.schema.records import record_files

ROLL = "roll"
ANY_KIND = "signals"


class Origin(NamedTuple):
    source_id: int
    county_id: int
    holds: str  # ROLL, a kind of signal, or ANY_KIND


class Landed(NamedTuple):
    file_id: int
    is_new: bool


def land_file(home: Home, origin: Origin, name: str, content: bytes, *, reread: bool) -> Landed:
    """A file that is as it was last time keeps its row, and is read again only if `reread` says so."""
    digest, now = home.raw.put(content), home.now()
    name = name.encode(errors="replace").decode()
    with home.db.write() as connection:
        lock_catalog(connection)
        latest = latest_document(connection, name)
        if latest and latest["hash"] == digest:
            document_id = latest["id"]
        else:
            values = {"hash": digest, "url": name, "size": len(content), "landed_at": now, "role": "filing"}
            [document_id] = insert_rows(connection, documents, [values | {"source_id": origin.source_id}])
        file = origin._asdict() | {"document_id": document_id}
        known = connection.scalar(select(record_files.c.id).filter_by(**file))
        file_id = known or insert_rows(connection, record_files, [file])[0]
        if reread or not known:
            work.enqueue(connection, EXTRACT, [file_id], now)
    return Landed(file_id, not known)
